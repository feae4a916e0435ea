#include <rowmill/sparse/triple.hpp>

#include <optional>

#include "spgemm/calls/plan.hpp"
#include "trust/checks.hpp"

namespace rowmill::test {
namespace {

/// A case for R·(A·P). Without an R, it is Pᵀ.
struct stored_triple {
  host_matrix expected;
  optional_csr_view r;
  any_csr_view a;
  any_csr_view p;
  multiply_options options;

  stored_triple(case_maker& maker, bool by_value) {
    triple_case triple = maker.triple(maker.work, {.transposes = false,
                                                   .plus_pair = false,
                                                   .pattern = false,
                                                   .by_value = by_value,
                                                   .by_column = false});
    triple.outer.b = reference_result(triple.inner);
    expected = reference_result(triple.outer);
    if (triple.has_r) r = maker.stored(triple.outer.a);
    a = maker.stored(triple.inner.a);
    p = maker.stored(triple.inner.b);
    options = maker.stored_options(triple.outer);
  }
};

}  // namespace

void check_plan(case_maker& maker) {
  const factor_patterns factors = maker.factors();
  product_case product = maker.product(
      factors, {.plus_pair = maker.type() == type_id::int64, .pattern = false, .by_value = false});
  const spgemm::factors given{maker.stored(product.a), maker.stored(product.b)};
  const multiply_options options = without_factors(maker.stored_options(product));
  spgemm::context within;
  if (maker.random.one_in(6)) within.rows = 1 + (factors.a.rows / 3);
  const auto make = [&](const any_executor& exec, std::size_t limit) {
    return std::make_unique<spgemm::plan>(
        pose_plan(exec, given, maker.type(), limited(options, limit), within));
  };
  const auto plan = within_a_limit(
      maker, make, [](const auto& made, const auto& tracked) { return plan_held(*made, tracked); });
  require(plan->size().products == terms_of(factors.a, factors.b));

  any_csr c{plan->make_result(), structure::sorted};
  spoil(maker.exec(), values_of(c));
  do {
    maker.forget();  // A plan outlives the matrices that it is made from.
    const auto new_values = [&](host_matrix& matrix) {
      matrix = maker.revalued(std::move(matrix), maker.type());
      return values_of(maker.stored(matrix));
    };
    const any_values a = new_values(product.a);
    const any_values b = new_values(product.b);
    if (product.d && product.options.semiring == semiring_kind::plus_times)
      product.options.beta = maker.factor();
    plan->run(
        {.a = a, .b = b}, values_of(c),
        {product.options.alpha, product.options.beta, product.d ? new_values(*product.d) : any_values{}});
    require(same_bits(download(maker.exec(), c), reference_result(product)));
  } while (maker.random.one_in(4));
}

void check_counted_triple(case_maker& maker) {
  const stored_triple given{maker, true};
  require_filled(maker, given.expected, [&](const any_executor& exec, std::size_t limit) {
    return count_triple_product(exec, given.r, given.a, given.p, limited(given.options, limit));
  });
}

void check_triple_product(case_maker& maker) {
  const stored_triple given{maker, true};
  const auto call = [&](const any_executor& exec, std::size_t limit) {
    const multiply_options options = limited(given.options, limit);
    return given.r ? triple_product(exec, *given.r, given.a, given.p, options)
                   : triple_product(exec, given.a, given.p, options);
  };
  require(same_bits(download(maker.exec(), within_a_limit(maker, call, matrix_held)), given.expected));

  if (given.expected.rows == 0 || !maker.random.one_in(4)) return;
  spgemm::factors factors{given.a, given.p, true};
  if (given.r) factors.r = *given.r;
  const any_csr nested = multiply_within({.rows = 1 + (given.expected.rows / 3), .always_nests = true},
                                         maker.exec(), factors, given.options);
  require(same_bits(download(maker.exec(), nested), given.expected));
}

void check_streamed_triple_product(case_maker& maker) {
  const stored_triple given{maker, true};
  require_streamed(
      maker, given.expected, [&](const any_executor& exec, const block_receiver& receive, std::size_t limit) {
        const multiply_options options = limited(given.options, limit);
        return given.r ? triple_product_in_blocks(exec, *given.r, given.a, given.p, receive, options)
                       : triple_product_in_blocks(exec, given.a, given.p, receive, options);
      });
}

void check_triple_plan(case_maker& maker) {
  const stored_triple given{maker, false};
  const auto make = [&](const any_executor& exec, std::size_t limit) {
    const multiply_options options = limited(without_factors(given.options), limit);
    return given.r ? any_triple_product_plan{exec, *given.r, given.a, given.p, maker.type(), options}
                   : any_triple_product_plan{exec, given.a, given.p, maker.type(), options};
  };
  any_triple_product_plan plan = within_a_limit(maker, make, plan_held);
  any_csr c = plan.make_result();
  spoil(maker.exec(), values_of(c));
  const run_options<optional_csr_view> formula{given.options.alpha, given.options.beta, given.options.add};
  given.r ? plan.run(*given.r, given.a, given.p, c, formula) : plan.run(given.a, given.p, c, formula);
  require(same_bits(download(maker.exec(), c), given.expected));
}

}  // namespace rowmill::test
