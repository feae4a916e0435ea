// What follows a pass of the symbolic phase, in one launch: the totals go to the host, a small window's
// counts become its offsets, and the listed rows are sorted by bin.
#pragma once

#include <cub/block/block_scan.cuh>

#include "spgemm/gpu/kernels.hpp"
#include "spgemm/gpu/warp.cuh"

namespace rowmill::spgemm::gpu {

inline constexpr int counts_per_block = tuning::counts_per_thread * tuning::order_threads;

/// `row_counts` is aligned for vectors.
__device__ inline void scan_block(int block, const int* __restrict__ row_counts, int rows,
                                  std::int64_t* offsets) {
  using scan = cub::BlockScan<std::int64_t, tuning::order_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ scan::TempStorage scanning[2];
  const int first = (block * counts_per_block) + (static_cast<int>(threadIdx.x) * tuning::counts_per_thread);
  std::int64_t own[tuning::counts_per_thread];
#pragma unroll
  for (int at = 0; at < tuning::counts_per_thread; ++at)
    own[at] = first + at < rows ? row_counts[first + at] : 0;
  std::int64_t earlier = 0;
#pragma unroll 8
  for (auto at = static_cast<int>(threadIdx.x); at < block * (counts_per_block / 4);
       at += tuning::order_threads) {
    const int4 four = reinterpret_cast<const int4*>(row_counts)[at];
    earlier += std::int64_t{four.x} + four.y + four.z + four.w;
  }
  std::int64_t before_block = 0;
  scan{scanning[0]}.ExclusiveSum(earlier, earlier, before_block);
  scan{scanning[1]}.ExclusiveSum(own, own);
#pragma unroll
  for (int at = 0; at < tuning::counts_per_thread; ++at) {
    if (first + at <= rows) offsets[first + at] = before_block + own[at];
  }
}

/// A thread a listed row. A block's rows of one bin stay together, and a warp's stay in order.
__device__ inline void order_block(int block, const unordered_rows& rows, row_histogram* totals) {
  __shared__ int places[row_bin_count];
  if (threadIdx.x < row_bin_count) places[threadIdx.x] = 0;
  __syncthreads();

  const int slot = (block * tuning::order_threads) + static_cast<int>(threadIdx.x);
  const auto [others, count, summaries, list] = rows;
  const int kind = slot < count ? summaries[slot].kind : row_bin_count;
  const unsigned peers = __match_any_sync(all_lanes, kind);
  const int leader = __ffs(static_cast<int>(peers)) - 1;
  int place = 0;
  if (lane() == leader && slot < count) place = atomicAdd(places + kind, __popc(peers));
  place = __shfl_sync(all_lanes, place, leader) + __popc(peers & lanes_below());
  __syncthreads();

  if (warp_in_block() == 0) {
    const bool is_bin = lane() < row_bin_count;
    const int bin_begin = warp_sum_below(is_bin ? static_cast<int>(totals->bins[lane()].rows) : 0);
    if (is_bin && places[lane()] > 0) {
      places[lane()] = bin_begin + atomicAdd(totals->placed + lane(), places[lane()]);
    }
  }
  __syncthreads();
  if (slot < count) list[places[kind] + place] = {others == nullptr ? slot : others[slot], slot};
}

/// The first block sends the mail, and so many after it scan.
__global__ void __launch_bounds__(tuning::order_threads)
    end_pass_kernel(rowmill::gpu::mail_address totals, count_outputs out, int rows, std::int64_t* offsets,
                    int scanners, unordered_rows listed) {
  const int block = static_cast<int>(blockIdx.x) - 1;
  if (block < 0) {
    totals.send();
  } else if (block < scanners) {
    scan_block(block, out.row_counts, rows, offsets);
  } else {
    order_block(block - scanners, listed, out.totals);
  }
}

}  // namespace rowmill::spgemm::gpu
