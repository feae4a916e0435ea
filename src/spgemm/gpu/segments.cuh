// Segments: the entries of a row of B that lie in a range of columns.
//
// The index cuts B's width evenly into one cell for every few entries of a row, and holds where each cell
// begins. A row's cells lie at its own offset, scaled, so the index needs no offsets of its own.
#pragma once

#include <cstdint>

#include "spgemm/gpu/kernels.hpp"
#include "spgemm/gpu/warp.cuh"

namespace rowmill::spgemm::gpu {

/// Positions in B's arrays.
struct segment {
  int begin = 0;
  int end = 0;

  [[nodiscard]] __device__ int length() const { return end - begin; }
};

/// Both ends are included.
struct column_range {
  int first = INT_MAX;
  int last = -1;
};

__device__ inline segment whole_row(const right_pattern& b, std::int64_t row) {
  // Offsets fit their low halves.
  const auto* halves = reinterpret_cast<const int*>(b.offsets + row);
  return {__ldg(halves), __ldg(halves + 2)};
}

__device__ inline int cell_of(row_index index, int column, int cells) {
  return static_cast<int>(__umulhi(static_cast<unsigned>(column) * index.scale, cells));
}

/// The part of a row where `column` is or would be.
__device__ inline segment neighbourhood(row_index index, segment row, int column) {
  const int cells = row.length() >> tuning::index_cell_shift;
  if (index.cells == nullptr || cells < 2) return row;
  const int cell = cell_of(index, column, cells);
  const int* begins = index.cells + (row.begin >> tuning::index_cell_shift) + cell;
  return {__ldg(begins), cell + 1 < cells ? __ldg(begins + 1) : row.end};
}

/// The part of a row that lies in `range`, whose columns are B's. The two searches run side by side.
__device__ inline segment trim(const right_pattern& b, row_index index, segment row, column_range range) {
  segment low = neighbourhood(index, row, range.first);
  segment high = neighbourhood(index, row, range.last);
  while (low.length() > 0 || high.length() > 0) {
    const int low_middle = low.begin + (low.length() >> 1);
    const int high_middle = high.begin + (high.length() >> 1);
    const int at_low = low.length() > 0 ? __ldg(b.columns + low_middle) : INT_MAX;
    const int at_high = high.length() > 0 ? __ldg(b.columns + high_middle) : INT_MAX;
    if (at_low < range.first) {
      low.begin = low_middle + 1;
    } else {
      low.end = low_middle;
    }
    if (at_high <= range.last) {
      high.begin = high_middle + 1;
    } else {
      high.end = high_middle;
    }
  }
  return {low.begin, high.begin};
}

/// The columns that the rows of B named by every `stride`th entry from `entry` span. All lanes get it.
__device__ inline column_range span_of_entries(const window_patterns& window, std::int64_t entry,
                                               std::int64_t end, int stride) {
  column_range span;
  for (; entry < end; entry += stride) {
    const segment row = whole_row(window.b, window.a.column(entry));
    if (row.length() == 0) continue;
    span.first = min(span.first, __ldg(window.b.columns + row.begin));
    span.last = max(span.last, __ldg(window.b.columns + row.end - 1));
  }
  return {warp_min(span.first), warp_max(span.last)};
}

/// The first of `count` places where `holds`, which is false and then true, is true; or `count`.
template <class Count, class Holds>
__device__ Count first_where(Count count, Holds holds) {
  Count first = 0;
  while (count > 0) {
    const Count half = count / 2;
    if (holds(first + half)) {
      count = half;
    } else {
      first += half + 1;
      count -= half + 1;
    }
  }
  return first;
}

}  // namespace rowmill::spgemm::gpu
