// The symbolic phase's first pass over A: counts the short rows, lists the others, and samples how B's
// columns cluster.
#pragma once

#include "spgemm/gpu/row_merge.cuh"

namespace rowmill::spgemm::gpu {

struct short_size {
  int products;
  int nnz;
};

/// For rows of B with at most `Ways` entries: compares each column with all those of the ways before. Unlike
/// a merge, it has all its loads in flight at once.
template <int Ways>
__device__ __forceinline__ int count_by_comparing(const right_pattern& b, const named_rows<Ways>& named) {
  int columns[Ways][Ways];
#pragma unroll
  for (int way = 0; way < Ways; ++way) {
    const int* row = b.columns + named.rows[way].begin;
#pragma unroll
    for (int at = 0; at < Ways; ++at)
      columns[way][at] = at < named.rows[way].length() ? __ldg(row + at) : ~way;
  }
  int nnz = named.kept_products;
#pragma unroll
  for (int way = 1; way < Ways; ++way) {
#pragma unroll
    for (int at = 0; at < Ways; ++at) {
      bool repeat = false;
#pragma unroll
      for (int earlier = 0; earlier < way * Ways; ++earlier)
        repeat |= columns[earlier / Ways][earlier % Ways] == columns[way][at];
      nnz -= repeat ? 1 : 0;
    }
  }
  return nnz;
}

/// All lanes call it, and none has more than `ways` entries. It counts one entry past a short row's at most.
template <bool Halved, int MaxWays, std::size_t Choice = 0, int Ways = tuning::merge_ways[Choice]>
__device__ short_size count_short_row(const window_patterns& window, int row, std::int64_t first_entry,
                                      int entries, int ways) {
  if constexpr (Ways < MaxWays) {
    if (ways > Ways)
      return count_short_row<Halved, MaxWays, Choice + 1>(window, row, first_entry, entries, ways);
  }
  named_rows<Ways> named{window, first_entry, entries};
  if constexpr (Halved) named.halve(window, row);

  int longest = 0;
#pragma unroll
  for (int way = 0; way < Ways; ++way) longest = max(longest, named.rows[way].length());
  if constexpr (Ways <= tuning::max_compared_ways) {
    if (lanes_where(longest > Ways) == 0) return {named.products, count_by_comparing(window.b, named)};
  }

  const auto no_values = [](int /*way*/, int /*position*/) {};
  const bool may_be_short = is_short(named.products, longest);
  row_merge<Ways> merge{window.b, named, may_be_short, no_values};
  int nnz = may_be_short ? 0 : longest;
  for (int column = merge.next_column(); column != merge.finished && nnz <= tuning::short_row_nnz;
       column = merge.next_column()) {
    merge.pass(column, no_values);
    ++nnz;
  }
  return {named.products, nnz};
}

/// One block of the first pass calls it: ends the rows' counts, and samples how B's columns cluster.
__device__ inline void begin_counting(const window_patterns& window, count_outputs out) {
  const right_pattern& b = window.b;
  if (threadIdx.x == 0) out.row_counts[window.a.rows] = 0;
  int shared = 0;
  int neighbours = 0;
  for_each_in_block(b.nnz >= 2 ? tuning::sampled_pairs : 0, [&](int pair) {
    const int* columns = b.columns + __umulhi((pair + 1) * golden_ratio, static_cast<unsigned>(b.nnz - 1));
    shared += columns[0] >> word_shift == columns[1] >> word_shift ? 1 : 0;
    neighbours += columns[0] + 1 == columns[1] ? 1 : 0;
  });
  shared = warp_sum(shared);
  neighbours = warp_sum(neighbours);
  if (lane() > 0) return;
  atomicAdd(&out.totals->sampled_shared_words, shared);
  atomicAdd(&out.totals->sampled_neighbours, neighbours);
}

/// A short row has at most `ways` entries. Halving and wide merges take more registers, so they have kernels
/// of their own.
template <bool Halved, int MaxWays>
__global__ void __launch_bounds__(tuning::short_count_threads)
    count_short_kernel(window_patterns window, int ways, count_outputs out, int* others) {
  __shared__ struct {
    int products, nnz, max_entries, max_warp_nnz, light_rows, light_products;
  } block;
  if (threadIdx.x == 0) block = {};
  __syncthreads();
  const int rows = static_cast<int>(window.a.rows);
  if (blockIdx.x == 0) begin_counting(window, out);
  const float mean_segment = __fdividef(static_cast<float>(window.b.nnz), static_cast<float>(window.b.rows));

  int products = 0;
  int nnz = 0;
  int max_entries = 0;
  int max_warp_nnz = 0;
  for (int first = warp_in_grid() * warp_size; first < rows;
       first += static_cast<int>(gridDim.x * blockDim.x)) {
    const int row = first + lane();
    const std::int64_t first_entry = window.a.offsets[min(row, rows)];
    const auto length =
        static_cast<int>(min(window.a.offsets[min(row + 1, rows)] - first_entry, std::int64_t{INT_MAX}));
    const int entries = length <= ways ? length : 0;
    const short_size size =
        count_short_row<Halved, MaxWays>(window, row, first_entry, entries, warp_max(entries));
    const bool listed = length > ways || !is_short(size.products, size.nnz);
    if (row < rows) out.row_counts[row] = size.nnz;
    if (lanes_where(listed) != 0) {
      append_where(listed, row, others, &out.totals->listed_rows);
      if (length > tuning::max_sorted_products) atomicMax(&out.totals->longest_entries, length);
      const int expected = length > ways ? max(length, __float2int_rz(length * mean_segment)) : size.products;
      const bool is_light = listed && length > 1 && expected <= tuning::max_light_products;
      const int light_rows = __popc(lanes_where(is_light));
      const int light_products = warp_sum(is_light ? expected : 0);
      if (lane() == 0) {
        atomicAdd(&block.light_rows, light_rows);
        atomicAdd(&block.light_products, light_products);
      }
    }

    const int warp_nnz = warp_sum(listed ? 0 : size.nnz);
    nnz += warp_nnz;
    max_warp_nnz = max(max_warp_nnz, warp_nnz);
    products += listed ? 0 : size.products;
    max_entries = max(max_entries, listed ? 0 : entries);
  }

  products = warp_sum(products);
  max_entries = warp_max(max_entries);
  if (lane() == 0) {
    atomicAdd(&block.products, products);
    atomicAdd(&block.nnz, nnz);
    atomicMax(&block.max_entries, max_entries);
    atomicMax(&block.max_warp_nnz, max_warp_nnz);
  }
  __syncthreads();
  if (threadIdx.x > 0) return;
  if (block.products > 0) {
    atomicAdd(&out.totals->short_products, static_cast<tally>(block.products));
    atomicAdd(&out.totals->short_nnz, static_cast<tally>(block.nnz));
    atomicMax(&out.totals->short_max_entries, block.max_entries);
    atomicMax(&out.totals->short_max_warp_nnz, block.max_warp_nnz);
  }
  if (block.light_rows > 0) {
    atomicAdd(&out.totals->light_rows, block.light_rows);
    atomicAdd(&out.totals->light_products, static_cast<tally>(block.light_products));
  }
}

}  // namespace rowmill::spgemm::gpu
