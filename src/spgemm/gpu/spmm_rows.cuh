// SpMM on the GPU: Y(i, :) = Σ A(i, k)·X(k, :). Each element is one serial sum, so the parallel work is rows
// times columns, and what can be hidden is the wait for X.
//
// In the direct kernel some lanes share a row of A, and each adds a few neighbouring columns in registers.
// That wastes lanes on a narrow X, and makes a long row wait for memory every few terms. There the staged
// kernel has all lanes of a warp fetch and multiply terms into shared memory, two chunks ahead of the few
// that add them.
#pragma once

#include <cstdint>

#include "sparse/factor.hpp"
#include "spgemm/gpu/overlap.cuh"
#include "spgemm/gpu/value_pack.cuh"
#include "spgemm/methods/dense_operands.hpp"

namespace rowmill::spgemm::gpu {

inline constexpr int direct_threads = 128;
inline constexpr int staged_warps = 4;
/// Of the columns that one staged warp adds.
inline constexpr int max_staged_bits = 2;

template <class Value>
struct spmm_task {
  sparse::row_bounds bounds;
  narrow_columns columns;
  const Value* scales;
  const Value* x;
  Value* y;
  std::int64_t x_stride;
  std::int64_t y_stride;
  std::int64_t width;
  sparse::typed_factor<Value> alpha;
  std::int64_t max_short_row;  ///< Longer rows are listed, and summed apart.
};

/// 2^`lane_bits` lanes take a row, and each `Packs` packs of `Count` columns. The grid's rows of blocks go
/// through one slab of X's columns after another.
template <class Value, int Count, int Packs>
__global__ void __launch_bounds__(direct_threads)
    spmm_direct_kernel(const spmm_task<Value> task, int lane_bits, unsigned slab_blocks) {
  constexpr int batch = 4;
  using pack = value_pack<Value, Count>;
  const overlapping_kernel overlap;
  const std::int64_t thread = (std::int64_t{blockIdx.x % slab_blocks} * direct_threads) + threadIdx.x;
  const std::int64_t row = thread >> lane_bits;
  const int step = Count << lane_bits;
  const std::int64_t column =
      (std::int64_t{blockIdx.x / slab_blocks} * step * Packs) + ((threadIdx.x % (1U << lane_bits)) * Count);
  if (row >= task.bounds.rows || column >= task.width) return;
  const std::int64_t first = task.bounds[row];
  const std::int64_t length = task.bounds[row + 1] - first;
  if (length > task.max_short_row) return;

  const Value* const x = task.x + column;
  const auto has = [&](int part) { return part == 0 || column + (part * step) < task.width; };
  pack sums[Packs]{};
  for (std::int64_t entry = first, end = first + length; entry < end; entry += batch) {
    const int count = static_cast<int>(min(end - entry, std::int64_t{batch}));
    int named[batch];
    Value scales[batch];
    pack factors[batch][Packs];
#pragma unroll
    for (int at = 0; at < batch; ++at) {
      named[at] = task.columns[entry + min(at, count - 1)];
      scales[at] = load_read_only(task.scales + entry + min(at, count - 1));
    }
#pragma unroll
    for (int at = 0; at < batch; ++at) {
#pragma unroll
      for (int part = 0; part < Packs; ++part) {
        factors[at][part] = {};
        if (at < count && has(part))
          factors[at][part] = pack::load(x + (named[at] * task.x_stride) + (part * step));
      }
    }
#pragma unroll
    for (int at = 0; at < batch; ++at) {
      // A term of 0·0 changes no sum, since none is −0.
      const Value scale = at < count ? scales[at] : Value{};
#pragma unroll
      for (int number = 0; number < Packs * Count; ++number) {
        Value& sum = sums[number / Count].all[number % Count];
        sum = plus(sum, times(scale, factors[at][number / Count].all[number % Count]));
      }
    }
  }
#pragma unroll
  for (int part = 0; part < Packs; ++part) {
    if (!task.alpha.is_one && length > 0) {
      for (Value& sum : sums[part].all) sum = task.alpha(sum);
    }
    if (has(part)) sums[part].store(task.y + (row * task.y_stride) + column + (part * step));
  }
}

/// Which rows the warps of the staged kernel take.
struct staged_rows {
  const std::int64_t* listed;  ///< If not null, a warp takes one of these long rows,
  int each;                    ///< and otherwise so many neighbours, but for the long ones.
  std::int64_t warps;
  int column_bits;
  int slabs;  ///< Of 2^`column_bits` columns.
};

template <class Value>
__global__ void __launch_bounds__(staged_warps* warp_size)
    spmm_staged_kernel(const spmm_task<Value> task, const staged_rows rows) {
  constexpr int held = sizeof(Value) > sizeof(double) ? 4 : 8;
  constexpr std::int64_t none = INT64_MAX / 2;
  __shared__ Value all_terms[staged_warps][held * warp_size];
  const overlapping_kernel overlap;
  const std::int64_t warp = (std::int64_t{blockIdx.x} * staged_warps) + (threadIdx.x / warp_size);
  if (warp >= rows.warps) return;
  Value* const terms = all_terms[threadIdx.x / warp_size];

  // A lane keeps its column both when it fetches terms and when it adds those of its row.
  const int own_lane = static_cast<int>(threadIdx.x % warp_size);
  const int bits = rows.column_bits;
  const int place = own_lane >> bits;
  const int across = own_lane - (place << bits);
  const bool is_listed = rows.listed != nullptr;
  const std::int64_t column = (is_listed ? (warp % rows.slabs) << bits : 0) + across;
  const std::int64_t first_row = is_listed ? rows.listed[warp / rows.slabs] : warp * rows.each;
  const std::int64_t end_row = min(first_row + rows.each, task.bounds.rows);
  const std::int64_t row = first_row + place;
  const std::int64_t last_entry = task.bounds[end_row] - 1;
  const std::int64_t first = row < end_row ? task.bounds[row] : 0;
  std::int64_t end = row < end_row ? task.bounds[row + 1] : 0;
  const bool writes =
      row < end_row && column < task.width && (is_listed || end - first <= task.max_short_row);
  if (!writes) end = first;

  const int chunk = (held * warp_size) >> bits;
  const auto chunk_from = [&](std::int64_t entry) {
    const std::int64_t next = max(first, entry);
    const unsigned waiting = __ballot_sync(all_lanes, next < end);
    return waiting == 0 ? none : __shfl_sync(all_lanes, next, __ffs(static_cast<int>(waiting)) - 1);
  };
  const auto entry_of = [&](std::int64_t start, int at) {
    return min(start + place + (at * (warp_size >> bits)), last_entry);
  };
  const Value* const x = task.x + min(column, task.width - 1);
  int named[held];
  Value scales[held];
  Value factors[held];
  const auto fetch_columns = [&](std::int64_t start) {
    if (start == none) return;
#pragma unroll
    for (int at = 0; at < held; ++at) named[at] = task.columns[entry_of(start, at)];
  };
  const auto fetch_factors = [&](std::int64_t start) {
    if (start == none) return;
#pragma unroll
    for (int at = 0; at < held; ++at) {
      scales[at] = load_read_only(task.scales + entry_of(start, at));
      factors[at] = load_read_only(x + (named[at] * task.x_stride));
    }
  };

  std::int64_t start = chunk_from(0);
  std::int64_t next = chunk_from(start + chunk);
  fetch_columns(start);
  fetch_factors(start);
  fetch_columns(next);
  Value sum{};
  while (start != none) {
#pragma unroll
    for (int at = 0; at < held; ++at) terms[(at * warp_size) + own_lane] = times(scales[at], factors[at]);
    __syncwarp();
    const std::int64_t later = chunk_from(next + chunk);
    fetch_factors(next);
    fetch_columns(later);
    const std::int64_t from = max(first, start);
    const int count = static_cast<int>(max(min(end, start + chunk) - from, std::int64_t{0}));
    const int offset = count > 0 ? (static_cast<int>(from - start) << bits) + across : 0;
#pragma unroll 8
    for (int at = 0; at < count; ++at) sum = plus(sum, terms[offset + (at << bits)]);
    __syncwarp();
    start = next;
    next = later;
  }
  if (writes) task.y[(row * task.y_stride) + column] = first < end ? task.alpha(sum) : sum;
}

}  // namespace rowmill::spgemm::gpu
