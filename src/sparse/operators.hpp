// Minimum and maximum as every kernel takes them, and a semiring's operators chosen at run time.
#pragma once

#include <rowmill/core/macros.hpp>
#include <rowmill/sparse/semiring.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/arithmetic.hpp"

namespace rowmill::sparse {

template <class Value>
inline constexpr bool is_ordered = std::is_arithmetic_v<Value>;

/// A value as the type that orders it: integers are computed unsigned, but compare signed.
template <class Value>
ROWMILL_FUNCTION constexpr auto comparable(Value value) {
  return static_cast<std::conditional_t<std::is_integral_v<Value>, std::int64_t, Value>>(value);
}

template <class Value>
ROWMILL_FUNCTION constexpr bool is_nan(Value value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

template <class Value>
inline constexpr Value greatest =
    std::is_integral_v<Value> ? static_cast<Value>(INT64_MAX) : std::numeric_limits<Value>::infinity();

template <class Value>
inline constexpr Value least =
    std::is_integral_v<Value> ? static_cast<Value>(INT64_MIN) : -std::numeric_limits<Value>::infinity();

/// NaN if either is. Of equals, `kept`.
template <class Value>
ROWMILL_FUNCTION Value lesser(Value kept, Value next) {
  if (is_nan(next)) [[unlikely]]
    return next;  // Apart, so that the choice below needs no branch.
  return comparable(next) < comparable(kept) ? next : kept;
}

template <class Value>
ROWMILL_FUNCTION Value greater(Value kept, Value next) {
  if (is_nan(next)) [[unlikely]]
    return next;
  return comparable(next) > comparable(kept) ? next : kept;
}

/// What a sum is before its first term.
template <class Value>
ROWMILL_FUNCTION Value zero_of(addition_kind addition) {
  if constexpr (is_ordered<Value>) {
    if (addition == addition_kind::min) return greatest<Value>;
    if (addition == addition_kind::max) return least<Value>;
  }
  return {};
}

/// Complex values are always summed.
template <class Value>
ROWMILL_FUNCTION Value added(addition_kind addition, Value sum, Value term) {
  if constexpr (is_ordered<Value>) {
    if (addition == addition_kind::min) return lesser(sum, term);
    if (addition == addition_kind::max) return greater(sum, term);
  }
  return plus(sum, term);
}

template <class Value>
ROWMILL_FUNCTION Value multiplied(multiplication_kind multiplication, Value a, Value b) {
  if (multiplication == multiplication_kind::plus) return plus(a, b);
  if (multiplication == multiplication_kind::times) return times(a, b);
  if (multiplication >= multiplication_kind::first) {
    if (multiplication == multiplication_kind::pair) return 1;
    return multiplication == multiplication_kind::first ? a : b;
  }
  // Adding +0 clears a zero's sign, so the term does not depend on which operand is on the left.
  return (multiplication == multiplication_kind::min ? lesser(a, b) : greater(a, b)) + Value{};
}

}  // namespace rowmill::sparse
