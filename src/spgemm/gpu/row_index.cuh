// Builds the index that segments.cuh reads, and the quantiles that row_piece.cuh does.
#pragma once

#include "spgemm/gpu/segments.cuh"
#include "spgemm/gpu/warp_sort.cuh"

namespace rowmill::spgemm::gpu {

/// One block of `quantile_samples` threads calls it. It writes 33 words, from 0 to B's width; or a first one
/// that is not 0, if columns are spread evenly, as far as the sample shows.
__device__ inline void find_quantiles(const window_patterns& window, int* quantiles) {
  constexpr int samples = tuning::quantile_samples;
  __shared__ __align__(16) unsigned words[samples];
  const auto all_words = static_cast<int>((window.b.cols + word_columns - 1) >> word_shift);
  const auto sample = static_cast<int>(threadIdx.x);
  const std::int64_t first = window.a.offsets[0];
  const std::int64_t entries = window.a.offsets[window.a.rows] - first;
  const segment row = whole_row(window.b, window.a.column(first + (entries * sample / samples)));
  // Some samples are spread evenly, since a piece also pays for its width.
  words[sample] =
      row.length() == 0 || sample % tuning::samples_per_even_one == 0
          ? __umulhi(sample * golden_ratio, all_words)
          : __ldg(window.b.columns + row.begin + __umulhi(sample * golden_ratio, row.length())) >> word_shift;
  __syncthreads();
  if (sample >= warp_size) return;
  warp_sort<samples>(samples, [&](int at) { return words[at]; }, words);
  const int own = lane() == 0 ? 0 : static_cast<int>(words[lane() * (samples / warp_size)]);
  const float off = (static_cast<float>(own) / static_cast<float>(all_words)) - (lane() / float{warp_size});
  const bool is_even = lanes_where(fabsf(off) > tuning::max_even_deviation) == 0;
  quantiles[lane()] = is_even ? -1 : own;
  if (lane() == 0) quantiles[warp_size] = all_words;
}

/// A thread takes a cell, so a hub row is shared out like any other. The first block finds the quantiles.
__global__ void __launch_bounds__(tuning::quantile_samples)
    build_index_kernel(window_patterns window, row_index index, int all_cells, int* quantiles) {
  if (blockIdx.x == 0) return find_quantiles(window, quantiles);
  const right_pattern& b = window.b;
  const int place = thread_in_grid() - static_cast<int>(blockDim.x);
  if (place >= all_cells) return;
  const int last_position = ((place + 1) << tuning::index_cell_shift) - 1;
  const segment row = whole_row(
      b, first_where(b.rows, [&](std::int64_t at) { return whole_row(b, at).end > last_position; }));
  const int cells = row.length() >> tuning::index_cell_shift;
  const int cell = place - (row.begin >> tuning::index_cell_shift);
  if (cell >= cells) return;
  index.cells[place] = row.begin + first_where(row.length(), [&](int entry) {
                         return cell_of(index, __ldg(b.columns + row.begin + entry), cells) >= cell;
                       });
}

}  // namespace rowmill::spgemm::gpu
