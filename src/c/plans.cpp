// One handle stands for a plan of either product, in either format.
#include <rowmill/sparse/bsr_plan.hpp>
#include <rowmill/sparse/plan.hpp>
#include <rowmill/sparse/triple.hpp>

#include <memory>
#include <optional>
#include <type_traits>
#include <variant>

#include "c/arguments.hpp"
#include "c/staged_blocks.hpp"

using namespace rowmill;
using namespace rowmill::c;

struct rowmill_plan {
  any_executor exec;
  type_id value_type;
  bool has_r;
  std::variant<any_multiply_plan, any_triple_product_plan, any_bsr_multiply_plan, any_bsr_triple_product_plan>
      held;
  column_major_blocks staged{};

  [[nodiscard]] any_values values(const void* data, std::int64_t count) const {
    return {data, count, value_type, exec.memory()};
  }
  [[nodiscard]] any_mutable_values result_values(void* data, std::int64_t count) const {
    return {data, count, value_type, exec.memory()};
  }
};

namespace {

using plan_variant = decltype(rowmill_plan::held);

template <class Plan>
constexpr bool is_triple_plan =
    std::is_same_v<Plan, any_triple_product_plan> || std::is_same_v<Plan, any_bsr_triple_product_plan>;

/// The format of a plan's matrices.
template <class Plan>
using plan_view = decltype(std::declval<Plan>().make_result().view());

plan_variant plan_for(const any_executor& exec, bool is_triple, const factor_views<any_csr_view>& views,
                      type_id type, const multiply_options& options) {
  const auto& [r, a, b] = views;
  if (r) return any_triple_product_plan{exec, *r, a, b, type, options};
  if (is_triple) return any_triple_product_plan{exec, a, b, type, options};
  return any_multiply_plan{exec, a, b, type, options};
}

plan_variant plan_for(const any_executor& exec, bool is_triple, const factor_views<any_bsr_view>& views,
                      type_id type, bsr_multiply_options options) {
  const auto typed = [&](any_bsr_view matrix) {
    matrix.value_type = type;
    return matrix;
  };
  const auto& [r, a, b] = views;
  if (options.add) options.add = typed(*options.add);
  if (r) return any_bsr_triple_product_plan{exec, typed(*r), typed(a), typed(b), options};
  if (is_triple) return any_bsr_triple_product_plan{exec, typed(a), typed(b), options};
  return any_bsr_multiply_plan{exec, typed(a), typed(b), options};
}

template <class Handle, class Use>
auto with_held(Handle* plan, Use use) {
  return std::visit(use, required(plan, "the plan").held);
}

result_shape shape_of(const rowmill_plan* plan) {
  return with_held(plan, [](const auto& held) { return held.shape(); });
}

column_major_blocks staging_for(const rowmill_plan& plan, const factors& matrices,
                                const rowmill_multiply_options* options) {
  const rowmill_csr r = read_optional(matrices.r, "R");
  const rowmill_csr a = read_struct(matrices.a, "A");
  const rowmill_csr b = read_struct(matrices.b, matrices.b_name());
  const rowmill_csr d = read_optional(read_optional(options, "the options").add, "D");
  const auto staged = [&](const rowmill_csr& matrix) {
    return staged_blocks{plan.exec, matrix, plan.value_type};
  };
  column_major_blocks made{staged(r), staged(a), staged(b), staged(d)};
  if (r.column_major != 0 || a.column_major != 0 || b.column_major != 0)
    made.result.emplace(plan.exec, shape_of(&plan), true);
  return made;
}

rowmill_status create_plan(const rowmill_executor* executor, const factors& matrices, rowmill_type value_type,
                           const rowmill_multiply_options* options, rowmill_plan** plan) {
  return guarded([&] {
    rowmill_plan*& made = cleared(plan, "the place for the plan");
    const any_executor& exec = executor_of(executor);
    const type_id type = type_of(value_type);
    arguments given{exec, arguments::reading::patterns};
    auto planned = given.in_their_format(matrices, options, [&](const auto& views, const auto& requested) {
      return std::make_unique<rowmill_plan>(rowmill_plan{
          exec, type, views.r.has_value(), plan_for(exec, matrices.is_triple, views, type, requested)});
    });
    planned->staged = staging_for(*planned, matrices, options);
    made = planned.release();
  });
}

void require_kind(const rowmill_plan* plan, bool is_triple) {
  if (with_held(plan, []<class Plan>(const Plan& /*held*/) { return is_triple_plan<Plan>; }) == is_triple)
    return;
  detail::fail(error_kind::invalid_argument,
               "a plan runs with the calls named triple if, and only if, rowmill_plan_create_triple made it");
}

run_options<any_values> formula_of(const rowmill_run_options& options) {
  const rowmill_csr d = read_optional(options.add, "D");
  const std::int64_t count = has_blocks(options.add, "D")
                                 ? detail::count_elements(extents<3>{d.nnz, d.block_height, d.block_width})
                                 : d.nnz;
  return {c::factor_of(options.alpha, "alpha"),
          c::factor_of(options.beta, "beta"),
          {d.values, count, type_of(d.value_type), memory_of(d.memory)}};
}

template <class Plan>
void run_on_values(Plan& plan, const std::optional<any_values>& r, any_values a, any_values b,
                   any_mutable_values c, const run_options<any_values>& formula) {
  if constexpr (is_triple_plan<Plan>) {
    if (r) return plan.run(*r, a, b, c, formula);
  }
  plan.run(a, b, c, formula);
}

void run_on_bare_values(rowmill_plan& plan, std::optional<any_values> r, any_values a, any_values b,
                        any_mutable_values c, const rowmill_run_options* options) {
  const column_major_blocks& staged = plan.staged;
  run_options<any_values> formula = formula_of(read_optional(options, "the options"));
  formula.add = staged.d.row_major(formula.add, c, "D");
  if (r) r = staged.r.row_major(*r, c, "R");
  with_held(&plan, [&]<class Plan>(Plan& held) {
    run_on_values(held, r, staged.a.row_major(a, c, "A"),
                  staged.b.row_major(b, c, is_triple_plan<Plan> ? "P" : "B"), c, formula);
  });
  if (staged.result) staged.result->transpose_in_place(c.data);
}

template <class Plan>
void run_on_matrices(Plan& plan, arguments& given, const factors& matrices, rowmill_matrix& c,
                     const rowmill_run_options& options) {
  using view = plan_view<Plan>;
  using optional_view =
      std::conditional_t<std::is_same_v<view, any_csr_view>, optional_csr_view, optional_bsr_view>;
  const auto [r, a, b] = given.views<view>(matrices);
  const rowmill_csr of_result = described(c);
  const view result = given.view<view>(&of_result, "the result");
  const auto d = options.add != nullptr ? optional_view{given.view<view>(options.add, "D")} : std::nullopt;
  if constexpr (is_triple_plan<Plan>) {
    plan.require_patterns(r ? optional_view{*r} : std::nullopt, a, b, result, d);
  } else {
    plan.require_patterns(a, b, result, d);
  }
  run_options<any_values> formula = formula_of(options);
  if (d) formula.add = values_of(*d);
  run_on_values(plan, r ? std::optional{values_of(*r)} : std::nullopt, values_of(a), values_of(b),
                std::visit([](auto& held) { return values_of(held); }, c.held), formula);
  plan.check();
}

rowmill_status run_plan(rowmill_plan* plan, const factors& matrices, rowmill_matrix* c,
                        const rowmill_run_options* options) {
  return guarded([&] {
    require_kind(plan, matrices.is_triple);
    arguments given{plan->exec};
    with_held(plan, [&](auto& held) {
      run_on_matrices(held, given, matrices, required(c, "the result"),
                      read_optional(options, "the options"));
    });
  });
}

}  // namespace

