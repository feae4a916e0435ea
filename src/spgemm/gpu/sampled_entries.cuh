// SDDMM on the GPU. An entry is one serial sum, so it belongs to one lane. But a lane that read its two rows
// alone would use a part of each cache line at a time. So eight lanes fetch and multiply a piece of each of
// the warp's 32 entries, and the owners add the terms from shared memory.
#pragma once

#include <cstdint>

#include "sparse/kernels/entries.hpp"
#include "spgemm/gpu/value_pack.cuh"
#include "spgemm/methods/dense_operands.hpp"

namespace rowmill::spgemm::gpu {

inline constexpr int sampling_warps = 4;

/// A warp takes `rounds` times 32 entries, so that one search for a row serves several.
template <class Value, int Count>
__global__ void __launch_bounds__(sampling_warps* warp_size)
    sample_kernel(const sddmm_operands given, const sparse::row_bounds bounds, const narrow_columns columns,
                  int rounds) {
  constexpr int pieces = 8;
  constexpr int abreast = warp_size / pieces;
  using pack = value_pack<Value, Count>;
  __shared__ pack all_terms[sampling_warps][warp_size][pieces + 1];  // The spare one spreads the banks.
  auto& terms = all_terms[threadIdx.x / warp_size];
  const int own_lane = static_cast<int>(threadIdx.x % warp_size);
  const int piece = own_lane % pieces;
  const std::int64_t nnz = given.pattern.nnz;
  const std::int64_t length = given.x.cols;
  std::int64_t first =
      ((std::int64_t{blockIdx.x} * sampling_warps) + (threadIdx.x / warp_size)) * rounds * warp_size;
  if (first >= nnz) return;
  sparse::row_cursor cursor{bounds, min(first + own_lane, nnz - 1)};
  for (int round = 0; round < rounds && first < nnz; ++round, first += warp_size) {
    const std::int64_t entry = min(first + own_lane, nnz - 1);
    const int column = columns[entry];
    const auto row = static_cast<int>(cursor.row_of(entry));
    int x_rows[pieces];
    int y_rows[pieces];
#pragma unroll
    for (int step = 0; step < pieces; ++step) {
      x_rows[step] = __shfl_sync(all_lanes, row, (step * abreast) + (own_lane / pieces));
      y_rows[step] = __shfl_sync(all_lanes, column, (step * abreast) + (own_lane / pieces));
    }
    Value sum{};
    for (std::int64_t k = 0; k < length; k += pieces * Count) {
      const std::int64_t own = min(k + (piece * Count), length - Count);
      const Value* const x = static_cast<const Value*>(given.x.values) + own;
      const Value* const y = static_cast<const Value*>(given.y.values) + own;
      pack held[pieces];
#pragma unroll
      for (int step = 0; step < pieces; ++step)
        held[step] = pack::load(y + (y_rows[step] * given.y.row_stride));
#pragma unroll
      for (int step = 0; step < pieces; ++step) {
        const pack scales = pack::load(x + (x_rows[step] * given.x.row_stride));
#pragma unroll
        for (int at = 0; at < Count; ++at) held[step].all[at] = times(scales.all[at], held[step].all[at]);
        held[step].store(terms[(step * abreast) + (own_lane / pieces)][piece].all);
      }
      __syncwarp();
#pragma unroll
      for (int at = 0; at < pieces; ++at) {
        if (k + (at * Count) >= length) break;
        const pack found = terms[own_lane][at];
#pragma unroll
        for (const Value term : found.all) sum = plus(sum, term);
      }
      __syncwarp();
    }
    if (first + own_lane < nnz) static_cast<Value*>(given.values)[entry] = sum;
  }
}

}  // namespace rowmill::spgemm::gpu
