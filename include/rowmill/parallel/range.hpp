// parallel_for, parallel_reduce and parallel_scan. Each takes an optional label for its errors, a policy,
// and a body that is a ROWMILL_LAMBDA or a functor. On a GPU a call returns early, unless a result must reach
// the host. On a CPU, an exception from the body reaches the caller.
#pragma once

#include <rowmill/core/executor.hpp>
#include <rowmill/core/macros.hpp>
#include <rowmill/parallel/detail/cpu_range.hpp>
#include <rowmill/parallel/policy.hpp>
#include <rowmill/parallel/reducers.hpp>

#ifdef __CUDACC__
#include <rowmill/parallel/detail/gpu_range.cuh>
#include <rowmill/parallel/detail/gpu_scan.cuh>
#endif

#include <string_view>
#include <type_traits>
#include <utility>

namespace rowmill {
namespace detail {

template <class Policy, class ResultSpace = host_memory>
const auto& executor_to_launch(const Policy& policy) {
  constexpr bool on_cpu = std::is_same_v<typename Policy::executor_type, cpu_executor>;
#ifndef __CUDACC__
  static_assert(on_cpu, "compile this file with nvcc to run its kernels on a GPU");
#endif
  static_assert(!on_cpu || std::is_same_v<ResultSpace, host_memory>, "a CPU cannot write to GPU memory");
  return policy.exec();
}

/// A scan's body that replaces each element with the sum of those before it.
template <class T>
struct scan_in_place {
  T* sums;

  ROWMILL_FUNCTION void operator()(std::int64_t index, T& partial, bool final) const {
    const T share = sums[index];
    if (final) sums[index] = partial;
    add_to(partial, share);
  }
};

}  // namespace detail

#ifdef __CUDACC__
inline namespace built_by_nvcc {  // The two compilers' versions differ, so their names must.
#endif

/// Calls `function` with the executor that is held, as its own type. Only nvcc can compile kernels for a GPU,
/// so under another compiler a `cuda_executor` is an error.
template <class Function>
decltype(auto) visit_executor(const any_executor& exec, Function&& function) {
  if (const cpu_executor* cpu = exec.cpu()) return function(*cpu);
#ifdef __CUDACC__
  return function(*exec.cuda());
#else
  detail::fail(error_kind::device_unavailable, "cannot use a GPU: these kernels were not compiled by nvcc");
#endif
}

#ifdef __CUDACC__
}  // namespace built_by_nvcc
#endif

/// Calls `body(indices...)` once for each index, in no particular order.
template <detail::launch_policy Policy, class Body>
void parallel_for(std::string_view label, const Policy& policy, const Body& body) {
  run_for(detail::executor_to_launch(policy), label, policy, body);
}

/// Calls `body(indices..., T& partial)`, which joins its share to `partial`. `result` is a reducer, or a
/// variable or a view of rank 0 for the sum. It has the same bits on each run, and at any CPU thread count.
template <detail::launch_policy Policy, class Body, class Result>
void parallel_reduce(std::string_view label, const Policy& policy, const Body& body, Result&& result) {
  const auto joined = detail::reducer_of(std::forward<Result>(result));
  using space = typename decltype(joined)::memory_space;
  run_reduce(detail::executor_to_launch<Policy, space>(policy), label, policy, body, joined);
}

/// Calls `body(indices..., T& partial, bool final)`, which adds its share to `partial`. In one call for each
/// index `final` is true, and `partial` is then the sum of all earlier shares; only that call may write.
/// `total` is a variable or a view of rank 0.
template <detail::launch_policy Policy, class Body, class Total>
void parallel_scan(std::string_view label, const Policy& policy, const Body& body, Total&& total) {
  const auto sum = sum_into(std::forward<Total>(total));
  using space = typename decltype(sum)::memory_space;
  run_scan(detail::executor_to_launch<Policy, space>(policy), label, policy, body, sum);
}

template <detail::launch_policy Policy, class Body>
void parallel_scan(std::string_view label, const Policy& policy, const Body& body) {
  parallel_scan(label, policy, body, view<detail::scan_value<Body>, 0>{});
}

template <detail::launch_policy Policy, class Body>
void parallel_for(const Policy& policy, const Body& body) {
  parallel_for(std::string_view{}, policy, body);
}

template <detail::launch_policy Policy, class Body, class Result>
void parallel_reduce(const Policy& policy, const Body& body, Result&& result) {
  parallel_reduce(std::string_view{}, policy, body, std::forward<Result>(result));
}

template <detail::launch_policy Policy, class Body, class... Total>
void parallel_scan(const Policy& policy, const Body& body, Total&&... total) {
  parallel_scan(std::string_view{}, policy, body, std::forward<Total>(total)...);
}

}  // namespace rowmill
