// Atomic operations on 4- and 8-byte numbers, in an executor's memory or in scratch. They order no other
// access: use a barrier, or the end of a kernel, for that. Floating-point sums made with them depend on
// timing.
#pragma once

#include <rowmill/core/macros.hpp>

#include <atomic>
#include <concepts>
#include <cstring>
#include <type_traits>

namespace rowmill {

template <class T>
concept atomic_number = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

namespace detail {

/// The integer that CUDA's atomics take in place of `T`.
template <class T>
using atomic_word = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;

template <class To, class From>
ROWMILL_FUNCTION To same_bits_as(From from) {
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

}  // namespace detail

template <atomic_number T>
ROWMILL_FUNCTION T atomic_load(const T* place) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T*>(place);
#else
  return std::atomic_ref<T>{*const_cast<T*>(place)}.load(std::memory_order_relaxed);
#endif
}

/// Stores `desired` if the place holds the bits of `expected`. Returns what it held, as all below do.
template <atomic_number T>
ROWMILL_FUNCTION T atomic_compare_exchange(T* place, std::type_identity_t<T> expected,
                                           std::type_identity_t<T> desired) {
#ifdef __CUDA_ARCH__
  using word = detail::atomic_word<T>;
  return detail::same_bits_as<T>(atomicCAS(reinterpret_cast<word*>(place),
                                           detail::same_bits_as<word>(expected),
                                           detail::same_bits_as<word>(desired)));
#else
  std::atomic_ref<T>{*place}.compare_exchange_strong(expected, desired, std::memory_order_relaxed);
  return expected;
#endif
}

template <atomic_number T>
ROWMILL_FUNCTION T atomic_exchange(T* place, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  using word = detail::atomic_word<T>;
  return detail::same_bits_as<T>(
      atomicExch(reinterpret_cast<word*>(place), detail::same_bits_as<word>(value)));
#else
  return std::atomic_ref<T>{*place}.exchange(value, std::memory_order_relaxed);
#endif
}

template <atomic_number T>
ROWMILL_FUNCTION T atomic_fetch_add(T* place, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  using word = std::conditional_t<std::is_integral_v<T>, detail::atomic_word<T>, T>;
  return static_cast<T>(atomicAdd(reinterpret_cast<word*>(place), static_cast<word>(value)));
#else
  return std::atomic_ref<T>{*place}.fetch_add(value, std::memory_order_relaxed);
#endif
}

template <atomic_number T>
ROWMILL_FUNCTION T atomic_fetch_sub(T* place, std::type_identity_t<T> value) {
  if constexpr (std::is_integral_v<T>) {
    return atomic_fetch_add(place, static_cast<T>(~static_cast<detail::atomic_word<T>>(value) + 1));
  } else {
    return atomic_fetch_add(place, -value);
  }
}

namespace detail {

/// Replaces the place's value with `update(value)`; a value that would stay is not written.
template <class T, class Update>
ROWMILL_FUNCTION T atomic_update(T* place, const Update& update) {
  using word = atomic_word<T>;
  T seen = atomic_load(place);
  while (true) {
    const T next = update(seen);
    if (same_bits_as<word>(next) == same_bits_as<word>(seen)) return seen;
    const T found = atomic_compare_exchange(place, seen, next);
    if (same_bits_as<word>(found) == same_bits_as<word>(seen)) return seen;
    seen = found;
  }
}

}  // namespace detail

template <atomic_number T>
ROWMILL_FUNCTION T atomic_fetch_min(T* place, std::type_identity_t<T> value) {
  return detail::atomic_update(place, [value](T held) { return value < held ? value : held; });
}

template <atomic_number T>
ROWMILL_FUNCTION T atomic_fetch_max(T* place, std::type_identity_t<T> value) {
  return detail::atomic_update(place, [value](T held) { return held < value ? value : held; });
}

template <atomic_number T>
  requires std::integral<T>
ROWMILL_FUNCTION T atomic_fetch_or(T* place, std::type_identity_t<T> bits) {
#ifdef __CUDA_ARCH__
  using word = detail::atomic_word<T>;
  return static_cast<T>(atomicOr(reinterpret_cast<word*>(place), static_cast<word>(bits)));
#else
  return std::atomic_ref<T>{*place}.fetch_or(bits, std::memory_order_relaxed);
#endif
}

template <atomic_number T>
  requires std::integral<T>
ROWMILL_FUNCTION T atomic_fetch_and(T* place, std::type_identity_t<T> bits) {
#ifdef __CUDA_ARCH__
  using word = detail::atomic_word<T>;
  return static_cast<T>(atomicAnd(reinterpret_cast<word*>(place), static_cast<word>(bits)));
#else
  return std::atomic_ref<T>{*place}.fetch_and(bits, std::memory_order_relaxed);
#endif
}

template <atomic_number T>
ROWMILL_FUNCTION void atomic_add(T* place, std::type_identity_t<T> value) {
  atomic_fetch_add(place, value);
}

template <atomic_number T>
ROWMILL_FUNCTION void atomic_store(T* place, std::type_identity_t<T> value) {
  atomic_exchange(place, value);
}

}  // namespace rowmill
