// Short rows: one thread merges the few rows of B that its row of A names, from cursors in registers. Columns
// come out sorted, and each one's terms meet in A's order.
#pragma once

#include "spgemm/gpu/segments.cuh"

namespace rowmill::spgemm::gpu {

template <int Ways>
class row_merge {
 public:
  static constexpr int finished = INT_MAX;

  /// Takes `entries` entries of A, at most `Ways`. If they do not make a short row, the merge is empty.
  __device__ row_merge(const window_patterns& window, std::int64_t first_entry, int entries)
      : columns_{window.b.columns} {
#pragma unroll
    for (int way = 0; way < Ways; ++way) {
      if (way < entries) rest_[way] = whole_row(window.b, window.a.column(first_entry + way));
    }
#pragma unroll
    for (int way = 0; way < Ways; ++way) products_ += rest_[way].length();
#pragma unroll
    for (int way = 0; way < Ways; ++way) heads_[way] = is_short(entries, products_) ? head_of(way) : finished;
  }

  [[nodiscard]] __device__ int products() const { return products_; }

  /// The least column that is left, or `finished`.
  [[nodiscard]] __device__ int next_column() const {
    int least = heads_[0];
#pragma unroll
    for (int way = 1; way < Ways; ++way) least = min(least, heads_[way]);
    return least;
  }

  [[nodiscard]] __device__ bool has(int way, int column) const { return heads_[way] == column; }
  [[nodiscard]] __device__ int position(int way) const { return rest_[way].begin; }

  __device__ void pass(int column) {
#pragma unroll
    for (int way = 0; way < Ways; ++way) {
      if (has(way, column)) {
        ++rest_[way].begin;
        heads_[way] = head_of(way);
      }
    }
  }

 private:
  [[nodiscard]] __device__ int head_of(int way) const {
    return rest_[way].begin < rest_[way].end ? __ldg(columns_ + rest_[way].begin) : finished;
  }

  const int* columns_;
  segment rest_[Ways];
  int heads_[Ways];
  int products_ = 0;
};

}  // namespace rowmill::spgemm::gpu
