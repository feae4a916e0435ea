// What the kernels for long rows share: where a block's piece of a row lies, and how columns are marked.
//
// Pieces are cut at quantiles of a sample of all products' columns, so that they have like shares of the work
// even where columns are numbered by frequency.
#pragma once

#include "spgemm/gpu/row_half.cuh"
#include "spgemm/gpu/team.cuh"

namespace rowmill::spgemm::gpu {

/// The share of the products that lie before a word, and the inverse. All lanes call every function.
class word_shares {
 public:
  /// Lane i has the words of the i-th of 32 equal shares.
  __device__ explicit word_shares(const int* quantiles)
      : first_{__ldg(quantiles + lane())}, width_{__ldg(quantiles + lane() + 1) - first_} {}

  [[nodiscard]] __device__ float before(int word) const {
    const int share = last_bit(lanes_where(first_ <= word));
    return from_lane(lane() + __fdividef(word - first_, max(width_, 1)), share);
  }

  [[nodiscard]] __device__ int word_at(float shares) const {
    const int share = min(static_cast<int>(shares), warp_size - 1);
    return from_lane(first_ + min(__float2int_rz((shares - share) * width_), width_), share);
  }

 private:
  int first_;
  int width_;
};

/// A block's task. All of its threads make it together.
struct row_piece {
  __device__ row_piece(const window_patterns& window, const long_row_scratch& scratch,
                       const task_group& group, int number, block_team& members)
      : own{group.at(number)},
        row{scratch.list[own.listed].row},
        span{0, static_cast<int>(window.b.cols) - 1} {
    const bool pays_for_words = group.kind <= bitmap_lightest;
    if (pays_for_words ? window.b.cols > tuning::free_bitmap_words * word_columns : group.pieces > 1)
      narrow_span(window, members);
    if (window.is_halved()) span = row_half{window, row}.part_of(span);
    const int first = span.first >> word_shift;
    const int words = span.first <= span.last ? (span.last >> word_shift) - first + 1 : 0;
    begin = first + group.piece_begin(own.piece, words);
    end = first + group.piece_begin(own.piece + 1, words);
    if (group.pieces == 1 || words == 0 || from_lane(__ldg(scratch.quantiles), 0) != 0) return;
    const word_shares shares{scratch.quantiles};
    const float low = shares.before(first);
    const float step = fmaxf(shares.before(first + words) - low, 0) * static_cast<float>(group.piece_share);
    const auto edge = [&](int piece) {
      return min(max(shares.word_at(low + (piece * step)), first), first + words);
    };
    if (own.piece > 0) begin = edge(own.piece);
    if (own.piece + 1 < group.pieces) end = edge(own.piece + 1);
  }

  /// The columns of some of the piece's words, and of all.
  [[nodiscard]] __device__ column_range columns_of(int first_word, int words) const {
    return {max(first_word << word_shift, span.first),
            min(((first_word + words - 1) << word_shift) + (word_columns - 1), span.last)};
  }
  [[nodiscard]] __device__ column_range columns() const {
    return begin < end ? columns_of(begin, end - begin) : column_range{};
  }

  [[nodiscard]] __device__ bool is_whole_row(const window_patterns& window, column_range columns) const {
    return !window.is_halved() && columns.first == span.first && columns.last == span.last;
  }

  /// In the row's earlier pieces. All lanes call it.
  [[nodiscard]] __device__ int entries_before(const long_row_scratch& scratch, const task_group& group,
                                              int number) const {
    int earlier = 0;
    for (int back = 1 + lane(); back <= own.piece; back += warp_size)
      earlier += scratch.task_counts[number - (back * group.rows)];
    return warp_sum(earlier);
  }

  /// Where counting leaves the row's bitmap for filling, or null.
  [[nodiscard]] __device__ unsigned* kept_bitmap(const long_row_scratch& scratch,
                                                 const bitmap_plan& plan) const {
    return own.listed < plan.kept_rows ? scratch.kept + (own.listed * plan.row_words) : nullptr;
  }

  task own;
  int row;
  column_range span;  ///< Of the row, or of its half.
  int begin;          ///< The piece's words.
  int end;

 private:
  __device__ void narrow_span(const window_patterns& window, block_team& members) {
    a_entries entries = entries_of(window.a, row);
    entries.begin += warp_in_block() * warp_size;
    span = members.hull(span_of_entries(window, entries, members.size()));
  }
};

/// Sets the active lanes' columns in a bitmap, whose word 0 need not exist. All lanes call it.
/// Atomics on one word queue, so if B has `Runs` of neighbours, each is set by its first lane alone.
template <bool Runs>
__device__ void mark_columns(unsigned* bitmap, int column, bool active) {
  unsigned bits = bit_of(column);
  if constexpr (Runs) {
    const int previous = __shfl_up_sync(all_lanes, column, 1);
    const bool begins_run = !active || column != previous + 1 || (column & (word_columns - 1)) == 0;
    bits = bits_of_run(column, begins_run);
    active = active && begins_run;
  }
  if (active) atomicOr(bitmap + (column >> word_shift), bits);
}

}  // namespace rowmill::spgemm::gpu
