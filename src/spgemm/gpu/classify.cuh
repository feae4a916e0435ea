// The second pass, over the rows that are not short: a warp hashes a row's words, which counts it and shows
// its class. A row that overflows the table is long, and is counted later. Then the list is put in order.
#pragma once

#include "spgemm/gpu/word_table.cuh"

namespace rowmill::spgemm::gpu {

struct row_findings {
  row_summary summary;
  int nnz;
};

/// Measures the row in the table and keeps its words if its class uses them. All lanes call it and get it.
__device__ inline row_findings study_hashed_row(const word_table& table, int products, masked_word* kept,
                                                int kept_words) {
  int nnz = 0;
  column_range words;
  for (int place = lane(); place < table.size(); place += warp_size) {
    const masked_word found = table.at(place);
    nnz += __popc(found.mask);
    words = {min(words.first, found.word), max(words.last, found.word)};
  }
  nnz = warp_sum(nnz);
  const int span_words = table.size() == 0 ? 0 : warp_max(words.last) - warp_min(words.first) + 1;
  const row_class kind = class_of_hashed_row(products, nnz, table.size(), span_words, kept_words);
  if (kind != kept_narrow && kind != kept_wide) return {{kind, 0}, nnz};
  for (int place = lane(); place < table.size(); place += warp_size) kept[place] = table.at(place);
  return {{kind, static_cast<std::uint8_t>(table.size())}, nnz};
}

__device__ inline row_findings study_long_row(const window_patterns& window, int row, int products) {
  int span_words = static_cast<int>(window.b.cols >> word_shift) + 1;
  if (class_of_long_row(products, span_words) > bitmap_lightest) {
    const column_range span =
        span_of_entries(window, window.a.offsets[row] + lane(), window.a.offsets[row + 1], warp_size);
    span_words = (span.last >> word_shift) - (span.first >> word_shift) + 1;
  }
  return {{class_of_long_row(products, span_words), 0}, 0};
}

__global__ void __launch_bounds__(tuning::hash_warps* warp_size)
    classify_kernel(window_patterns window, const int* __restrict__ others, int count, hash_scratch scratch,
                    count_outputs out) {
  static_assert(row_class_count <= warp_size, "lane i keeps the totals of class i");
  shared_arrays shared{word_table::bytes(scratch.plan.table_slots)};
  word_table table{shared, scratch.plan.table_slots};
  class_totals own;

  const int block_rows = tuning::hash_warps * scratch.plan.rows_per_warp;
  const int first = static_cast<int>(blockIdx.x) * block_rows;
  for (int slot = first + warp_in_block(); slot < min(first + block_rows, count);
       slot += tuning::hash_warps) {
    const int row = others[slot];
    const int products = table.add_row(window, scratch.packed, row);
    masked_word* kept = scratch.kept + (std::int64_t{slot} * scratch.plan.kept_words);
    const row_findings found = table.complete()
                                   ? study_hashed_row(table, products, kept, scratch.plan.kept_words)
                                   : study_long_row(window, row, products);
    table.clear();
    if (lane() == found.summary.kind) {
      scratch.summaries[slot] = found.summary;
      out.row_counts[row] = found.nnz;
      own = {own.rows + 1, own.products + products, own.nnz + found.nnz};
    }
  }

  // Each warp leaves its totals where its table was, and the first adds them up.
  shared_arrays{word_table::bytes(scratch.plan.table_slots)}.take<class_totals>(warp_size)[lane()] = own;
  __syncthreads();
  if (warp_in_block() > 0) return;
  shared_arrays block{0};
  for (int warp = 1; warp < tuning::hash_warps; ++warp) {
    block.take<std::byte>(word_table::bytes(scratch.plan.table_slots));
    const class_totals other = block.take<class_totals>(0)[lane()];
    own = {own.rows + other.rows, own.products + other.products, own.nnz + other.nnz};
  }
  if (own.rows == 0) return;
  class_totals& totals = out.totals->classes[lane()];
  atomicAdd(&totals.rows, own.rows);
  atomicAdd(&totals.products, own.products);
  atomicAdd(&totals.nnz, own.nnz);
}

/// A thread a listed row. A block's rows of one class stay together, and a warp's stay in order.
__global__ void order_rows_kernel(const int* __restrict__ others, int count,
                                  const row_summary* __restrict__ summaries, census* totals,
                                  listed_row* list) {
  __shared__ int places[row_class_count];
  if (threadIdx.x < row_class_count) places[threadIdx.x] = 0;
  __syncthreads();

  const int slot = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  const int kind = slot < count ? summaries[slot].kind : row_class_count;
  const unsigned peers = __match_any_sync(all_lanes, kind);
  const int leader = __ffs(static_cast<int>(peers)) - 1;
  int place = 0;
  if (lane() == leader && slot < count) place = atomicAdd(places + kind, __popc(peers));
  place = __shfl_sync(all_lanes, place, leader) + __popc(peers & lanes_below());
  __syncthreads();

  if (warp_in_block() == 0) {
    const bool is_class = lane() < row_class_count;
    const int class_begin = warp_prefix(is_class ? static_cast<int>(totals->classes[lane()].rows) : 0).before;
    if (is_class && places[lane()] > 0) {
      places[lane()] = class_begin + atomicAdd(totals->placed + lane(), places[lane()]);
    }
  }
  __syncthreads();
  if (slot < count) list[places[kind] + place] = {others[slot], slot};
}

}  // namespace rowmill::spgemm::gpu
