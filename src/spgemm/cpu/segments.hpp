// A row of C is a sum of segments: for each entry of A's row, the part of one row of B that lies in the
// columns at hand. Accumulators see only segments, so whole rows and pieces of rows are the same to them.
#pragma once

#include <cstdint>

#include "spgemm/backend.hpp"

namespace rowmill::spgemm::cpu {

/// Positions in B's arrays.
struct segment {
  std::int64_t begin;
  std::int64_t length;
};

/// Columns from `first` up to, but without, `end`.
struct column_range {
  std::int64_t first = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t width() const { return end - first; }
};

inline segment whole_row(const right_pattern& b, std::int64_t row) {
  return {b.offsets[row], b.offsets[row + 1] - b.offsets[row]};
}

/// How many of some sorted columns are below `limit`. It does not branch on them.
template <class Index>
std::int64_t count_below(const Index* columns, std::int64_t length, std::int64_t limit) {
  if (length == 0) return 0;
  std::int64_t below = 0;
  for (; length > 1; length -= length / 2) below += columns[below + length / 2 - 1] < limit ? length / 2 : 0;
  return below + (columns[below] < limit ? 1 : 0);
}

/// Calls `function` with A's columns from an entry on, in their own type.
template <class Function>
[[gnu::always_inline]] inline auto with_columns(const left_pattern& a, std::int64_t entry,
                                                Function function) {
  return a.wide_columns ? function(static_cast<const std::int64_t*>(a.columns) + entry)
                        : function(static_cast<const std::int32_t*>(a.columns) + entry);
}

/// The products of a range of A's entries.
inline std::int64_t products_of(const window_patterns& window, std::int64_t first_entry,
                                std::int64_t end_entry) {
  std::int64_t products = 0;
  for (std::int64_t entry = first_entry; entry < end_entry; ++entry) {
    products += whole_row(window.b, window.a.column(entry)).length;
  }
  return products;
}

}  // namespace rowmill::spgemm::cpu
