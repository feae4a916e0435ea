// The dense accumulator (Gilbert, Moler and Schreiber's SPA). Each column of the row's span has a sum and a
// bit, and the bits are read back already sorted. Where they are few for the span, a second level with a flag
// for each word lets the scan skip thousands of empty columns at a step.
#include <algorithm>
#include <utility>

#include "spgemm/cpu/accumulators.hpp"
#include "spgemm/cpu/bit_lists.hpp"
#include "spgemm/cpu/dense_tiles.hpp"

namespace rowmill::spgemm::cpu {
namespace {

template <bool Flagged>
ROWMILL_LEAF void mark(bitmap marks, std::int64_t word, std::uint64_t mask) {
  marks.words[word - marks.first_word] |= mask;
  if constexpr (Flagged) marks.flags[word - marks.first_word] = raised_flag;
}

template <bool Flagged>
ROWMILL_LEAF void mark_columns(bitmap marks, const std::int32_t* b_columns, std::span<const segment> segments,
                               later_rows later) {
  if constexpr (Flagged) {
    if (marks.flags == nullptr) return mark_columns<false>(marks, b_columns, segments, later);
  }
  for (const auto [begin, length] : segments) {
    later.fetch_next(b_columns);
    for (std::int64_t at = begin; at < begin + length; ++at) {
      const auto column = static_cast<std::uint32_t>(b_columns[at]);
      mark<Flagged>(marks, column / word_bits, std::uint64_t{1} << column % word_bits);
    }
  }
}

template <bool Flagged>
ROWMILL_LEAF void mark_masks(bitmap marks, word_list b_words, std::span<const segment> segments) {
  if constexpr (Flagged) {
    if (marks.flags == nullptr) return mark_masks<false>(marks, b_words, segments);
  }
  for (const segment part : segments) {
    const std::int32_t* numbers = b_words.numbers + part.begin;
    const std::uint64_t* masks = b_words.masks + part.begin;
    const std::int64_t size = part.length;
    if (size >= tuning::min_gapless_words && numbers[size - 1] - numbers[0] == size - 1) {
      const std::int64_t first = numbers[0] - marks.first_word;
#pragma omp simd
      for (std::int64_t index = 0; index < size; ++index) marks.words[first + index] |= masks[index];
      if constexpr (Flagged) std::fill_n(marks.flags + first, size, raised_flag);
    } else {
      for (std::int64_t index = 0; index < size; ++index) mark<Flagged>(marks, numbers[index], masks[index]);
    }
  }
}

/// Moves what is marked in the first `words` to `found`, and returns the number of columns.
template <class Level>
ROWMILL_LEAF std::int64_t collect(bitmap marks, std::int64_t words, word_list& found) {
  std::int32_t* numbers = found.numbers;
  std::uint64_t* masks = found.masks;
  std::int64_t size = 0;
  for (std::int32_t first = 0; first < words; first += word_bits) {
    const std::uint64_t used = marks.flags != nullptr ? Level::pack_flags(marks.flags + first)
                                                      : Level::pack_nonzero(marks.words + first);
    size += list_few_bits<Level, tuning::crowded_flag_words>(used, first, numbers + size);
  }
  std::int64_t columns = 0;
  for (std::int64_t index = 0; index < size; ++index) {
    const std::int32_t word = numbers[index];
    const std::uint64_t mask = std::exchange(marks.words[word], 0);
    if (marks.flags != nullptr) marks.flags[word] = 0;
    numbers[index] = static_cast<std::int32_t>(marks.first_word + word);
    masks[index] = mask;
    columns += std::popcount(mask);
  }
  found.size = size;
  return columns;
}

/// Lists a batch of columns from the front of `found`, drops their words, and returns how many it listed.
template <class Level>
ROWMILL_LEAF std::int64_t take_columns(word_list& found, bool crowded, std::int32_t* columns) {
  const auto [numbers, masks, size] = found;
  std::int64_t listed = 0;
  std::int64_t index = 0;
  for (; index < size && listed < tuning::batch_columns; ++index) {
    const std::int32_t first = numbers[index] * word_bits;
    if (crowded) {
      Level::list_bits(masks[index], first, columns + listed);
      listed += std::popcount(masks[index]);
    } else {
      listed += list_few_bits<Level, tuning::crowded_word_columns>(masks[index], first, columns + listed);
    }
  }
  found = {numbers + index, masks + index, size - index};
  return listed;
}

/// Whether every column of the span is marked. `full_words` of the bitmap are known to be, and more
/// afterwards.
bool is_full(bitmap marks, column_range span, std::int64_t& full_words) {
  for (;; ++full_words) {
    const std::int64_t first = (marks.first_word + full_words) * word_bits;
    if (first >= span.end) return true;
    const std::int64_t columns = std::min(first + word_bits, span.end) - std::max(first, span.first);
    if (std::popcount(marks.words[full_words]) < columns) return false;
  }
}

/// Marks the piece's products until its span is full, and returns how many marks that took. It drops the
/// flags if they would not pay.
template <class Level>
std::int64_t mark_piece(const task& work, const piece& part, std::int64_t words, bitmap& marks) {
  const bool by_masks = work.masks != nullptr && part.whole;
  const right_pattern& b = work.window.b;
  std::int64_t marked = 0;
  std::int64_t full_words = 0;
  for (std::int64_t done = 0; done < part.entries; done += tuning::batch_entries) {
    if (done > 0 && is_full(marks, part.span, full_words)) break;
    const std::span<segment> batch{by_masks ? work.space.spare_segments : work.space.segments,
                                   batch_after(part, done)};
    const std::int64_t first_entry = part.first_entry + done;
    if (by_masks) {
      const word_list b_words = work.masks->words();
      const stored_rows rows{work.masks->offsets(), b_words.numbers, b_words.masks, sizeof *b_words.masks};
      marked += locate_rows(work.window.a, rows, first_entry, batch);
      if (done == 0 && words <= tuning::words_per_flag * marked) marks.flags = nullptr;
      compiled<Level, mark_masks<true>>(marks, b_words, batch);
    } else {
      marked += part.entries > tuning::batch_entries ? locate(work, part, first_entry, batch) : part.products;
      if (words <= tuning::words_per_flag * part.products) marks.flags = nullptr;
      compiled<Level, mark_columns<true>>(marks, b.columns, batch, rows_after(work, part, first_entry));
    }
  }
  return marked;
}

template <class Level>
row_pattern pattern_of(task& work, const piece& part) {
  if (work.kind == phase::fill) {
    if (part.whole && repeats_previous_pattern(work, part.row)) return work.last_dense;
    if (const auto kept = work.notes.kept.find(part.row, part.within)) return work.last_dense = *kept;
  }
  workspace& space = work.space;
  bitmap marks{space.marks.words, space.marks.flags, part.span.first / word_bits};
  const std::int64_t words = (part.span.end - 1) / word_bits + 1 - marks.first_word;
  space.clear_marks(words);
  const std::int64_t marked = mark_piece<Level>(work, part, words, marks);
  row_pattern pattern{part.row, part.within, 0, space.found};
  pattern.entries = compiled<Level, collect<Level>>(marks, words, pattern.words);
  if (work.kind == phase::count && marked >= tuning::marks_per_kept_word * pattern.words.size)
    work.notes.kept.push(pattern);
  return work.last_dense = pattern;
}

/// Splits off the words that begin before a column.
word_list take_words(word_list& rest, std::int64_t end) {
  const auto [numbers, masks, size] = rest;
  const std::int64_t end_word = (end + word_bits - 1) / word_bits;
  const std::int64_t taken =
      size == 0 || numbers[size - 1] < end_word ? size : count_below(numbers, size, end_word);
  rest = {numbers + taken, masks + taken, size - taken};
  return {numbers, masks, taken};
}

template <class Level>
std::int64_t count_or_fill(task& work, const piece& part) {
  row_pattern pattern = pattern_of<Level>(work, part);
  if (work.kind == phase::count) {
    work.space.widest_strip = std::max(work.space.widest_strip, part.span.width());
    return pattern.entries;
  }
  const bool crowded = pattern.entries >= tuning::crowded_word_columns * pattern.words.size;
  std::int32_t* columns = work.space.columns;
  std::int64_t slot = work.slot;
  sum_piece(work, part, [&](dense_sums sums, std::int64_t end) {
    for (word_list words = take_words(pattern.words, end); words.size > 0;) {
      const slot_range batch{slot, compiled<Level, take_columns<Level>>(words, crowded, columns)};
      work.sums.take_dense(sums, {columns, columns + batch.count}, work.values_at(slot));
      work.store_columns(columns, batch);
      slot += batch.count;
    }
  });
  return pattern.entries;
}

/// How many of a row's entries in C, from a slot on, lie before a column.
std::int64_t stored_entries(const task& work, std::int64_t row, std::int64_t slot, std::int64_t end) {
  const std::int64_t left = work.c.offsets[row + 1] - slot;
  if (end == work.window.b.cols) return left;
  return work.c.wide_columns
             ? count_below(static_cast<const std::int64_t*>(work.c.columns) + slot, left, end)
             : count_below(static_cast<const std::int32_t*>(work.c.columns) + slot, left, end);
}

std::int64_t refill(const task& work, const piece& part) {
  std::int64_t slot = work.slot;
  sum_piece(work, part, [&](dense_sums sums, std::int64_t end) {
    // The last tile of a whole row needs no search.
    const std::int64_t last =
        slot + stored_entries(work, part.row, slot, end == part.span.end ? part.within.end : end);
    while (slot < last) {
      const slot_range batch{slot, std::min(tuning::batch_columns, last - slot)};
      work.sums.take_dense(sums, work.stored_columns(batch), work.values_at(slot));
      slot += batch.count;
    }
  });
  return slot - work.slot;
}

}  // namespace

bool repeats_previous_pattern(task& work, std::int64_t row) {
  if (work.last_dense.row != row - 1 || work.last_dense.within.width() != work.window.b.cols) return false;
  const left_pattern& a = work.window.a;
  const std::int64_t entries = a.offsets[row + 1] - a.offsets[row];
  const auto repeats = [&](const auto* named) {
    return named[0] == named[-entries] && std::equal(named, named + entries, named - entries);
  };
  if (entries != a.offsets[row] - a.offsets[row - 1] || !with_columns(a, a.offsets[row], repeats))
    return false;
  work.last_dense.row = row;
  return true;
}

std::int64_t dense_row(task& work, const piece& part) {
  if (work.kind == phase::refill) return refill(work, part);
  return dispatch_level(work.level, [&]<class Level>(Level) { return count_or_fill<Level>(work, part); });
}

}  // namespace rowmill::spgemm::cpu
