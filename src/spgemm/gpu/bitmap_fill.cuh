// The numeric phase for long rows, columns and values together. A block takes its piece of the row in tiles
// of some thousand entries. It marks a tile's columns in a bitmap, and adds each product into an accumulator
// in shared memory, at slot = the number of set bits before its column.
#pragma once

#include "spgemm/gpu/block_steps.cuh"
#include "spgemm/gpu/relay_steps.cuh"
#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/row_piece.cuh"

namespace rowmill::spgemm::gpu {

/// A run of words. They lie at the start of the block's pool of shared memory; what is left holds in turn the
/// marks, the columns and the sums. All threads call every function.
template <class Semiring>
class bitmap_tile {
  using value = typename Semiring::value_type;

 public:
  __device__ bitmap_tile(unsigned char* pool, int pool_bytes, int first_word, int words)
      : ranked_{reinterpret_cast<ranked_word*>(pool)},
        rest_{pool + (padded(words) * sizeof(ranked_word))},
        room_{static_cast<int>((pool_bytes - (padded(words) * sizeof(ranked_word))) / sizeof(value)) &
              -batch},
        first_word_{first_word},
        words_{words} {}

  [[nodiscard]] __device__ int words() const { return words_; }
  [[nodiscard]] __device__ int nnz() const { return nnz_; }

  __device__ void read_marks(const unsigned* kept) {
    for_each_in_block(padded(words_), [&](int word) {
      marks()[word] = word < words_ ? __ldg(kept + first_word_ + word) : 0;
    });
  }

  template <class Steps>
  __device__ __forceinline__ void mark(Steps& steps, bool runs) {
    for_each_in_block(padded(words_) / quad, [&](int at) { reinterpret_cast<uint4*>(marks())[at] = {}; });
    unsigned* bitmap = marks() - first_word_;
    if (runs) {
      steps.for_each_column([&](int column, bool active) { mark_columns<true>(bitmap, column, active); });
    } else {
      steps.for_each_column([&](int column, bool active) { mark_columns<false>(bitmap, column, active); });
    }
  }

  /// If the sums of all the words do not fit, it gives up the last ones, and returns false.
  __device__ bool rank(block_team& members) {
    __syncthreads();
    const int quads = padded(words_) / quad;
    for (int first = 0; first < quads; first += static_cast<int>(blockDim.x)) {
      const int at = first + static_cast<int>(threadIdx.x);
      const uint4 masks = at < quads ? reinterpret_cast<const uint4*>(marks())[at] : uint4{};
      const auto sums = members.scan(__popc(masks.x) + __popc(masks.y) + __popc(masks.z) + __popc(masks.w));
      const unsigned low = nnz_ + sums.below - 1;
      const unsigned high = low + __popc(masks.x) + __popc(masks.y);
      if (at < quads) {
        reinterpret_cast<uint4*>(ranked_)[2 * at] = {masks.x, low, masks.y, low + __popc(masks.x)};
        reinterpret_cast<uint4*>(ranked_)[(2 * at) + 1] = {masks.z, high, masks.w, high + __popc(masks.z)};
      }
      nnz_ += sums.total;
    }
    __syncthreads();
    if (nnz_ <= room_) return true;
    words_ = first_where(words_, [&](int word) { return ranked_[word].rank_before >= room_; }) - 1;
    nnz_ = ranked_[words_].rank_before + 1;
    return false;
  }

  __device__ void write_columns(result_columns out) const {
    if (nnz_ >= words_ * tuning::min_dense_word_columns) {
      out.with_pointer([&](auto* to) {
#pragma unroll 1
        for (int first = quad * warp_in_block(); first < words_; first += quad * warps_in_block()) {
#pragma unroll
          for (int word = first; word < first + quad; ++word) {
            const ranked_word found = load_whole(ranked_ + word);
            const int slot = found.slot_of(lane());
            if ((found.mask & bit_of(lane())) != 0 && slot < nnz_)
              to[slot] = ((first_word_ + word) << word_shift) + lane();
          }
        }
      });
      return;
    }
    int* columns = reinterpret_cast<int*>(rest_);
    for_each_in_block(words_, [&](int word) {
      load_whole(ranked_ + word).spell((first_word_ + word) << word_shift, columns);
    });
    __syncthreads();
    out.with_pointer([&](auto* to) { copy_out(columns, to); });
    __syncthreads();
  }

