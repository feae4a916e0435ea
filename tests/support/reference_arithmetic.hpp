// The contract's sum and product of two values, for the references.
#pragma once

#include <complex>
#include <cstdint>

namespace rowmill::test::reference {

template <class Value>
Value add(Value x, Value y) {
  return x + y;
}
inline std::int64_t add(std::int64_t x, std::int64_t y) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(x) + y);
}

template <class Value>
Value times(Value x, Value y) {
  const volatile Value rounded = x * y;  // No compiler can fuse this into a sum.
  return rounded;
}
inline std::int64_t times(std::int64_t x, std::int64_t y) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(x) * y);
}

template <class Real>
std::complex<Real> times(std::complex<Real> x, std::complex<Real> y) {
  return {times(x.real(), y.real()) - times(x.imag(), y.imag()),
          times(x.real(), y.imag()) + times(x.imag(), y.real())};
}

}  // namespace rowmill::test::reference
