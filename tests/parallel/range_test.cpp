#include <array>
#include <complex>
#include <limits>
#include <stdexcept>

#include "parallel/kernel_test.hpp"

namespace rowmill::test {
namespace {

ROWMILL_KERNEL_TEST(ranges_visit_each_index_once_from_any_start) {
  for (const schedule kind : {schedule::even, schedule::dynamic}) {
    for (const int64_t first : {int64_t{-7}, int64_t{1} << 40, INT64_MAX - 1000}) {
      for (const int64_t count : {0, 1, 1000}) {
        const tested_array<int> counts{exec, count};
        const auto visits = counts.view();
        parallel_for(
            "visit", range_policy{exec, first, first + count}.set_schedule(kind).set_chunk_size(7),
            ROWMILL_LAMBDA(int64_t index) { atomic_add(&visits(index - first), 1); });
        EXPECT_EQ(elements_of(counts), std::vector<int>(count, 1));
      }
    }
  }
  EXPECT_THAT([] { range_policy(exec, 5, 4); }, fails_with(error_kind::invalid_argument, "from 5 to 4"));
  EXPECT_THAT([] { range_policy(exec, INT64_MIN, 4); }, fails_with(error_kind::invalid_argument, "range"));
}

ROWMILL_KERNEL_TEST(ranges_have_two_or_three_dimensions) {
  const tested_array<int64_t, 3> order{exec, 5, 70, 9};
  const auto cells = order.view();
  int64_t total = 0;
  parallel_scan(
      md_range_policy{exec, {-2, 10, 1}, {3, 80, 10}},
      ROWMILL_LAMBDA(int64_t i, int64_t j, int64_t k, int64_t& before, bool final) {
        if (final) cells(i + 2, j - 10, k - 1) = before;
        ++before;
      },
      total);
  EXPECT_EQ(total, 3150);
  parallel_for(
      md_range_policy{exec, {0, 0, 0}, {5, 70, 9}},
      ROWMILL_LAMBDA(int64_t i, int64_t j, int64_t k) { cells(i, j, k) -= (((i * 70) + j) * 9) + k; });
  EXPECT_EQ(elements_of(order), std::vector<int64_t>(3150, 0));
  const auto multiply = ROWMILL_LAMBDA(int64_t i, int64_t j, int64_t& sum) { sum += i * j; };
  parallel_reduce(md_range_policy{exec, {1, 3}, {101, 5}}, multiply, total);
  EXPECT_EQ(total, 5050 * 7);
  parallel_reduce(md_range_policy{exec, {1, 3}, {101, 3}}, multiply, total);
  EXPECT_EQ(total, 0);
}

struct located {
  float value;
  int64_t index;
};

struct keep_highest {
  ROWMILL_FUNCTION void init(located& best) const { best = {-1, -1}; }
  ROWMILL_FUNCTION void join(located& best, const located& other) const {
    if (other.value > best.value || (other.value == best.value && other.index < best.index)) best = other;
  }
};

ROWMILL_KERNEL_TEST(reductions_take_any_operation) {
  const range_policy indices{exec, 5, 100005};
  const auto lower = ROWMILL_LAMBDA(int64_t i, double& least) { least = i < least ? i : least; };
  double least = 0;
  parallel_reduce(indices, lower, min_into(least));
  EXPECT_EQ(least, 5);
  parallel_reduce(range_policy{exec, 0}, lower, min_into(least));
  EXPECT_EQ(least, std::numeric_limits<double>::infinity());

  const tested_array<int, 0> on_device{exec};
  parallel_reduce(
      "max", indices, ROWMILL_LAMBDA(int64_t i, int& most) { most = -i > most ? -i : most; },
      max_into(on_device.view()));
  int most = 0;
  deep_copy(exec, most, on_device);
  EXPECT_EQ(most, -5);

  located best{};
  parallel_reduce(
      indices,
      ROWMILL_LAMBDA(int64_t i, located& partial) {
        keep_highest{}.join(partial, {static_cast<float>(i % 777), i});
      },
      reduce_into(best, keep_highest{}));
  EXPECT_EQ(best.index, 776);

  std::complex<double> sum;
  parallel_reduce(
      indices,
      ROWMILL_LAMBDA(int64_t, std::complex<double>& partial) {
        partial = std::complex<double>{partial.real() + 1, partial.imag() - 2};
      },
      sum);
  EXPECT_EQ(sum, std::complex<double>(1e5, -2e5));
}

ROWMILL_KERNEL_TEST(scans_give_prefixes_and_the_total) {
  for (const int64_t count : {0, 1, 33, 4096, 4097, 1 << 20, 2200000}) {
    const tested_array<int64_t> result{exec, count};
    const auto sums = result.view();
    const auto add_odd = ROWMILL_LAMBDA(int64_t i, int64_t& sum, bool final) {
      sum += (2 * i) - 1;
      if (final) sums(i - 1) += sum - (i * i) + 1;
    };
    int64_t total = -1;
    parallel_scan("squares", range_policy{exec, 1, count + 1}, add_odd, total);
    EXPECT_EQ(total, count * count);
    parallel_scan(range_policy{exec, 1, count + 1}, add_odd);
    const tested_array<int64_t, 0> kept{exec};
    parallel_scan(range_policy{exec, 1, count + 1}, add_odd, kept.view());
    EXPECT_EQ(elements_of(kept)[0], count * count);
    EXPECT_TRUE(elements_of(result) == std::vector<int64_t>(count, 3)) << count;
  }
}

template <int Count>
struct counters {
  std::array<int, Count> counts;

