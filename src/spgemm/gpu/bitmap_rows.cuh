// The pattern of long rows: a block marks a piece of a row's columns in a bitmap, a tile at a time. Set bits
// are counted, or spelt out already sorted. It is right for a row of any length and span.
#pragma once

#include "spgemm/gpu/product_walk.cuh"
#include "spgemm/gpu/result_columns.cuh"

namespace rowmill::spgemm::gpu {

inline constexpr int bitmap_threads = tuning::bitmap_warps * warp_size;

/// One block's piece of a row. All of the block's threads call every function.
class bitmap_piece {
 public:
  struct storage {
    walk_source<no_scale> sources[tuning::bitmap_warps][warp_size];
    int first_columns[tuning::bitmap_warps];
    int last_columns[tuning::bitmap_warps];
  };

  __device__ bitmap_piece(const window_patterns& window, row_index index, int row, const task_group& group,
                          int piece, storage& shared)
      : window_{window},
        index_{index},
        row_{row},
        shared_{shared},
        span_{0, static_cast<int>(window.b.cols) - 1} {
    if (window.b.cols > tuning::free_bitmap_words * word_columns) narrow_span();
    const int first = span_.first >> word_shift;
    const int words = (span_.last >> word_shift) - first + 1;
    begin_ = first + group.piece_begin(piece, words);
    end_ = first + group.piece_begin(piece + 1, words);
  }

  /// Marks each tile in `bitmap`, then calls `use(first_word, words)`.
  template <class Use>
  __device__ void for_each_tile(unsigned* bitmap, int tile_words, Use use) const {
    for (int first = begin_; first < end_; first += tile_words) {
      const int words = min(tile_words, end_ - first);
      if (first > begin_) __syncthreads();
      for (int word = static_cast<int>(threadIdx.x); word < words; word += bitmap_threads) bitmap[word] = 0;
      __syncthreads();

      const column_range tile{first << word_shift,
                              min(((first + words - 1) << word_shift) + (word_columns - 1), span_.last)};
      const bool whole = tile.first <= span_.first && tile.last == span_.last;
      block_walk<tuning::bitmap_warps>(window_, index_, row_, tile, whole, shared_.sources[warp_in_block()],
                                       [&](int column, bool /*active*/) {
                                         atomicOr(bitmap + ((column >> word_shift) - first), bit_of(column));
                                       });
      __syncthreads();
      use(first, words);
    }
  }

 private:
  __device__ void narrow_span() {
    const int warp = warp_in_block();
    a_entries entries = entries_of(window_.a, row_);
    entries.begin += warp * warp_size;
    const column_range own = span_of_entries(window_, entries, bitmap_threads);
    if (lane() == 0) {
      shared_.first_columns[warp] = own.first;
      shared_.last_columns[warp] = own.last;
    }
    __syncthreads();
    const int other = lane() % tuning::bitmap_warps;
    span_ = {warp_min(shared_.first_columns[other]), warp_max(shared_.last_columns[other])};
  }

  const window_patterns& window_;
  row_index index_;
  int row_;
  storage& shared_;
  column_range span_;
  int begin_;  // In words.
  int end_;
};

__global__ void __launch_bounds__(bitmap_threads)
    count_bitmap_kernel(const __grid_constant__ window_patterns window, row_index index,
                        const listed_row* list, const __grid_constant__ bitmap_plan plan, int* task_counts,
                        count_outputs out) {
  __shared__ bitmap_piece::storage storage;
  __shared__ int warp_counts[tuning::bitmap_warps];
  auto* bitmap = shared_arrays{0}.take<unsigned>(plan.tile_words);
  const int number = static_cast<int>(blockIdx.x);
  const task_group& group = plan.work.group_of(number);
  const task own = group.at(number);
  const int row = list[own.listed].row;

  int nnz = 0;
  bitmap_piece{window, index, row, group, own.piece, storage}.for_each_tile(
      bitmap, plan.tile_words, [&](int /*first_word*/, int words) {
        for (int word = static_cast<int>(threadIdx.x); word < words; word += bitmap_threads) {
          nnz += __popc(bitmap[word]);
        }
      });

  nnz = warp_sum(nnz);
  const int warp = warp_in_block();
  if (lane() == 0) warp_counts[warp] = nnz;
  __syncthreads();
  nnz = warp_sum(lane() < tuning::bitmap_warps ? warp_counts[lane()] : 0);
  if (threadIdx.x > 0) return;
  task_counts[number] = nnz;
  atomicAdd(out.row_counts + row, nnz);
  atomicAdd(&out.totals->classes[group.kind].nnz, static_cast<tally>(nnz));
}

__global__ void __launch_bounds__(bitmap_threads)
    bitmap_columns_kernel(const __grid_constant__ window_patterns window, row_index index,
                          const listed_row* list, const __grid_constant__ bitmap_plan plan,
                          const int* task_counts, window_storage c) {
  __shared__ bitmap_piece::storage storage;
  __shared__ int warp_counts[tuning::bitmap_warps];
  __shared__ bit_code stages[tuning::bitmap_warps][bit_stage_length];
  auto* bitmap = shared_arrays{0}.take<unsigned>(plan.tile_words);
  const int number = static_cast<int>(blockIdx.x);
  const task_group& group = plan.work.group_of(number);
  const task own = group.at(number);
  const int row = list[own.listed].row;
  const int warp = warp_in_block();

  int earlier = 0;
  for (int back = 1 + lane(); back <= own.piece; back += warp_size)
    earlier += task_counts[number - (back * group.rows)];
  std::int64_t tile_position = c.offsets[row] + warp_sum(earlier);

  const auto write_tile = [&](int first_word, int words) {
    // Each warp takes a run of the words, and learns how many bits lie before it.
    const int run = (words + bitmap_threads - 1) / bitmap_threads * warp_size;
    const int end = min(words, (warp + 1) * run);
    int bits = 0;
    for (int word = (warp * run) + lane(); word < end; word += warp_size) bits += __popc(bitmap[word]);
    bits = warp_sum(bits);
    if (lane() == 0) warp_counts[warp] = bits;
    __syncthreads();
    const int other = lane() < tuning::bitmap_warps ? warp_counts[lane()] : 0;
    std::int64_t position = tile_position + warp_sum(lane() < warp ? other : 0);
    tile_position += warp_sum(other);

    for (int first = warp * run; first < end; first += warp_size) {
      const unsigned mask = first + lane() < end ? bitmap[first + lane()] : 0;
      if (lanes_where(mask != 0) == 0) continue;
      const int first_column = (first_word + first) << word_shift;
      position +=
          write_set_bits(mask, stages[warp], {c, position}, [&](int code) { return first_column + code; });
    }
  };
  bitmap_piece{window, index, row, group, own.piece, storage}.for_each_tile(bitmap, plan.tile_words,
                                                                            write_tile);
}

}  // namespace rowmill::spgemm::gpu
