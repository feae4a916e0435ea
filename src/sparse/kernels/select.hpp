// Parts of sparse and dense matrices: a selection picks the entries, and a second pass moves them.
#pragma once

#include <cstdint>

#include "sparse/kernels/selection.hpp"
#include "sparse/toolbox_kernels.hpp"

namespace rowmill::sparse {

template <class Executor>
any_csr_arrays toolbox_kernels<Executor>::drop_zeros(const Executor& exec, const any_csr_view& matrix) {
  const void* const values = matrix.values;
  const type_id type = matrix.value_type;
  const auto kept = select(
      exec, matrix.nnz, ROWMILL_LAMBDA(std::int64_t first, int count) {
        std::uint64_t bits = 0;
        for (int bit = 0; bit < count; ++bit) {
          bits |= std::uint64_t{!number::load(values, type, first + bit).is_zero()} << bit;
        }
        return bits;
      });
  return gather_entries(exec, "the result", matrix, kept);
}

template <class Executor>
any_csr_arrays toolbox_kernels<Executor>::band(const Executor& exec, const any_csr_view& matrix,
                                               std::int64_t lowest, std::int64_t highest) {
  const index_reader columns = columns_of(matrix);
  const auto kept = select_entries(
      exec, matrix, ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
        return lowest <= columns[entry] - row && columns[entry] - row <= highest;
      });
  return gather_entries(exec, "the triangle", matrix, kept);
}

template <class Executor>
void toolbox_kernels<Executor>::copy_diagonal(const Executor& exec, const any_csr_view& matrix,
                                              std::int64_t count, void* values) {
  const sorted_rows rows{matrix};
  const entry_writer to{.values = values, .value_type = matrix.value_type};
  const void* const from = matrix.values;
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t row) {
        const auto [entry, found] = rows.find(row, row);
        if (found) to.copy_value(row, from, entry);
      });
}

template <class Executor>
any_csr_arrays toolbox_kernels<Executor>::from_dense(const Executor& exec, const any_dense_view& dense,
                                                     type_id column_type) {
  const auto kept = select(
      exec, dense.rows * dense.cols, ROWMILL_LAMBDA(std::int64_t first, int count) {
        std::int64_t row = first / dense.cols;
        std::int64_t column = first % dense.cols;
        std::uint64_t bits = 0;
        for (int bit = 0; bit < count; ++bit) {
          const std::int64_t position = (row * dense.row_stride) + (column * dense.column_stride);
          bits |= std::uint64_t{!number::load(dense.values, dense.value_type, position).is_zero()} << bit;
          if (++column < dense.cols) continue;
          column = 0;
          ++row;
        }
        return bits;
      });
  any_csr_arrays result =
      allocate_csr(exec, "the result", dense.rows, dense.cols, kept.count, column_type, dense.value_type);
  const selection_view picked = kept.view();
  std::int64_t* const offsets = offsets_of(result);
  parallel_for(
      range_policy{exec, dense.rows + 1},
      ROWMILL_LAMBDA(std::int64_t row) { offsets[row] = picked.before(row * dense.cols); });
  const entry_writer to = entries_of(result);
  parallel_for(
      md_range_policy{exec, {0, 0}, {dense.rows, dense.cols}},
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t column) {
        if (!picked.has((row * dense.cols) + column)) return;
        const std::int64_t place = picked.before((row * dense.cols) + column);
        to.set_column(place, column);
        to.copy_value(place, dense.values, (row * dense.row_stride) + (column * dense.column_stride));
      });
  return result;
}

template <class Executor>
void toolbox_kernels<Executor>::scatter(const Executor& exec, const any_csr_view& matrix,
                                        const any_mutable_dense_view& dense) {
  const index_reader columns = columns_of(matrix);
  const void* const values = matrix.values;
  const entry_writer to{.values = dense.values, .value_type = dense.value_type};
  for_each_entry(
      exec, bounds_of(matrix), 0, matrix.nnz, ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
        to.copy_value((row * dense.row_stride) + (columns[entry] * dense.column_stride), values, entry);
      });
}

}  // namespace rowmill::sparse
