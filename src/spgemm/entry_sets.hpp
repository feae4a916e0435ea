// How the kernels of passes read an entry set, and values of any type.
#pragma once

#include <cstdint>
#include <utility>

#include "sparse/kernels/selection.hpp"
#include "spgemm/passes.hpp"
#include "spgemm/selective.hpp"

namespace rowmill::spgemm {

struct entry_set_reader {
  sparse::selection_view picked;

  explicit entry_set_reader(const entry_set& set)
      : picked{static_cast<const sparse::selection_word*>(set.words.data())} {}

  [[nodiscard]] ROWMILL_FUNCTION bool has(std::int64_t entry) const {
    return picked.words == nullptr || picked.has(entry);
  }

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t before(std::int64_t entry) const {
    return picked.words == nullptr ? entry : picked.before(entry);
  }

  /// Those of the word that begins at `first` and has `count` entries.
  [[nodiscard]] ROWMILL_FUNCTION std::uint64_t bits(std::int64_t first, int count) const {
    constexpr int width = sparse::selection_word::width;
    return picked.words == nullptr ? ~std::uint64_t{0} >> (width - count) : picked.words[first / width].bits;
  }
};

template <class Executor>
entry_set as_entry_set(sparse::selection<Executor> picked) {
  return {picked.count, std::move(picked.words).release()};
}

/// Compares the values of one of the ordered types.
struct ordered_values {
  const void* data = nullptr;
  type_id type = type_id::none;

  /// Both entries are in one row, where their positions rise as their columns do.
  [[nodiscard]] ROWMILL_FUNCTION bool precedes(std::int64_t entry, std::int64_t other) const {
    if (type == type_id::float64) return ranks_before(at<double>(entry), entry, at<double>(other), other);
    if (type == type_id::float32) return ranks_before(at<float>(entry), entry, at<float>(other), other);
    return ranks_before(at<std::int64_t>(entry), entry, at<std::int64_t>(other), other);
  }

  [[nodiscard]] ROWMILL_FUNCTION bool exceeds(std::int64_t entry, const exact_threshold& threshold) const {
    if (type == type_id::float64) return at<double>(entry) > threshold.real;
    if (type == type_id::float32) return static_cast<double>(at<float>(entry)) > threshold.real;
    return threshold.passes_all_integers || at<std::int64_t>(entry) > threshold.integer;
  }

  template <class Value>
  [[nodiscard]] ROWMILL_FUNCTION Value at(std::int64_t entry) const {
    return static_cast<const Value*>(data)[entry];
  }
};

}  // namespace rowmill::spgemm
