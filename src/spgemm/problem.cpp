#include "spgemm/problem.hpp"

#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/check.hpp>

#include <utility>

#include "sparse/block_operand.hpp"
#include "sparse/operand.hpp"

namespace rowmill::spgemm {
namespace {

void check_pattern(const any_executor& exec, any_csr_view& entries, const char* name) {
  if (entries.known != structure::sorted)
    blaming(name, [&] { entries.known = check(exec, without_values(entries)); });
}

/// Checks each pattern once, however many operands have it.
void check_factors(const any_executor& exec, factors& given) {
  const auto check_after = [&](matrix& one, std::initializer_list<const matrix*> earlier) {
    for (const matrix* other : earlier) {
      if (!same_pattern_arrays(one.csr, other->csr)) continue;
      one.csr.known = other->csr.known;
      return;
    }
    check_pattern(exec, one.csr, one.name);
  };
  check_after(given.a, {});
  check_after(given.b, {&given.a});
  if (given.r) check_after(*given.r, {&given.a, &given.b});
}

void leave_out_values(problem& posed) {
  multiply_options& options = posed.options;
  posed.is_only_bounded = stages_of(options).has_any(value_stages);
  posed.may_leave_pattern = options.top_k ? options.score != score_kind::dot
                                          : options.threshold && options.score == score_kind::pearson;
  options.semiring = semiring_kind::pattern;
  options.alpha = 1;
  options.score = score_kind::dot;
  options.row_scale = options.column_scale = {};
  options.threshold.reset();
  options.relative_to = measure_kind::none;
  options.drop_zeros = false;
  if (posed.wanted == goal::pattern) posed.c.csr.value_type = type_id::none;
}

problem pose_product(const any_executor& exec, const matrix& a, const matrix& b,
                     const multiply_options& given, goal wanted, const context& within) {
  problem posed{exec, a, b, {}, product_shape(a, b, given), given, {}, wanted, within};
  multiply_options& options = posed.options;
  const any_csr_view& c = posed.c.csr;
  static_cast<void>(array_request{c.rows, sizeof(std::int64_t)}.bytes());  // Refuses too many rows.

  if (wanted == goal::size || wanted == goal::pattern) {
    leave_out_values(posed);
  } else if (options.semiring != semiring_kind::pattern) {
    posed.alpha = sparse::factor_of(options.alpha, c.value_type, "alpha");
    posed.beta = sparse::factor_of(options.beta, c.value_type, "beta");
  }
  const bool has_values = wanted == goal::result && reads_values(options.semiring);
  if (!has_values) {
    posed.a.csr = without_values(a.csr);
    posed.b.csr = without_values(b.csr);
  }
  const auto check_added = [&](optional_csr_view& added, const char* name, bool with_values) {
    if (!added) return;
    any_csr_view entries = with_values ? *added : without_values(*added);
    check_pattern(exec, entries, name);
    added = entries;
  };
  check_added(options.add, "D", wanted == goal::result && !posed.beta.is_zero);
  check_added(options.mask, "the mask", false);

  // Beside a score, even a k that takes in a whole line brings in the pairs with no shared position.
  const std::int64_t line = options.per == axis_kind::row ? c.cols : c.rows;
  if (options.top_k >= line && !within.distance)
    options.top_k = given.score != score_kind::dot && line > 0 ? std::optional{line} : std::nullopt;
  // Without terms, every row of A or every column of B has no score.
  if (options.score != score_kind::dot && !posed.has_terms()) options.add = std::nullopt;
  posed.stages = stages_of(options);
  posed.stages.set(stage::scale, !posed.alpha.is_one);
  posed.stages.set(stage::distance, within.distance.has_value());
  return posed;
}

}  // namespace

matrix::matrix(const any_bsr_view& blocks)
    : csr{sparse::graph_of(blocks)}, block{blocks.block_height, blocks.block_width} {
  csr.values = blocks.values;
  csr.value_type = blocks.value_type;
}

std::size_t matrix::bytes() const {
  return bytes_of(without_values(csr)) + (csr.nnz * block.numbers() * size_of(csr.value_type));
}

stage_set stages_of(const multiply_options& options) {
  stage_set stages;
  stages.set(stage::add, static_cast<bool>(options.add));
  stages.set(stage::mask, static_cast<bool>(options.mask));
  stages.set(stage::allow, static_cast<bool>(options.allow));
  stages.set(stage::weights, options.row_scale || options.column_scale);
  stages.set(stage::band, options.triangle != triangle_kind::both || options.drop_diagonal);
  stages.set(stage::score, options.score != score_kind::dot);
  stages.set(stage::relative, options.relative_to != measure_kind::none);
  stages.set(stage::threshold, options.threshold.has_value());
  stages.set(stage::drop_zeros, options.drop_zeros);
  stages.set(stage::top_k, options.top_k.has_value());
  return stages;
}

matrix product_shape(const matrix& a, const matrix& b, const multiply_options& options) {
  const std::int64_t cols = options.transpose_b ? b.csr.rows : b.csr.cols;
  const type_id type = product_value_type(options.semiring, a.csr.value_type);
  matrix c{
      {.rows = options.transpose_a ? a.csr.cols : a.csr.rows,
       .cols = cols,
       .offsets = &unread_array,
       .columns = &unread_array,
       .values = type != type_id::none ? &unread_array : nullptr,
       .column_type = sparse::column_type_for(cols, promote(a.csr.column_type, b.csr.column_type)),
       .value_type = type,
       .memory = a.csr.memory,
       .known = structure::sorted},
      {a.block.transposed_if(options.transpose_a).height, b.block.transposed_if(options.transpose_b).width}};
  c.name = "A·P";
  return c;
}

problem pose(const any_executor& exec, factors given, const multiply_options& options, goal wanted,
             const context& within) {
  validate(exec, given, options, wanted);
  check_factors(exec, given);
  if (!given.is_triple) return pose_product(exec, given.a, given.b, options, wanted, within);

  auto inner = std::make_shared<const problem>(
      pose_product(exec, given.a, given.b, inner_options(options), wanted, {.is_inner = true}));
  multiply_options second = options;
  second.transpose_a = !given.r;
  problem outer = pose_product(exec, given.r.value_or(given.b), inner->c, second, wanted, within);
  outer.inner = std::move(inner);
  return outer;
}

std::size_t problem::entry_bytes(std::int64_t nnz) const {
  return array_request{nnz, size_of(c.csr.column_type) + (c.block.numbers() * size_of(stored_type()))}
      .bytes();
}

product_size problem::size_with(std::int64_t nnz, std::int64_t products) const {
  return {c.csr.rows * c.block.height,
          c.csr.cols * c.block.width,
          detail::count_elements(extents<2>{nnz, c.block.numbers()}),
          products,
          ((c.csr.rows + 1) * sizeof(std::int64_t)) + entry_bytes(nnz),
          is_only_bounded};
}

any_csr_view checked_as(const char* name, const any_executor& exec, const any_csr_view& entries) {
  sparse::require_memory(exec, entries.memory, name);
  blaming(name, [&] { sparse::require_description(entries); });
  any_csr_view checked = entries;
  check_pattern(exec, checked, name);
  return checked;
}

}  // namespace rowmill::spgemm
