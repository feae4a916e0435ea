// How terms are formed and summed. Numeric kernels are templates on one of these.
#pragma once

#include <rowmill/core/macros.hpp>

#include "core/arithmetic.hpp"
#include "core/dispatch.hpp"

namespace rowmill::spgemm {

template <class Value>
struct plus_times {
  using value_type = Value;

  /// What a sum is before its first term.
  ROWMILL_FUNCTION static Value zero() { return {}; }
  ROWMILL_FUNCTION static Value add(Value sum, Value term) { return plus(sum, term); }
  ROWMILL_FUNCTION static Value multiply(Value a, Value b) { return times(a, b); }
};

/// Calls `function(Semiring{})`: the one list of what numeric kernels are compiled for.
template <class Function>
void dispatch_semiring(type_id value_type, Function&& function) {
  dispatch_value(value_type, [&]<class Value>(std::type_identity<Value>) { function(plus_times<Value>{}); });
}

}  // namespace rowmill::spgemm
