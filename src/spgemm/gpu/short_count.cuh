// The first pass over A: counts the short rows, lists the others, and samples how B's columns cluster.
#pragma once

#include "spgemm/gpu/row_merge.cuh"

namespace rowmill::spgemm::gpu {

struct merged_size {
  int products;
  int nnz;
};

/// No lane of the warp has more than `ways` entries.
template <int Ways = tuning::least_merge_ways>
__device__ merged_size count_by_merging(const window_patterns& window, std::int64_t first_entry, int entries,
                                        int ways) {
  if constexpr (Ways < tuning::short_row_entries) {
    if (ways > Ways) return count_by_merging<Ways + 1>(window, first_entry, entries, ways);
  }
  const auto no_values = [](int /*way*/, int /*position*/) {};
  row_merge<Ways> merge{window, first_entry, entries, no_values};
  int nnz = 0;
  for (int column = merge.next_column(); column != merge.finished; column = merge.next_column()) {
    merge.pass(column, no_values);
    ++nnz;
  }
  return {merge.products(), nnz};
}

__device__ inline void note_hub(int row, std::int64_t first_entry, std::int64_t length, census* totals) {
  const int place = atomicAdd(&totals->hub_count, 1);
  const auto entries = static_cast<int>(min(length, std::int64_t{INT_MAX}));
  if (place < tuning::most_hubs) totals->hubs[place] = {first_entry, entries, row, 0, 0};
}

/// One block calls it; each thread looks at one pair of neighbouring entries.
__device__ inline void sample_clustering(const right_pattern& b, census* totals) {
  bool shared = false;
  if (b.nnz >= 2) {
    const unsigned position = __umulhi((threadIdx.x + 1) * golden_ratio, static_cast<unsigned>(b.nnz - 1));
    shared = b.columns[position] >> word_shift == b.columns[position + 1] >> word_shift;
  }
  const int count = __popc(lanes_where(shared));
  if (lane() == 0) atomicAdd(&totals->sampled_shared_words, count);
}

__global__ void __launch_bounds__(tuning::short_count_threads)
    count_short_kernel(window_patterns window, count_outputs out, int* others) {
  __shared__ int block_products, block_nnz, block_most_entries, block_most_warp_nnz;
  if (threadIdx.x == 0) block_products = block_nnz = block_most_entries = block_most_warp_nnz = 0;
  __syncthreads();
  const int rows = static_cast<int>(window.a.rows);
  if (blockIdx.x == 0) {
    sample_clustering(window.b, out.totals);
    if (threadIdx.x == 0) out.row_counts[rows] = 0;
  }

  int products = 0;
  int nnz = 0;
  int most_entries = 0;
  int most_warp_nnz = 0;
  for (int first = warp_in_grid() * warp_size; first < rows;
       first += static_cast<int>(gridDim.x * blockDim.x)) {
    const int row = first + lane();
    const std::int64_t first_entry = window.a.offsets[min(row, rows)];
    const std::int64_t length = window.a.offsets[min(row + 1, rows)] - first_entry;
    const int entries = is_short(length, 0) ? static_cast<int>(length) : 0;
    const merged_size size = count_by_merging(window, first_entry, entries, warp_max(entries));
    const bool listed = !is_short(length, size.products);
    if (length >= tuning::hub_entries) note_hub(row, first_entry, length, out.totals);
    if (row < rows) out.row_counts[row] = size.nnz;
    append_where(listed, row, others, &out.totals->listed_rows);

    const int warp_nnz = warp_sum(size.nnz);
    nnz += warp_nnz;
    most_warp_nnz = max(most_warp_nnz, warp_nnz);
    products += listed ? 0 : size.products;
    most_entries = max(most_entries, listed ? 0 : entries);
  }

  products = warp_sum(products);
  most_entries = warp_max(most_entries);
  if (lane() == 0) {
    atomicAdd(&block_products, products);
    atomicAdd(&block_nnz, nnz);
    atomicMax(&block_most_entries, most_entries);
    atomicMax(&block_most_warp_nnz, most_warp_nnz);
  }
  __syncthreads();
  if (threadIdx.x == 0 && block_products > 0) {
    atomicAdd(&out.totals->short_products, static_cast<tally>(block_products));
    atomicAdd(&out.totals->short_nnz, static_cast<tally>(block_nnz));
    atomicMax(&out.totals->short_most_entries, block_most_entries);
    atomicMax(&out.totals->short_most_warp_nnz, block_most_warp_nnz);
  }
}

}  // namespace rowmill::spgemm::gpu
