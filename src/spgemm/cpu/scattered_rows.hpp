// Scattered rows: products that are far apart and rarely meet. They are listed and sorted by column, so the
// work does not depend on how many columns lie between them.
#pragma once

#include <cstdint>

#include "spgemm/cpu/product_list.hpp"

namespace rowmill::spgemm::cpu {

/// Writes `list.order` for the first `products` of `list.columns`, which lie in `span`. Returns how many
/// columns differ.
using product_sorter = std::int64_t (*)(const product_list& list, std::int64_t products, column_range span);

product_sorter product_sorter_for(vector_level level);

}  // namespace rowmill::spgemm::cpu
