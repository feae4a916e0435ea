// A k-way merge for short rows: one thread merges the few rows of B that its row of A names, from cursors in
// registers. Columns come out sorted, and each one's terms meet in A's order.
#pragma once

#include "spgemm/gpu/row_half.cuh"

namespace rowmill::spgemm::gpu {

/// The rows of B that a thread's few entries of A name.
template <int Ways>
struct named_rows {
  /// Takes `entries` entries of A, at most `Ways`.
  __device__ named_rows(const window_patterns& window, std::int64_t first_entry, int entries) {
    if (window.a.wide_columns) {
      find(window.b, static_cast<const std::int64_t*>(window.a.columns) + first_entry, entries);
    } else {
      find(window.b, static_cast<const std::int32_t*>(window.a.columns) + first_entry, entries);
    }
#pragma unroll
    for (int way = 0; way < Ways; ++way) products += rows[way].length();
    kept_products = products;
  }

  /// Cuts them to what the row keeps, if it is short.
  __device__ __forceinline__ void halve(const window_patterns& window, int row) {
    if (products > tuning::short_row_products) return;
    row_half{window, row}.trim(window.b, rows);
    kept_products = 0;
#pragma unroll
    for (const segment& part : rows) kept_products += part.length();
  }

  segment rows[Ways];
  int products = 0;  ///< Of the whole rows.
  int kept_products = 0;

 private:
  /// In two rounds, so that all ways' loads are in flight together.
  template <class Index>
  __device__ void find(const right_pattern& b, const Index* a_columns, int entries) {
    Index names[Ways];
#pragma unroll
    for (int way = 0; way < Ways; ++way) names[way] = way < entries ? __ldg(a_columns + way) : -1;
#pragma unroll
    for (int way = 0; way < Ways; ++way) {
      if (names[way] >= 0) rows[way] = whole_row(b, names[way]);
    }
  }
};

/// `fetch(way, position)` is called whenever a way reaches an entry of B, a step before that entry is passed.
template <int Ways>
class row_merge {
 public:
  static constexpr int finished = INT_MAX;

  /// Unless it is `wanted`, the merge is empty.
  template <class Fetch>
  __device__ row_merge(const right_pattern& b, const named_rows<Ways>& named, bool wanted, Fetch fetch)
      : columns_{in_registers(b.columns)} {
#pragma unroll
    for (int way = 0; way < Ways; ++way) {
      rest_[way] = named.rows[way];
      heads_[way] = finished;
      read_head(way, wanted, fetch);
    }
  }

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
};

}  // namespace rowmill::spgemm::gpu