rowmill_status rowmill_plan_create(const rowmill_executor* executor, const rowmill_csr* a,
                                   const rowmill_csr* b, rowmill_type value_type,
                                   const rowmill_multiply_options* options, rowmill_plan** plan) {
  return create_plan(executor, {a, b}, value_type, options, plan);
}

rowmill_status rowmill_plan_create_triple(const rowmill_executor* executor, const rowmill_csr* r,
                                          const rowmill_csr* a, const rowmill_csr* p, rowmill_type value_type,
                                          const rowmill_multiply_options* options, rowmill_plan** plan) {
  return create_plan(executor, {a, p, true, r}, value_type, options, plan);
}

void rowmill_plan_destroy(rowmill_plan* plan) { delete plan; }

rowmill_status rowmill_plan_size(const rowmill_plan* plan, rowmill_product_size* size) {
  return guarded([&] {
    write_struct(size, "size", described(with_held(plan, [](const auto& held) { return held.size(); })));
  });
}

rowmill_status rowmill_plan_bytes(const rowmill_plan* plan, size_t* bytes) {
  return guarded([&] {
    const std::size_t own = with_held(plan, [](const auto& held) { return held.bytes(); });
    required(bytes, "bytes") = own + plan->staged.bytes();
  });
}

rowmill_status rowmill_plan_make_result(const rowmill_plan* plan, rowmill_matrix** c) {
  return guarded([&] {
    rowmill_matrix*& made = cleared(c, "the place for the result");
    made = with_held(plan, [](const auto& held) { return new rowmill_matrix{held.make_result()}; });
  });
}

