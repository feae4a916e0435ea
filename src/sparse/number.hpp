// A value of any of a matrix's types, and the one rule for which conversions between them lose it.
#pragma once

#include <rowmill/core/macros.hpp>
#include <rowmill/core/types.hpp>

#include <array>
#include <cfloat>
#include <cstddef>
#include <cstdint>

#include "core/arithmetic.hpp"

namespace rowmill::sparse {

struct number {
  /// Room for one value of any type.
  struct alignas(double) storage {
    std::array<std::byte, 2 * sizeof(double)> bytes;
  };

  bool is_integer = false;
  std::int64_t integer = 0;  ///< Kept apart, since a double would round it.
  double real = 0;
  double imag = 0;

  /// The elements of a graph, whose type is `none`, are 1.
  ROWMILL_FUNCTION static number load(const void* values, type_id type, std::int64_t position) {
    const auto* floats = static_cast<const float*>(values);
    const auto* doubles = static_cast<const double*>(values);
    switch (type) {
      case type_id::int64: return {true, static_cast<const std::int64_t*>(values)[position]};
      case type_id::float32: return {false, 0, floats[position]};
      case type_id::float64: return {false, 0, doubles[position]};
      case type_id::complex64: return {false, 0, floats[2 * position], floats[(2 * position) + 1]};
      case type_id::complex128: return {false, 0, doubles[2 * position], doubles[(2 * position) + 1]};
      default: return {true, 1};
    }
  }

  [[nodiscard]] ROWMILL_FUNCTION bool is_zero() const { return integer == 0 && real == 0 && imag == 0; }
  [[nodiscard]] bool is_one() const { return is_integer ? integer == 1 : real == 1 && imag == 0; }

  /// Rounds to `type`. Returns false, and may store anything, if more than rounding would be lost.
  ROWMILL_FUNCTION bool store(void* values, type_id type, std::int64_t position) const {
    auto* floats = static_cast<float*>(values);
    auto* doubles = static_cast<double*>(values);
    switch (type) {
      case type_id::int64: return store_integer(static_cast<std::int64_t*>(values)[position]);
      case type_id::float32: return store_real(floats[position]) && imag == 0;
      case type_id::float64: return store_real(doubles[position]) && imag == 0;
      case type_id::complex64:
        return store_real(floats[2 * position]) && round(imag, floats[(2 * position) + 1]);
      default: return store_real(doubles[2 * position]) && round(imag, doubles[(2 * position) + 1]);
    }
  }

 private:
  ROWMILL_FUNCTION static bool is_infinite(double value) { return value > DBL_MAX || value < -DBL_MAX; }

  template <class Real>
  ROWMILL_FUNCTION static bool round(double from, Real& to) {
    to = static_cast<Real>(from);
    return is_infinite(to) == is_infinite(from);
  }

  template <class Real>
  ROWMILL_FUNCTION bool store_real(Real& to) const {
    if (!is_integer) return round(real, to);
    to = static_cast<Real>(integer);
    return true;
  }

  ROWMILL_FUNCTION bool store_integer(std::int64_t& to) const {
    const bool in_range = real >= -0x1p63 && real < 0x1p63;
    to = is_integer || !in_range ? integer : static_cast<std::int64_t>(real);
    return is_integer || (in_range && static_cast<double>(to) == real && imag == 0);
  }
};

}  // namespace rowmill::sparse
