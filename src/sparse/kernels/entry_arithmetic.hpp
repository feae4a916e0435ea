// What element-wise operations do to one value. They use only operations that IEEE 754 rounds exactly, so the
// CPU and the GPU agree in every bit, which their libraries' pow and hypot do not.
#pragma once

#include <rowmill/sparse/elementwise.hpp>

#include <cmath>
#include <cstdint>

#include "sparse/exact_sum.hpp"
#include "sparse/operators.hpp"

namespace rowmill::sparse {

template <class Value>
ROWMILL_FUNCTION Value negated(Value value) {
  if constexpr (is_ordered<Value>) {
    return -value;
  } else {
    return {-value.real, -value.imag};
  }
}

template <class Real>
ROWMILL_FUNCTION Real divided(Real x, Real y) {
  return x / y;
}

/// Smith's method, which squares nothing.
template <class Real>
ROWMILL_FUNCTION complex_number<Real> divided(complex_number<Real> x, complex_number<Real> y) {
  if (y.imag == 0) return {x.real / y.real, x.imag / y.real};
  if (std::fabs(y.real) < std::fabs(y.imag)) {
    x = {x.imag, -x.real};
    y = {y.imag, -y.real};
  }
  const Real ratio = y.imag / y.real;
  const Real scale = y.real + rounded(y.imag * ratio);
  return {(x.real + rounded(x.imag * ratio)) / scale, (x.imag - rounded(x.real * ratio)) / scale};
}

/// Returns whether the result fits.
template <class Value>
ROWMILL_FUNCTION bool combine_values(binary_op op, Value x, Value y, Value& result) {
  if constexpr (is_ordered<Value>) {
    if (op == binary_op::min || op == binary_op::max) {
      result = op == binary_op::min ? lesser(x, y) : greater(x, y);
      return true;
    }
  }
  if constexpr (std::is_integral_v<Value>) {
    const wrapping_int128 exact = op == binary_op::plus    ? widened(x) + widened(y)
                                  : op == binary_op::minus ? widened(x) - widened(y)
                                                           : exact_product(x, y);
    result = static_cast<Value>(exact);
    return fits_int64(exact);
  } else {
    result = op == binary_op::times    ? times(x, y)
             : op == binary_op::divide ? divided(x, y)
                                       : plus(x, op == binary_op::plus ? y : negated(y));
    return true;
  }
}

template <class Real>
ROWMILL_FUNCTION Real magnitude(complex_number<Real> value) {
  const double real = std::fabs(static_cast<double>(value.real));
  const double imag = std::fabs(static_cast<double>(value.imag));
  if (real == HUGE_VAL || imag == HUGE_VAL) return greatest<Real>;
  const double larger = greater(real, imag);
  const double scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-500 ? 0x1p600 : 1;
  const double x = real * scale;
  const double y = imag * scale;
  return static_cast<Real>(std::sqrt(rounded(x * x) + rounded(y * y)) / scale);
}

/// By squaring. Returns whether the result fits.
template <class Value>
ROWMILL_FUNCTION bool raise_whole(Value base, std::int64_t exponent, Value& result) {
  Value one{};
  if constexpr (is_ordered<Value>) {
    one = 1;
  } else {
    one.real = 1;
  }
  bool fits = true;
  bool has_begun = false;
  result = one;
  const auto count = static_cast<std::uint64_t>(exponent);
  for (std::uint64_t left = exponent < 0 ? -count : count; left != 0;) {
    if (left % 2 != 0) {
      if (!has_begun) result = base;
      if (has_begun) fits = combine_values(binary_op::times, result, base, result) && fits;
      has_begun = true;
    }
    if ((left /= 2) != 0) fits = combine_values(binary_op::times, base, base, base) && fits;
  }
  if (exponent < 0) combine_values(binary_op::divide, one, result, result);
  return fits;
}

/// The unevaluated sum of two doubles, with Dekker's exact operations.
struct double_double {
  double high = 0;
  double low = 0;

