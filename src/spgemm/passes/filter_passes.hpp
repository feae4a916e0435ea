// The passes that judge or map each entry by itself, and those that find what it is judged by.
//
// A row's sum is serial, as its order is fixed, so rows are measured by one thread each. The rest is shared
// out by words of entries.
#pragma once

#include <rowmill/parallel/range.hpp>

#include <cstdint>
#include <type_traits>

#include "sparse/number.hpp"
#include "spgemm/passes/entry_sets.hpp"
#include "spgemm/pattern_reader.hpp"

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

template <class Executor>
entry_set passes<Executor>::filter(const any_csr_view& matrix, const entry_set& among,
                                   const place_filter& rules) const {
  return thin(exec, matrix, among,
              place_judge{rules, sparse::columns_of(matrix), sparse::sorted_rows{rules.mask}});
}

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

template <class Executor>
entry_set passes<Executor>::filter(const any_csr_view& matrix, const entry_set& among,
                                   const value_filter& rules) const {
  return thin(exec, matrix, among,
              value_judge{rules, sparse::columns_of(matrix), {matrix.values, matrix.value_type}});
}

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

template <class Executor>
void passes<Executor>::scale_threshold(const any_csr_view& matrix, const entry_set& among, double threshold,
                                       measure_kind measure, double* thresholds) const {
  parallel_for(uneven_rows(exec, matrix.rows), row_threshold_writer{sparse::bounds_of(matrix),
                                                                    entry_set_reader{among},
                                                                    {matrix.values, matrix.value_type},
                                                                    measure,
                                                                    threshold,
                                                                    thresholds});
}

template <class Executor>
void passes<Executor>::find_last(const any_csr_view& matrix, const entry_set& among, entry_rank* last) const {
  const entry_set_reader left{among};
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  const sparse::index_reader columns = sparse::columns_of(matrix);
  const ordered_values values{matrix.values, matrix.value_type};
  parallel_for(
      uneven_rows(exec, matrix.rows), ROWMILL_LAMBDA(std::int64_t row) {
        entry_rank found{INT64_MAX, -1};
        left.each(bounds[row], bounds[row + 1], [&](std::int64_t entry) {
          const entry_rank next{values.rank_of(entry).key, columns[entry]};
          if (found.precedes(next)) found = next;
        });
        last[row] = found;
      });
}

template <class Executor>
void passes<Executor>::measure_rows(const any_csr_view& matrix, std::int64_t first_row, std::int64_t rows,
                                    score_formula formula, line_statistics* statistics) const {
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  const void* values = matrix.values;
  const bool doubles = matrix.value_type == type_id::float64;
  parallel_for(
      uneven_rows(exec, rows), ROWMILL_LAMBDA(std::int64_t row) {
        const std::int64_t first = bounds[first_row + row];
        const std::int64_t count = bounds[first_row + row + 1] - first;
        statistics[row] = doubles ? formula.measure(static_cast<const double*>(values) + first, count)
                                  : formula.measure(static_cast<const float*>(values) + first, count);
      });
}

template <class Real>
struct scorer {
  score_inputs given;
  sparse::index_reader columns;
  Real* values;

  ROWMILL_FUNCTION std::uint64_t operator()(std::int64_t row, word_part part) const {
    const line_statistics of_row = given.rows[row];
    if (of_row.size == 0) return 0;
    return part.where([&](std::int64_t entry) {
      const line_statistics of_column = statistics_of(columns[entry]);
      values[entry] = static_cast<Real>(given.formula(values[entry], of_row, of_column));
      return of_column.size != 0;
    });
  }

  [[nodiscard]] ROWMILL_FUNCTION line_statistics statistics_of(std::int64_t column) const {
    const column_labels labels = given.labels;
    if (labels.count == 0) return given.columns[column];
    const sparse::index_reader list{labels.columns, labels.type};
    const std::int64_t rank = lower_bound(list, 0, labels.count, column);
    // D may use a column that B does not.
    return rank < labels.count && list[rank] == column ? given.columns[rank] : line_statistics{0, 0};
  }
};

template <class Executor>
entry_set passes<Executor>::score(const any_csr_view& matrix, void* values, const entry_set& among,
                                  const score_inputs& given) const {
  const sparse::index_reader columns = sparse::columns_of(matrix);
  return matrix.value_type == type_id::float64
             ? thin(exec, matrix, among, scorer<double>{given, columns, static_cast<double*>(values)})
             : thin(exec, matrix, among, scorer<float>{given, columns, static_cast<float*>(values)});
}

}  // namespace rowmill::spgemm
