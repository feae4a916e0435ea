// The driver's own small kernels. kernel_definitions.hpp writes them once, for both executors.
#pragma once

#include <rowmill/sparse/any_csr.hpp>

#include <cstddef>
#include <cstdint>

#include "core/dispatch.hpp"
#include "sparse/raw_arrays.hpp"

namespace rowmill::spgemm {

/// Columns in rising order, without repeats: what a matrix's columns are renumbered by.
struct column_labels {
  const void* columns = nullptr;
  type_id type = type_id::int64;
  std::int64_t count = 0;

  ROWMILL_FUNCTION std::int64_t operator[](std::int64_t rank) const {
    return sparse::index_reader{columns, type}[rank];
  }

  /// How many of them lie below a column.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t rank_of(std::int64_t column) const {
    return sparse::first_failing(0, count, [&](std::int64_t rank) { return (*this)[rank] < column; });
  }

  /// The same, or -1 if the column is not among them.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t find(std::int64_t column) const {
    const std::int64_t rank = rank_of(column);
    return rank < count && (*this)[rank] == column ? rank : -1;
  }
};

/// The columns from `first` to before `end`.
struct column_range {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// The most bytes that a kernel holds while it runs over `rows` rows.
inline std::size_t kernel_scratch_bytes(std::int64_t rows) {
  constexpr std::size_t fixed_bytes = std::size_t{64} << 10;
  constexpr std::int64_t rows_per_byte = 16;  // A scan keeps a few words for each tile of rows.
  return fixed_bytes + static_cast<std::size_t>(rows / rows_per_byte);
}

/// Matrices lie in the executor's memory, are valid, and have int64 offsets.
template <class Executor>
struct kernels {
  const Executor& exec;

  void add_constant(std::int64_t* numbers, std::int64_t count, std::int64_t constant) const;

  /// Replaces each number by the sum of those before it.
  void sum_preceding(std::int64_t* numbers, std::int64_t count) const;

  /// Adds the length of each of `rows` rows to its total.
  void add_row_lengths(const std::int64_t* offsets, std::int64_t rows, std::int64_t* totals) const;

  void narrow_columns(const any_csr_view& matrix, std::int32_t* columns) const;

  /// Writes, for each entry, how many labels of the two lists lie below its column. Columns that are in
  /// either list keep their order and stay distinct.
  void rank_columns(const any_csr_view& matrix, column_labels labels, column_labels more_labels, void* ranks,
                    type_id rank_type) const;

  /// Undoes `rank_columns` with one list, in place.
  void label_columns(const any_csr_arrays& matrix, column_labels labels) const;

  /// Guesses the scalar products in each of `blocks` blocks of `block_rows` rows of A, from a few entries.
  void sample_products(const any_csr_view& a, const any_csr_view& b, std::int64_t block_rows,
                       std::int64_t blocks, double* products) const;

  /// How many entries of a sorted matrix lie in the range.
  [[nodiscard]] std::int64_t count_entries(const any_csr_view& matrix, column_range range) const;

  /// Fills `panel`, which has room for them, with those entries. Its columns count from the range's first.
  void slice(const any_csr_view& matrix, column_range range, const any_csr_arrays& panel) const;

  /// Copies each row of `piece` into `whole` at its position in `starts`, adding `first_column` to its
  /// columns.
  void scatter_rows(const any_csr_view& piece, const std::int64_t* starts, std::int64_t first_column,
                    const any_csr_arrays& whole) const;
};

/// Calls `function` with the executor's kernels.
template <class Function>
decltype(auto) with_kernels(const any_executor& exec, Function function) {
  return dispatch_executor(
      exec, [&]<class Executor>(const Executor& held) { return function(kernels<Executor>{held}); });
}

using sparse::offsets_of;

inline const std::int64_t* offsets_of(const any_csr_view& matrix) {
  return static_cast<const std::int64_t*>(matrix.offsets);
}

}  // namespace rowmill::spgemm