  ROWMILL_FUNCTION void operator+=(const counters& other) {
    for (int kind = 0; kind < Count; ++kind) counts[kind] += other.counts[kind];
  }
};

template <int Count>
void expect_scan_of_counters() {
  const tested_array<int, 0> result{exec};
  const auto faults = result.view();
  counters<Count> total{};
  parallel_scan(
      range_policy{exec, 9000 * Count},
      ROWMILL_LAMBDA(int64_t i, counters<Count>& before, bool final) {
        if (final && before.counts[i % Count] != i / Count) atomic_add(&faults(), 1);
        ++before.counts[i % Count];
      },
      total);
  EXPECT_EQ(elements_of(result)[0], 0);
  EXPECT_EQ(total.counts.back(), 9000);
}

ROWMILL_KERNEL_TEST(scans_take_values_of_any_size) {
  expect_scan_of_counters<3>();
  expect_scan_of_counters<9>();
}

ROWMILL_KERNEL_TEST(floating_sums_have_the_same_bits_on_each_run) {
  constexpr int64_t count = 1500000;
  const tested_array<float> result{exec, count};
  const auto sums = result.view();
  std::vector<float> first_run;
  for (int run = 0; run < 4; ++run) {
    tested_executor varied = exec;
#ifndef __CUDACC__
    varied.threads = 1 + (2 * run);
#endif
    const auto policy =
        range_policy{varied, count}.set_schedule(run == 1 ? schedule::dynamic : schedule::even);
    parallel_scan(
        policy, ROWMILL_LAMBDA(int64_t i, float& sum, bool final) {
          if (final) sums(i) = sum;
          sum += 1.0F / static_cast<float>(1 + (i % 1000));
        });
    parallel_reduce(
        policy, ROWMILL_LAMBDA(int64_t i, float& sum) { sum += 1.0F / static_cast<float>(1 + (i % 1000)); },
        subview(sums, 0));
    if (run == 0) first_run = elements_of(result);
    EXPECT_TRUE(elements_of(result) == first_run);
  }
  EXPECT_NEAR(first_run.front(), 1500 * 7.4854709, 0.5);
  EXPECT_NEAR(first_run.back(), 1500 * 7.4854709, 1.5);
}

template <class T>
void expect_atomic_updates() {
  const tested_array<T> result{exec, 7};
  const auto cells = result.view();
  parallel_for(
      range_policy{exec, 1, 2001}, ROWMILL_LAMBDA(int64_t index) {
        const auto value = static_cast<T>(index);
        atomic_add(&cells(0), value);
        atomic_fetch_sub(&cells(1), value);
        atomic_fetch_max(&cells(2), value);
        atomic_fetch_min(&cells(3), -value);
        if (atomic_compare_exchange(&cells(4), 0, 9) == 0) atomic_add(&cells(5), 1);
        atomic_add(&cells(5), atomic_exchange(&cells(6), 1));
      });
  EXPECT_EQ(elements_of(result), (std::vector<T>{2001000, -2001000, 2000, -2000, 9, 2000, 1}));
}

ROWMILL_KERNEL_TEST(atomics_lose_no_update) {
  expect_atomic_updates<int>();
  expect_atomic_updates<int64_t>();
  expect_atomic_updates<float>();
  expect_atomic_updates<double>();
  const tested_array<std::uint64_t> result{exec, 2};
  const auto masks = result.view();
  parallel_for(range_policy{exec, 1}, ROWMILL_LAMBDA(int64_t) { atomic_store(&masks(1), UINT64_MAX); });
  parallel_for(
      range_policy{exec, 4, 64}, ROWMILL_LAMBDA(int64_t bit) {
        atomic_fetch_or(&masks(0), std::uint64_t{1} << bit);
        atomic_fetch_and(&masks(1), ~(std::uint64_t{1} << bit));
      });
  EXPECT_EQ(elements_of(result), (std::vector<std::uint64_t>{UINT64_MAX - 15, 15}));
}

#ifdef __CUDACC__
ROWMILL_KERNEL_TEST(large_ranges_pass_32_bits) {
  constexpr int64_t count = (int64_t{1} << 32) + 5;
  const tested_array<int64_t> result{exec, 3};
  const auto found = result.view();
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(int64_t i) {
        if (i == count - 1) found(0) = i;
      });
  parallel_reduce(
      md_range_policy{exec, {0, 0}, {70000, 70000}},
      ROWMILL_LAMBDA(int64_t i, int64_t j, int64_t& sum) { sum += i == j ? 1 : 2; }, subview(found, 1));
  parallel_scan(
      range_policy{exec, count}, ROWMILL_LAMBDA(int64_t, int64_t& sum, bool) { ++sum; }, subview(found, 2));
  EXPECT_EQ(elements_of(result), (std::vector<int64_t>{count - 1, 9799930000, count}));
}

ROWMILL_KERNEL_TEST(a_launch_on_a_missing_device_is_an_error) {
  const auto nothing = ROWMILL_LAMBDA(int64_t){};
  EXPECT_THAT([&] { parallel_for(range_policy{cuda_executor{.device = 99}, 1}, nothing); },
              fails_with(error_kind::device_unavailable, "GPU 99"));
}
#else
ROWMILL_KERNEL_TEST(exceptions_reach_the_caller) {
  const auto body = [](int64_t index) {
    if (index == 700) throw std::range_error{"seven hundred"};
  };
  EXPECT_THROW(parallel_for(range_policy{exec, 1000}, body), std::range_error);
  EXPECT_THAT([] { visit_executor(cuda_executor{}, [](const auto&) {}); },
              fails_with(error_kind::device_unavailable, "nvcc"));
}
#endif

}  // namespace
}  // namespace rowmill::test
