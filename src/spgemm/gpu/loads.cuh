// Loads and stores, in the forms that compile to the fewest instructions.
#pragma once

#include <cstring>
#include <type_traits>

#include "core/arithmetic.hpp"

namespace rowmill::spgemm::gpu {

/// Reads a struct with the widest loads that its alignment allows; left alone, the compiler reads its fields.
template <class T>
__device__ __forceinline__ T load_whole(const T* from) {
  using part = std::conditional_t<alignof(T) == sizeof(int4), int4, int2>;
  struct parts {
    part all[sizeof(T) / sizeof(part)];
  } loaded;
#pragma unroll
  for (unsigned at = 0; at < sizeof(T) / sizeof(part); ++at)
    loaded.all[at] = reinterpret_cast<const part*>(from)[at];
  T result;
  memcpy(&result, &loaded, sizeof(T));
  return result;
}

template <class T>
__device__ __forceinline__ void store_whole(T* to, const T& whole) {
  static_assert(alignof(T) == sizeof(int4));
  int4 parts[sizeof(T) / sizeof(int4)];
  memcpy(parts, &whole, sizeof(T));
#pragma unroll
  for (unsigned at = 0; at < sizeof(T) / sizeof(int4); ++at) reinterpret_cast<int4*>(to)[at] = parts[at];
}

/// Reads a value that no running kernel writes.
template <class Value>
__device__ Value load_read_only(const Value* from) {
  return __ldg(from);
}

template <class Real>
__device__ complex_number<Real> load_read_only(const complex_number<Real>* from) {
  return {__ldg(&from->real), __ldg(&from->imag)};
}

/// Fetches a line into L2.
__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// An operand's value, unless the semiring needs none.
template <class Semiring, class Value, class Position>
__device__ Value read_value(const Value* values, Position position) {
  if constexpr (Semiring::reads_values) {
    return load_read_only(values + position);
  } else {
    return {};
  }
}

/// The same pointer to global memory, held in registers. In a loop that diverges, a kernel's argument is
/// fetched at each use.
template <class T>
__device__ T* in_registers(T* pointer) {
  pointer += threadIdx.z;  // Always 0, which the compiler does not know.
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

}  // namespace rowmill::spgemm::gpu
