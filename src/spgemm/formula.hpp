// α and β in the values' type, and the one rule by which they meet an entry.
#pragma once

#include <rowmill/core/any_scalar.hpp>
#include <rowmill/core/macros.hpp>
#include <rowmill/core/types.hpp>

#include <array>
#include <cstddef>
#include <cstring>

#include "core/arithmetic.hpp"

namespace rowmill::spgemm {

/// A factor as kernels take it.
template <class Value>
struct typed_factor {
  Value value{};
  bool is_one = true;
  bool is_zero = false;

  /// A factor of exactly 1 is not applied: it would turn a complex infinity into NaN.
  ROWMILL_FUNCTION Value operator()(Value scaled) const { return is_one ? scaled : times(value, scaled); }
};

/// A scalar rounded to one of the value types.
struct factor {
  alignas(double) std::array<std::byte, sizeof(complex_number<double>)> storage{};
  bool is_one = true;
  bool is_zero = false;

  template <class Value>
  [[nodiscard]] typed_factor<Value> as() const {
    typed_factor<Value> typed{{}, is_one, is_zero};
    std::memcpy(&typed.value, storage.data(), sizeof(Value));
    return typed;
  }
};

/// Refuses, by `name`, a scalar that would lose more than rounding in `type`.
factor factor_of(const any_scalar& scalar, type_id type, const char* name);

/// An entry of α·A·B + β·D that D stores. `scaled_sum` has α already, and is null if the entry has no term.
/// D's value at `position` is not read if β is 0.
template <class Value>
ROWMILL_FUNCTION Value with_addend(const Value* scaled_sum, typed_factor<Value> beta, const Value* d_values,
                                   std::int64_t position) {
  if (beta.is_zero) return scaled_sum != nullptr ? *scaled_sum : Value{};
  const Value addend = beta(d_values[position]);
  return scaled_sum != nullptr ? plus(*scaled_sum, addend) : addend;
}

}  // namespace rowmill::spgemm
