// The entries of element-wise arithmetic, reductions and stacking: each refuses bad arguments, and calls its
// kernel.
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/sparse/add.hpp>
#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/reduce.hpp>
#include <rowmill/sparse/stack.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <cmath>
#include <vector>

#include "sparse/algebra_kernels.hpp"
#include "sparse/dense_operand.hpp"
#include "sparse/operand.hpp"

namespace rowmill {
namespace {

using detail::fail;
using sparse::algebra_kernels;
using sparse::describe;
using sparse::require_values;
using sparse::value_change;
using sparse::with_kernels;

bool has_no_order(type_id type) { return type == type_id::complex64 || type == type_id::complex128; }

void require_order(type_id type) {
  if (has_no_order(type))
    fail(error_kind::invalid_type, "cannot take a minimum or a maximum: ", name_of(type),
         " values have no order");
}

void require_same_shape(std::string_view action, const any_csr_view& a, const any_csr_view& b) {
  sparse::require_assigned(a, "A");
  sparse::require_assigned(b, "B");
  if (a.rows == b.rows && a.cols == b.cols) return;
  fail(error_kind::invalid_argument, "cannot ", action, " ", describe(a.rows, a.cols), " and ",
       describe(b.rows, b.cols));
}

void require_operation(binary_op op, type_id type) {
  if (op < binary_op::plus || op > binary_op::max)
    fail(error_kind::invalid_argument, "there is no operation number ", static_cast<int>(op));
  if (op == binary_op::min || op == binary_op::max) require_order(type);
  if (op == binary_op::divide && type == type_id::int64) {
    fail(error_kind::invalid_type,
         "division gives fractions, which i64 values cannot hold: ", sparse::conversion_to(type_id::float64));
  }
}

any_csr changed(const any_executor& exec, const any_csr_view& matrix, const value_change& change) {
  const sparse::sorted_operand from{exec, matrix};
  type_id type = matrix.value_type;
  if (change.what == value_change::kind::absolute && has_no_order(type))
    type = type == type_id::complex64 ? type_id::float32 : type_id::float64;
  any_csr_arrays result = sparse::with_pattern_of(exec, from.view(), type);
  result.summed = from.view().summed;
  with_kernels<algebra_kernels>(
      exec, [&](auto kernels, auto& on) { kernels.change_values(on, from.view(), change, result); });
  return {std::move(result), structure::sorted};
}

any_csr rows_of(const any_executor& exec, const any_csr_view& matrix, const std::int64_t* list,
                std::int64_t first, std::int64_t count) {
  const any_csr_view from = sparse::checked(exec, matrix);
  any_csr_arrays result = with_kernels<algebra_kernels>(
      exec, [&](auto kernels, auto& on) { return kernels.take_rows(on, from, list, first, count); });
  result.summed = from.summed;
  return {std::move(result), from.known};
}

any_csr stacked(const any_executor& exec, std::span<const any_csr_view> given, bool is_vertical) {
  if (given.empty()) fail(error_kind::invalid_argument, "there is no matrix to stack");
  const any_csr_view& first = given.front();
  any_csr_view whole{
      .rows = is_vertical ? 0 : first.rows, .cols = is_vertical ? first.cols : 0, .known = structure::sorted};
  std::vector<any_csr_view> parts;
  for (const any_csr_view& one : given) {
    sparse::require_assigned(one, detail::join("matrix ", parts.size(), " of the stack"));
    const any_csr_view& part = parts.emplace_back(sparse::checked(exec, one));
    if (is_vertical ? part.cols != first.cols : part.rows != first.rows) {
      fail(error_kind::invalid_argument, "cannot put ", describe(part.rows, part.cols),
           is_vertical ? " below " : " beside ", describe(first.rows, first.cols));
    }
    if (part.value_type != first.value_type) require_values("stack", first.value_type, part.value_type);
    if (part.summed && !whole.summed)
      whole.summed = {part.summed.row + (is_vertical ? whole.rows : 0),
                      part.summed.column + (is_vertical ? 0 : whole.cols)};
    if (!is_vertical && part.cols > INT64_MAX - whole.cols)
      fail(error_kind::overflow, "the matrices have more columns together than i64 holds");
    is_vertical ? whole.rows += part.rows : whole.cols += part.cols;
    whole.nnz += part.nnz;
    sparse::require_counts(whole.rows, whole.cols, whole.nnz);
    whole.column_type = promote(whole.column_type, part.column_type);
    whole.known = std::min(whole.known, part.known);
  }
  any_csr_arrays result =
      sparse::allocate_csr(exec, "the result", whole.rows, whole.cols, whole.nnz,
                           column_type_for(whole.cols, whole.column_type), first.value_type);
  result.summed = whole.summed;
  with_kernels<algebra_kernels>(exec, [&](auto kernels, auto& on) {
    is_vertical ? kernels.vstack(on, parts, result) : kernels.hstack(on, parts, result);
  });
  return {std::move(result), whole.known};
}

}  // namespace

any_csr_arrays sparse::with_pattern_of(const any_executor& exec, const any_csr_view& matrix,
                                       type_id value_type) {
  any_csr_arrays copy =
      allocate_csr(exec, "the result", matrix.rows, matrix.cols, matrix.nnz, matrix.column_type, value_type);
  with_kernels<structure_kernels>(exec, [&](auto kernels, auto& on) {
    kernels.convert_indices(on, bounds_of(matrix).offsets, matrix.rows + 1, copy.offsets.data(),
                            type_id::int64);
  });
  copy_bytes(exec, copy.columns.data(), copy.memory, matrix.columns, matrix.memory, copy.columns.bytes());
  return copy;
}

any_csr add(const any_executor& exec, const any_scalar& alpha, const any_csr_view& a, const any_scalar& beta,
            const any_csr_view& b) {
  const default_fp_mode mode;
  require_same_shape("add", a, b);
  require_values("add", a.value_type, b.value_type);
  const sparse::factor left_factor = sparse::factor_of(alpha, a.value_type, "alpha");
  const sparse::factor right_factor = sparse::factor_of(beta, a.value_type, "beta");
  const sparse::sorted_operand left{exec, a};
  const sparse::sorted_operand right{exec, b};
  const auto sum = [&](auto kernels, auto& on) {
    return kernels.add(on, left_factor, left.view(), right_factor, right.view());
  };
  return {with_kernels<algebra_kernels>(exec, sum), structure::sorted};
}

any_csr combine(const any_executor& exec, binary_op op, const any_csr_view& a, const any_csr_view& b,
                bool stored_only) {
  require_same_shape("combine", a, b);
  require_values("combine", a.value_type, b.value_type);
  if (op == binary_op::divide) {
    fail(error_kind::invalid_argument,
         "cannot divide by a sparse matrix, whose other elements are 0: multiply by its power -1");
  }
  require_operation(op, a.value_type);
  const sparse::sorted_operand left{exec, a};
  const sparse::sorted_operand right{exec, b};
  const auto joined = [&](auto kernels, auto& on) {
    return kernels.combine(on, op, left.view(), right.view(), stored_only && op >= binary_op::min);
  };
  return {with_kernels<algebra_kernels>(exec, joined), structure::sorted};
}

any_csr combine(const any_executor& exec, binary_op op, const any_csr_view& a, const any_dense_view& b) {
  sparse::require_assigned(a);
  require_values("combine", a.value_type, b.value_type);
  require_operation(op, a.value_type);
  sparse::require_dense(exec, b, "the dense matrix");
  if ((b.rows != a.rows && b.rows != 1) || (b.cols != a.cols && b.cols != 1)) {
    fail(error_kind::invalid_argument, "cannot broadcast ", b.rows, " x ", b.cols, " over ",
         describe(a.rows, a.cols));
  }
  value_change change{.op = op, .elements = b};
  if (b.rows == 1) change.elements.row_stride = 0;
  if (b.cols == 1) change.elements.column_stride = 0;
  return changed(exec, a, change);
}

any_csr combine(const any_executor& exec, binary_op op, const any_csr_view& a, const any_scalar& b) {
  const default_fp_mode mode;
  require_values("combine", a.value_type, a.value_type);
  require_operation(op, a.value_type);
  return changed(exec, a, {.op = op, .scalar = sparse::factor_of(b, a.value_type, "the number")});
}

any_csr negate(const any_executor& exec, const any_csr_view& matrix) {
  require_values("negate", matrix.value_type, matrix.value_type);
  return changed(exec, matrix, {value_change::kind::negate});
}

any_csr absolute(const any_executor& exec, const any_csr_view& matrix) {
  require_values("take the magnitudes of", matrix.value_type, matrix.value_type);
  return changed(exec, matrix, {value_change::kind::absolute});
}

any_csr truncate(const any_executor& exec, const any_csr_view& matrix) {
  if (matrix.value_type != type_id::float32 && matrix.value_type != type_id::float64)
    fail(error_kind::invalid_type, "only f32 and f64 values can be truncated, not ",
         name_of(matrix.value_type));
  return changed(exec, matrix, {value_change::kind::truncate});
}

any_csr power(const any_executor& exec, const any_csr_view& matrix, const any_scalar& exponent) {
  const default_fp_mode mode;
  const type_id type = matrix.value_type;
  require_values("take a power of", type, type);
  value_change change{.what = value_change::kind::power,
                      .scalar = sparse::factor_of(exponent, type, "the exponent")};
  if (type == type_id::int64) {
    change.whole_exponent = change.scalar.as<std::int64_t>().value;
    if (change.whole_exponent < 0) {
      fail(error_kind::invalid_argument, "a negative power gives fractions, which i64 values cannot hold: ",
           sparse::conversion_to(type_id::float64));
    }
  } else if (has_no_order(type)) {
    const std::complex<double> given = exponent.value();
    if (given != std::rint(given.real()) || std::abs(given.real()) > 0x1p53) {
      fail(error_kind::invalid_argument, "complex values take only a whole exponent, not ",
           describe({.real = given.real(), .imag = given.imag()}));
    }
    change.whole_exponent = static_cast<std::int64_t>(given.real());
  }
  return changed(exec, matrix, change);
}

bool equal(const any_executor& exec, const any_csr_view& a, const any_csr_view& b) {
  sparse::require_assigned(a, "A");
  sparse::require_assigned(b, "B");
  if (a.value_type != b.value_type) require_values("compare", a.value_type, b.value_type);
  const sparse::sorted_operand left{exec, a};
  const sparse::sorted_operand right{exec, b};
  return a.rows == b.rows && a.cols == b.cols && left.view().nnz == right.view().nnz &&
         with_kernels<algebra_kernels>(
             exec, [&](auto kernels, auto& on) { return kernels.equal(on, left.view(), right.view()); });
}

buffer reduce_lines(const any_executor& exec, const any_csr_view& matrix, const line_reduction& options) {
  require_values("reduce", matrix.value_type, matrix.value_type);
  if (options.addition != addition_kind::plus) require_order(matrix.value_type);
  const bool by_rows = options.per == axis_kind::row;
  const std::optional<any_csr> columns = by_rows ? std::nullopt : std::optional{transpose(exec, matrix)};
  const sparse::sorted_operand lines{exec, by_rows ? matrix : columns->view()};
  buffer values{exec, lines.view().rows, size_of(matrix.value_type)};
  const std::int64_t line = with_kernels<algebra_kernels>(exec, [&](auto kernels, auto& on) {
    return kernels.reduce_rows(on, lines.view(), options.addition, options.stored_only, values.data());
  });
  if (line == sparse::nowhere) return values;
  fail(error_kind::overflow, "the sum of ", by_rows ? "row " : "column ", line, " does not fit i64");
}

any_csr slice_rows(const any_executor& exec, const any_csr_view& matrix, std::int64_t first,
                   std::int64_t last) {
  sparse::require_assigned(matrix);
  if (first < 0 || first > last || last > matrix.rows) {
    fail(error_kind::invalid_argument, "rows ", first, " up to ", last, " are not within ",
         describe(matrix.rows, matrix.cols));
  }
  return rows_of(exec, matrix, nullptr, first, last - first);
}

any_csr take_rows(const any_executor& exec, const any_csr_view& matrix, std::span<const std::int64_t> rows) {
  sparse::require_assigned(matrix);
  for (const std::int64_t row : rows) {
    if (row < 0 || row >= matrix.rows)
      fail(error_kind::invalid_argument, describe(matrix.rows, matrix.cols), " has no row ", row);
  }
  const buffer list{exec, std::ssize(rows), sizeof(std::int64_t)};
  copy_bytes(exec, list.data(), exec.memory(), rows.data(), memory_kind::host, list.bytes());
  return rows_of(exec, matrix, static_cast<const std::int64_t*>(list.data()), 0, std::ssize(rows));
}

any_csr vstack(const any_executor& exec, std::span<const any_csr_view> parts) {
  return stacked(exec, parts, true);
}

any_csr hstack(const any_executor& exec, std::span<const any_csr_view> parts) {
  return stacked(exec, parts, false);
}

}  // namespace rowmill
