// Factors such as α and β.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <variant>

namespace rowmill {

/// A number that a call rounds to its matrices' value type. A fraction for int64 values, or an imaginary part
/// for real ones, is an error there.
struct any_scalar {
  template <std::integral Integer>
    requires(std::signed_integral<Integer> || sizeof(Integer) < sizeof(std::int64_t))
  any_scalar(Integer number) : value{std::int64_t{number}} {}
  template <std::floating_point Real>
  any_scalar(Real number) : value{std::complex<double>{static_cast<double>(number)}} {}
  template <std::floating_point Real>
  any_scalar(std::complex<Real> number) : value{std::complex<double>{number}} {}

  std::variant<std::int64_t, std::complex<double>> value;
};

}  // namespace rowmill
