// Builds B's bitmap index, and runs the symbolic phase on it: a word of C's row is the OR of that word of
// each row of B that A's row names.
#pragma once

#include "spgemm/gpu/row_half.cuh"

namespace rowmill::spgemm::gpu {

/// One block writes the flops of a sample of A's entries, one for each thread.
__global__ void sample_flops_kernel(window_patterns window, window_size* totals) {
  const std::int64_t first = window.a.offsets[0];
  const std::int64_t entries = window.a.offsets[window.a.rows] - first;
  const auto place =
      static_cast<std::int64_t>(__umul64hi(std::uint64_t{threadIdx.x * golden_ratio} << 32U, entries));
  const int products =
      warp_sum(entries > 0 ? whole_row(window.b, window.a.column(first + place)).length() : 0);
  if (threadIdx.x == 0) *totals = {};
  __syncthreads();
  if (lane() == 0) atomicAdd(reinterpret_cast<tally*>(&totals->products), static_cast<tally>(products));
}

/// A thread for each word of each row. The first also clears the totals.
__global__ void build_bitmap_index_kernel(right_pattern b, bitmap_index b_index, window_size* totals) {
  const int number = thread_in_grid();
  if (number == 0) *totals = {};
  const auto rows = static_cast<int>(b.rows);
  const int word = number / rows;
  if (word >= b_index.words) return;
  const segment row = whole_row(b, number % rows);
  const auto first_in = [&](int some_word, int begin, int count) {
    return begin + first_where(count, [&](int at) {
             return __ldg(b.columns + begin + at) >> word_shift >= some_word;
           });
  };
  const int begin = first_in(word, row.begin, row.length());
  const int end = first_in(word + 1, begin, min(row.end - begin, word_columns));
  unsigned mask = 0;
#pragma unroll 4
  for (int position = begin; position < end; ++position) mask |= bit_of(__ldg(b.columns + position));
  b_index.b_words[(((word / b_index.page_words * rows) + (number % rows)) * b_index.page_words) +
                  (word % b_index.page_words)] = {mask, begin - 1};
  b_index.b_masks[(number % rows * b_index.words) + word] = mask;
}

/// A block for each row. Teams of 2^`shift` threads take its entries in turn, and each member some words.
__global__ void count_by_bitmap_index_kernel(window_patterns window, bitmap_index b_index, int shift,
                                             int* row_counts, window_size* totals) {
  __shared__ int row_nnz;
  __shared__ tally row_products;
  auto* masks = shared_arrays{0}.take<unsigned>(b_index.words);
  if (threadIdx.x == 0) row_products = row_nnz = 0;
  for_each_in_block(b_index.words, [&](int word) { masks[word] = 0; });
  __syncthreads();
  const auto row = static_cast<int>(blockIdx.x);
  const a_entries entries = entries_of(window.a, row);
  tally products = 0;
  for (auto word = static_cast<int>(threadIdx.x % (1U << shift)); word < b_index.words; word += 1 << shift) {
    unsigned mask = 0;
#pragma unroll 8
    for (std::int64_t entry = entries.begin + (threadIdx.x >> shift); entry < entries.end;
         entry += blockDim.x >> shift) {
      const unsigned more =
          __ldg(b_index.b_masks + (static_cast<int>(window.a.column(entry)) * b_index.words) + word);
      mask |= more;
      products += __popc(more);
    }
    atomicOr(masks + word, mask);
  }
  __syncthreads();
  const row_half half{window, row};
  int nnz = 0;
  for_each_in_block(b_index.words, [&](int word) {
    nnz += __popc(b_index.c_masks[(row * b_index.words) + word] = masks[word] & half.mask_in(word));
  });
  nnz = warp_sum(nnz);
  products = warp_fold(products, [](tally some, tally more) { return some + more; });
  if (lane() == 0) {
    atomicAdd(&row_products, products);
    atomicAdd(&row_nnz, nnz);
  }
  __syncthreads();
  if (threadIdx.x > 0) return;
  row_counts[row] = row_nnz;
  if (row == 0) row_counts[window.a.rows] = 0;
  atomicAdd(reinterpret_cast<tally*>(&totals->products), row_products);
  atomicAdd(reinterpret_cast<tally*>(&totals->nnz), static_cast<tally>(row_nnz));
}

}  // namespace rowmill::spgemm::gpu
