// Kernels over teams, and the ranges nested in them. Every member that shares a range must reach its call.
#pragma once

#include <rowmill/parallel/range.hpp>
#include <rowmill/parallel/team_member.hpp>
#include <rowmill/parallel/team_policy.hpp>

#include <cstdint>
#include <string_view>

namespace rowmill {
namespace detail {

template <team_level Level, class Executor>
struct team_scope {
  const team_member<Executor>* team;

  template <class Work>
  ROWMILL_FUNCTION void with_group(const Work& work) const {
    team_access::with_group<Level>(*team, work);
  }
};

/// Lanes that went their own ways in a range meet again, and see each other's writes.
template <team_level Level, class Executor>
ROWMILL_FUNCTION void rejoin_lanes([[maybe_unused]] const team_scope<Level, Executor>& scope) {
  if constexpr (Level != team_level::threads) {
    team_access::with_group<team_level::lanes>(*scope.team, [](auto lanes) {
      if (lanes.size > 1) lanes.barrier();
    });
  }
}

template <team_level Level, class Executor>
struct nested_range {
  team_scope<Level, Executor> scope;
  std::int64_t begin;
  std::int64_t end;

  ROWMILL_FUNCTION nested_range(const team_member<Executor>& team, std::int64_t first, std::int64_t last)
      : scope{&team}, begin{first}, end{last} {}
  ROWMILL_FUNCTION nested_range(const team_member<Executor>& team, std::int64_t last)
      : nested_range{team, 0, last} {}
};

}  // namespace detail

/// Each takes `(team, end)` or `(team, begin, end)`. This one is shared by a team's threads.
template <class Executor, class... Bounds>
ROWMILL_FUNCTION auto team_thread_range(const team_member<Executor>& team, Bounds... bounds) {
  return detail::nested_range<detail::team_level::threads, Executor>(team, bounds...);
}

/// Shared by the lanes of one thread.
template <class Executor, class... Bounds>
ROWMILL_FUNCTION auto thread_vector_range(const team_member<Executor>& team, Bounds... bounds) {
  return detail::nested_range<detail::team_level::lanes, Executor>(team, bounds...);
}

/// Shared by all lanes of all of a team's threads.
template <class Executor, class... Bounds>
ROWMILL_FUNCTION auto team_vector_range(const team_member<Executor>& team, Bounds... bounds) {
  return detail::nested_range<detail::team_level::both, Executor>(team, bounds...);
}

/// Afterwards a thread's lanes see each other's writes. A team's threads do so only after `team_barrier`.
template <detail::team_level Level, class Executor, class Body>
ROWMILL_FUNCTION void parallel_for(const detail::nested_range<Level, Executor>& range, const Body& body) {
  range.scope.with_group([&](auto group) { group.template for_each<false>(range.begin, range.end, body); });
  detail::rejoin_lanes(range.scope);
}

/// Every member gets the result, which may be a variable, a view's element or a reducer.
template <detail::team_level Level, class Executor, class Body, class Result>
ROWMILL_FUNCTION void parallel_reduce(const detail::nested_range<Level, Executor>& range, const Body& body,
                                      Result&& result) {
  const auto joined = detail::reducer_of(static_cast<Result&&>(result));
  range.scope.with_group([&](auto group) {
    auto partial = joined.identity();
    group.template for_each<true>(range.begin, range.end, [&](std::int64_t index) { body(index, partial); });
    *joined.result = group.reduce(partial, joined);
  });
}

/// Every member gets the total.
template <detail::team_level Level, class Executor, class Body, class T>
ROWMILL_FUNCTION void parallel_scan(const detail::nested_range<Level, Executor>& range, const Body& body,
                                    T& total) {
  range.scope.with_group([&](auto group) {
    T sum{};
    for (std::int64_t first = range.begin; first < range.end; first += group.size) {
      const std::int64_t index = first + group.rank;
      if (group.size == 1) {
        body(index, sum, true);
        continue;
      }
      T share{};
      if (index < range.end) body(index, share, false);
      T step_total{};
      T partial = sum;
      detail::add_to(partial, group.sum_before(share, step_total));
      if (index < range.end) body(index, partial, true);
      detail::add_to(sum, step_total);
    }
    total = sum;
  });
  detail::rejoin_lanes(range.scope);
}

template <detail::team_level Level, class Executor, class Body>
ROWMILL_FUNCTION void parallel_scan(const detail::nested_range<Level, Executor>& range, const Body& body) {
  [[maybe_unused]] detail::scan_value<Body> total{};
  parallel_scan(range, body, total);
}

/// The scopes of `single`.
template <class Executor>
ROWMILL_FUNCTION auto per_team(const team_member<Executor>& team) {
  return detail::team_scope<detail::team_level::both, Executor>{&team};
}
template <class Executor>
ROWMILL_FUNCTION auto per_thread(const team_member<Executor>& team) {
  return detail::team_scope<detail::team_level::lanes, Executor>{&team};
}

/// Calls `body()` on one lane of the team, or of each thread. It is no barrier for the team.
template <detail::team_level Level, class Executor, class Body>
ROWMILL_FUNCTION void single(const detail::team_scope<Level, Executor>& scope, const Body& body) {
  scope.with_group([&](auto group) {
    if (group.leads()) body();
  });
  if constexpr (Level == detail::team_level::lanes) detail::rejoin_lanes(scope);
}

/// Calls `body(value)` on one lane, and gives its value to every member of the scope.
template <detail::team_level Level, class Executor, class Body, class T>
ROWMILL_FUNCTION void single(const detail::team_scope<Level, Executor>& scope, const Body& body, T& value) {
  scope.with_group([&](auto group) {
    if (group.leads()) body(value);
    group.broadcast(value);
  });
}

namespace detail {

/// A scan over a league is two launches, around a scan of the teams' sums.
template <class Executor, class Body, class T>
struct team_scan_pass {
  Body body;
  T* sums;
  bool final;

  ROWMILL_FUNCTION void operator()(const team_member<Executor>& team) const {
    T partial = final ? sums[team.league_rank()] : T{};
    body(team, partial, final);
    if (final) return;
    team_access::with_group<team_level::threads>(team, [&](auto group) {
      partial = group.reduce(partial, sum_into(partial));
      if (group.leads()) sums[team.league_rank()] = partial;
    });
  }
};

/// In the final call, every member's `partial` is the sum of the shares of all members of earlier teams.
template <class Executor, class Body, class Reducer>
void run_scan(const Executor& exec, std::string_view label, const team_policy<Executor>& policy,
              const Body& body, const Reducer& total) {
  using value = typename Reducer::value_type;
  const array<value, 1, typename Executor::memory_space> sums{exec, uninitialized, policy.league_size()};
  run_for(exec, label, policy, team_scan_pass<Executor, Body, value>{body, sums.data(), false});
  run_scan(exec, label, range_policy{exec, sums.size()}, scan_in_place<value>{sums.data()}, total);
  run_for(exec, label, policy, team_scan_pass<Executor, Body, value>{body, sums.data(), true});
}

}  // namespace detail
}  // namespace rowmill
