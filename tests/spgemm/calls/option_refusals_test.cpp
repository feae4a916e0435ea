// Options that have no meaning are refused by name, by all three calls.
#include <limits>

#include "support/errors.hpp"
#include "support/executors.hpp"
#include "support/uploaded_case.hpp"

namespace rowmill::test {
namespace {

class option_refusals : public on_each_executor {
 protected:
  static void expect_refused(const product_case& product, const std::string& text,
                             error_kind kind = error_kind::invalid_argument) {
    const uploaded_case given{exec(), product};
    const block_receiver nobody = [](std::int64_t, const any_csr_view&) { ADD_FAILURE(); };
    const std::vector<std::function<void()>> calls{
        [&] { multiply(exec(), given.a, given.b, given.options); },
        [&] { estimate(exec(), given.a, given.b, given.options); },
        [&] { multiply_in_blocks(exec(), given.a, given.b, nobody, given.options); }};
    for (const auto& call : calls) EXPECT_THAT(call, fails_with(kind, text));
  }

  static void expect_refused(type_id type, const multiply_options& options, const std::string& text) {
    expect_refused({identity(2, type), identity(2, type), options}, text);
  }
};
ROWMILL_TEST_ON_EACH_EXECUTOR(option_refusals);

TEST_P(option_refusals, a_factor_that_the_type_cannot_hold) {
  expect_refused(type_id::int64, {.alpha = 0.5}, "alpha is 0.5, which i64 cannot hold");
  expect_refused(type_id::int64, {.alpha = 1e19}, "which i64 cannot hold");
  expect_refused(type_id::float32, {.alpha = 1e300}, "which f32 cannot hold");
  expect_refused(type_id::float64, {.alpha = std::complex<double>{1, 2}}, "which f64 cannot hold");
  const host_matrix integers = identity(2, type_id::int64);
  expect_refused({integers, integers, {.beta = 1.5}, integers}, "beta is 1.5");
  EXPECT_THAT([] { return any_scalar{UINT64_MAX}; }, fails_with(error_kind::overflow, "does not fit i64"));
}

TEST_P(option_refusals, an_order_of_complex_values) {
  expect_refused(type_id::complex64, {.top_k = 1}, "top_k needs values that have an order");
  expect_refused(type_id::complex128, {.threshold = 0}, "threshold needs values that have an order");
  expect_refused(type_id::complex64, {.semiring = semiring_kind::min_plus}, "semiring min_plus needs");
  expect_refused(type_id::complex64, {.semiring = semiring_kind::max_times}, "semiring max_times needs");
}

TEST_P(option_refusals, options_that_the_semiring_rules_out) {
  expect_refused(type_id::float64, {.alpha = 2, .semiring = semiring_kind::min_plus},
                 "alpha needs semiring plus_times");
  expect_refused({identity(2), identity(2), {.semiring = semiring_kind::pattern}, identity(2)},
                 "add needs values to add to");
  expect_refused(type_id::float64, {.semiring = semiring_kind::pattern, .threshold = 0},
                 "threshold looks at values");
  expect_refused(type_id::float64, {.semiring = semiring_kind::pattern, .drop_zeros = true},
                 "drop_zeros looks at values");
  expect_refused(type_id::float64, {.semiring = semiring_kind::pattern, .top_k = 1}, "top_k looks at values");
}

TEST_P(option_refusals, options_with_no_meaning_by_themselves) {
  expect_refused(type_id::float64, {.beta = 2}, "beta needs a matrix to add");
  expect_refused(type_id::float64, {.complement_mask = true}, "complement_mask needs a mask");
  expect_refused(type_id::float64, {.top_k = 0}, "top_k must be at least 1, not 0");
  expect_refused(type_id::float64, {.threshold = std::numeric_limits<double>::quiet_NaN()},
                 "must be a real number");
  expect_refused(type_id::float64, {.threshold = std::complex<double>{0, 1}}, "must be a real number");
}

TEST_P(option_refusals, a_score_or_a_measure_of_nothing_that_has_one) {
  expect_refused(type_id::int64, {.score = score_kind::jaccard}, "which i64 values cannot hold");
  expect_refused(type_id::complex64, {.score = score_kind::cosine}, "score needs real values");
  expect_refused(type_id::float64, {.semiring = semiring_kind::max_times, .score = score_kind::cosine},
                 "score needs semiring plus_times");
  expect_refused(type_id::float64, {.relative_to = measure_kind::max}, "relative_to needs a threshold");
}

TEST_P(option_refusals, a_d_or_a_mask_that_does_not_fit) {
  const host_matrix a = all_ones(2, 3);
  expect_refused({a, a, {.transpose_b = true}, a}, "D is 2 x 3, but the product is 2 x 2");
  expect_refused({a, a, {.transpose_a = true}, {}, a}, "the mask is 2 x 3, but the product is 3 x 3");
  expect_refused({identity(2), a, {}, all_ones(2, 3, type_id::float32)}, "D has f32",
                 error_kind::invalid_type);

  host_matrix broken = a;
  broken.columns.back() = 3;
  expect_refused({identity(2), a, {}, broken}, "D: ", error_kind::invalid_matrix);
  expect_refused({identity(2), a, {}, {}, broken}, "the mask: ", error_kind::invalid_matrix);
}

}  // namespace
}  // namespace rowmill::test
