// SDDMM on the GPU. An entry is one serial sum, so it belongs to one lane. But a lane that read its two rows
// alone would use a part of each cache line at a time. So eight lanes fetch and multiply a piece of each of
// the warp's 32 entries, and the owners add the terms from shared memory.
#pragma once

#include <cstdint>

#include "spgemm/gpu/value_pack.cuh"
#include "spgemm/methods/dense_operands.hpp"

namespace rowmill::spgemm::gpu {

/// They take neighbouring entries, which in a mesh name the same rows of Y while those are in the cache.
inline constexpr int sampling_warps = 7;

/// The row of each lane's entry, where the lanes have rising ones among 32 from `first` on. The warp searches
/// 32 ways for the first row, and then looks among the next offsets.
__device__ inline std::int64_t row_in_batch(const sparse::row_bounds& bounds, std::int64_t first,
                                            std::int64_t entry) {
  const int own_lane = static_cast<int>(threadIdx.x % warp_size);
  std::int64_t row = 0;
  for (int bits = (63 - __clzll(bounds.rows)) / 5 * 5; bits >= 0; bits -= 5) {
    const std::int64_t probe = row + (std::int64_t{own_lane + 1} << bits);
    row += std::int64_t{__popc(lanes_where(probe < bounds.rows && bounds[probe] <= first))} << bits;
  }
  const auto end =
      static_cast<int>(min(bounds[min(row + own_lane + 1, bounds.rows)] - first, std::int64_t{warp_size}));
  int ended = 0;
#pragma unroll
  for (int leap = warp_size / 2; leap > 0; leap /= 2)
    ended += from_lane(end, ended + leap - 1) <= entry - first ? leap : 0;
  return ended < warp_size - 1 ? row + ended : bounds.row_from(entry, row + ended);
}

template <class Value>
struct sampling_task {
  sparse::row_bounds bounds;
  narrow_columns columns;
  std::int64_t nnz;
  near_rows<Value> x;
  near_rows<Value> y;
  int length;
  Value* sums;
};

template <class Value, int Count>
__global__ void __launch_bounds__(sampling_warps* warp_size, 4)
    sample_kernel(const sampling_task<Value> task) {
  constexpr int pieces = 8;
  using pack = value_pack<Value, Count>;
  __shared__ pack all_terms[sampling_warps][warp_size][pieces + 1];  // The spare one spreads the banks.
  auto& terms = all_terms[threadIdx.x / warp_size];
  const int own_lane = static_cast<int>(threadIdx.x % warp_size);
  const int piece = own_lane % pieces;
  const std::int64_t nnz = task.nnz;
  const int length = task.length;
  const std::int64_t first = (std::int64_t{blockIdx.x} * blockDim.x) + threadIdx.x - own_lane;
  if (first >= nnz) return;
  const std::int64_t entry = min(first + own_lane, nnz - 1);
  const int column = task.columns[entry];
  const auto row = static_cast<int>(row_in_batch(task.bounds, first, entry));

  Value sum{};
  if (length <= pieces / 2 * Count) {  // Most of the eight would be idle.
    for (int k = 0; k < length; k += Count) {
      const pack scales = pack::load(task.x[row] + k);
      const pack factors = pack::load(task.y[column] + k);
#pragma unroll
      for (int at = 0; at < Count; ++at) sum = plus(sum, times(scales.all[at], factors.all[at]));
    }
  } else {
    int x_rows[pieces];
    int y_rows[pieces];
#pragma unroll
    for (int step = 0; step < pieces; ++step) {
      x_rows[step] = from_lane(row, (own_lane - piece) + step);
      y_rows[step] = from_lane(column, (own_lane - piece) + step);
    }
    for (int k = 0; k < length; k += pieces * Count) {
      const int own = min(k + (piece * Count), length - Count);
      const near_rows<Value> x = task.x.from(own);
      const near_rows<Value> y = task.y.from(own);
      pack held[pieces];
#pragma unroll
      for (int step = 0; step < pieces; ++step) held[step] = pack::load(y[y_rows[step]]);
      pack scales;
#pragma unroll
      for (int step = 0; step < pieces; ++step) {
        if (step == 0 || x_rows[step] != x_rows[step - 1]) scales = pack::load(x[x_rows[step]]);
#pragma unroll
        for (int at = 0; at < Count; ++at) held[step].all[at] = times(scales.all[at], held[step].all[at]);
        held[step].store(terms[(own_lane - piece) + step][piece].all);
      }
      __syncwarp();
      const auto add_piece = [&](int at) {
        const pack found = terms[own_lane][at];
#pragma unroll
        for (const Value term : found.all) sum = plus(sum, term);
      };
      if (k + (pieces * Count) <= length) {
#pragma unroll
        for (int at = 0; at < pieces; ++at) add_piece(at);
      } else {
#pragma unroll 1
        for (int at = 0; k + (at * Count) < length; ++at) add_piece(at);
      }
      __syncwarp();
    }
  }
  if (first + own_lane < nnz) task.sums[entry] = sum;
}

}  // namespace rowmill::spgemm::gpu
