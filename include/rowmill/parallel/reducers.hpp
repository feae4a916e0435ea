// Reducers say how partial results are joined, and where the result goes.
#pragma once

#include <rowmill/core/macros.hpp>
#include <rowmill/core/view.hpp>

#include <complex>
#include <limits>
#include <type_traits>

namespace rowmill {

/// An operation, and its result's place. Make one with `sum_into`, `min_into`, `max_into` or `reduce_into`.
template <class Operation, class T, class Space>
struct reducer {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>);
  using value_type = T;
  using memory_space = Space;

  Operation operation;
  T* result;

  [[nodiscard]] ROWMILL_FUNCTION T identity() const {
    T value{};
    operation.init(value);
    return value;
  }
  ROWMILL_FUNCTION void join(T& into, const T& from) const { operation.join(into, from); }
};

/// Reduces with a user's `operation`, which has `init(T&) const` to set the identity, and
/// `join(T& into, const T& from) const`, which is associative and commutative.
template <class T, class Operation>
ROWMILL_FUNCTION reducer<Operation, T, host_memory> reduce_into(T& result, Operation operation) {
  return {operation, &result};
}

/// The same, into a view of rank 0. A result that stays on the GPU needs no wait.
template <class T, class Space, class Layout, class Operation>
ROWMILL_FUNCTION reducer<Operation, T, Space> reduce_into(view<T, 0, Space, Layout> result,
                                                          Operation operation) {
  return {operation, result.data()};
}

namespace detail {

template <class T>
ROWMILL_FUNCTION void add_to(T& sum, const T& share) {
  sum += share;
}

/// nvcc compiles `std::complex`'s operators to nothing for a GPU, without a warning. Its parts are safe.
template <class Real>
ROWMILL_FUNCTION void add_to(std::complex<Real>& sum, const std::complex<Real>& share) {
  sum = std::complex<Real>{sum.real() + share.real(), sum.imag() + share.imag()};
}

struct add_up {
  template <class T>
  ROWMILL_FUNCTION void init(T& value) const {
    value = T{};
  }
  template <class T>
  ROWMILL_FUNCTION void join(T& into, const T& from) const {
    add_to(into, from);
  }
};

struct keep_least {
  template <class T>
  ROWMILL_FUNCTION void init(T& value) const {
    using limits = std::numeric_limits<T>;
    static_assert(limits::is_specialized, "this type has no known largest value: use reduce_into");
    value = limits::has_infinity ? limits::infinity() : limits::max();
  }
  template <class T>
  ROWMILL_FUNCTION void join(T& into, const T& from) const {
    if (from < into) into = from;
  }
};

struct keep_greatest {
  template <class T>
  ROWMILL_FUNCTION void init(T& value) const {
    using limits = std::numeric_limits<T>;
    static_assert(limits::is_specialized, "this type has no known lowest value: use reduce_into");
    if constexpr (limits::has_infinity) {
      value = -limits::infinity();
    } else {
      value = limits::lowest();
    }
  }
  template <class T>
  ROWMILL_FUNCTION void join(T& into, const T& from) const {
    if (into < from) into = from;
  }
};

}  // namespace detail

/// Each takes a variable or a view of rank 0. With no indices, the result is the identity.
template <class Result>
ROWMILL_FUNCTION auto sum_into(Result&& result) {
  return reduce_into(static_cast<Result&&>(result), detail::add_up{});
}
template <class Result>
ROWMILL_FUNCTION auto min_into(Result&& result) {
  return reduce_into(static_cast<Result&&>(result), detail::keep_least{});
}
template <class Result>
ROWMILL_FUNCTION auto max_into(Result&& result) {
  return reduce_into(static_cast<Result&&>(result), detail::keep_greatest{});
}

namespace detail {

/// A bare result stands for its sum.
template <class Result>
ROWMILL_FUNCTION auto reducer_of(Result&& result) {
  if constexpr (requires { result.identity(), result.operation; }) {
    return result;
  } else {
    return sum_into(static_cast<Result&&>(result));
  }
}

/// The type of a scan's running sum, read from its body's last two parameters: `T&, bool`.
template <class Body, class T, class... Indices>
struct scan_value_of : scan_value_of<Body, Indices...> {};
template <class Body, class T, class Final>
struct scan_value_of<Body, T, Final> : std::remove_cvref<T> {};

template <class Body, class Result, class... Parameters>
scan_value_of<Body, Parameters...> scan_signature(Result (Body::*)(Parameters...) const);

template <class Body>
using scan_value = typename decltype(scan_signature(&Body::operator()))::type;

}  // namespace detail
}  // namespace rowmill
