// What one row of a halved window keeps: the columns from a bound on, or those before it.
//
// Rows are binned by all of their products, which are also what the host is told. So a kernel may meet a row
// that keeps less than its bin suggests, or nothing.
#pragma once

#include "spgemm/gpu/segments.cuh"

namespace rowmill::spgemm::gpu {

/// It keeps every column if the window is not halved. A thread may call any function alone.
class row_half {
 public:
  __device__ row_half(const window_patterns& window, int row)
      : upper_{window.half.last == INT64_MAX},
        bound_{static_cast<int>(upper_ ? window.half.begin_in(row, window.b.cols)
                                       : window.half.end_in(row, window.b.cols))} {}

  [[nodiscard]] __device__ bool has(int column) const { return (column >= bound_) == upper_; }

  [[nodiscard]] __device__ unsigned mask_in(int word) const {
    const unsigned before = __funnelshift_lc(~0U, 0, max(bound_ - (word << word_shift), 0));
    return upper_ ? ~before : before;
  }

  [[nodiscard]] __device__ column_range part_of(column_range range) const {
    return upper_ ? column_range{max(range.first, bound_), range.last}
                  : column_range{range.first, min(range.last, bound_ - 1)};
  }

  [[nodiscard]] __device__ column_range all(const right_pattern& b) const {
    return part_of({0, static_cast<int>(b.cols) - 1});
  }

  [[nodiscard]] __device__ segment part_of(const right_pattern& b, segment row) const {
    segment rows[] = {row};
    trim(b, rows);
    return rows[0];
  }

  /// The searches go in step, so that their loads are in flight together.
  template <int Count>
  __device__ __forceinline__ void trim(const right_pattern& b, segment (&rows)[Count]) const {
    segment rest[Count];
#pragma unroll
    for (int at = 0; at < Count; ++at) rest[at] = rows[at];
#pragma unroll 1
    for (bool searching = true; searching;) {
      searching = false;
#pragma unroll
      for (segment& part : rest) {
        const int middle = part.begin + (part.length() / 2);
        const int column = part.length() > 0 ? __ldg(b.columns + middle) : INT_MAX;
        part = column < bound_ ? segment{middle + 1, part.end} : segment{part.begin, middle};
        searching |= part.length() > 0;
      }
    }
#pragma unroll
    for (int at = 0; at < Count; ++at)
      rows[at] = upper_ ? segment{rest[at].begin, rows[at].end} : segment{rows[at].begin, rest[at].begin};
  }

 private:
  bool upper_;
  int bound_;
};

/// The part of a row of B that a row of C keeps.
__device__ inline segment kept_segment(const window_patterns& window, int row, segment whole) {
  return window.is_halved() ? row_half{window, row}.part_of(window.b, whole) : whole;
}

}  // namespace rowmill::spgemm::gpu
