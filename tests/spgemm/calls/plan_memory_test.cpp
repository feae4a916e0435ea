// What plans hold, and that running them allocates nothing.
#include <rowmill/sparse/plan.hpp>
#include <rowmill/sparse/triple.hpp>
#include <rowmill/testing/tracked_executor.hpp>

#include "support/errors.hpp"
#include "support/executors.hpp"
#include "support/host_matrix.hpp"
#include "support/same_bits.hpp"

namespace rowmill::test {
namespace {

class plan_memory : public on_each_executor {};
ROWMILL_TEST_ON_EACH_EXECUTOR(plan_memory);

/// Makes a plan with the fewest allocations that it can be made with, so each earlier one has failed once and
/// a run that allocated would fail too.
template <class Make, class Run>
void expect_no_allocation_in_run(const any_executor& exec, Make make, Run run) {
  any_csr c = make(exec).make_result();
  for (std::int64_t allocations = 0;; ++allocations) {
    const tracked_executor rationed{exec, {.allocations = allocations}};
    try {
      auto plan = make(rationed.exec());
      EXPECT_NO_THROW(run(plan, values_of(c)));
      EXPECT_THAT([&] { (void)plan.make_result(); }, fails_with(error_kind::out_of_memory, ""));
      return;
    } catch (const error& failure) {
      ASSERT_EQ(failure.kind(), error_kind::out_of_memory);
      ASSERT_EQ(rationed.bytes_in_use(), 0);
    }
  }
}

TEST_P(plan_memory, runs_allocate_nothing) {
  const any_csr a = upload(exec(), random_matrix(100, 100, 60, type_id::complex64));
  const any_csr repeating =
      upload(exec(), from_pattern(100, row_patterns(100, {7, 3, 7}), type_id::complex64));
  expect_no_allocation_in_run(
      exec(), [&](const any_executor& on) { return any_multiply_plan{on, a, a, type_id::complex64}; },
      [&](auto& plan, auto c) { plan.run(values_of(a), values_of(a), c); });
  const multiply_options options{.transpose_a = true, .conjugate_b = true, .add = repeating, .mask = a};
  expect_no_allocation_in_run(
      exec(),
      [&](const any_executor& on) {
        return any_multiply_plan{on, repeating, a, type_id::complex64, options};
      },
      [&](auto& plan, auto c) {
        plan.run(values_of(repeating), values_of(a), c, {2, 3, values_of(repeating)});
      });
  expect_no_allocation_in_run(
      exec(),
      [&](const any_executor& on) { return any_triple_product_plan{on, a, repeating, type_id::complex64}; },
      [&](auto& plan, auto c) { plan.run(values_of(a), values_of(repeating), c); });
}

TEST_P(plan_memory, is_no_more_than_a_b_c_and_a_gpus_list_of_terms) {
  for (const auto& [rows, longest_row] : {std::pair{100'000, 5}, {4000, 40}}) {
    const any_csr a = upload(exec(), random_matrix(rows, rows, longest_row));
    const any_multiply_plan plan{exec(), a, a, type_id::float64};
    const std::size_t list_bytes = exec().cuda() != nullptr ? 8 * plan.size().products : 0;
    EXPECT_LE(plan.bytes(), (2 * bytes_of(a)) + plan.size().bytes + list_bytes);
  }
}

TEST_P(plan_memory, has_one_copy_of_a_shared_pattern) {
  host_matrix host = identity(1000);
  const any_csr a = upload(exec(), host);
  const any_csr equal = upload(exec(), host);
  std::swap(host.columns[0], host.columns[1]);
  const any_csr other = upload(exec(), host);
  const auto bytes_with = [&](const any_csr& b) {
    return any_multiply_plan{exec(), a, b, type_id::float64}.bytes();
  };
  EXPECT_EQ(bytes_with(equal), bytes_with(a));
  EXPECT_GE(bytes_with(other), bytes_with(a) + 12'000);
}

TEST_P(plan_memory, all_ones_600_fits_in_16_mb) {
  const any_csr a = upload(exec(), all_ones(600, 600));
  const tracked_executor tracked{exec()};
  any_multiply_plan plan{tracked.exec(), a, a, type_id::float64, {.memory_limit = 16'000'000}};
  EXPECT_LE(tracked.peak_bytes(), 16'000'000);
  EXPECT_THAT(std::get<std::vector<double>>(download(exec(), plan.run(a, a)).values),
              testing::AllOf(testing::SizeIs(360'000), testing::Each(600)));
}

}  // namespace
}  // namespace rowmill::test
