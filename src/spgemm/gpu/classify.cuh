// The symbolic phase's second pass, which counts and bins the rows that are not short. A warp counts a row
// through a Bloom filter if its flops are few, and with a hash table of words if not. A row that overflows
// the table is long, and is counted later.
#pragma once

#include "spgemm/gpu/kept_words.cuh"
#include "spgemm/gpu/scattered_count.cuh"
#include "spgemm/gpu/short_count.cuh"
#include "spgemm/gpu/word_table.cuh"

namespace rowmill::spgemm::gpu {

/// All lanes call the functions that return this, and get it.
struct row_findings {
  row_summary summary;
  int products;
  int nnz;
  bool is_counted = true;
};

inline constexpr int resident_hash_blocks =
    std::min(tuning::hash_blocks, max_resident_warps / tuning::hash_warps);

/// The totals of one bin over a block's few rows. Shared memory has no 64-bit sums, so each has two halves.
struct block_totals {
  struct sum {
    unsigned low;
    unsigned high;

    __device__ void add(unsigned more) {
      atomicAdd(&low, more & UINT16_MAX);
      if (more > UINT16_MAX) atomicAdd(&high, more >> 16U);
    }
    __device__ void add_to(tally& total) const {
      if ((low | high) != 0) atomicAdd(&total, (tally{high} << 16U) + low);
    }
  };

  int rows;
  sum products;
  sum nnz;
  int max_size;
  // Of the rows that are not counted yet.
  unsigned entries;
  int max_entries;

  __device__ void add(const row_findings& row, int row_entries) {
    atomicAdd(&rows, 1);
    products.add(row.products);
    const int size = max(row.products, row_entries);
    if (size > warp_size * tuning::sorted_products_per_thread) atomicMax(&max_size, size);
    if (row.is_counted) return nnz.add(row.nnz);
    atomicAdd(&entries, min(row_entries, INT_MAX / (tuning::hash_warps * tuning::max_hashed_rows_per_warp)));
    atomicMax(&max_entries, row_entries);
  }

