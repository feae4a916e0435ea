// The calls of the backward pass: each refuses bad arguments, and calls its kernel.
#include <rowmill/sparse/gradients.hpp>

#include "sparse/algebra_kernels.hpp"
#include "sparse/operand.hpp"
#include "spgemm/methods/gradients.hpp"
#include "spgemm/problem.hpp"

namespace rowmill {
namespace {

any_csr_view sorted_as(const char* name, const any_executor& exec, const any_csr_view& matrix) {
  const any_csr_view checked = spgemm::checked_as(name, exec, matrix);
  if (checked.known == structure::sorted) return checked;
  detail::fail(error_kind::invalid_matrix, detail::operand_field(name),
               " needs sorted rows without repeats: call sort_rows first");
}

buffer zeros_for(const any_executor& exec, const any_csr_view& pattern, type_id type) {
  buffer values{exec, pattern.nnz, size_of(type)};
  zero_bytes(exec, values.data(), values.bytes());
  return values;
}

buffer gradient(const any_executor& exec, const any_csr_view& a, const any_csr_view& b, const any_csr_view& g,
                bool is_left) {
  if (a.cols != b.rows || g.rows != a.rows || g.cols != b.cols) {
    detail::fail(error_kind::invalid_argument, sparse::describe(g.rows, g.cols),
                 " is no gradient of the product of ", a.rows, " x ", a.cols, " and ", b.rows, " x ", b.cols);
  }
  sparse::require_values("multiply", g.value_type, (is_left ? b : a).value_type);
  if (g.value_type == type_id::int64) detail::fail(error_kind::invalid_type, "i64 values have no gradient");
  spgemm::gradient_operands given{sorted_as("A", exec, a), sorted_as("B", exec, b), sorted_as("G", exec, g),
                                  is_left, nullptr};
  buffer values = zeros_for(exec, is_left ? a : b, g.value_type);
  given.values = values.data();
  if (a.nnz > 0 && b.nnz > 0 && g.nnz > 0)
    dispatch_executor(exec, [&](const auto& held) { spgemm::sum_gradient(held, given); });
  return values;
}

}  // namespace

buffer left_gradient(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                     const any_csr_view& g) {
  return gradient(exec, a, b, g, true);
}

buffer right_gradient(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                      const any_csr_view& g) {
  return gradient(exec, a, b, g, false);
}

buffer values_at(const any_executor& exec, const any_csr_view& d, const any_csr_view& g) {
  if (d.rows != g.rows || d.cols != g.cols) {
    detail::fail(error_kind::invalid_argument, "cannot read ", sparse::describe(g.rows, g.cols),
                 " at the entries of one of ", d.rows, " x ", d.cols);
  }
  sparse::require_values("read", g.value_type, g.value_type);
  const any_csr_view positions = spgemm::checked_as("D", exec, d);
  const any_csr_view from = sorted_as("G", exec, g);
  buffer values = zeros_for(exec, d, g.value_type);
  sparse::with_kernels<sparse::algebra_kernels>(
      exec, [&](auto kernels, auto& on) { kernels.copy_values_at(on, positions, from, values.data()); });
  return values;
}

}  // namespace rowmill
