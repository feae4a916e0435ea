// The second pass, over the rows that are not short: a warp counts a row by sorting its columns if they are
// few, and by hashing its words if not, which also shows its class. A row that overflows the table is long,
// and is counted later. Then the list is put in order.
#pragma once

#include "spgemm/gpu/warp_sort.cuh"
#include "spgemm/gpu/word_table.cuh"

namespace rowmill::spgemm::gpu {

/// All lanes call the functions that return this, and get it.
struct row_findings {
  row_summary summary;
  int products;
  int nnz;
};

struct classify_storage {
  word_table::storage table;

  /// A sort borrows the table's entries.
  [[nodiscard]] __device__ unsigned* keys() { return reinterpret_cast<unsigned*>(table.entries); }
};

__device__ inline bool has_few_products(const window_patterns& window, a_entries entries) {
  int products = 0;
  for (; entries.begin < entries.end && products <= tuning::most_scattered_products;
       entries.begin += warp_size) {
    products += warp_sum(whole_segments(window, entries).length());
  }
  return products <= tuning::most_scattered_products;
}

/// For a row with few products. Its class is `row_class_count` if it turns out not to be scattered.
__device__ inline row_findings study_by_sorting(const window_patterns& window, a_entries entries,
                                                classify_storage& shared) {
  unsigned* keys = shared.keys();
  int products = 0;
  for (; entries.begin < entries.end; entries.begin += warp_size) {
    const product_walk<> walk{shared.table.sources, whole_segments(window, entries)};
    walk.for_each(fetch_column{window.b.columns},
                  [&](const auto& step, int column) { keys[products + step.number] = column; });
    products += walk.total();
  }
  if (products == 0) return {{scattered_small, 0}, 0, 0};
  __syncwarp();
  warp_sort<tuning::most_scattered_products>(products, [&](int number) { return keys[number]; }, keys);
  int repeats = 0;
  for_each_in_warp(products - 1, [&](int rank) { repeats += keys[rank] == keys[rank + 1] ? 1 : 0; });
  const auto span_words = static_cast<int>((keys[products - 1] >> word_shift) - (keys[0] >> word_shift)) + 1;
  __syncwarp();

  const int nnz = products - warp_sum(repeats);
  return {{is_scattered(products, nnz, span_words) ? scattered_class(products) : row_class_count, 0},
          products,
          nnz};
}

/// Measures the row in the table, and keeps its words if its class uses them.
__device__ inline row_findings study_hashed_row(const word_table& table, int products, masked_word* kept,
                                                int kept_words) {
  int nnz = 0;
  column_range words;
  for_each_in_warp(table.size(), [&](int place) {
    const masked_word found = table.at(place);
    nnz += __popc(found.mask);
    words = {min(words.first, found.word), max(words.last, found.word)};
    if (table.size() <= kept_words) kept[place] = found;
  });
  nnz = warp_sum(nnz);
  const int span_words = table.size() == 0 ? 0 : warp_max(words.last) - warp_min(words.first) + 1;
  return {{class_of_hashed_row(products, nnz, table.size(), span_words, kept_words),
           static_cast<std::uint8_t>(table.size() <= kept_words ? table.size() : 0)},
          products,
          nnz};
}

__device__ inline row_findings study_long_row(const window_patterns& window, a_entries entries,
                                              int products) {
  int span_words = static_cast<int>(window.b.cols >> word_shift) + 1;
  if (class_of_long_row(products, span_words) > bitmap_lightest) {
    const column_range span = span_of_entries(window, entries, warp_size);
    span_words = (span.last >> word_shift) - (span.first >> word_shift) + 1;
  }
  return {{class_of_long_row(products, span_words), 0}, products, 0};
}

/// `Packed` rows of B are clustered, so hashing wins however few the products.
template <bool Packed>
__global__ void __launch_bounds__(tuning::hash_warps* warp_size)
    classify_kernel(window_patterns window, const int* __restrict__ others, int count, hash_scratch scratch,
                    count_outputs out) {
  static_assert(row_class_count <= warp_size, "lane i keeps the totals of class i");
  __shared__ classify_storage storage[tuning::hash_warps];
  const int warp = warp_in_block();
  word_table table{storage[warp].table};
  bool table_is_clean = false;
  class_totals own;

  const int block_rows = tuning::hash_warps * scratch.plan.rows_per_warp;
  const int first = static_cast<int>(blockIdx.x) * block_rows;
  for (int slot = first + warp; slot < min(first + block_rows, count); slot += tuning::hash_warps) {
    const int row = others[slot];
    const a_entries entries = entries_of(window.a, row);
    row_findings found{{row_class_count, 0}, 0, 0};
    if (scratch.leave_hubs && entries.end - entries.begin >= tuning::hub_entries) {
      found.summary.kind = hub_class;
    } else if (!Packed && has_few_products(window, entries)) {
      found = study_by_sorting(window, entries, storage[warp]);
      table_is_clean = false;
    }
    if (found.summary.kind == row_class_count) {
      if (!table_is_clean) table.reset();
      const int products = table.add_row<Packed>(window, scratch.packed, entries);
      masked_word* kept = scratch.kept + (std::int64_t{slot} * scratch.plan.kept_words);
      found = table.complete() ? study_hashed_row(table, products, kept, scratch.plan.kept_words)
                               : study_long_row(window, entries, products);
      table.clear();
      table_is_clean = true;
    }
    if (lane() == found.summary.kind) {
      scratch.summaries[slot] = found.summary;
      out.row_counts[row] = found.nnz;
      own = {own.rows + 1, own.products + found.products, own.nnz + found.nnz};
    }
  }

  // Each warp leaves its totals where its table was, and the first adds them up.
  const auto totals_left_by = [&](int other) {
    return reinterpret_cast<class_totals*>(storage + other) + lane();
  };
  *totals_left_by(warp) = own;
  __syncthreads();
  if (warp > 0) return;
  for (int other = 1; other < tuning::hash_warps; ++other) {
    const class_totals more = *totals_left_by(other);
    own = {own.rows + more.rows, own.products + more.products, own.nnz + more.nnz};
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

  const int slot = thread_in_grid();
  const int kind = slot < count ? summaries[slot].kind : row_class_count;
  const unsigned peers = __match_any_sync(all_lanes, kind);
  const int leader = __ffs(static_cast<int>(peers)) - 1;
  int place = 0;
  if (lane() == leader && slot < count) place = atomicAdd(places + kind, __popc(peers));
  place = __shfl_sync(all_lanes, place, leader) + __popc(peers & lanes_below());
  __syncthreads();

  if (warp_in_block() == 0) {
    const bool is_class = lane() < row_class_count;
    const int class_begin = warp_sum_below(is_class ? static_cast<int>(totals->classes[lane()].rows) : 0);
    if (is_class && places[lane()] > 0) {
      places[lane()] = class_begin + atomicAdd(totals->placed + lane(), places[lane()]);
    }
  }
  __syncthreads();
  if (slot < count) list[places[kind] + place] = {others[slot], slot};
}

}  // namespace rowmill::spgemm::gpu
