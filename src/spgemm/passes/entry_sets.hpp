// How the kernels of passes read and thin an entry set, a word of 64 entries at a time, and how they compare
// values of any type.
//
// The values of entries that are not in a set may be uninitialised, and are never read.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "sparse/kernels/selection.hpp"
#include "spgemm/passes/passes.hpp"

namespace rowmill::spgemm {

inline constexpr int word_width = sparse::selection_word::width;
inline constexpr std::uint64_t full_word = ~std::uint64_t{0};

ROWMILL_FUNCTION inline int lowest_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return std::countr_zero(bits);
#endif
}

ROWMILL_FUNCTION inline int highest_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return word_width - 1 - __clzll(static_cast<long long>(bits));
#else
  return word_width - 1 - std::countl_zero(bits);
#endif
}

/// Some of the entries that share a word.
struct word_part {
  std::int64_t first;  ///< The entry of bit 0.
  std::uint64_t bits;

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t lowest() const { return first + lowest_bit(bits); }
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t highest() const { return first + highest_bit(bits); }

  /// The bits of those that come before an entry.
  [[nodiscard]] ROWMILL_FUNCTION std::uint64_t before(std::int64_t entry) const {
    if (entry <= first) return 0;
    return entry - first < word_width ? bits & ~(full_word << (entry - first)) : bits;
  }

  /// Calls `visit(entry)` in rising order.
  template <class Visit>
  ROWMILL_FUNCTION void each(Visit visit) const {
    if (bits == full_word) {
      for (int bit = 0; bit < word_width; ++bit) visit(first + bit);
    } else {
      for (std::uint64_t rest = bits; rest != 0; rest &= rest - 1) visit(first + lowest_bit(rest));
    }
  }

  /// The bits of those for which `keep(entry)` holds.
  template <class Keep>
  [[nodiscard]] ROWMILL_FUNCTION std::uint64_t where(Keep keep) const {
    std::uint64_t kept = 0;
    if (bits == full_word) {
      for (int bit = word_width - 1; bit >= 0; --bit) kept += kept + std::uint64_t{keep(first + bit)};
    } else {
      each([&](std::int64_t entry) { kept |= std::uint64_t{keep(entry)} << (entry - first); });
    }
    return kept;
  }
};

/// Calls `visit(row, part)` for each row that has some of the entries.
template <class Visit>
ROWMILL_FUNCTION void for_each_row_in(word_part word, sparse::row_bounds bounds, Visit visit) {
  if (word.bits == 0) return;
  for (sparse::row_cursor cursor{bounds, word.lowest()}; word.bits != 0;) {
    const std::int64_t row = cursor.row_of(word.lowest());
    const word_part part{word.first, word.before(bounds[row + 1])};
    word.bits &= ~part.bits;
    visit(row, part);
  }
}

struct entry_set_reader {
  sparse::selection_view picked;

  explicit entry_set_reader(const entry_set& set)
      : picked{static_cast<const sparse::selection_word*>(set.words.data())} {}
  ROWMILL_FUNCTION explicit entry_set_reader(const sparse::selection_word* words) : picked{words} {}

  [[nodiscard]] ROWMILL_FUNCTION bool has(std::int64_t entry) const {
    return picked.words == nullptr || picked.has(entry);
  }

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t before(std::int64_t entry) const {
    return picked.words == nullptr ? entry : picked.before(entry);
  }

  /// Those from `begin` to before `end` that are in the word of `begin`.
  [[nodiscard]] ROWMILL_FUNCTION word_part part(std::int64_t begin, std::int64_t end) const {
    const std::int64_t word = begin / word_width;
    const word_part all{word * word_width, picked.words == nullptr ? full_word : picked.words[word].bits};
    return {all.first, all.before(end) & ~all.before(begin)};
  }

  /// Calls `visit(entry)` for those from `begin` to before `end`, in rising order.
  template <class Visit>
  ROWMILL_FUNCTION void each(std::int64_t begin, std::int64_t end, Visit visit) const {
    for (; begin < end; begin += word_width - (begin % word_width)) part(begin, end).each(visit);
  }
};

template <class Executor>
entry_set as_entry_set(sparse::selection<Executor> picked) {
  return {picked.count, std::move(picked.words).release()};
}

template <class Keep>
struct thinned_bits {
  sparse::row_bounds bounds;
  entry_set_reader among;
  Keep keep;

  ROWMILL_FUNCTION std::uint64_t operator()(std::int64_t first, int count) const {
    std::uint64_t kept = 0;
    for_each_row_in(among.part(first, first + count), bounds,
                    [&](std::int64_t row, word_part part) { kept |= keep(row, part); });
    return kept;
  }
};

/// The entries that are left if `keep(row, part)` gives the bits to keep of each part of a row.
template <class Executor, class Keep>
entry_set thin(const Executor& exec, const any_csr_view& matrix, const entry_set& among, const Keep& keep) {
  return as_entry_set(sparse::select(
      exec, matrix.nnz, thinned_bits<Keep>{sparse::bounds_of(matrix), entry_set_reader{among}, keep}));
}

/// Rows differ in length, so threads take them as they fall idle.
template <class Executor>
auto uneven_rows(const Executor& exec, std::int64_t rows) {
  return range_policy{exec, rows}.set_schedule(schedule::dynamic);
}

/// The values of one of the ordered types.
struct ordered_values {
  const void* data = nullptr;
  type_id type = type_id::none;

  /// Calls `use` with a pointer of their type.
  template <class Use>
  ROWMILL_FUNCTION auto typed(Use use) const {  // NOLINT(modernize-use-nodiscard): it may return nothing.
    if (type == type_id::float64) return use(static_cast<const double*>(data));
    if (type == type_id::float32) return use(static_cast<const float*>(data));
    return use(static_cast<const std::int64_t*>(data));
  }

  /// Among the entries of one row, whose positions rise as their columns do.
  [[nodiscard]] ROWMILL_FUNCTION entry_rank rank_of(std::int64_t entry) const {
    return {typed([&](const auto* values) { return rank_key(values[entry]); }), entry};
  }
};

}  // namespace rowmill::spgemm
