// How the driver's kernels search sorted rows.
#pragma once

#include <cstdint>

#include "sparse/raw_arrays.hpp"
#include "spgemm/kernels.hpp"

namespace rowmill::spgemm {

/// The first position from `first` to `end` whose number is at least `wanted`. The numbers rise.
ROWMILL_FUNCTION inline std::int64_t lower_bound(sparse::index_reader numbers, std::int64_t first,
                                                 std::int64_t end, std::int64_t wanted) {
  return sparse::first_failing(first, end, [&](std::int64_t at) { return numbers[at] < wanted; });
}

struct pattern_reader {
  sparse::row_bounds offsets;
  sparse::index_reader columns;

  explicit pattern_reader(const any_csr_view& matrix)
      : offsets{sparse::bounds_of(matrix)}, columns{sparse::columns_of(matrix)} {}

  /// The row's first entry at or after a column.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t find(std::int64_t row, std::int64_t column) const {
    return lower_bound(columns, offsets[row], offsets[row + 1], column);
  }

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t length_within(std::int64_t row, column_range range) const {
    return find(row, range.end) - find(row, range.first);
  }
};

}  // namespace rowmill::spgemm