  template <class Steps>
  __device__ __forceinline__ void write_values(Steps& steps, value* out) const {
    auto* sums = reinterpret_cast<value*>(rest_);
    for_each_batch([&](int first) {
#pragma unroll
      for (int at = 0; at < batch; at += warp_size) sums[first + at] = Semiring::zero();
    });
    const ranked_word* words = ranked_ - first_word_;
    steps.add_in_order(
        sums, [&](int column) { return load_whole(words + (column >> word_shift)).slot_of(column); });
    __syncthreads();
    copy_out(sums, in_registers(out));
  }

 private:
  static constexpr int quad = 4;
  static constexpr int batch = quad * warp_size;

  __device__ static int padded(int words) { return (words + quad - 1) & -quad; }
  [[nodiscard]] __device__ unsigned* marks() const { return reinterpret_cast<unsigned*>(rest_); }

  /// A warp takes `batch` entries at a time, so some past the last, which the pool has room for.
  template <class Visit>
  __device__ __forceinline__ void for_each_batch(Visit visit) const {
#pragma unroll 1
    for (int first = warp_in_block() * batch; first < nnz_; first += warps_in_block() * batch)
      visit(first + lane());
  }

  template <class From, class To>
  __device__ __forceinline__ void copy_out(const From* from, To* to) const {
    for_each_batch([&](int first) {
      To* own = to + first;
#pragma unroll
      for (int at = 0; at < batch; at += warp_size) {
        const From item = from[first + at];
        if (at < nnz_ - first) own[at] = item;
      }
    });
  }

  ranked_word* ranked_;
  unsigned char* rest_;
  int room_;  // For sums.
  int first_word_;
  int words_;
  int nnz_ = 0;
};

/// Writes whichever of `c.columns` and `c.values` are not null.
template <class Semiring, class Steps>
__global__ void __launch_bounds__(tuning::max_bitmap_warps* warp_size,
                                  tuning::resident_warps / tuning::max_bitmap_warps)
    fill_bitmap_kernel(const __grid_constant__ window_patterns window, window_values values,
                       long_row_scratch scratch, const __grid_constant__ bitmap_plan plan, tile_plan tiles,
                       window_storage c) {
  using value = typename Semiring::value_type;
  __shared__ block_team::storage storage;
  const overlapping_kernel overlap;
  shared_arrays shared{0};
  auto* table = shared.take<unsigned char>(tiles.table_bytes);
  auto* pool = shared.take<unsigned char>(tiles.pool_bytes);

  const int number = tiles.first_task + static_cast<int>(blockIdx.x);
  const task_group& group = plan.work.group_of(number);
  block_team members{storage};
  const row_piece piece{window, scratch, group, number, members};
  const unsigned* kept = piece.kept_bitmap(scratch, plan);
  Steps steps{window, values, scratch.index, piece.row, table, members};

  std::int64_t position = c.offsets[piece.row] + piece.entries_before(scratch, group, number);

  int max_words = tuning::max_tile_words;
  for (int first = piece.begin, left = scratch.task_counts[number]; left > 0;) {
    const int words = min(max_words, tile_words(piece.end - first, left, sizeof(value), tiles.pool_bytes));
    bitmap_tile<Semiring> tile{pool, tiles.pool_bytes, first, words};
    const column_range columns = piece.columns_of(first, words);
    steps.move_to(columns, piece.is_whole_row(window, columns));
    if (kept != nullptr) {
      tile.read_marks(kept);
    } else {
      tile.mark(steps, plan.runs);
    }
    // Where entries crowd, the next tile had better be narrow too.
    if (tile.rank(members)) {
      max_words = min(2 * max_words, tuning::max_tile_words);
    } else {
      max_words = tile.words();
      steps.move_to(piece.columns_of(first, tile.words()), false);
    }
    if (tile.nnz() > 0) {
      if (c.columns != nullptr) tile.write_columns({c, position});
      if (c.values != nullptr) tile.write_values(steps, static_cast<value*>(c.values) + position);
    }
    first += tile.words();
    left -= tile.nnz();
    position += tile.nnz();
    __syncthreads();
  }
}

}  // namespace rowmill::spgemm::gpu
