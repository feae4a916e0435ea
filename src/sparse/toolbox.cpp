// The entries of the sparse toolbox: each refuses bad arguments, and calls its kernel.
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/sparse/dense.hpp>
#include <rowmill/sparse/random.hpp>
#include <rowmill/sparse/select.hpp>
#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/spmv.hpp>

#include <algorithm>
#include <optional>

#include "core/fp_mode.hpp"
#include "sparse/dense_operand.hpp"
#include "sparse/operand.hpp"
#include "sparse/toolbox_kernels.hpp"

namespace rowmill {
namespace {

using detail::fail;
using sparse::describe;
using sparse::require_values;
using sparse::toolbox_kernels;
using sparse::with_kernels;

any_csr band(const any_executor& exec, const any_csr_view& matrix, std::int64_t lowest,
             std::int64_t highest) {
  const any_csr_view from = sparse::checked(exec, matrix);
  return {with_kernels<toolbox_kernels>(
              exec, [&](auto kernels, auto& on) { return kernels.band(on, from, lowest, highest); }),
          from.known};
}

}  // namespace

any_csr lower_triangle(const any_executor& exec, const any_csr_view& matrix, std::int64_t offset) {
  return band(exec, matrix, INT64_MIN, offset);
}

any_csr upper_triangle(const any_executor& exec, const any_csr_view& matrix, std::int64_t offset) {
  return band(exec, matrix, offset, INT64_MAX);
}

any_csr drop_zeros(const any_executor& exec, const any_csr_view& matrix) {
  const any_csr_view from = sparse::checked(exec, matrix);
  return {with_kernels<toolbox_kernels>(exec,
                                        [&](auto kernels, auto& on) { return kernels.drop_zeros(on, from); }),
          from.known};
}

buffer diagonal(const any_executor& exec, const any_csr_view& matrix) {
  require_values("take the diagonal of", matrix.value_type, matrix.value_type);
  any_csr_view from = sparse::checked(exec, matrix);
  std::optional<any_csr> sorted;
  if (from.known != structure::sorted) from = sorted.emplace(sort_rows(exec, band(exec, from, 0, 0))).view();
  const std::int64_t count = std::min(from.rows, from.cols);
  buffer result{exec, count, size_of(from.value_type)};
  zero_bytes(exec, result.data(), result.bytes());
  with_kernels<toolbox_kernels>(
      exec, [&](auto kernels, auto& on) { kernels.copy_diagonal(on, from, count, result.data()); });
  return result;
}

any_csr from_dense(const any_executor& exec, const any_dense_view& dense, type_id column_type) {
  sparse::require_dense(exec, dense, "the dense matrix");
  sparse::require_index_type(column_type, "columns");
  column_type = sparse::column_type_for(dense.cols, column_type);
  return {with_kernels<toolbox_kernels>(
              exec, [&](auto kernels, auto& on) { return kernels.from_dense(on, dense, column_type); }),
          structure::sorted};
}

void to_dense(const any_executor& exec, const any_csr_view& matrix, const any_mutable_dense_view& dense) {
  sparse::require_assigned(matrix);
  require_values("make a dense matrix of", matrix.value_type, dense.value_type);
  sparse::require_dense_result(exec, dense, "the dense matrix");
  if (dense.rows != matrix.rows || dense.cols != matrix.cols) {
    fail(error_kind::invalid_argument, "cannot write ", describe(matrix.rows, matrix.cols),
         " into a dense one of ", dense.rows, " x ", dense.cols);
  }
  const sparse::sorted_operand from{exec, matrix};
  sparse::set_to_zero(exec, dense);
  with_kernels<toolbox_kernels>(exec,
                                [&](auto kernels, auto& on) { kernels.scatter(on, from.view(), dense); });
}

any_csr random_csr(const any_executor& exec, std::int64_t rows, std::int64_t cols, double density,
                   std::uint64_t seed, type_id value_type, type_id column_type) {
  const default_fp_mode mode;
  sparse::require_value_type(value_type);
  sparse::require_index_type(column_type, "columns");
  sparse::require_counts(rows, cols, 0);
  if (!(density >= 0 && density <= 1)) {
    fail(error_kind::invalid_argument, "a density is between 0 and 1, not ", describe({.real = density}));
  }
  const sparse::random_request request{rows, cols,       density + 0.0,
                                       seed, value_type, sparse::column_type_for(cols, column_type)};
  // Counting takes as long as filling, so a matrix that cannot fit is refused on its expected size.
  const double expected = static_cast<double>(rows) * static_cast<double>(cols) * density;
  sparse::allocate_csr(exec, "the expected result", rows, cols,
                       static_cast<std::int64_t>(std::min(expected, 0x1p62)), request.column_type,
                       value_type);
  return {with_kernels<toolbox_kernels>(exec,
                                        [&](auto kernels, auto& on) { return kernels.random(on, request); }),
          structure::sorted};
}

void spmv(const any_executor& exec, const any_scalar& alpha, const any_csr_view& a, const any_dense_view& x,
          const any_scalar& beta, const any_mutable_dense_view& y) {
  const default_fp_mode mode;
  sparse::require_assigned(a);
  sparse::require_spmv_vectors(exec, a.rows, a.cols, a.value_type, x, y);
  const sparse::factor scale = sparse::factor_of(alpha, a.value_type, "alpha");
  const sparse::factor kept = sparse::factor_of(beta, a.value_type, "beta");
  const any_csr_view matrix = sparse::checked(exec, a);
  buffer storage;
  const any_dense_view vectors = sparse::by_columns(exec, x, storage);
  with_kernels<toolbox_kernels>(
      exec, [&](auto kernels, auto& on) { kernels.spmv(on, scale, matrix, vectors, kept, y); });
}

}  // namespace rowmill