  __device__ void add_to(row_histogram& found, int kind) const {
    if (rows == 0) return;
    bin_totals& all = found.bins[kind];
    atomicAdd(&all.rows, static_cast<tally>(rows));
    products.add_to(all.products);
    nnz.add_to(all.nnz);
    if (max_size > 0 && kind <= sorted_smallest) atomicMax(&all.max_size, max_size);
    if (max_entries == 0) return;
    atomicAdd(&all.entries, tally{entries});
    atomicMax(&all.max_entries, max_entries);
  }
};

union classify_storage {
  word_table::storage table;
  scattered_storage scattered;
};

/// Measures the row in the table, and keeps its words if they are at most `kept_words`.
__device__ inline row_findings study_hashed_row(const word_table& table, int entries, int products,
                                                masked_word* kept, int kept_words) {
  int nnz = 0;
  for_each_in_warp(table.size(), [&](int place) {
    const masked_word found = table.at(place);
    nnz += __popc(found.mask);
    if (table.size() <= kept_words) kept[place] = found;
  });
  nnz = warp_sum(nnz);
  return {{bin_of_hashed_row(entries, products, nnz, table.size(), min(kept_words, tuning::max_kept_words)),
           static_cast<std::uint8_t>(table.size() <= kept_words ? table.size() : 0)},
          products,
          nnz};
}

/// The products of a row that is too long for a warp to read, from a sample of its entries.
__device__ inline int sample_products(const window_patterns& window, a_entries entries) {
  const std::int64_t length = entries.end - entries.begin;
  float products = 0;
#pragma unroll 8
  for (int sample = lane(); sample < tuning::sampled_entries; sample += warp_size) {
    const std::int64_t entry = entries.begin + (length * sample / tuning::sampled_entries);
    products += static_cast<float>(whole_row(window.b, window.a.column(entry)).length());
  }
  products = warp_fold(products, [](float some, float more) { return some + more; });
  return from_lane(__float2int_ru(products * static_cast<float>(length) / tuning::sampled_entries), 0);
}

__device__ inline row_findings study_long_row(const window_patterns& window, a_entries entries, int products,
                                              const bin_limits& limits) {
  const std::int64_t length = entries.end - entries.begin;
  if (length > limits.sorted_products) products = sample_products(window, entries);
  int words = static_cast<int>(window.b.cols >> word_shift) + 1;
  if (words > max(tuning::free_bitmap_words, products / tuning::products_per_kept_bitmap_word)) {
    const auto stride =
        static_cast<int>(max(length / (tuning::sampled_entries / warp_size), std::int64_t{warp_size}));
    const column_range span = span_of_entries(window, entries, stride);
    words = max((span.last >> word_shift) - (span.first >> word_shift), 0) + 1;
  }
  return {{bin_of_long_row(length, products, words, limits), 0}, products, 0, false};
}

/// Null `others` stands for every row, and then this is the first pass.
template <bool Packed>
__global__ void __launch_bounds__(tuning::hash_warps* warp_size, resident_hash_blocks)
    classify_kernel(const __grid_constant__ window_patterns window, const int* __restrict__ others, int count,
                    const __grid_constant__ hash_scratch scratch, count_outputs out) {
  __shared__ classify_storage storage[tuning::hash_warps];
  const int warp = warp_in_block();
  word_table table{storage[warp].table};
  bool table_is_clean = false;
  __shared__ block_totals totals[row_bin_count];
  if (threadIdx.x < row_bin_count) totals[threadIdx.x] = {};
  __syncthreads();
  if (others == nullptr && blockIdx.x == 0) begin_counting(window, out);

  const int block_rows = tuning::hash_warps * scratch.plan.rows_per_warp;
  const int first = static_cast<int>(blockIdx.x) * block_rows;
  masked_word* kept = kept_room(scratch, first + warp);
  int kept_so_far = 0;
  bool products_meet = false;  // In the last row, and so most likely in this one.
  const int lane_slot = first + warp + (lane() * tuning::hash_warps);
  unsigned waiting =
      lanes_where(lane() < scratch.plan.rows_per_warp && lane_slot < count &&
                  (!scratch.has_light_rows || scratch.summaries[lane_slot].kind == row_bin_count));
  for (; waiting != 0; waiting &= waiting - 1) {
    const int slot = first + warp + ((__ffs(static_cast<int>(waiting)) - 1) * tuning::hash_warps);
    const int row = others == nullptr ? slot : others[slot];
    const a_entries entries = entries_of(window.a, row);
    const auto length = static_cast<int>(min(entries.end - entries.begin, std::int64_t{INT_MAX}));
    row_findings found{{row_bin_count, 0}, 0, 0};
    if (length == 1) {
      const segment source = whole_row(window.b, window.a.column(entries.begin));
      found = {{copied_bin(source.length()), 0}, source.length(), kept_segment(window, row, source).length()};
    } else if (length <= scratch.limits.sorted_products) {
      const row_analysis<Packed> analysis{window, scratch.packed, entries};
      const int products = analysis.products;
      found = {{products == 0 ? sorted_bin(length, 0) : row_bin_count, 0}, products, 0};

      if (products > 0 && products <= tuning::max_filtered_products && !products_meet &&
          2 * analysis.work > products) {
        const int nnz = count_scattered(window, scratch.packed, row, analysis, storage[warp].scattered);
        table_is_clean = false;
        if (is_scattered(products, nnz)) found = {{sorted_bin(length, products), 0}, products, nnz};
      }
      if (found.summary.kind == row_bin_count && analysis.max_words <= tuning::max_table_words &&
          !is_long(length, products, analysis.work, window.b.cols)) {
        if (!table_is_clean) table.reset();
        table.add_row(window, scratch.packed, row, analysis);
        const int room = (scratch.plan.rows_per_warp * scratch.plan.kept_words) - kept_so_far;
        // A row that keeps words only to spell them leaves the later rows the room that spares them strips'
        // searches.
        const int spare = scratch.plan.kept_words <= tuning::max_kept_words
                              ? 0
                              : room - ((__popc(waiting) - 1) * tuning::max_kept_words);
        if (table.complete())
          found =
              study_hashed_row(table, length, products, kept + kept_so_far,
                               max(min(room, tuning::max_kept_words), min(spare, tuning::max_spelt_words)));
        table.clear();
        table_is_clean = true;
        found.summary.first_kept = static_cast<std::uint16_t>(kept_so_far);
        kept_so_far += found.summary.kept_words;
      }
      products_meet = found.summary.kind >= rehashed_wide && found.summary.kind <= kept_small;
    }
    if (found.summary.kind == row_bin_count)
      found = study_long_row(window, entries, found.products, scratch.limits);
    if (lane() == 0) {
      scratch.summaries[slot] = found.summary;
      out.row_counts[row] = found.nnz;
      totals[found.summary.kind].add(found, length);
    }
  }
  __syncthreads();
  if (threadIdx.x < row_bin_count) totals[threadIdx.x].add_to(*out.totals, static_cast<int>(threadIdx.x));
}

}  // namespace rowmill::spgemm::gpu
