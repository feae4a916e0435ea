// The direct call: lines of one length, which need no tables.
#include <rowmill/batched/tridiagonal.hpp>

#include "batched/factored_lines.hpp"
#include "core/dispatch.hpp"

namespace rowmill::batched {
namespace {

bool have_one_shape(const any_batch_view& left, const any_batch_view& right) {
  return left.count == right.count && left.rows == right.rows && left.cols == right.cols;
}

bool are_the_same(const any_batch_view& left, const any_mutable_batch_view& right) {
  return left.values == right.values && left.batch_stride == right.batch_stride &&
         left.row_stride == right.row_stride && left.column_stride == right.column_stride;
}

}  // namespace

void solve_tridiagonal(const any_executor& exec, std::int64_t length, const any_batch_view& given_lower,
                       const any_batch_view& given_diagonal, const any_batch_view& given_upper,
                       const any_batch_view& rhs, const any_mutable_batch_view& solution) {
  const any_batch_view lower = broadcast(given_lower, rhs.count);
  const any_batch_view diagonal = broadcast(given_diagonal, rhs.count);
  const any_batch_view upper = broadcast(given_upper, rhs.count);
  const type_id type = diagonal.value_type;
  require_floating(type);
  require_batch(exec, lower, type, "lower");
  require_batch(exec, diagonal, type, "diagonal");
  require_batch(exec, upper, type, "upper");
  require_batch(exec, rhs, type, "rhs");
  require_result(exec, solution, type, "solution");
  const std::int64_t rows = diagonal.count;
  if (diagonal.rows != diagonal.cols || !have_one_shape(lower, diagonal) ||
      !have_one_shape(upper, diagonal)) {
    detail::fail(error_kind::invalid_argument,
                 "lower, diagonal and upper need as many square blocks of one size", ", but are ",
                 describe(given_lower), ", ", describe(given_diagonal), " and ", describe(given_upper));
  }
  if (rhs.count != rows || rhs.rows != diagonal.rows || !have_one_shape(rhs, read_only(solution))) {
    detail::fail(error_kind::invalid_argument, "rhs and solution need ", rows, " matrices of ", diagonal.rows,
                 " rows and the same columns, but are ", describe(rhs), " and ",
                 describe(read_only(solution)));
  }
  if (length < 0 || (rows > 0 && (length == 0 || rows % length != 0))) {
    detail::fail(error_kind::invalid_argument, rows, " block rows do not make whole lines of ", length);
  }
  // A line's right-hand side is read whole before its solution is written, and the blocks before any.
  if (!are_the_same(rhs, solution)) require_apart(rhs, "rhs", solution, "solution");
  if (is_empty(diagonal)) return;

  line_layout layout{.block_size = diagonal.rows, .lines = rows / length, .longest = length};
  layout.width = dispatch_executor(exec, [&](auto& on) { return pack_width(on, diagonal.rows, type); });
  layout.steps = layout.packs() * length;
  const auto solves_at_once = [&]<class Executor>(const Executor& on) {
    if constexpr (std::is_same_v<Executor, cuda_executor>) {
      return layout.block_size == 1 && rhs.cols == 1 &&
             solve_scalar_lines(on, layout, {lower, diagonal, upper}, {rhs, solution});
    } else {
      return false;
    }
  };
  if (dispatch_executor(exec, solves_at_once)) return;
  factored_lines factors{exec, layout, type};
  const std::int64_t row = factors.factor({lower, diagonal, upper});
  if (row != none_failed) {
    fail_singular(detail::compose("block row ", detail::index_field(row % length), " in line ",
                                  detail::index_field(row / length)));
  }
  factors.substitute({rhs, solution});
}

}  // namespace rowmill::batched
