#include "spgemm/request.hpp"

#include <algorithm>
#include <utility>

#include "core/memory_checks.hpp"
#include "sparse/operand.hpp"
#include "spgemm/passes/passes.hpp"
#include "spgemm/validate.hpp"

namespace rowmill::spgemm {
namespace {

/// With no limit, the contract adds this part of the result to the workspace.
constexpr std::size_t result_bytes_per_workspace_byte = 4;

}  // namespace

void fail_limit(std::size_t limit, const char* what, std::size_t needed) {
  detail::fail(error_kind::out_of_memory, "a memory limit of ", describe_bytes(limit),
               " is too small for this ", what, "; ", describe_bytes(needed), " would do");
}

std::size_t available_bytes(const any_executor& exec) {
  return dispatch_executor(exec, [](const auto& held) { return resource_of(held)->available(); });
}

request::request(const any_executor& executor, const any_csr_view& left, const any_csr_view& right,
                 const multiply_options& given, const window_bounds& most, goal wanted,
                 const call_context& context)
    : exec{executor},
      a{left},
      b{right},
      options{given},
      bounds{most},
      origin{context.origin},
      b_columns{given.transpose_b ? nullptr : context.b_columns},
      progress{executor, given.progress} {
  validate(exec, a, b, options, wanted == goal::result);
  check_operands(exec, a, b);
  check_added_operands(exec, options);
  operand_bytes = bytes_of(a) + bytes_of(b);
  c.rows = options.transpose_a ? a.cols : a.rows;
  c.cols = options.transpose_b ? b.rows : b.cols;
  c.column_type = sparse::column_type_for(c.cols, promote(a.column_type, b.column_type));
  c.value_type = wanted == goal::pattern ? type_id::none : result_type(options.semiring, a.value_type);
  c.memory = exec.memory();
  offset_bytes = array_request{c.rows, sizeof(std::int64_t)}.bytes() + sizeof(std::int64_t);

  if (wanted != goal::result) {
    only_bounded = looks_at_values();
    options.semiring = semiring_kind::pattern;
    options.score = score_kind::dot;
    options.threshold.reset();
    options.relative_to = measure_kind::none;
    options.drop_zeros = false;
  } else if (options.semiring == semiring_kind::plus_times) {
    alpha = sparse::factor_of(options.alpha, c.value_type, "alpha");
    beta = sparse::factor_of(options.beta, c.value_type, "beta");
  }
  if (!reads_values(options.semiring)) {
    a = without_values(a);
    b = without_values(b);
  }
  if (options.add && (wanted != goal::result || beta.is_zero)) options.add = without_values(*options.add);
  if (options.mask) options.mask = without_values(*options.mask);
  if (options.top_k >= (options.per == axis_kind::row ? c.cols : c.rows)) options.top_k.reset();
  // Every row of A, or every column of B, then has a zero norm.
  if (options.score != score_kind::dot && !has_terms()) {
    options.add = std::nullopt;
    options.beta = 1;
  }
  halved_in_back_end = options.triangle != triangle_kind::both && has_terms() && !has_long_sums() &&
                       !bounds.halves_in_strips && foresee(exec, a, b, options).labels.count == 0;
  progress.report(0);
}

bool request::has_long_sums() const {
  constexpr double many_terms = 8;
  const auto per = [](std::int64_t entries, std::int64_t lines) {
    return static_cast<double>(entries) / static_cast<double>(std::max<std::int64_t>(lines, 1));
  };
  return per(a.nnz, c.rows) * per(b.nnz, c.cols) >=
         many_terms * static_cast<double>(options.transpose_a ? a.rows : a.cols);
}

operands request::prepare_operands(empty_rows rows) const {
  operands prepared = prepare(exec, a, b, options, rows, b_columns);
  if (!halved_in_back_end) return prepared;
  prepared.half = options.triangle;
  prepared.diagonal = origin;
  prepared.drop_diagonal = options.drop_diagonal;
  return prepared;
}

std::int64_t request::count_products(const operands& prepared) const {
  if (!counted_products) {
    counted_products = with_passes(
        exec, [&](auto run) { return run.count_products(prepared.a, 0, prepared.a.nnz, prepared.b); });
  }
  return *counted_products;
}

any_csr_arrays request::empty_result() const {
  return {.rows = c.rows,
          .cols = c.cols,
          .column_type = c.column_type,
          .value_type = c.value_type,
          .memory = c.memory};
}

buffer request::allocate_offsets() const {
  return std::move(
      allocate_together(exec, "the result's array of row offsets", {{c.rows + 1, sizeof(std::int64_t)}})[0]);
}

void request::allocate_entries(any_csr_arrays& result, std::int64_t nnz) const {
  auto arrays = allocate_together(exec, "the result",
                                  {{nnz, size_of(result.column_type)}, {nnz, size_of(result.value_type)}});
  result.nnz = nnz;
  result.columns = std::move(arrays[0]);
  result.values = std::move(arrays[1]);
}

std::size_t request::entry_bytes(std::int64_t nnz) const {
  return array_request{nnz, size_of(c.column_type) + size_of(c.value_type)}.bytes();
}

product_size request::size_with(const window_size& counted) const {
  return {c.rows,      c.cols, counted.nnz, counted.products, offset_bytes + entry_bytes(counted.nnz),
          only_bounded};
}

std::size_t request::workspace_bytes(const operands& prepared) const {
  if (!limited()) return default_workspace_bytes(prepared);
  return less_or_zero(std::min(options.memory_limit, most_addressed_bytes), prepared.held_bytes + sink_bytes);
}

std::size_t request::default_workspace_bytes(const operands& prepared) const {
  const std::size_t label_bytes = prepared.labels.count * size_of(prepared.labels.type);
  const std::size_t statistics_bytes =
      options.score != score_kind::dot ? prepared.b.cols * sizeof(line_statistics) : 0;
  return less_or_zero(less_or_zero(operand_bytes, statistics_bytes + cutoffs.bytes()) + fixed_workspace_bytes,
                      label_bytes + sink_bytes);
}

std::size_t request::added_workspace_bytes(std::size_t result_bytes) const {
  return limited() ? 0 : result_bytes / result_bytes_per_workspace_byte;
}

void request::require_limit_of(std::size_t needed_bytes) const {
  needed_bytes += sink_bytes;
  if (limited() && needed_bytes > options.memory_limit)
    fail_limit(options.memory_limit, "product", needed_bytes);
}

}  // namespace rowmill::spgemm
