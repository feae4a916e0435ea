// The compiled GEMM and LU: each refuses bad arguments, and calls its kernel.
#include <rowmill/batched/gemm.hpp>
#include <rowmill/batched/lu.hpp>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>

#include "batched/kernels.hpp"
#include "core/fp_mode.hpp"
#include "sparse/structure_kernels.hpp"

namespace rowmill::batched {
namespace {

void require_op(op how) {
  if (how != op::none && how != op::transpose && how != op::conjugate_transpose) {
    detail::fail(error_kind::invalid_argument, "there is no op number ", static_cast<int>(how));
  }
}

/// A stride along one element means nothing, so it gets the value that a row-major batch would have.
template <class Void>
basic_batch_view<Void> with_plain_strides(basic_batch_view<Void> batch) {
  if (batch.cols == 1) batch.column_stride = 1;
  if (batch.rows == 1) batch.row_stride = batch.cols * batch.column_stride;
  if (batch.count == 1) batch.batch_stride = batch.rows * batch.row_stride;
  return batch;
}

gemm_problem in_standard_form(gemm_problem problem) {
  auto& [a, b, c, conjugate_a, conjugate_b, alpha, beta] = problem;
  if (alpha.is_zero || a.cols == 0) {
    a.cols = b.rows = 0;
    alpha = sparse::factor_of(0, c.value_type, "alpha");
  }
  // A product of column-major matrices is the transpose of one of row-major ones.
  const bool by_columns = c.cols == 1   ? c.rows > 1 && a.row_stride == 1
                          : c.rows == 1 ? b.column_stride != 1
                                        : std::abs(c.row_stride) < std::abs(c.column_stride);
  if (by_columns)
    problem = {transposed(b), transposed(a), transposed(c), conjugate_b, conjugate_a, alpha, beta};
  a = with_plain_strides(a);
  b = with_plain_strides(b);
  c = with_plain_strides(c);
  return problem;
}

template <class Void>
basic_batch_view<Void> under(op how, const basic_batch_view<Void>& batch) {
  return how == op::none ? batch : transposed(batch);
}

bool matrices_fit(const any_batch_view& left, const any_batch_view& right, const any_mutable_batch_view& c) {
  return left.cols == right.rows && left.rows == c.rows && right.cols == c.cols;
}

/// "a 2 x 7 batch of 3 x 4 matrices".
template <class Void>
std::string describe_grid(const detail::batch_grid<Void>& grid, op how = op::none) {
  const basic_batch_view<Void> batch = under(how, grid.first);
  return detail::join("a ", grid.count, " x ", batch.count, " batch of ", batch.rows, " x ", batch.cols,
                      " matrices");
}

/// A grid of no batches has no first one, and may have no memory.
void require_grid(const any_executor& exec, detail::batch_grid<const void> grid, type_id type,
                  std::string_view name) {
  if (grid.count == 0) grid.first.count = 0;
  require_batch(exec, grid.first, type, name);
}

/// A grid with C's two counts, if it has those or 1 for each.
detail::batch_grid<const void> broadcast_like(detail::batch_grid<const void> grid, const char* name,
                                              const detail::batch_grid<void>& c) {
  if ((grid.count != 1 && grid.count != c.count) ||
      (grid.first.count != 1 && grid.first.count != c.first.count)) {
    detail::fail(error_kind::invalid_argument, "cannot broadcast the ", grid.count, " x ", grid.first.count,
                 " matrices of ", name, " to the ", c.count, " x ", c.first.count, " of C");
  }
  return {broadcast(grid.first, c.first.count), c.count, grid.count == 1 ? 0 : grid.stride};
}

template <class Void>
basic_batch_view<Void> batch_of(const detail::batch_grid<Void>& grid, std::int64_t index) {
  using byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
  basic_batch_view<Void> batch = grid.first;
  const auto size = static_cast<std::int64_t>(size_of(batch.value_type));
  if (!is_empty(batch) && batch.values != nullptr)
    batch.values = static_cast<byte*>(batch.values) + (index * grid.stride * size);
  return batch;
}

void require_pivots(const any_batch_view& pivots, const any_batch_view& a) {
  const std::int64_t steps = std::min(a.rows, a.cols);
  if (a.rows > INT32_MAX) detail::fail(error_kind::overflow, "i32 pivots cannot name ", a.rows, " rows");
  if (pivots.count != a.count || pivots.rows != steps || pivots.cols != 1) {
    detail::fail(error_kind::invalid_argument, "the pivots of ", describe(a), " need the shape (", a.count,
                 ", ", steps, "), not (", pivots.count, ", ", pivots.rows,
                 pivots.cols == 1 ? "" : detail::join(", ", pivots.cols), ")");
  }
}

}  // namespace

void gemm(const any_executor& exec, op op_a, op op_b, const any_scalar& alpha, const any_batch_view& a,
          const any_batch_view& b, const any_scalar& beta, const any_mutable_batch_view& c) {
  const default_fp_mode mode;
  require_op(op_a);
  require_op(op_b);
  const type_id type = a.value_type;
  require_floating(type);
  require_batch(exec, a, type, "A");
  require_batch(exec, b, type, "B");
  require_result(exec, c, type, "C");
  const any_batch_view left = broadcast(under(op_a, a), c.count);
  const any_batch_view right = broadcast(under(op_b, b), c.count);
  if (left.count != c.count || right.count != c.count || !matrices_fit(left, right, c)) {
    detail::fail(error_kind::invalid_argument, "cannot multiply op(A), ", describe(under(op_a, a)),
                 ", by op(B), ", describe(under(op_b, b)), ", into C, ", describe(read_only(c)));
  }
  require_apart(a, "A", c, "C");
  require_apart(b, "B", c, "C");
  const gemm_problem problem =
      in_standard_form({left, right, c, op_a == op::conjugate_transpose, op_b == op::conjugate_transpose,
                        sparse::factor_of(alpha, type, "alpha"), sparse::factor_of(beta, type, "beta")});
  dispatch_executor(exec, [&](const auto& on) {
    if (!is_empty(c)) multiply_batch(on, problem);
  });
}

void detail::gemm_on_grids(const any_executor& exec, op op_a, op op_b, const any_scalar& alpha,
                           batch_grid<const void> a, batch_grid<const void> b, const any_scalar& beta,
                           batch_grid<void> c) {
  require_op(op_a);
  require_op(op_b);
  require_floating(c.first.value_type);
  require_grid(exec, a, c.first.value_type, "A");
  require_grid(exec, b, c.first.value_type, "B");
  if (!matrices_fit(under(op_a, a.first), under(op_b, b.first), c.first)) {
    detail::fail(error_kind::invalid_argument, "cannot multiply op(A), ", describe_grid(a, op_a),
                 ", by op(B), ", describe_grid(b, op_b), ", into C, ", describe_grid(c));
  }
  const std::int64_t matrices = count_elements(extents<2>{c.count, c.first.count});
  a = broadcast_like(a, "A", c);
  b = broadcast_like(b, "B", c);
  require_no_overlap(a, b, c);
  const auto for_each_grid = [&](const auto& change) { change(a), change(b), change(c); };
  const auto is_one_batch = [](const auto& grid) {
    return grid.stride == grid.first.count * grid.first.batch_stride;
  };
  if (matrices == 0 || (is_one_batch(a) && is_one_batch(b) && is_one_batch(c))) {
    for_each_grid([&](auto& grid) { grid.count = 1, grid.first.count = matrices; });
  } else if (c.count > c.first.count) {  // The shorter index takes a call for each step.
    for_each_grid([](auto& grid) {
      std::swap(grid.count, grid.first.count);
      std::swap(grid.stride, grid.first.batch_stride);
    });
  }
  for (std::int64_t index = 0; index < c.count; ++index)
    gemm(exec, op_a, op_b, alpha, batch_of(a, index), batch_of(b, index), beta, batch_of(c, index));
}

void lu(const any_executor& exec, const any_mutable_batch_view& a, const any_mutable_batch_view& pivots) {
  require_floating(a.value_type);
  require_result(exec, a, a.value_type, "A");
  require_result(exec, pivots, type_id::int32, "the array of pivots");
  require_pivots(read_only(pivots), read_only(a));
  const first_failure failure{exec};
  sparse::with_kernels<portable_kernels>(
      exec, [&](auto kernels, auto& on) { kernels.lu(on, a, pivots, failure.data()); });
  if (const std::int64_t index = failure.fetch(); index != none_failed) {
    detail::fail(error_kind::invalid_argument, "matrix ", index, " of the batch is singular, or not finite");
  }
}

void lu_solve(const any_executor& exec, op op_a, const any_batch_view& given_factors,
              const any_batch_view& given_pivots, const any_mutable_batch_view& b) {
  const any_batch_view factors = broadcast(given_factors, b.count);
  const any_batch_view pivots = broadcast(given_pivots, b.count);
  require_op(op_a);
  require_floating(factors.value_type);
  require_batch(exec, factors, factors.value_type, "A");
  require_batch(exec, pivots, type_id::int32, "the array of pivots");
  require_result(exec, b, factors.value_type, "B");
  if (factors.rows != factors.cols || b.count != factors.count || b.rows != factors.rows) {
    detail::fail(error_kind::invalid_argument, "cannot solve with A, ", describe(given_factors), ", for B, ",
                 describe(read_only(b)), ": each A is square, and its B has as many rows");
  }
  require_pivots(given_pivots, given_factors);
  require_apart(factors, "A", b, "B");
  const first_failure failure{exec};
  sparse::with_kernels<portable_kernels>(
      exec, [&](auto kernels, auto& on) { kernels.lu_solve(on, op_a, factors, pivots, b, failure.data()); });
  if (const std::int64_t index = failure.fetch(); index != none_failed) {
    detail::fail(error_kind::invalid_argument, "matrix ", index,
                 " of the batch has singular factors, or a pivot outside its ", factors.rows, " rows");
  }
}

}  // namespace rowmill::batched
