// Checks patterns and triplets in one reduction each.
//
// No entry needs to know its row. Count the places where a column fails to rise, then take away those where
// a row begins: rows are sorted if none are left.
#pragma once

#include <cstdint>

#include "sparse/kernels/entries.hpp"
#include "sparse/structure_kernels.hpp"

namespace rowmill::sparse {

ROWMILL_FUNCTION inline void keep_first(std::int64_t& first, std::int64_t position) {
  if (position < first) first = position;
}

ROWMILL_FUNCTION inline bool is_outside(std::int64_t index, std::int64_t extent) {
  return static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(extent);
}

struct join_findings {
  ROWMILL_FUNCTION static void init(findings& found) { found = {}; }
  ROWMILL_FUNCTION static void join(findings& into, const findings& from) {
    keep_first(into.first_bad_row, from.first_bad_row);
    keep_first(into.first_bad_column, from.first_bad_column);
    into.column_descents += from.column_descents;
    into.row_descents += from.row_descents;
  }
};

/// Runs over the entries, and then over the offsets.
template <class Index>
struct pattern_inspector {
  row_bounds bounds;
  const Index* columns;
  std::int64_t cols;
  std::int64_t nnz;

  [[nodiscard]] ROWMILL_FUNCTION int descends(std::int64_t entry) const {
    return entry > 0 && columns[entry] <= columns[entry - 1] ? 1 : 0;
  }

  ROWMILL_FUNCTION void operator()(std::int64_t index, findings& found) const {
    if (index < nnz) {
      if (is_outside(columns[index], cols)) keep_first(found.first_bad_column, index);
      found.column_descents += descends(index);
      return;
    }
    const std::int64_t row = index - nnz;
    const std::int64_t offset = bounds[row];
    if (is_outside(offset, nnz + 1) || (row == 0 ? offset != 0 : offset < bounds[row - 1]) ||
        (row == bounds.rows && offset != nnz)) {
      keep_first(found.first_bad_row, row);
    } else if (row > 0 && offset < nnz && offset != bounds[row - 1]) {
      found.column_descents -= descends(offset);
    }
  }
};

template <class Index>
struct triplet_inspector {
  const Index* row_indices;
  const Index* columns;
  std::int64_t rows;
  std::int64_t cols;

  ROWMILL_FUNCTION void operator()(std::int64_t triplet, findings& found) const {
    const Index row = row_indices[triplet];
    if (is_outside(row, rows)) keep_first(found.first_bad_row, triplet);
    if (is_outside(columns[triplet], cols)) keep_first(found.first_bad_column, triplet);
    if (triplet == 0) return;
    found.row_descents += static_cast<int>(row < row_indices[triplet - 1]);
    found.column_descents += static_cast<int>(row == row_indices[triplet - 1]) &
                             static_cast<int>(columns[triplet] <= columns[triplet - 1]);
  }
};

template <class Executor>
findings structure_kernels<Executor>::inspect(const Executor& exec, const any_csr_view& matrix) {
  findings found;
  dispatch_index(matrix.column_type, [&]<class Index>(std::type_identity<Index>) {
    parallel_reduce("check", range_policy{exec, matrix.nnz + matrix.rows + 1}.set_schedule(schedule::dynamic),
                    pattern_inspector<Index>{bounds_of(matrix), static_cast<const Index*>(matrix.columns),
                                             matrix.cols, matrix.nnz},
                    reduce_into(found, join_findings{}));
  });
  return found;
}

template <class Executor>
findings structure_kernels<Executor>::inspect(const Executor& exec, const any_triplets_view& triplets) {
  findings found;
  dispatch_index(triplets.index_type, [&]<class Index>(std::type_identity<Index>) {
    parallel_reduce("check triplets", range_policy{exec, triplets.count},
                    triplet_inspector<Index>{static_cast<const Index*>(triplets.row_indices),
                                             static_cast<const Index*>(triplets.column_indices),
                                             triplets.rows, triplets.cols},
                    reduce_into(found, join_findings{}));
  });
  return found;
}

template <class Executor>
std::int64_t structure_kernels<Executor>::longest_row(const Executor& exec, const any_csr_view& matrix) {
  const row_bounds bounds = bounds_of(matrix);
  std::int64_t result = 0;
  parallel_reduce(
      range_policy{exec, matrix.rows},
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t& longest) {
        const std::int64_t length = bounds[row + 1] - bounds[row];
        if (length > longest) longest = length;
      },
      max_into(result));
  return result;
}

}  // namespace rowmill::sparse
