// The public calls: each poses a problem, and hands it to product.hpp or to a plan.
#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/bsr_multiply.hpp>
#include <rowmill/sparse/bsr_plan.hpp>
#include <rowmill/sparse/multiply_dense.hpp>
#include <rowmill/sparse/narrow.hpp>
#include <rowmill/sparse/plan.hpp>
#include <rowmill/sparse/top_k.hpp>
#include <rowmill/sparse/triple.hpp>

#include <utility>

#include "sparse/dense_operand.hpp"
#include "sparse/operand.hpp"
#include "spgemm/calls/plan.hpp"
#include "spgemm/calls/product.hpp"
#include "spgemm/tiles/offload.hpp"

namespace rowmill {
namespace {

using spgemm::factors;
using spgemm::goal;
using spgemm::matrix;
using spgemm::problem;
using spgemm::ranked;
using spgemm::require_apart;
using spgemm::solve;

any_executor home_of(const any_executor& exec) { return exec; }
any_executor home_of(const offload_executor& exec) { return exec.host; }

// Where `exec` is an `offload_executor`, it is also the one `offload`.

template <class Executor, class... Offload>
any_csr form_csr(const Executor& exec, const factors& given, const multiply_options& options,
                 product_size* size, const Offload&... offload) {
  return solve(exec, given, options, goal::result,
               [&](const problem& prob) { return any_csr{form(offload..., prob, size), structure::sorted}; });
}

template <class Executor, class... Offload>
product_size stream_csr(const Executor& exec, const factors& given, const multiply_options& options,
                        const block_receiver& receive, const char* call, const Offload&... offload) {
  if (!receive) detail::fail(error_kind::invalid_argument, call, " needs a receiver");
  return solve(exec, given, options, goal::result,
               [&](const problem& prob) { return stream(offload..., prob, receive); });
}

template <class View>
std::optional<matrix> if_given(const View& view) {
  return view ? std::optional<matrix>{*view} : std::nullopt;
}

/// The same options for any format. The factors learn the size of D's blocks.
multiply_options general_options(const bsr_multiply_options& options, factors& given) {
  const std::optional<matrix> d = if_given(options.add);
  if (d) given.d_block = d->block;
  return {.transpose_a = options.transpose_a,
          .transpose_b = options.transpose_b,
          .conjugate_a = options.conjugate_a,
          .conjugate_b = options.conjugate_b,
          .alpha = options.alpha,
          .beta = options.beta,
          .add = d ? optional_csr_view{d->csr} : std::nullopt,
          .memory_limit = options.memory_limit,
          .progress = options.progress};
}

any_bsr as_blocks(any_csr_arrays c, spgemm::block_size block) {
  buffer values = std::exchange(c.values, {});
  const type_id type = std::exchange(c.value_type, type_id::none);
  return any_bsr{
      {any_csr{std::move(c), structure::sorted}, block.height, block.width, std::move(values), type}};
}

any_bsr form_bsr(const any_executor& exec, factors given, const bsr_multiply_options& options,
                 product_size* size) {
  multiply_options general = general_options(options, given);
  if (general.add && general.beta.value() == 0.0) general.add = spgemm::without_values(*general.add);
  return solve(exec, given, general, goal::result,
               [&](const problem& prob) { return as_blocks(form(prob, size), prob.c.block); });
}

/// Calls `make_target(asked)` once the product is known to have a meaning.
template <class Executor, class MakeTarget, class... Offload>
product_size form_dense(const Executor& exec, const factors& given, const multiply_options& options,
                        MakeTarget make_target, const Offload&... offload) {
  return solve(exec, given, options, goal::result, [&](problem prob) {
    const bool wants_ones = options.semiring == semiring_kind::pattern;
    if (wants_ones) {
      prob.options.semiring = semiring_kind::plus_pair;
      prob.c.csr.value_type = type_id::int64;
    }
    spgemm::dense_target target = make_target(prob.c.csr);
    target.wants_ones = wants_ones;
    return spgemm::form_dense(offload..., prob, target);
  });
}

template <class Executor, class... Offload>
product_size form_dense_into(const Executor& exec, const factors& given,
                             const detail::dense_provider& provide, const multiply_options& options,
                             const Offload&... offload) {
  const auto make_target = [&](const any_csr_view& shape) {
    const any_mutable_dense_view c = provide(shape.rows, shape.cols, shape.value_type);
    spgemm::require_dense_target(home_of(exec), c, shape);
    require_apart(c, given.a.csr, "A");
    require_apart(c, given.b.csr, given.is_triple ? "P" : "B");
    if (given.r) require_apart(c, given.r->csr, "R");
    if (options.add && options.beta.value() != 0.0) require_apart(c, *options.add, "D");
    return spgemm::dense_target{c};
  };
  return form_dense(exec, given, options, make_target, offload...);
}

template <class Executor, class... Offload>
any_csr_arrays form_narrowed(const Executor& exec, const detail::product_factors& given, type_id type,
                             const multiply_options& options, const Offload&... offload) {
  const auto use = [&](const problem& prob) {
    any_csr_arrays c = form(offload..., prob);
    if (c.value_type == type) return c;
    c.values = detail::narrowed_values(home_of(exec), c.view(), type, "the product");
    c.value_type = type;
    return c;
  };
  return solve(exec, {given.a, given.b, given.is_triple, if_given(given.r)}, options, goal::result, use,
               {.narrow_type = options.semiring == semiring_kind::pattern ? type_id::none : type});
}

std::unique_ptr<spgemm::plan> make_plan(const any_executor& exec, const factors& given,
                                        std::optional<type_id> type, const multiply_options& options) {
  return dispatch_executor(exec, [&](const auto& /*held*/) {
    return std::make_unique<spgemm::plan>(spgemm::pose_plan(exec, given, type, options));
  });
}

std::unique_ptr<spgemm::plan> make_plan(const any_executor& exec, factors given,
                                        const bsr_multiply_options& options) {
  const multiply_options general = general_options(options, given);
  return make_plan(exec, given, std::nullopt, general);
}

}  // namespace

multiply_options spgemm::ranked(multiply_options options, std::int64_t k) {
  if (options.top_k.value_or(k) != k)
    detail::fail(error_kind::invalid_argument, "k is ", k, ", but the option ", detail::option_field("top_k"),
                 " is ", *options.top_k);
  if (options.per != axis_kind::row) {
    detail::fail(error_kind::invalid_argument, "the call ", detail::option_field("top_k"),
                 " goes by row: for each column's best, pass the transposes of B and A");
  }
  options.top_k = k;
  return options;
}

void spgemm::require_dense_target(const any_executor& exec, const any_mutable_dense_view& c,
                                  const any_csr_view& shape) {
  sparse::require_dense_result(exec, c, "the dense result");
  if (c.rows != shape.rows || c.cols != shape.cols) {
    detail::fail(error_kind::invalid_argument, "the dense result is ", c.rows, " x ", c.cols,
                 ", but the product is ", shape.rows, " x ", shape.cols);
  }
  if (c.value_type != shape.value_type) {
    detail::fail(error_kind::invalid_type, "the dense result has ", name_of(c.value_type),
                 " values, but the product has ", name_of(shape.value_type));
  }
}

void spgemm::require_apart(const any_mutable_dense_view& c, const any_csr_view& operand, const char* name) {
  if (operand.value_type != c.value_type ||
      !sparse::overlap({operand.nnz, 1, operand.values, 1, 1, operand.value_type, operand.memory}, c))
    return;
  detail::fail(error_kind::invalid_argument, "the dense result overlaps the values of ",
               detail::operand_field(name), ": write it elsewhere");
}

any_csr multiply(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                 const multiply_options& options, product_size* size) {
  return form_csr(exec, {a, b}, options, size);
}

product_size estimate(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                      const multiply_options& options) {
  return solve(exec, {a, b}, options, goal::size, spgemm::count);
}

product_size multiply_in_blocks(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                const block_receiver& receive, const multiply_options& options) {
  return stream_csr(exec, {a, b}, options, receive, "multiply_in_blocks");
}

any_top_k_result top_k(const any_executor& exec, const any_csr_view& a, const any_csr_view& b, std::int64_t k,
                       const multiply_options& options) {
  return solve(exec, {a, b}, ranked(options, k), goal::result,
               [&](const problem& prob) { return rank(prob, k); });
}

void top_k(const any_executor& exec, const any_csr_view& a, const any_csr_view& b, const any_top_k_view& best,
           const multiply_options& options) {
  solve(exec, {a, b}, ranked(options, best.k), goal::result, [&](const problem& prob) {
    const any_csr_view& c = prob.c.csr;
    if (best.rows != c.rows) {
      detail::fail(error_kind::invalid_argument, "the ranking has ", best.rows, " rows, but the product has ",
                   c.rows);
    }
    if (best.score_type != c.value_type) {
      detail::fail(error_kind::invalid_type, "the ranking has ", name_of(best.score_type),
                   " scores, but the product has ", name_of(c.value_type), " values");
    }
    const std::int64_t places = detail::count_elements(extents<2>{c.rows, best.k});
    sparse::require_array(best.indices, places, type_id::int64, "indices");
    sparse::require_array(best.scores, places, c.value_type, "scores");
    rank(prob, best);
  });
}

product_size detail::multiply_dense_into(const any_executor& exec, const any_csr_view& a,
                                         const any_csr_view& b, const dense_provider& provide,
                                         const multiply_options& options) {
  return form_dense_into(exec, {a, b}, provide, options);
}

product_size detail::triple_product_dense_into(const any_executor& exec, const optional_csr_view& r,
                                               const any_csr_view& a, const any_csr_view& p,
                                               const dense_provider& provide,
                                               const multiply_options& options) {
  return form_dense_into(exec, {a, p, true, if_given(r)}, provide, options);
}

any_csr_arrays detail::multiply_narrowed(const any_executor& exec, const product_factors& given, type_id type,
                                         const multiply_options& options) {
  return form_narrowed(exec, given, type, options);
}

void detail::multiply_dense_narrowed(const any_executor& exec, const product_factors& given, type_id type,
                                     const dense_provider& provide, const multiply_options& options) {
  form_dense(
      exec, {given.a, given.b, given.is_triple, if_given(given.r)}, options, [&](const any_csr_view& shape) {
        return spgemm::dense_target{.matrix = provide(shape.rows, shape.cols, type), .is_narrow = true};
      });
}

product_size multiply_dense(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                            const any_mutable_dense_view& c, const multiply_options& options) {
  return detail::multiply_dense_into(exec, a, b, [&](auto... /*shape and type*/) { return c; }, options);
}

product_size multiply_dense_in_blocks(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                      const dense_block_receiver& receive, const multiply_options& options) {
  if (!receive) detail::fail(error_kind::invalid_argument, "multiply_dense_in_blocks needs a receiver");
  const dense_block_receiver hand_over = spgemm::completed(exec, receive);
  return form_dense(exec, {a, b}, options, [&](const any_csr_view& /*shape*/) {
    return spgemm::dense_target{.receive = &hand_over};
  });
}

any_csr triple_product(const any_executor& exec, const any_csr_view& r, const any_csr_view& a,
                       const any_csr_view& p, const multiply_options& options, product_size* size) {
  return form_csr(exec, {a, p, true, r}, options, size);
}

any_csr triple_product(const any_executor& exec, const any_csr_view& a, const any_csr_view& p,
                       const multiply_options& options, product_size* size) {
  return form_csr(exec, {a, p, true}, options, size);
}

product_size triple_product_in_blocks(const any_executor& exec, const any_csr_view& r, const any_csr_view& a,
                                      const any_csr_view& p, const block_receiver& receive,
                                      const multiply_options& options) {
  return stream_csr(exec, {a, p, true, r}, options, receive, "triple_product_in_blocks");
}

product_size triple_product_in_blocks(const any_executor& exec, const any_csr_view& a, const any_csr_view& p,
                                      const block_receiver& receive, const multiply_options& options) {
  return stream_csr(exec, {a, p, true}, options, receive, "triple_product_in_blocks");
}

any_bsr multiply(const any_executor& exec, const any_bsr_view& a, const any_bsr_view& b,
                 const bsr_multiply_options& options, product_size* size) {
  return form_bsr(exec, {a, b}, options, size);
}

product_size estimate(const any_executor& exec, const any_bsr_view& a, const any_bsr_view& b,
                      const bsr_multiply_options& options) {
  factors given{a, b};
  multiply_options general = general_options(options, given);
  given.a.csr.values = given.b.csr.values = &spgemm::unread_array;
  if (general.add) {
    any_csr_view d = *general.add;
    d.values = &spgemm::unread_array;
    general.add = d;
  }
  return solve(exec, given, general, goal::size, spgemm::count);
}

any_bsr triple_product(const any_executor& exec, const any_bsr_view& r, const any_bsr_view& a,
                       const any_bsr_view& p, const bsr_multiply_options& options, product_size* size) {
  return form_bsr(exec, {a, p, true, r}, options, size);
}

any_bsr triple_product(const any_executor& exec, const any_bsr_view& a, const any_bsr_view& p,
                       const bsr_multiply_options& options, product_size* size) {
  return form_bsr(exec, {a, p, true}, options, size);
}

// Operands on the host, for a device.

any_csr multiply(const offload_executor& exec, const any_csr_view& a, const any_csr_view& b,
                 const multiply_options& options, product_size* size) {
  return form_csr(exec, {a, b}, options, size, exec);
}

product_size multiply_in_blocks(const offload_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                const block_receiver& receive, const multiply_options& options) {
  return stream_csr(exec, {a, b}, options, receive, "multiply_in_blocks", exec);
}

any_top_k_result top_k(const offload_executor& exec, const any_csr_view& a, const any_csr_view& b,
                       std::int64_t k, const multiply_options& options) {
  return solve(exec, {a, b}, ranked(options, k), goal::result,
               [&](const problem& prob) { return rank(exec, prob, k); });
}

product_size detail::multiply_dense_into(const offload_executor& exec, const any_csr_view& a,
                                         const any_csr_view& b, const dense_provider& provide,
                                         const multiply_options& options) {
  return form_dense_into(exec, {a, b}, provide, options, exec);
}

product_size multiply_dense(const offload_executor& exec, const any_csr_view& a, const any_csr_view& b,
                            const any_mutable_dense_view& c, const multiply_options& options) {
  return detail::multiply_dense_into(exec, a, b, [&](auto... /*shape and type*/) { return c; }, options);
}

any_csr_arrays detail::multiply_narrowed(const offload_executor& exec, const product_factors& given,
                                         type_id type, const multiply_options& options) {
  return form_narrowed(exec, given, type, options, exec);
}

any_csr triple_product(const offload_executor& exec, const optional_csr_view& r, const any_csr_view& a,
                       const any_csr_view& p, const multiply_options& options, product_size* size) {
  return form_csr(exec, {a, p, true, if_given(r)}, options, size, exec);
}

product_size triple_product_in_blocks(const offload_executor& exec, const optional_csr_view& r,
                                      const any_csr_view& a, const any_csr_view& p,
                                      const block_receiver& receive, const multiply_options& options) {
  return stream_csr(exec, {a, p, true, if_given(r)}, options, receive, "triple_product_in_blocks", exec);
}

// The shells of plans.

detail::plan_base::plan_base(std::unique_ptr<spgemm::plan> made) : plan_{std::move(made)} {}
detail::plan_base::plan_base(plan_base&&) noexcept = default;
detail::plan_base& detail::plan_base::operator=(plan_base&&) noexcept = default;
detail::plan_base::~plan_base() = default;

product_size detail::plan_base::size() const { return plan_->size(); }
std::size_t detail::plan_base::bytes() const { return plan_->bytes(); }
void detail::plan_base::check() { plan_->check(); }

any_multiply_plan::any_multiply_plan(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                     type_id value_type, const multiply_options& options)
    : plan_base{make_plan(exec, {a, b}, value_type, options)} {}

any_csr any_multiply_plan::make_result() const { return {plan().make_result(), structure::sorted}; }

void any_multiply_plan::run(any_values a, any_values b, any_mutable_values c,
                            const run_options<any_values>& options) {
  plan().run({.a = a, .b = b}, c, options);
}

void any_multiply_plan::require_patterns(const any_csr_view& a, const any_csr_view& b,
                                         const optional_csr_view& c, const optional_csr_view& add) const {
  plan().require_patterns({{}, a, b, if_given(c), if_given(add)});
}

void any_multiply_plan::run(const any_csr_view& a, const any_csr_view& b, any_csr& c,
                            const run_options<optional_csr_view>& options) {
  require_patterns(a, b, c, options.add);
  run(values_of(a), values_of(b), values_of(c), detail::with_values(options));
  check();
}

any_csr any_multiply_plan::run(const any_csr_view& a, const any_csr_view& b,
                               const run_options<optional_csr_view>& options) {
  require_patterns(a, b, {}, options.add);
  any_csr c = make_result();
  run(values_of(a), values_of(b), values_of(c), detail::with_values(options));
  check();
  return c;
}

any_triple_product_plan::any_triple_product_plan(const any_executor& exec, const any_csr_view& r,
                                                 const any_csr_view& a, const any_csr_view& p,
                                                 type_id value_type, const multiply_options& options)
    : plan_base{make_plan(exec, {a, p, true, r}, value_type, options)} {}

any_triple_product_plan::any_triple_product_plan(const any_executor& exec, const any_csr_view& a,
                                                 const any_csr_view& p, type_id value_type,
                                                 const multiply_options& options)
    : plan_base{make_plan(exec, {a, p, true}, value_type, options)} {}

any_csr any_triple_product_plan::make_result() const { return {plan().make_result(), structure::sorted}; }

void any_triple_product_plan::run(any_values r, any_values a, any_values p, any_mutable_values c,
                                  const run_options<any_values>& options) {
  plan().run({r, a, p}, c, options);
}

void any_triple_product_plan::run(any_values a, any_values p, any_mutable_values c,
                                  const run_options<any_values>& options) {
  plan().run({.a = a, .b = p}, c, options);
}

void any_triple_product_plan::require_patterns(const optional_csr_view& r, const any_csr_view& a,
                                               const any_csr_view& p, const optional_csr_view& c,
                                               const optional_csr_view& add) const {
  plan().require_patterns({if_given(r), a, p, if_given(c), if_given(add)});
}

void any_triple_product_plan::run(const any_csr_view& r, const any_csr_view& a, const any_csr_view& p,
                                  any_csr& c, const run_options<optional_csr_view>& options) {
  require_patterns(r, a, p, c, options.add);
  run(values_of(r), values_of(a), values_of(p), values_of(c), detail::with_values(options));
  check();
}

void any_triple_product_plan::run(const any_csr_view& a, const any_csr_view& p, any_csr& c,
                                  const run_options<optional_csr_view>& options) {
  require_patterns(std::nullopt, a, p, c, options.add);
  run(values_of(a), values_of(p), values_of(c), detail::with_values(options));
  check();
}

any_bsr_multiply_plan::any_bsr_multiply_plan(const any_executor& exec, const any_bsr_view& a,
                                             const any_bsr_view& b, const bsr_multiply_options& options)
    : plan_base{make_plan(exec, {a, b}, options)} {}

any_bsr any_bsr_multiply_plan::make_result() const { return as_blocks(plan().make_result(), plan().block()); }

void any_bsr_multiply_plan::run(any_values a, any_values b, any_mutable_values c,
                                const run_options<any_values>& options) {
  plan().run({.a = a, .b = b}, c, options);
}

void any_bsr_multiply_plan::require_patterns(const any_bsr_view& a, const any_bsr_view& b,
                                             const optional_bsr_view& c, const optional_bsr_view& add) const {
  plan().require_patterns({{}, a, b, if_given(c), if_given(add)});
}

any_bsr_triple_product_plan::any_bsr_triple_product_plan(const any_executor& exec, const any_bsr_view& r,
                                                         const any_bsr_view& a, const any_bsr_view& p,
                                                         const bsr_multiply_options& options)
    : plan_base{make_plan(exec, {a, p, true, r}, options)} {}

any_bsr_triple_product_plan::any_bsr_triple_product_plan(const any_executor& exec, const any_bsr_view& a,
                                                         const any_bsr_view& p,
                                                         const bsr_multiply_options& options)
    : plan_base{make_plan(exec, {a, p, true}, options)} {}

any_bsr any_bsr_triple_product_plan::make_result() const {
  return as_blocks(plan().make_result(), plan().block());
}

void any_bsr_triple_product_plan::run(any_values r, any_values a, any_values p, any_mutable_values c,
                                      const run_options<any_values>& options) {
  plan().run({r, a, p}, c, options);
}

void any_bsr_triple_product_plan::run(any_values a, any_values p, any_mutable_values c,
                                      const run_options<any_values>& options) {
  plan().run({.a = a, .b = p}, c, options);
}

void any_bsr_triple_product_plan::require_patterns(const optional_bsr_view& r, const any_bsr_view& a,
                                                   const any_bsr_view& p, const optional_bsr_view& c,
                                                   const optional_bsr_view& add) const {
  plan().require_patterns({if_given(r), a, p, if_given(c), if_given(add)});
}

}  // namespace rowmill
