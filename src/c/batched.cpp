// Batched GEMM and the line solver.
#include <rowmill/batched/gemm.hpp>
#include <rowmill/batched/line_solver.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "c/arguments.hpp"

using namespace rowmill;
using namespace rowmill::c;

struct rowmill_line_solver {
  any_executor exec;
  batched::line_solver held;
  int base;  ///< Of the lines and block rows in its messages.
};

namespace {

static_assert(static_cast<int>(batched::op::conjugate_transpose) == ROWMILL_OP_CONJUGATE_TRANSPOSE);

template <class Batch>
Batch batch_of(const rowmill_batch* given, const char* name) {
  const rowmill_batch from = read_struct(given, name);
  const bool is_packed = from.batch_stride == 0 && from.row_stride == 0 && from.column_stride == 0;
  return {.count = from.count,
          .rows = from.rows,
          .cols = from.cols,
          .values = from.values,
          .batch_stride =
              is_packed ? detail::count_elements(extents<2>{from.rows, from.cols}) : from.batch_stride,
          .row_stride = is_packed ? from.cols : from.row_stride,
          .column_stride = is_packed ? 1 : from.column_stride,
          .value_type = type_of(from.value_type),
          .memory = memory_of(from.memory)};
}

batched::line_set lines_of(const rowmill_lines* given) {
  const rowmill_lines from = read_optional(given, "the lines");
  batched::line_set lines;
  if (from.count == 0) return lines;
  if (from.count < 0) detail::fail(error_kind::invalid_argument, "there cannot be ", from.count, " lines");
  if (from.base != 0 && from.base != 1)
    detail::fail(error_kind::invalid_argument, "the base of the lines must be 0 or 1, not ", from.base);
  if (from.index_type != ROWMILL_TYPE_I32 && from.index_type != ROWMILL_TYPE_I64)
    detail::fail(error_kind::invalid_type, "the lines must be i32 or i64, not ",
                 name_of(type_of(from.index_type)));
  const auto read = [&](const void* indices, std::int64_t at) -> std::int64_t {
    required(static_cast<const char*>(indices), "an array of the lines");
    return from.index_type == ROWMILL_TYPE_I32 ? static_cast<const std::int32_t*>(indices)[at]
                                               : static_cast<const std::int64_t*>(indices)[at];
  };
  for (std::int64_t line = 0; line < from.count; ++line) {
    if (read(from.offsets, 0) != from.base || read(from.offsets, line + 1) < read(from.offsets, line))
      detail::fail(error_kind::invalid_argument, "the offsets of the lines must rise from ", from.base);
  }
  std::vector<std::int64_t> rows;
  for (std::int64_t line = 0; line < from.count; ++line) {
    rows.clear();
    for (std::int64_t at = read(from.offsets, line); at < read(from.offsets, line + 1); ++at)
      rows.push_back(read(from.rows, at - from.base) - from.base);
    lines.add(rows);
  }
  return lines;
}

/// Runs `work`, whose errors then count lines and block rows from `base`.
template <class Work>
void counting_from(int base, Work work) {
  try {
    work();
  } catch (const error& failure) {
    const auto is_index = [](const error_field& field) { return field.kind == field_kind::index; };
    if (base == 0 || std::ranges::none_of(failure.fields(), is_index)) throw;
    detail::fail(failure.kind(), failure.spelled([&](const error_field& field, std::string_view words) {
      return is_index(field) ? std::to_string(field.row + base) : std::string{words};
    }));
  }
}

}  // namespace

rowmill_status rowmill_batched_gemm(const rowmill_executor* executor, rowmill_op op_a, rowmill_op op_b,
                                    rowmill_scalar alpha, const rowmill_batch* a, const rowmill_batch* b,
                                    rowmill_scalar beta, const rowmill_batch* c) {
  return guarded([&] {
    const auto op_of = [](rowmill_op op) { return numbered(op, batched::op::conjugate_transpose, "op"); };
    batched::gemm(executor_of(executor), op_of(op_a), op_of(op_b), c::factor_of(alpha, "alpha"),
                  batch_of<batched::any_batch_view>(a, "A"), batch_of<batched::any_batch_view>(b, "B"),
                  c::factor_of(beta, "beta", 0), batch_of<batched::any_mutable_batch_view>(c, "C"));
  });
}

rowmill_status rowmill_line_solver_create(const rowmill_executor* executor, const rowmill_csr* a,
                                          const rowmill_lines* lines, rowmill_line_solver** solver) {
  return guarded([&] {
    rowmill_line_solver*& made = cleared(solver, "the place for the solver");
    const any_executor& exec = executor_of(executor);
    arguments given{exec};
    const any_bsr_view matrix = given.blocks(a, "A");
    const batched::line_set listed = lines_of(lines);
    const int base = listed.size() > 0 ? read_struct(lines, "the lines").base : read_struct(a, "A").base;
    counting_from(base, [&] {
      made = new rowmill_line_solver{exec, {batched::line_plan{exec, matrix, listed}, matrix}, base};
    });
  });
}

void rowmill_line_solver_destroy(rowmill_line_solver* solver) { delete solver; }

rowmill_status rowmill_line_solver_factor(rowmill_line_solver* solver, const rowmill_csr* a) {
  return guarded([&] {
    rowmill_line_solver& own = required(solver, "the solver");
    counting_from(own.base, [&] { own.held.factor(arguments{own.exec}.blocks(a, "A")); });
  });
}

rowmill_status rowmill_line_solver_apply(rowmill_line_solver* solver, const rowmill_dense* x,
                                         const rowmill_dense* y, const rowmill_sweep_options* options,
                                         rowmill_sweep_report* report) {
  return guarded([&] {
    const rowmill_sweep_options asked = read_optional(options, "the options");
    if (asked.reserved != 0)
      detail::fail(error_kind::invalid_argument, "the reserved field of the options is not zero");
    if (report != nullptr) stated_size(report, "the report");
    const auto [rows, cols, values, row_stride, column_stride, type, memory] = dense_of(x, "x");
    const batched::sweep_report done =
        required(solver, "the solver")
            .held.apply(any_dense_view{rows, cols, values, row_stride, column_stride, type, memory},
                        dense_of(y, "y"),
                        {.sweeps = asked.sweeps != 0 ? asked.sweeps : 1,
                         .omega = asked.omega != 0 ? asked.omega : 1,
                         .zero_start = asked.zero_start != 0,
                         .tolerance = asked.tolerance != 0 ? std::optional{asked.tolerance} : std::nullopt,
                         .report_norms = asked.norms != nullptr});
    if (double* next = asked.norms) {
      for (const std::vector<double>& norms : done.norms) next = std::ranges::copy(norms, next).out;
    }
    if (report != nullptr) write_struct(report, "the report", {0, done.sweeps, done.converged ? 1 : 0});
  });
}
