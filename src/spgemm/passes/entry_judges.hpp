// The rule of each option that judges or maps an entry by itself. A judge takes some entries of one row, and
// returns the bits of those that stay. The passes apply them to a block, and thinned_rows.cpp to one row.
#pragma once

#include <cstdint>
#include <type_traits>

#include "sparse/number.hpp"
#include "spgemm/passes/entry_sets.hpp"

namespace rowmill::spgemm {

struct place_judge {
  place_filter rules;
  sparse::index_reader columns;
  sparse::sorted_rows mask;

  ROWMILL_FUNCTION std::uint64_t operator()(std::int64_t row, word_part part) const {
    const column_band band = rules.band;
    const std::int64_t shift = band.slanted ? row : 0;
    const std::int64_t lowest = columns[part.lowest()];
    const std::int64_t highest = columns[part.highest()];
    if (highest - shift < band.first || lowest - shift > band.last) return 0;
    if (lowest - shift < band.first || highest - shift > band.last) {
      part.bits = part.where([&](std::int64_t entry) {
        return columns[entry] - shift >= band.first && columns[entry] - shift <= band.last;
      });
    }
    const std::int64_t diagonal = rules.diagonal + row;
    if (rules.drop_diagonal && lowest <= diagonal && diagonal <= highest)
      part.bits = part.where([&](std::int64_t entry) { return columns[entry] != diagonal; });
    if (!rules.masked) return part.bits;
    return part.where(
        [&](std::int64_t entry) { return mask.find(row, columns[entry]).found != rules.complement_mask; });
  }
};

template <class Real>
struct scorer {
  score_inputs given;
  sparse::index_reader columns;
  Real* values;

  ROWMILL_FUNCTION std::uint64_t operator()(std::int64_t row, word_part part) const {
    const line_statistics of_row = given.rows[row];
    return part.where([&](std::int64_t entry) {
      return given.formula.apply(values[entry], of_row, statistics_of(columns[entry]));
    });
  }

  [[nodiscard]] ROWMILL_FUNCTION line_statistics statistics_of(std::int64_t column) const {
    if (given.labels.count == 0) return given.columns[column];
    const std::int64_t rank = given.labels.find(column);
    // D may use a column that B does not.
    return rank >= 0 ? given.columns[rank] : line_statistics{0, 0};
  }
};

struct row_threshold_writer {
  sparse::row_bounds bounds;
  entry_set_reader among;
  ordered_values values;
  measure_kind kind;
  double threshold;
  double* thresholds;

  ROWMILL_FUNCTION void operator()(std::int64_t row) const {
    thresholds[row] = threshold * values.typed([&](const auto* typed) { return measure(typed, row); });
  }

  template <class Value>
  ROWMILL_FUNCTION double measure(const Value* typed, std::int64_t row) const {
    return with_measure(kind, [&](auto found) {
      among.each(bounds[row], bounds[row + 1],
                 [&](std::int64_t entry) { found.add(static_cast<double>(typed[entry])); });
      return found.value;
    });
  }
};

struct value_judge {
  value_filter rules;
  sparse::index_reader columns;
  ordered_values values;  ///< Complex ones too, if only zeros are dropped.

  ROWMILL_FUNCTION std::uint64_t operator()(std::int64_t row, word_part part) const {
    if (rules.thresholded || rules.row_thresholds != nullptr)
      part.bits = values.typed([&](const auto* typed) { return above_threshold(typed, row, part); });
    if (rules.drop_zeros) {
      part.bits = part.where([&](std::int64_t entry) {
        return !sparse::number::load(values.data, values.type, entry).is_zero();
      });
    }
    if (rules.cutoffs == nullptr) return part.bits;
    return values.typed([&](const auto* typed) {
      return part.where([&](std::int64_t entry) {
        return !rules.cutoffs[columns[entry]].precedes({rank_key(typed[entry]), rules.first_row + row});
      });
    });
  }

  template <class Value>
  ROWMILL_FUNCTION std::uint64_t above_threshold(const Value* typed, std::int64_t row, word_part part) const {
    const exact_threshold threshold = rules.threshold;
    if constexpr (std::is_integral_v<Value>) {
      if (rules.thresholded && threshold.passes_all_integers) return part.bits;
      if (rules.thresholded)
        return part.where([&](std::int64_t entry) { return typed[entry] > threshold.integer; });
    }
    const double bound = rules.thresholded ? threshold.real : rules.row_thresholds[row];
    return part.where([&](std::int64_t entry) { return static_cast<double>(typed[entry]) > bound; });
  }
};

}  // namespace rowmill::spgemm
