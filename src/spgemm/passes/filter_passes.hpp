// The passes that judge or map each entry by itself, and those that find what it is judged by.
//
// A row's sum is serial, as its order is fixed, so rows are measured by one thread each. The rest is shared
// out by words of entries.
#pragma once

#include <rowmill/parallel/range.hpp>

#include <cstdint>

#include "spgemm/passes/entry_judges.hpp"

namespace rowmill::spgemm {

template <class Executor>
entry_set passes<Executor>::filter(const any_csr_view& matrix, const entry_set& among,
                                   const place_filter& rules) const {
  return thin(exec, matrix, among,
              place_judge{rules, sparse::columns_of(matrix), sparse::sorted_rows{rules.mask}});
}

template <class Executor>
entry_set passes<Executor>::filter(const any_csr_view& matrix, const entry_set& among,
                                   const value_filter& rules) const {
  return thin(exec, matrix, among,
              value_judge{rules, sparse::columns_of(matrix), {matrix.values, matrix.value_type}});
}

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

template <class Executor>
entry_set passes<Executor>::score(const any_csr_view& matrix, void* values, const entry_set& among,
                                  const score_inputs& given) const {
  const sparse::index_reader columns = sparse::columns_of(matrix);
  return matrix.value_type == type_id::float64
             ? thin(exec, matrix, among, scorer<double>{given, columns, static_cast<double*>(values)})
             : thin(exec, matrix, among, scorer<float>{given, columns, static_cast<float*>(values)});
}

}  // namespace rowmill::spgemm
