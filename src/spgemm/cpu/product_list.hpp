// What the two sorting accumulators fill in: products listed one by one, and the order in which to add them.
#pragma once

#include <cstdint>
#include <cstring>

#include "spgemm/cpu/segments.hpp"
#include "spgemm/cpu/vector_levels.hpp"

namespace rowmill::spgemm::cpu {

/// Arrays of one thread. Each holds `capacity` elements and the overrun.
struct product_list {
  std::int64_t capacity = 0;
  std::int32_t* columns = nullptr;  ///< Of each product, in the order of A's entries.
  void* terms = nullptr;            ///< Likewise.
  /// By row, then column, then position: twice a product's position, plus one if it starts an entry of C.
  std::uint32_t* order = nullptr;
  std::uint64_t* keys = nullptr;  ///< Room to sort in, aligned for vectors.
  std::uint64_t* spare_keys = nullptr;
};

/// Copies a segment's columns. It copies more where B has more, since a fixed length needs no branch.
ROWMILL_LEAF void list_columns(const right_pattern& b, segment from, std::int32_t* list) {
  constexpr std::int64_t step = 8;
  if (from.begin + from.length + step > b.nnz) [[unlikely]] {
    std::copy_n(b.columns + from.begin, from.length, list);
    return;
  }
  std::memcpy(list, b.columns + from.begin, step * sizeof *list);
  for (std::int64_t done = step; done < from.length; done += step) {
    std::memcpy(list + done, b.columns + from.begin + done, step * sizeof *list);
    asm("");  // Keeps the loop from becoming a call.
  }
}

}  // namespace rowmill::spgemm::cpu
