// The symbolic phase for long rows: a block marks a range of the row's columns in a bitmap, a tile at a time,
// and counts the bits. It is right for a row of any length and span.
#pragma once

#include "spgemm/gpu/overlap.cuh"
#include "spgemm/gpu/product_walk.cuh"
#include "spgemm/gpu/row_piece.cuh"

namespace rowmill::spgemm::gpu {

template <bool Runs>
__global__ void __launch_bounds__(tuning::max_counting_warps* warp_size,
                                  max_resident_warps / tuning::max_counting_warps)
    count_bitmap_kernel(const __grid_constant__ window_patterns window, long_row_scratch scratch,
                        const __grid_constant__ bitmap_plan plan, count_outputs out) {
  __shared__ block_team::storage storage;
  __shared__ walk_source<no_scale> sources[tuning::max_counting_warps][warp_size];
  const overlapping_kernel overlap;
  auto* bitmap = shared_arrays{0}.take<unsigned>(plan.tile_words);
  const auto number = static_cast<int>(blockIdx.x);
  const task_group& group = plan.work.group_of(number);
  block_team members{storage};
  const row_piece piece{window, scratch, group, number, members};
  unsigned* kept = piece.kept_bitmap(scratch, plan);
  const int warp = warp_in_block();

  int nnz = 0;
  for (int first = piece.begin; first < piece.end; first += plan.tile_words) {
    const int words = min(plan.tile_words, piece.end - first);
    for_each_in_block(words, [&](int word) { bitmap[word] = 0; });
    __syncthreads();
    const column_range tile = piece.columns_of(first, words);
    // A lane that only repeats its neighbour does no harm, and costs less than a branch.
    block_walk(window, scratch.index, piece.row, tile, piece.is_whole_row(window, tile), sources[warp],
               [&](int column, bool /*active*/) { mark_columns<Runs>(bitmap - first, column, true); });
    __syncthreads();
    for_each_in_block(words, [&](int word) {
      nnz += __popc(bitmap[word]);
      if (kept != nullptr) kept[first + word] = bitmap[word];
    });
  }

  nnz = members.scan_warps(warp_sum(nnz)).total;
  if (threadIdx.x > 0) return;
  scratch.task_counts[number] = nnz;
  atomicAdd(out.row_counts + piece.row, nnz);
  atomicAdd(&out.totals->bins[group.kind].nnz, static_cast<tally>(nnz));
}

}  // namespace rowmill::spgemm::gpu