  ROWMILL_FUNCTION static double_double sum(double x, double y) {
    const double total = x + y;
    const double of_y = total - x;
    return {total, (x - (total - of_y)) + (y - of_y)};
  }

  ROWMILL_FUNCTION static double_double product(double x, double y) {
    const double_double left = halves(x);
    const double_double right = halves(y);
    const double total = x * y;
    return {total, ((left.high * right.high) - total + (left.high * right.low) + (left.low * right.high)) +
                       (left.low * right.low)};
  }

  ROWMILL_FUNCTION double_double operator+(double_double other) const {
    const double_double leading = sum(high, other.high);
    return sum(leading.high, leading.low + (low + other.low));
  }

  ROWMILL_FUNCTION double_double operator*(double_double other) const {
    const double_double leading = product(high, other.high);
    return sum(leading.high, leading.low + ((high * other.low) + (low * other.high)));
  }

 private:
  ROWMILL_FUNCTION static double_double halves(double value) {
    const double spread = value * (0x1p27 + 1);
    const double leading = spread - (spread - value);
    return {leading, value - leading};
  }
};

/// exp(y·log x), for a finite x > 0 and a finite y.
ROWMILL_FUNCTION inline double raise_positive(double x, double y) {
  constexpr double_double log_two{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
  constexpr double_double third{0x1.5555555555555p-2, 0x1.5555555555555p-56};
  constexpr double_double fifth{0x1.999999999999ap-3, -0x1.999999999999ap-57};
  int twos = 0;
  double fraction = std::frexp(x, &twos);
  if (fraction < 0.7071) {
    fraction *= 2;
    --twos;
  }
  // log f = 2·(s + s³/3 + s⁵/5 + ...), where s = (f − 1) / (f + 1).
  const double_double below = double_double::sum(fraction, 1);
  const double guess = (fraction - 1) / below.high;
  const double_double missed = double_double{fraction - 1} + (below * double_double{-guess});
  const double_double s = double_double::sum(guess, missed.high / below.high);
  const double_double square = s * s;
  double tail = 0;
  for (int odd = 29; odd >= 7; odd -= 2) tail = (tail + (1.0 / odd)) * square.high;
  const double_double series = s + (s * square * (third + (square * (fifth + double_double{tail}))));
  const double_double logarithm = (log_two * double_double{static_cast<double>(twos)}) + (series + series);

  const double estimate = y * logarithm.high;
  if (std::fabs(estimate) > 750) return estimate > 0 ? HUGE_VAL : 0;
  const double doublings = std::rint(estimate / log_two.high);
  const double_double r = (logarithm * double_double{y}) + (log_two * double_double{-doublings});
  // exp r = 1 + r + r²/2·(1 + r/3·(1 + r/4·(...))).
  tail = 0;
  for (int order = 16; order >= 3; --order) tail = (1 + tail) * (r.high * (1.0 / order));
  const double_double exponential = double_double{1} + r + (r * r * double_double::sum(0.5, tail / 2));
  return std::ldexp(exponential.high, static_cast<int>(doublings));
}

/// What C's `pow` gives, to within a unit in the last place.
ROWMILL_FUNCTION inline double raise_real(double x, double y) {
  if (y == 0 || x == 1) return 1;
  if (y == 1) return x;
  if (y == 2) return x * x;
  if (y == -1) return 1 / x;
  if (is_nan(x) || is_nan(y)) return x + y;
  const double size = std::fabs(x);
  if (y == 0.5 && x > 0) return std::sqrt(x);
  const bool is_whole = std::rint(y) == y;
  const bool is_extreme = size == 0 || size == HUGE_VAL;
  if (x < 0 && !is_whole && !is_extreme) return NAN;
  const double result = size == 1                                ? 1
                        : is_extreme || std::fabs(y) == HUGE_VAL ? ((size > 1) == (y > 0) ? HUGE_VAL : 0)
                                                                 : raise_positive(size, y);
  const bool is_odd = is_whole && std::rint(y / 2) != y / 2;
  return is_odd && std::signbit(x) ? -result : result;
}

}  // namespace rowmill::sparse
