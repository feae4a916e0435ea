#include <rowmill/sparse/plan.hpp>

#include <vector>

#include "spgemm/plans/product_plan.hpp"

namespace rowmill {

any_multiply_plan::any_multiply_plan(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                     type_id value_type, const multiply_options& options)
    : plan_{dispatch_executor(exec, [&](const auto& /*with its device current*/) {
        return std::make_unique<spgemm::product_plan>(
            exec, spgemm::checked_request(exec, {a, b, value_type, options}));
      })} {}

any_multiply_plan::any_multiply_plan(any_multiply_plan&&) noexcept = default;
any_multiply_plan& any_multiply_plan::operator=(any_multiply_plan&&) noexcept = default;
any_multiply_plan::~any_multiply_plan() = default;

product_size any_multiply_plan::size() const { return plan_->size(); }
std::size_t any_multiply_plan::bytes() const { return plan_->bytes(); }
any_csr any_multiply_plan::make_result() const { return plan_->make_result(); }

void any_multiply_plan::run(any_values a, any_values b, any_mutable_values c,
                            const run_options<any_values>& options) {
  plan_->run(a, b, c, options);
}

void any_multiply_plan::require_patterns(const any_csr_view& a, const any_csr_view& b,
                                         const optional_csr_view& c, const optional_csr_view& add) const {
  std::vector<spgemm::pattern_comparison> patterns;
  plan_->list_patterns(a, b, c, add, patterns);
  spgemm::require_unchanged(plan_->exec(), patterns);
}

void any_multiply_plan::run(const any_csr_view& a, const any_csr_view& b, any_csr& c,
                            const run_options<optional_csr_view>& options) {
  require_patterns(a, b, c, options.add);
  run(values_of(a), values_of(b), values_of(c), detail::with_values(options));
}

any_csr any_multiply_plan::run(const any_csr_view& a, const any_csr_view& b,
                               const run_options<optional_csr_view>& options) {
  require_patterns(a, b, {}, options.add);
  any_csr c = make_result();
  run(values_of(a), values_of(b), values_of(c), detail::with_values(options));
  return c;
}

}  // namespace rowmill
