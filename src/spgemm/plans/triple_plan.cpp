// A plan for the triple product: one plan for A·P, room for its values, and one plan for R times that.
#include <rowmill/sparse/triple.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "spgemm/plans/product_plan.hpp"
#include "spgemm/plans/sufficient_limit.hpp"
#include "spgemm/plans/triple_operands.hpp"
#include "spgemm/request.hpp"

namespace rowmill {
namespace spgemm {
namespace {

struct triple_requests {
  plan_request inner;
  plan_request outer;  ///< Its right operand has sizes alone.
};

/// Shares a limit between the two plans. It must also hold A·P and the first plan's copy of its pattern.
void share_limit(const any_executor& exec, const triple_operands& triple, std::size_t limit,
                 triple_requests& requests) {
  auto& [inner, outer] = requests;
  const auto counted =
      if_it_fits([&] { return estimate(exec, triple.a, triple.p, {.memory_limit = limit}); });
  const foreseen_operand product = triple.foresee_inner(exec, counted);
  const std::size_t for_inner = least_plan_limit(exec, inner);
  const std::size_t for_outer = product.most_of([&](const any_csr_view& shape) {
    plan_request tried = requests.outer;
    tried.b = shape;
    return least_plan_limit(exec, tried);
  });
  outer.b = product.shape;
  const std::size_t needed =
      for_inner + for_outer + (2 * pattern_bytes(outer.b)) + (outer.b.nnz * size_of(outer.value_type));
  if (needed > limit) fail_limit(limit, "plan", needed);
  inner.options.memory_limit = for_inner + ((limit - needed) / 2);
  outer.options.memory_limit = for_outer + ((limit - needed) / 2);
}

triple_requests requests_for(const any_executor& exec, const optional_csr_view& r, const any_csr_view& a,
                             const any_csr_view& p, type_id type, const multiply_options& options) {
  require_plannable(options, type);
  const triple_operands triple =
      checked_triple(exec, r ? optional_csr_view{without_values(*r)} : std::nullopt, without_values(a),
                     without_values(p), options);

  triple_requests requests{
      checked_request(exec, {triple.a, triple.p, type, triple.inner, "A", "P"}),
      checked_request(exec, {triple.r, triple.inner_shape(0), type, triple.outer, r ? "R" : "P", "A·P"})};
  if (options.memory_limit != 0) share_limit(exec, triple, options.memory_limit, requests);
  requests.inner.options.progress = progress_between(options.progress, 0, inner_share);
  requests.outer.options.progress = progress_between(options.progress, inner_share, 1);
  return requests;
}

}  // namespace

class triple_plan {
 public:
  triple_plan(const any_executor& exec, const triple_requests& requests)
      : takes_r_{!requests.outer.options.transpose_a},
        inner_{exec, requests.inner},
        outer_{plan_outer(requests.outer)} {}

  [[nodiscard]] const product_plan& outer() const { return outer_; }

  [[nodiscard]] product_size size() const {
    product_size size = outer_.size();
    size.products += inner_.size().products;
    return size;
  }

  [[nodiscard]] std::size_t bytes() const { return inner_.bytes() + storage_.bytes() + outer_.bytes(); }

  void run(const any_values* r, any_values a, any_values p, any_mutable_values c,
           const run_options<any_values>& options) const {
    require_form(takes_r_, r != nullptr);
    require_apart("A", a, c);
    require_apart("P", p, c);
    inner_.run(a, p, inner_values_, {});
    outer_.run(r != nullptr ? *r : p, inner_values_, c, options);
  }

  void require_patterns(const optional_csr_view& r, const any_csr_view& a, const any_csr_view& p,
                        const optional_csr_view& c, const optional_csr_view& add) const {
    require_form(takes_r_, static_cast<bool>(r));
    std::vector<pattern_comparison> patterns;
    inner_.list_patterns(a, p, {}, {}, patterns);
    outer_.list_patterns(r, {}, c, add, patterns);
    require_unchanged(inner_.exec(), patterns);
  }

 private:
  /// Keeps the values of A·P; the new plan copies its pattern.
  product_plan plan_outer(plan_request request) {
    any_csr product = inner_.make_result();
    inner_values_ = values_of(product);
    request.b = without_values(product);
    product_plan outer{inner_.exec(), request};
    storage_ = std::move(product).release().values;
    return outer;
  }

  bool takes_r_;
  product_plan inner_;
  buffer storage_;
  any_mutable_values inner_values_;
  product_plan outer_;
};

namespace {

std::unique_ptr<triple_plan> make_plan(const any_executor& exec, const optional_csr_view& r,
                                       const any_csr_view& a, const any_csr_view& p, type_id type,
                                       const multiply_options& options) {
  return dispatch_executor(exec, [&](const auto& /*with its device current*/) {
    return std::make_unique<triple_plan>(exec, requests_for(exec, r, a, p, type, options));
  });
}

}  // namespace
}  // namespace spgemm

any_triple_product_plan::any_triple_product_plan(const any_executor& exec, const any_csr_view& r,
                                                 const any_csr_view& a, const any_csr_view& p,
                                                 type_id value_type, const multiply_options& options)
    : plan_{spgemm::make_plan(exec, r, a, p, value_type, options)} {}

any_triple_product_plan::any_triple_product_plan(const any_executor& exec, const any_csr_view& a,
                                                 const any_csr_view& p, type_id value_type,
                                                 const multiply_options& options)
    : plan_{spgemm::make_plan(exec, std::nullopt, a, p, value_type, options)} {}

any_triple_product_plan::any_triple_product_plan(any_triple_product_plan&&) noexcept = default;
any_triple_product_plan& any_triple_product_plan::operator=(any_triple_product_plan&&) noexcept = default;
any_triple_product_plan::~any_triple_product_plan() = default;

product_size any_triple_product_plan::size() const { return plan_->size(); }
std::size_t any_triple_product_plan::bytes() const { return plan_->bytes(); }
any_csr any_triple_product_plan::make_result() const { return plan_->outer().make_result(); }

void any_triple_product_plan::run(any_values r, any_values a, any_values p, any_mutable_values c,
                                  const run_options<any_values>& options) {
  plan_->run(&r, a, p, c, options);
}

void any_triple_product_plan::run(any_values a, any_values p, any_mutable_values c,
                                  const run_options<any_values>& options) {
  plan_->run(nullptr, a, p, c, options);
}

void any_triple_product_plan::require_patterns(const optional_csr_view& r, const any_csr_view& a,
                                               const any_csr_view& p, const optional_csr_view& c,
                                               const optional_csr_view& add) const {
  plan_->require_patterns(r, a, p, c, add);
}

void any_triple_product_plan::run(const any_csr_view& r, const any_csr_view& a, const any_csr_view& p,
                                  any_csr& c, const run_options<optional_csr_view>& options) {
  require_patterns(r, a, p, c, options.add);
  run(values_of(r), values_of(a), values_of(p), values_of(c), detail::with_values(options));
}

void any_triple_product_plan::run(const any_csr_view& a, const any_csr_view& p, any_csr& c,
                                  const run_options<optional_csr_view>& options) {
  require_patterns(std::nullopt, a, p, c, options.add);
  run(values_of(a), values_of(p), values_of(c), detail::with_values(options));
}

}  // namespace rowmill
