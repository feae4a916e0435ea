// Top-k of finished rows, for any k and any row length: quickselect on all rows at once, moving nothing.
//
// Each row has undecided entries, and wants some of them. A round takes a pivot from a sample of those, marks
// the ones that rank no later, and so decides one side. Only sampling is done by row, and its work is
// bounded; the rest is shared out by words of 64 entries. The sample affects the number of rounds, never the
// result. The CPU finds the very pivot of all but the longest rows, in one round.
#pragma once

#include <rowmill/parallel/range.hpp>

#include <array>
#include <cstdint>
#include <utility>

#include "spgemm/passes/entry_sets.hpp"

namespace rowmill::spgemm {
namespace top_k {

using sparse::selection_view;
using sparse::selection_word;

/// A row with no more undecided entries than this is settled in one round.
inline constexpr int most_samples = 32;

/// The same on the CPU, where a thread has room for more.
inline constexpr int most_settled_on_cpu = 2048;

struct row_state {
  std::int64_t wanted;
  entry_rank pivot;
};
static_assert(sizeof(row_state) == top_k_row_bytes);

/// What the steps of a round share. Each step is a kernel.
struct search {
  sparse::row_bounds bounds;
  ordered_values values;
  row_state* rows;
  selection_word* kept;       ///< Not yet known to be out.
  selection_word* undecided;  ///< A row has none, or more than it wants.
  selection_word* leading;    ///< The undecided entries that rank no later than their row's pivot.

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t count_in(const selection_word* words, std::int64_t row) const {
    return selection_view{words}.before(bounds[row + 1]) - selection_view{words}.before(bounds[row]);
  }

  ROWMILL_FUNCTION void start(std::int64_t word, std::int64_t k) const {
    std::uint64_t open = 0;
    for_each_row_in({word * word_width, kept[word].bits}, bounds, [&](std::int64_t row, word_part part) {
      if (count_in(kept, row) > k) open |= part.bits;
    });
    undecided[word].bits = open;
  }

  /// The undecided entry that has `rank` of them before it in the block, given that it is in this row.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t undecided_entry(std::int64_t row, std::int64_t rank) const {
    const selection_word* words = undecided;
    const std::int64_t word =
        sparse::first_failing(bounds[row] / word_width, (bounds[row + 1] - 1) / word_width,
                              [&](std::int64_t at) { return words[at + 1].before <= rank; });
    std::uint64_t bits = words[word].bits;
    for (std::int64_t skipped = words[word].before; skipped < rank; ++skipped) bits &= bits - 1;
    return word * word_width + lowest_bit(bits);
  }

  /// The place in the sorted sample of a pivot that should leave the last wanted entry on the smaller side.
  /// It is never the sample's last, so that both sides have entries.
  ROWMILL_FUNCTION static int pivot_place(std::int64_t wanted, std::int64_t count) {
    if (count <= most_samples) return static_cast<int>(wanted) - 1;
    const auto expected = static_cast<int>(wanted * most_samples / count);
    return 2 * expected < most_samples ? expected + 1 : expected - 2;
  }

  /// Which of the row's undecided entries is the last that it wants.
  [[nodiscard]] std::int64_t place_of_last(std::int64_t row, std::int64_t wanted) const {
    std::array<std::int64_t, most_settled_on_cpu> keys;
    std::array<std::int64_t, most_settled_on_cpu> side;
    std::size_t count = 0;
    values.typed([&](const auto* typed) {
      entry_set_reader{undecided}.each(bounds[row], bounds[row + 1],
                                       [&](std::int64_t entry) { keys[count++] = rank_key(typed[entry]); });
    });
    return select_key({keys.data(), count}, wanted, side.data()).index;
  }

