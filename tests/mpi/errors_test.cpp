// An error on one rank is the same error on all, and the next call works. CTest's time limit finds a hang.
#include <rowmill/mpi/multiply.hpp>
#include <rowmill/mpi/plan.hpp>
#include <rowmill/mpi/repartition.hpp>
#include <rowmill/mpi/spmv.hpp>
#include <rowmill/mpi/transpose.hpp>

#include <stdexcept>
#include <utility>

#include "cases.hpp"

namespace rowmill::test {
namespace {

class agreed_errors : public product_on_ranks {
 protected:
  /// Whatever a test has done, the communicator must still work.
  void TearDown() override {
    if (IsSkipped() || HasFatalFailure()) return;
    const product_case product = case_of({});
    expect_same_bits(mpi::multiply(exec(), split(product.a), split(product.b)), reference_result(product));
  }

  template <class Form>
  void expect_this_or_a_clean_failure(const host_matrix& expected, const Form& form) const {
    std::optional<mpi::any_distributed_csr> c;
    expect_each_allocation_to_fail_cleanly([&](const any_executor& failing) { c.emplace(form(failing)); },
                                           [&] { expect_same_bits(*std::exchange(c, {}), expected); });
  }

  /// How an error begins that the last rank alone had.
  [[nodiscard]] std::string from_last_rank(const std::string& text) const {
    return comm.size() > 1 ? detail::join("rank ", comm.size() - 1, ": ", text) : text;
  }
};
ROWMILL_TEST_ON_EACH_EXECUTOR(agreed_errors);

TEST_P(agreed_errors, each_allocation_of_a_product_may_fail) {
  const product_case product = case_of({.transpose_a = true, .transpose_b = true}, type_id::float64, 7);
  const split_case parts = split_all(product, 4);
  expect_this_or_a_clean_failure(reference_result(product), [&](const any_executor& failing) {
    return mpi::multiply(failing, parts.a, parts.b, parts.options);
  });
}

TEST_P(agreed_errors, each_allocation_under_a_limit_may_fail) {
  const product_case product = case_of({});
  const split_case parts = split_all(product, 0);
  expect_this_or_a_clean_failure(reference_result(product), [&](const any_executor& failing) {
    return mpi::multiply(failing, parts.a, parts.b, {.memory_limit = 10'000'000});
  });
}

TEST_P(agreed_errors, each_allocation_of_a_plan_may_fail) {
  const product_case product = case_of({});
  const split_case parts = split_all(product, 0);
  expect_this_or_a_clean_failure(reference_result(product), [&](const any_executor& failing) {
    mpi::any_multiply_plan plan{failing, parts.a, parts.b, type_id::float64};
    auto c = plan.make_result();
    plan.run(values_of(parts.a.local()), values_of(parts.b.local()), c.local_values());
    return c;
  });
}

TEST_P(agreed_errors, each_allocation_of_the_other_calls_may_fail) {
  const auto a = split(random_matrix(12, 12, 5));
  const buffer x{exec(), a.local().rows, sizeof(double)};
  const buffer y{exec(), a.local().rows, sizeof(double)};
  zero_bytes(exec(), x.data(), x.bytes());
  const auto vector_in = [&]<class View>(const buffer& values, View /*like*/) {
    return View{a.local().rows, 1, values.data(), 1, 1, type_id::float64, exec().memory()};
  };
  expect_each_allocation_to_fail_cleanly([&](const any_executor& failing) {
    const any_csr whole = mpi::gather(failing, mpi::transpose(failing, a));
    mpi::repartition(failing, mpi::scatter(comm, failing, whole), mpi::partition_by_products(failing, a, a));
    mpi::spmv(failing, 1, a, vector_in(x, any_dense_view{}), 0, vector_in(y, any_mutable_dense_view{}));
  });
  expect_each_allocation_to_fail_cleanly(
      [&](const any_executor& failing) { mpi::triple_product(failing, a, a); });
  const block_receiver ignore = [](std::int64_t /*first_row*/, const any_csr_view& /*block*/) {};
  expect_each_allocation_to_fail_cleanly([&](const any_executor& failing) {
    const mpi::communicator another{MPI_COMM_WORLD};
    another.together([&] {
      const mpi::any_distributed_view b{another, failing, a.local()};
      mpi::estimate(failing, b, b);
      mpi::multiply_in_blocks(failing, b, b, ignore);
    });
  });
}

TEST_P(agreed_errors, broken_rows_name_their_rank) {
  host_matrix own = all_ones(2, 3);
  if (is_last_rank()) own.columns.back() = 3;
  expect_refusal(error_kind::invalid_matrix, from_last_rank("the matrix: "),
                 [&] { const mpi::any_distributed_csr matrix{comm, exec(), upload(exec(), own)}; });
}

TEST_P(agreed_errors, one_process_s_refusals_speak_of_the_whole_matrices) {
  const auto a = split(random_matrix(10, 150, 3));
  const auto b = split(random_matrix(5, 150, 3));
  const auto refusal = [&](const std::string& text, const std::function<void()>& call) {
    expect_refusal(error_kind::invalid_argument, text, call);
  };
  refusal(": cannot multiply 10 x 150 by 5 x 150", [&] { mpi::multiply(exec(), a, b); });
  refusal("the mask is 10 x 150, but the product is 10 x 5",
          [&] { mpi::estimate(exec(), a, b, {.transpose_b = true, .mask = a.local()}); });
  refusal("needs a square A", [&] { mpi::triple_product(exec(), a, split(all_ones(150, 1))); });
  refusal("a plan cannot take top_k", [&] {
    const mpi::any_multiply_plan plan{exec(), a, b, type_id::float64, {.transpose_b = true, .top_k = 1}};
  });
  refusal("the partition splits 9 rows", [&] { mpi::repartition(exec(), a, even(9)); });
  refusal("by x of 10 rows", [&] { const mpi::spmv_plan plan{exec(), a, a.partition()}; });
  refusal("the root cannot be rank 7", [&] { mpi::gather(exec(), a, 7); });
  refusal("the root has no matrix", [&] { mpi::scatter(comm, exec(), std::nullopt); });
  refusal("largest_message_bytes",
          [] { const mpi::communicator cut{MPI_COMM_WORLD, {.largest_message_bytes = 0}}; });
}

TEST_P(agreed_errors, arguments_that_differ_between_ranks_are_named) {
  if (comm.size() == 1) return;
  const bool odd_one = is_last_rank();
  const auto a = split(random_matrix(8, 8, 3));
  const auto other = split(all_ones(8, 8));
  const auto refusal = [&](const std::string& text, const std::function<void()>& call) {
    expect_refusal(error_kind::invalid_argument, text, call);
  };
  const auto multiplying = [&](const multiply_options& options) {
    return [&a, given = odd_one ? options : multiply_options{}] { mpi::multiply(exec(), a, a, given); };
  };
  refusal(detail::join("the same top_k, but ranks 0 and ", comm.size() - 1, " differ"),
          multiplying({.top_k = 2}));
  refusal("the same transpose_b", multiplying({.transpose_b = true}));
  refusal("the same alpha", multiplying({.alpha = 2}));
  refusal("whether there is a mask", multiplying({.mask = a.local()}));
  refusal("the same memory_limit", multiplying({.memory_limit = 1 << 30}));
  refusal("the same triangle", multiplying({.triangle = triangle_kind::upper}));
  refusal("the same score", multiplying({.score = score_kind::cosine}));
  refusal("the same matrices", [&] { mpi::multiply(exec(), a, odd_one ? other : a); });
  refusal("the same partition", [&] { mpi::repartition(exec(), a, odd_one ? lopsided(8) : even(8)); });
  refusal("not making the same collective call",
          [&] { odd_one ? mpi::multiply(exec(), a, a) : mpi::transpose(exec(), a); });
  refusal("has 3 columns on rank 0, but 4", [&] {
    const mpi::any_distributed_csr matrix{comm, exec(), upload(exec(), all_ones(1, odd_one ? 4 : 3))};
  });
  expect_refusal(error_kind::invalid_type, "but f32 and i32 on rank", [&] {
    const host_matrix own = all_ones(0, 3, odd_one ? type_id::float32 : type_id::float64);
    const mpi::any_distributed_csr matrix{comm, exec(), upload(exec(), own)};
  });
  const mpi::communicator alone{MPI_COMM_SELF};
  const mpi::any_distributed_csr elsewhere{alone, exec(), upload(exec(), all_ones(8, 8))};
  refusal("communicators of different ranks", [&] { mpi::multiply(exec(), a, elsewhere); });
}

TEST_P(agreed_errors, selection_per_column_is_refused) {
  if (comm.size() == 1) return;
  const auto a = split(random_matrix(8, 8, 3));
  expect_refusal(error_kind::invalid_argument, "on several ranks cannot take per column",
                 [&] { mpi::estimate(exec(), a, a, {.top_k = 1, .per = axis_kind::column}); });
}

TEST_P(agreed_errors, a_plan_refuses_one_rank_s_wrong_values) {
  const auto a = split(all_ones(8, 8));
  mpi::any_multiply_plan plan{exec(), a, a, type_id::float64};
  auto c = plan.make_result();
  any_values shorter = values_of(a.local());
  if (is_last_rank()) --shorter.size;
  expect_refusal(error_kind::invalid_argument, from_last_rank("the plan takes"),
                 [&] { plan.run(values_of(a.local()), shorter, c.local_values()); });
  expect_refusal(error_kind::invalid_argument, from_last_rank("the plan takes"),
                 [&] { plan.run(shorter, values_of(a.local()), c.local_values()); });
}

TEST_P(agreed_errors, one_rank_s_callback_stops_all) {
  const auto a = split(random_matrix(40, 40, 6));
  for (const double last_share : {0.0, 0.5, 1.0}) {
    const auto stop = [&](double share) { return !is_last_rank() || share < last_share; };
    expect_refusal(error_kind::cancelled, from_last_rank("the product was cancelled"),
                   [&] { mpi::multiply(exec(), a, a, {.progress = stop}); });
  }
  const block_receiver give_up = [&](std::int64_t /*first_row*/, const any_csr_view& /*block*/) {
    if (is_last_rank()) throw std::logic_error{"enough"};
  };
  expect_refusal(error_kind::cancelled, from_last_rank("enough"),
                 [&] { mpi::multiply_in_blocks(exec(), a, a, give_up); });
}

TEST_P(agreed_errors, the_caller_s_own_step_fails_together) {
  const auto a = split(random_matrix(8, 8, 3));
  expect_refusal(error_kind::out_of_memory, from_last_rank("out of memory"), [&] {
    comm.together([&] {
      if (is_last_rank()) throw std::bad_alloc{};
      mpi::multiply(exec(), a, a);
    });
  });
}

}  // namespace
}  // namespace rowmill::test
