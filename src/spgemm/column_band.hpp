// The columns that rows may have.
#pragma once

#include <rowmill/sparse/multiply_options.hpp>

#include <algorithm>
#include <cstdint>

namespace rowmill::spgemm {

/// The columns from `first` to `last`; in row i, if it is slanted, those that lie i further on.
struct column_band {
  std::int64_t first = INT64_MIN;
  std::int64_t last = INT64_MAX;
  bool slanted = false;

  /// Where a row's part of a slanted band begins and ends among this many columns.
  [[nodiscard]] constexpr std::int64_t begin_in(std::int64_t row, std::int64_t cols) const {
    return std::clamp(first, -row, cols - row) + row;
  }
  [[nodiscard]] constexpr std::int64_t end_in(std::int64_t row, std::int64_t cols) const {
    return std::clamp(last, -row - 1, cols - row - 1) + row + 1;
  }
};

/// The half that a triangle keeps, where the diagonal crosses row 0 in this column.
inline column_band half_of(triangle_kind triangle, std::int64_t diagonal, bool drop_diagonal) {
  column_band band{.slanted = true};
  if (triangle == triangle_kind::upper) band.first = diagonal + (drop_diagonal ? 1 : 0);
  if (triangle == triangle_kind::lower) band.last = diagonal - (drop_diagonal ? 1 : 0);
  return band;
}

}  // namespace rowmill::spgemm
