// Short rows. Loops over so few products would mispredict at every turn, so neighbouring rows are listed in
// one flat loop and sorted together, one row in each lane of a sorting network.
#pragma once

#include <array>
#include <cstdint>

#include "spgemm/cpu/product_list.hpp"
#include "spgemm/cpu/tuning.hpp"

namespace rowmill::spgemm::cpu {

/// A key holds a column and the product's position in its row, so B must have no more columns than this.
inline constexpr std::int64_t most_short_row_columns = UINT32_MAX >> tuning::short_row_bits;

/// Neighbouring short rows.
struct short_run {
  int rows = 0;
  int products = 0;
  std::array<std::uint32_t, most_lanes> lengths{};  ///< Of each row of C.
};

/// Takes short rows from `row` on, until a longer one, `end_row` or the last lane; that may be none. It
/// locates their segments and lists their columns, and writes `list.order` if `ordered`.
using short_row_sorter = void (*)(const window_patterns& window, std::int64_t row, std::int64_t end_row,
                                  segment* segments, const product_list& list, bool ordered, short_run& run);

short_row_sorter short_row_sorter_for(vector_level level);

}  // namespace rowmill::spgemm::cpu
