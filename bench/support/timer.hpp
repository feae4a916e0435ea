// How everything here is timed: the best of a few calls, after one that warms caches and pools.
#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

namespace rowmill::bench {

/// `call` must wait for its work. What it returns is inspected and destroyed off the clock, before the next
/// call. With no repeats, the time is the warm-up's.
template <class Call, class Inspect>
double best_seconds(int repeats, Call call, Inspect inspect) {
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run <= repeats; ++run) {
    const auto start = std::chrono::steady_clock::now();
    auto result = call();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (run > 0 || repeats == 0) best = std::min(best, taken.count());
    inspect(result);
  }
  return best;
}

/// For a call that returns nothing.
template <class Call>
double best_seconds(int repeats, Call call) {
  const auto returning = [&] {
    call();
    return 0;
  };
  return best_seconds(repeats, returning, [](int /*nothing*/) {});
}

}  // namespace rowmill::bench
