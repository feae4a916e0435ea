// The timed kernels, as a user writes them: once, for both executors.
#pragma once

#include <rowmill/parallel/parallel.hpp>

#include <cstdint>

namespace rowmill::bench {

inline constexpr std::int64_t row_length = 2048;

template <class Executor, class Vector>
void layer_triad(const Executor& exec, Vector a, Vector b, Vector c) {
  parallel_for(range_policy{exec, a.size()}, ROWMILL_LAMBDA(std::int64_t i) { a(i) = b(i) + (3 * c(i)); });
}

template <class Executor, class Vector>
void layer_sum(const Executor& exec, Vector x, Vector result) {
  parallel_reduce(
      range_policy{exec, x.size()}, ROWMILL_LAMBDA(std::int64_t i, double& sum) { sum += x(i); },
      subview(result, 0));
}

template <class Executor, class Vector>
void layer_row_sums(const Executor& exec, Vector x, Vector sums) {
  const view<double, 2, typename Executor::memory_space> matrix{x.data(), sums.size(), row_length};
  parallel_for(
      team_policy{exec, sums.size()}, ROWMILL_LAMBDA(const team_member<Executor>& team) {
        const std::int64_t row = team.league_rank();
        parallel_reduce(
            team_thread_range(team, matrix.extent(1)),
            [&](std::int64_t column, double& sum) { sum += matrix(row, column); }, sums(row));
      });
}

template <class Executor, class Vector>
void layer_scan(const Executor& exec, Vector x, Vector prefixes) {
  using value = typename Vector::value_type;
  parallel_scan(
      range_policy{exec, x.size()}, ROWMILL_LAMBDA(std::int64_t i, value& sum, bool final) {
        const value share = x(i);
        if (final) prefixes(i) = sum;
        sum += share;
      });
}

}  // namespace rowmill::bench