  ROWMILL_FUNCTION void choose_pivot(std::int64_t row, std::int64_t k, int round) const {
    const std::int64_t count = count_in(undecided, row);
    if (count == 0) return;
    row_state& state = rows[row];
    if (round == 0) {
      state.wanted = k;
    } else if (const std::int64_t led = count_in(leading, row); led < state.wanted) {
      state.wanted -= led;
    }

    const std::int64_t first_rank = selection_view{undecided}.before(bounds[row]);
#ifndef __CUDA_ARCH__
    if (count <= most_settled_on_cpu) {
      state.pivot = values.rank_of(undecided_entry(row, first_rank + place_of_last(row, state.wanted)));
      return;
    }
#endif
    const int samples = count < most_samples ? static_cast<int>(count) : most_samples;
    const int place = pivot_place(state.wanted, count);
    entry_rank best[most_samples];  // NOLINT(*-avoid-c-arrays): sorted, up to `place`.
    for (int sample = 0; sample < samples; ++sample) {
      // One from each of equal stretches, at a scrambled place, so that periodic values cannot mislead it.
      const std::int64_t first = sample * count / samples;
      const auto stretch = static_cast<std::uint64_t>((sample + 1) * count / samples - first);
      const std::uint64_t scrambled =
          (std::uint64_t{1} + round * most_samples + sample) * 0x9e3779b97f4a7c15U;
      const entry_rank entry = values.rank_of(undecided_entry(
          row, first_rank + first + static_cast<std::int64_t>((scrambled >> 32U) * stretch >> 32U)));
      int slot = sample <= place ? sample : place + 1;
      for (; slot > 0 && entry.precedes(best[slot - 1]); --slot) best[slot] = best[slot - 1];
      best[slot] = entry;
    }
    state.pivot = best[place];
  }

  ROWMILL_FUNCTION void mark_leading(std::int64_t word) const {
    std::uint64_t marked = 0;
    for_each_row_in({word * word_width, undecided[word].bits}, bounds, [&](std::int64_t row, word_part part) {
      const entry_rank pivot = rows[row].pivot;
      marked |= values.typed([&](const auto* typed) {
        return part.where(
            [&](std::int64_t entry) { return !pivot.precedes({rank_key(typed[entry]), entry}); });
      });
    });
    leading[word].bits = marked;
  }

  ROWMILL_FUNCTION void decide(std::int64_t word) const {
    const std::uint64_t ahead = leading[word].bits;
    std::uint64_t open = 0;
    for_each_row_in({word * word_width, undecided[word].bits}, bounds, [&](std::int64_t row, word_part part) {
      const std::int64_t surplus = count_in(leading, row) - rows[row].wanted;
      if (surplus >= 0) kept[word].bits &= ~(part.bits & ~ahead);
      if (surplus != 0) open |= part.bits & (surplus > 0 ? ahead : ~ahead);
    });
    undecided[word].bits = open;
  }
};

}  // namespace top_k

template <class Executor>
entry_set passes<Executor>::keep_largest(const any_csr_view& matrix, const entry_set& among,
                                         std::int64_t k) const {
  const entry_set_reader left{among};
  auto kept = sparse::select(
      exec, matrix.nnz,
      ROWMILL_LAMBDA(std::int64_t first, int count) { return left.part(first, first + count).bits; });
  const std::int64_t words = kept.words.size();
  sparse::array_on<sparse::selection_word, Executor> undecided{exec, uninitialized, words};
  sparse::array_on<sparse::selection_word, Executor> leading{exec, uninitialized, words};
  sparse::array_on<top_k::row_state, Executor> rows{exec, uninitialized, matrix.rows};
  const top_k::search all{sparse::bounds_of(matrix),
                          {matrix.values, matrix.value_type},
                          rows.data(),
                          kept.words.data(),
                          undecided.data(),
                          leading.data()};

  parallel_for(range_policy{exec, words}, ROWMILL_LAMBDA(std::int64_t word) { all.start(word, k); });
  int round = 0;
  for (; sparse::number_words(exec, undecided.view()) > 0; ++round) {
    parallel_for(
        uneven_rows(exec, matrix.rows),
        ROWMILL_LAMBDA(std::int64_t row) { all.choose_pivot(row, k, round); });
    parallel_for(range_policy{exec, words}, ROWMILL_LAMBDA(std::int64_t word) { all.mark_leading(word); });
    sparse::number_words(exec, leading.view());
    parallel_for(range_policy{exec, words}, ROWMILL_LAMBDA(std::int64_t word) { all.decide(word); });
  }
  if (round > 0) kept.count = sparse::number_words(exec, kept.words.view());
  return as_entry_set(std::move(kept));
}

}  // namespace rowmill::spgemm
