// A few entries in a thread's registers, and the filters on them. Each filter takes the whole batch, so its
// loads are in flight together, and what is active is asked once.
#pragma once

#include "spgemm/gpu/warp.cuh"
#include "spgemm/stages/window_rows.hpp"

namespace rowmill::spgemm::gpu {

/// A window, and the stages that a kernel applies to it.
struct filter_pass {
  window_rows rows;
  epilogue stages;
  const std::uint8_t* is_present = nullptr;

  bool reads_columns = stages.active.has_any(positional_filters);
  stage_set mapping = stages.active & mapping_filters;

  [[nodiscard]] __device__ bool has(std::int64_t entry) const {
    return is_present == nullptr || is_present[entry] != 0;
  }
  template <class Index>
  [[nodiscard]] __device__ Index* columns() const {
    return static_cast<Index*>(rows.arrays.columns);
  }
  template <class Value>
  [[nodiscard]] __device__ Value* values() const {
    return static_cast<Value*>(rows.arrays.values);
  }
};

struct kept_score {
  double value;
  bool is_kept;
};

/// Its code is long and seldom needed.
__device__ __noinline__ inline kept_score score_any_lines(const score_stage& score, std::int64_t row,
                                                          std::int64_t column, double sum) {
  const bool is_kept = score.for_row<double>(row)(column, sum);
  return {sum, is_kept};
}

/// Scores take many registers, so a kernel may do without.
template <class Value, class Index, int Size, bool Scores = std::is_same_v<Value, double>>
struct entry_batch {
  unsigned live = 0;  ///< A bit for each entry that is there and has not been dropped.
  Index columns[Size]{};
  Value values[Size]{};

  [[nodiscard]] __device__ bool has(int at) const { return (live >> at & 1U) != 0; }

  /// `row_of(at)` is a row of the result even for an entry that is not there.
  template <class RowOf>
  __device__ __forceinline__ void filter(const epilogue& stages, stage_set some, RowOf row_of) {
    stages.for_each_filter(some, [&]<class Filter>(const Filter& stage) {
      if constexpr (!std::is_same_v<Filter, score_stage>) {
#pragma unroll
        for (int at = 0; at < Size; ++at) {
          if (has(at) && !stage.template for_row<Value>(row_of(at))(columns[at], values[at]))
            live ^= 1U << at;
        }
      } else if constexpr (Scores) {
        stage.is_plain() ? score_plain_lines(stage, row_of) : score_lines(stage, row_of);
      }
    });
  }

 private:
  template <class RowOf>
  __device__ __forceinline__ void score_plain_lines(const score_stage& score, RowOf row_of) {
    double divisors[Size];
    score.with_kind([&](auto kind) {
#pragma unroll
      for (int at = 0; at < Size; ++at) {
        const double row_sum = kind == score_kind::pearson ? score.rows.sums[row_of(at)] : 0;
        divisors[at] =
            score.divisor<decltype(kind)::value>(values[at], score.rows.squares[row_of(at)], columns[at]);
        values[at] = score.dividend<decltype(kind)::value>(values[at], row_sum, columns[at]);
      }
    });
#pragma unroll
    for (int at = 0; at < Size; ++at) {
      if (!has(at)) continue;
      if (score.kind != score_kind::jaccard) divisors[at] = sqrt(divisors[at]) + score.parameters.shrink;
      values[at] = score.settle(values[at] / divisors[at], row_of(at), columns[at]);
    }
  }

  template <class RowOf>
  __device__ __forceinline__ void score_lines(const score_stage& score, RowOf row_of) {
#pragma unroll
    for (int at = 0; at < Size; ++at) {
      if (!has(at)) continue;
      const kept_score found = score_any_lines(score, row_of(at), columns[at], values[at]);
      values[at] = found.value;
      if (!found.is_kept) live ^= 1U << at;
    }
  }
};

}  // namespace rowmill::spgemm::gpu
