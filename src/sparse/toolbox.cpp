// The entries of the sparse toolbox: each refuses bad arguments, and calls its kernel.
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/sparse/add.hpp>
#include <rowmill/sparse/dense.hpp>
#include <rowmill/sparse/random.hpp>
#include <rowmill/sparse/select.hpp>
#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/spmv.hpp>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <string_view>

#include "sparse/operand.hpp"
#include "sparse/toolbox_kernels.hpp"

namespace rowmill {
namespace {

using detail::fail;
using sparse::describe;
using sparse::toolbox_kernels;
using sparse::with_kernels;

/// Refuses a graph, and operands whose types differ.
void require_values(std::string_view action, type_id first, type_id second) {
  if (first == type_id::none || second == type_id::none) {
    fail(error_kind::invalid_type, "cannot ", action, " a graph: it has no values");
  }
  if (first != second) {
    fail(error_kind::invalid_type, "cannot ", action, " ", name_of(first), " and ", name_of(second),
         " values: convert one of them");
  }
}

template <class Void>
void require_dense(const any_executor& exec, const basic_dense_view<Void>& dense, std::string_view name) {
  const std::int64_t elements = detail::count_elements(extents<2>{dense.rows, dense.cols});
  sparse::require_counts(dense.rows, dense.cols, elements);
  dispatch_value(dense.value_type, [](auto /*type*/) {});
  sparse::require_array(dense.values, elements, dense.value_type, "dense values");
  sparse::require_memory(exec, dense.memory, name);
}

/// Refuses strides under which two elements of a result are one.
void require_distinct(const any_mutable_dense_view& dense, std::string_view name) {
  const std::int64_t down = std::abs(dense.row_stride);
  const std::int64_t across = std::abs(dense.column_stride);
  const std::int64_t common = std::gcd(down, across);
  const bool repeats =
      common == 0 ? dense.rows * dense.cols > 1 : across / common < dense.rows && down / common < dense.cols;
  if (repeats) {
    fail(error_kind::invalid_argument, "elements of ", name, " overlap: it is ", dense.rows, " x ",
         dense.cols, ", with strides ", dense.row_stride, " and ", dense.column_stride);
  }
}

/// Whether a column of `other` begins at an element of `dense`.
template <class Dense, class Other>
bool holds_column_start(const Dense& dense, const Other& other) {
  const std::int64_t apart =
      (reinterpret_cast<std::intptr_t>(other.values) - reinterpret_cast<std::intptr_t>(dense.values)) /
      static_cast<std::intptr_t>(size_of(dense.value_type));
  const auto reach = [](const auto& of) {
    return ((of.rows - 1) * std::abs(of.row_stride)) + ((of.cols - 1) * std::abs(of.column_stride));
  };
  if (dense.rows == 0 || other.rows == 0 || std::abs(apart) > reach(dense) + reach(other)) return false;
  for (std::int64_t theirs = 0; theirs < other.cols; ++theirs) {
    for (std::int64_t mine = 0; mine < dense.cols; ++mine) {
      const std::int64_t down = apart + (theirs * other.column_stride) - (mine * dense.column_stride);
      const std::int64_t row = dense.row_stride == 0 ? 0 : down / dense.row_stride;
      if (row * dense.row_stride == down && 0 <= row && row < dense.rows) return true;
    }
  }
  return false;
}

template <class Void>
detail::untyped_view untyped(const basic_dense_view<Void>& dense) {
  const auto size = static_cast<std::int64_t>(size_of(dense.value_type));
  return {dense.values,
          {dense.rows, dense.cols, 1},
          {dense.row_stride * size, dense.column_stride * size, size},
          dense.memory};
}

/// `dense`, or a copy in `storage` if its columns are not contiguous.
any_dense_view by_columns(const any_executor& exec, const any_dense_view& dense, buffer& storage) {
  if (dense.row_stride == 1) return dense;
  storage = buffer{exec, dense.rows * dense.cols, size_of(dense.value_type)};
  const any_dense_view packed{dense.rows, dense.cols,       storage.data(), 1,
                              dense.rows, dense.value_type, dense.memory};
  detail::copy_elements(exec, untyped(packed), untyped(dense), size_of(dense.value_type));
  return packed;
}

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
  require_dense(exec, dense, "the dense matrix");
  sparse::require_index_type(column_type, "columns");
  column_type = sparse::column_type_for(dense.cols, column_type);
  return {with_kernels<toolbox_kernels>(
              exec, [&](auto kernels, auto& on) { return kernels.from_dense(on, dense, column_type); }),
          structure::sorted};
}

void to_dense(const any_executor& exec, const any_csr_view& matrix, const any_mutable_dense_view& dense) {
  require_values("make a dense matrix of", matrix.value_type, dense.value_type);
  require_dense(exec, dense, "the dense matrix");
  if (dense.rows != matrix.rows || dense.cols != matrix.cols) {
    fail(error_kind::invalid_argument, "cannot write ", describe(matrix.rows, matrix.cols),
         " into a dense one of ", dense.rows, " x ", dense.cols);
  }
  require_distinct(dense, "the dense matrix");
  const sparse::sorted_operand from{exec, matrix};
  const sparse::number::storage zero{};
  detail::fill_elements(exec, untyped(dense), &zero, size_of(dense.value_type));
  with_kernels<toolbox_kernels>(exec,
                                [&](auto kernels, auto& on) { kernels.scatter(on, from.view(), dense); });
}

any_csr random_csr(const any_executor& exec, std::int64_t rows, std::int64_t cols, double density,
                   std::uint64_t seed, type_id value_type, type_id column_type) {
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

any_csr add(const any_executor& exec, const any_scalar& alpha, const any_csr_view& a, const any_scalar& beta,
            const any_csr_view& b) {
  if (a.rows != b.rows || a.cols != b.cols) {
    fail(error_kind::invalid_argument, "cannot add ", describe(a.rows, a.cols), " and ",
         describe(b.rows, b.cols));
  }
  require_values("add", a.value_type, b.value_type);
  const sparse::factor left_factor = sparse::factor_of(alpha, a.value_type, "alpha");
  const sparse::factor right_factor = sparse::factor_of(beta, a.value_type, "beta");
  const sparse::sorted_operand left{exec, a};
  const sparse::sorted_operand right{exec, b};
  return {with_kernels<toolbox_kernels>(exec,
                                        [&](auto kernels, auto& on) {
                                          return kernels.add(on, left_factor, left.view(), right_factor,
                                                             right.view(),
                                                             promote(a.column_type, b.column_type));
                                        }),
          structure::sorted};
}

void spmv(const any_executor& exec, const any_scalar& alpha, const any_csr_view& a, const any_dense_view& x,
          const any_scalar& beta, const any_mutable_dense_view& y) {
  require_values("multiply", a.value_type, x.value_type);
  require_values("multiply", a.value_type, y.value_type);
  require_dense(exec, x, "x");
  require_dense(exec, y, "y");
  if (x.rows != a.cols || y.rows != a.rows || x.cols != y.cols) {
    fail(error_kind::invalid_argument, "cannot multiply ", describe(a.rows, a.cols), " by x of ", x.rows,
         " x ", x.cols, " into y of ", y.rows, " x ", y.cols, ": x needs ", a.cols, " rows, y ", a.rows,
         ", and both the same columns");
  }
  require_distinct(y, "y");
  // Exact for parts of one array, which may interleave without sharing an element.
  if (holds_column_start(x, y) || holds_column_start(y, x)) {
    fail(error_kind::invalid_argument, "x and y overlap: the product cannot be formed in place");
  }
  const sparse::factor scale = sparse::factor_of(alpha, a.value_type, "alpha");
  const sparse::factor kept = sparse::factor_of(beta, a.value_type, "beta");
  const any_csr_view matrix = sparse::checked(exec, a);
  buffer storage;
  const any_dense_view vectors = by_columns(exec, x, storage);
  with_kernels<toolbox_kernels>(
      exec, [&](auto kernels, auto& on) { kernels.spmv(on, scale, matrix, vectors, kept, y); });
}

}  // namespace rowmill
