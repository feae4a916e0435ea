// Short rows: one thread merges the few rows of B that its row of A names, from cursors in registers. Columns
// come out sorted, and each one's terms meet in A's order.
#pragma once

#include "spgemm/gpu/segments.cuh"

namespace rowmill::spgemm::gpu {

/// `fetch(way, position)` is called whenever a way reaches an entry of B, a step before that entry is passed.
template <int Ways>
class row_merge {
 public:
  static constexpr int finished = INT_MAX;

  /// Takes `entries` entries of A, at most `Ways`. If they do not make a short row, the merge is empty.
  template <class Fetch>
  __device__ row_merge(const window_patterns& window, std::int64_t first_entry, int entries, Fetch fetch)
      : columns_{in_registers(window.b.columns)} {
    if (window.a.wide_columns) {
      find_rows(window.b, static_cast<const std::int64_t*>(window.a.columns) + first_entry, entries);
    } else {
      find_rows(window.b, static_cast<const std::int32_t*>(window.a.columns) + first_entry, entries);
    }
#pragma unroll
    for (int way = 0; way < Ways; ++way) products_ += rest_[way].length();
#pragma unroll
    for (int way = 0; way < Ways; ++way) {
      heads_[way] = finished;
      read_head(way, products_ <= tuning::short_row_products, fetch);
    }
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

  template <class Fetch>
  __device__ void pass(int column, Fetch fetch) {
#pragma unroll
    for (int way = 0; way < Ways; ++way) {
      const bool passed = has(way, column);
      rest_[way].begin += passed ? 1 : 0;
      heads_[way] = passed ? finished : heads_[way];
      read_head(way, passed, fetch);
    }
  }

 private:
  /// In two rounds, so that all ways' loads are in flight together.
  template <class Index>
  __device__ void find_rows(const right_pattern& b, const Index* a_columns, int entries) {
    Index rows[Ways];
#pragma unroll
    for (int way = 0; way < Ways; ++way) rows[way] = way < entries ? __ldg(a_columns + way) : -1;
#pragma unroll
    for (int way = 0; way < Ways; ++way) {
      if (rows[way] >= 0) rest_[way] = whole_row(b, rows[way]);
    }
  }

  template <class Fetch>
  __device__ void read_head(int way, bool wanted, Fetch fetch) {
    // One condition, not two in a row, which the compiler would make branches of.
    if (rest_[way].begin < opaque(wanted ? rest_[way].end : 0)) {
      heads_[way] = __ldg(columns_ + rest_[way].begin);
      fetch(way, rest_[way].begin);
    }
  }

  __device__ static int opaque(int value) {
    asm("" : "+r"(value));
    return value;
  }

  const int* columns_;
  segment rest_[Ways];
  int heads_[Ways];
  int products_ = 0;
};

}  // namespace rowmill::spgemm::gpu
