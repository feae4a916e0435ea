// Checks a matrix's structure, and turns arrays that users have filled into a matrix.
#pragma once

#include <rowmill/core/array.hpp>
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/sparse/any_csr.hpp>
#include <rowmill/sparse/csr.hpp>

#include <cstdint>
#include <utility>

namespace rowmill {

/// Returns `valid` or `sorted`, whatever `matrix.known` says. Anything else is an error that names the first
/// bad row or entry. Reads no more than `rows + 1` offsets and `nnz` columns, and waits once for a GPU.
structure check(const any_executor& exec, const any_csr_view& matrix);

namespace detail {

/// How the caller held the arrays that a view now shows as CSR from 0.
struct held_as {
  int base = 0;
  bool by_columns = false;
};

/// `check`, whose errors have the caller's numbers, rows and columns.
structure check_as(const any_executor& exec, const any_csr_view& matrix, held_as held);

}  // namespace detail

/// The same for a typed matrix or graph.
template <executor Executor, pattern_on<Executor> Matrix>
structure check(const Executor& exec, const Matrix& matrix) {
  return check(any_executor{exec}, matrix.erased());
}

/// Checks all that can be known without reading the arrays: the sizes, the types and the pointers.
void check_description(const any_csr_view& matrix);

/// The entries of the longest row of a valid matrix in the executor's memory.
std::int64_t max_row_length(const any_executor& exec, const any_csr_view& matrix);

/// The arrays of a matrix, for users to fill. There is one more offset than there are rows.
template <matrix_value Value, index_type Index = std::int32_t, class Space = host_memory>
struct csr_arrays {
  std::int64_t cols = 0;
  array<std::int64_t, 1, Space> offsets{};
  array<Index, 1, Space> columns{};
  array<Value, 1, Space> values{};

  /// The arrays as they are now, unchecked.
  [[nodiscard]] csr_view<Value, Index, Space> view() const {
    return {{cols, offsets.view(), columns.view()}, values.view()};
  }
};

/// Makes a matrix of the arrays on the caller's word that they are `known`. If they are not, results are
/// undefined.
template <matrix_value Value, index_type Index, class Space>
[[nodiscard]] csr_matrix<Value, Index, Space> assume_checked(csr_arrays<Value, Index, Space>&& arrays,
                                                             structure known = structure::valid) {
  const any_csr_view shape = arrays.view().erased();
  if (shape.rows < 0) detail::fail(error_kind::invalid_matrix, "even a matrix with no rows has one offset");
  return csr_matrix<Value, Index, Space>{
      any_csr{{shape.rows, shape.cols, shape.nnz, std::move(arrays.offsets).release(),
               std::move(arrays.columns).release(), std::move(arrays.values).release(), shape.column_type,
               shape.value_type, shape.memory},
              known}};
}

/// Checks the arrays and makes a matrix of them, without a copy. After an error they are still the caller's.
template <matrix_value Value, index_type Index, class Space>
[[nodiscard]] csr_matrix<Value, Index, Space> check(const executor_for<Space> auto& exec,
                                                    csr_arrays<Value, Index, Space>&& arrays) {
  const structure found = check(exec, arrays.view());
  return assume_checked(std::move(arrays), found);
}

}  // namespace rowmill