rowmill_status rowmill_plan_describe_result(const rowmill_plan* plan, rowmill_csr* c) {
  return guarded([&] {
    const bool with_blocks = with_held(
        plan, []<class Plan>(const Plan& /*held*/) { return std::is_same_v<plan_view<Plan>, any_bsr_view>; });
    rowmill_csr result = described(shape_of(plan), with_blocks, plan->exec.memory());
    result.column_major = plan->staged.result ? 1 : 0;
    write_struct(c, "the result", result);
  });
}

rowmill_status rowmill_plan_fill_pattern(const rowmill_plan* plan, rowmill_csr* c) {
  return guarded([&] {
    const result_shape shape = shape_of(plan);
    with_held(plan, [&](const auto& held) { held.fill_pattern(output_of(c, shape)); });
    c->nnz = shape.nnz;
  });
}

rowmill_status rowmill_plan_run(rowmill_plan* plan, const rowmill_csr* a, const rowmill_csr* b,
                                rowmill_matrix* c, const rowmill_run_options* options) {
  return run_plan(plan, {a, b}, c, options);
}

rowmill_status rowmill_plan_run_triple(rowmill_plan* plan, const rowmill_csr* r, const rowmill_csr* a,
                                       const rowmill_csr* p, rowmill_matrix* c,
                                       const rowmill_run_options* options) {
  return run_plan(plan, {a, p, true, r}, c, options);
}

rowmill_status rowmill_plan_run_values(rowmill_plan* plan, const void* a, int64_t a_count, const void* b,
                                       int64_t b_count, void* c, int64_t c_count,
                                       const rowmill_run_options* options) {
  return guarded([&] {
    require_kind(plan, false);
    run_on_bare_values(*plan, std::nullopt, plan->values(a, a_count), plan->values(b, b_count),
                       plan->result_values(c, c_count), options);
  });
}

rowmill_status rowmill_plan_run_triple_values(rowmill_plan* plan, const void* r, int64_t r_count,
                                              const void* a, int64_t a_count, const void* p, int64_t p_count,
                                              void* c, int64_t c_count, const rowmill_run_options* options) {
  return guarded([&] {
    require_kind(plan, true);
    // An R with no entries may be null too.
    const auto left = plan->has_r || r != nullptr ? std::optional{plan->values(r, r_count)} : std::nullopt;
    run_on_bare_values(*plan, left, plan->values(a, a_count), plan->values(p, p_count),
                       plan->result_values(c, c_count), options);
  });
}

rowmill_status rowmill_plan_check(rowmill_plan* plan) {
  return guarded([&] { with_held(plan, [](auto& held) { held.check(); }); });
}
