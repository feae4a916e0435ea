// A number whose type is known only at run time, as options take it.
#pragma once

#include <rowmill/core/detail/fail.hpp>

#include <complex>
#include <concepts>
#include <cstdint>

namespace rowmill {

/// Holds an integer, a real or a complex number without rounding it. The call that takes it gives it a type.
class any_scalar {
 public:
  template <std::integral Integer>
  constexpr any_scalar(Integer value) : is_integer_{true}, integer_{static_cast<std::int64_t>(value)} {
    if (value > 0 && integer_ < 0) detail::fail(error_kind::overflow, value, " does not fit i64");
  }
  constexpr any_scalar(double value) : value_{value} {}
  constexpr any_scalar(std::complex<double> value) : value_{value} {}
  constexpr any_scalar(std::complex<float> value) : value_{value} {}

  /// Whether it was made from an integer type.
  [[nodiscard]] constexpr bool is_integer() const { return is_integer_; }

  /// The exact value if it was, and otherwise 0.
  [[nodiscard]] constexpr std::int64_t integer() const { return integer_; }

  /// The value; an integer beyond 2^53 is rounded.
  [[nodiscard]] constexpr std::complex<double> value() const {
    return is_integer_ ? static_cast<double>(integer_) : value_;
  }

 private:
  bool is_integer_ = false;
  std::int64_t integer_ = 0;
  std::complex<double> value_{};
};

}  // namespace rowmill
