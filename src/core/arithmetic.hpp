// The value types as kernels see them, and the two operations whose bits the contract fixes.
#pragma once

#include <rowmill/core/macros.hpp>

#include <cstdint>

namespace rowmill {

/// int64 values are computed unsigned, where wrapping is defined.
using wrapping_integer = std::uint64_t;

/// Laid out as `std::complex`, whose product is not the contract's and does not run on a GPU.
template <class Real>
struct complex_number {
  Real real;
  Real imag;
};

/// Hides a product from the host compiler, which would fuse it into the next sum when it vectorises
/// complex arithmetic, even under -ffp-contract=off.
template <class Real>
ROWMILL_FUNCTION inline Real rounded(Real product) {
#if defined(__CUDA_ARCH__)
#elif defined(__x86_64__)
  asm("" : "+x"(product));
#elif defined(__aarch64__)
  asm("" : "+w"(product));
#else
  asm("" : "+m"(product));
#endif
  return product;
}

template <class Value>
ROWMILL_FUNCTION inline Value plus(Value left, Value right) {
  return left + right;
}

template <class Real>
ROWMILL_FUNCTION inline complex_number<Real> plus(complex_number<Real> left, complex_number<Real> right) {
  return {left.real + right.real, left.imag + right.imag};
}

template <class Value>
ROWMILL_FUNCTION inline Value times(Value left, Value right) {
  return left * right;
}

template <class Real>
ROWMILL_FUNCTION inline complex_number<Real> times(complex_number<Real> left, complex_number<Real> right) {
  return {rounded(left.real * right.real) - rounded(left.imag * right.imag),
          rounded(left.real * right.imag) + rounded(left.imag * right.real)};
}

}  // namespace rowmill
