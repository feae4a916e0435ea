// How terms are formed and summed. Numeric kernels are templates on one of these.
#pragma once

#include <rowmill/core/macros.hpp>
#include <rowmill/sparse/semiring.hpp>

#include <cmath>
#include <type_traits>

#include "core/arithmetic.hpp"
#include "core/dispatch.hpp"
#include "sparse/operators.hpp"
#include "spgemm/bound_operators.hpp"

namespace rowmill::spgemm {

using sparse::comparable;
using sparse::greatest;
using sparse::is_nan;
using sparse::is_ordered;
using sparse::least;

template <class Value>
struct plus_times {
  using value_type = Value;

  /// If false, the operands' values may be null, and `multiply` takes anything.
  static constexpr bool reads_values = true;

  /// What a sum is before its first term.
  ROWMILL_FUNCTION static Value zero() { return {}; }
  ROWMILL_FUNCTION static Value add(Value sum, Value term) { return plus(sum, term); }
  ROWMILL_FUNCTION static Value multiply(Value a, Value b) { return times(a, b); }
};

/// Every other semiring that reads values: the one that is bound to the thread.
template <class Value>
struct bound_semiring {
  using value_type = Value;
  static constexpr bool reads_values = true;

  ROWMILL_FUNCTION static Value zero() { return sparse::zero_of<Value>(bound_operators::addition()); }
  ROWMILL_FUNCTION static Value add(Value sum, Value term) {
    return sparse::added(bound_operators::addition(), sum, term);
  }
  ROWMILL_FUNCTION static Value multiply(Value a, Value b) {
    return sparse::multiplied(bound_operators::multiplication(), a, b);
  }
};

struct plus_pair : plus_times<wrapping_integer> {
  static constexpr bool reads_values = false;

  ROWMILL_FUNCTION static value_type multiply(value_type /*a*/, value_type /*b*/) { return 1; }
};

/// Plus-times that leaves −0 where there is no term, and so knows the pattern at no cost in memory. No sum of
/// the contract is −0, since it starts at +0. Here each term is added to +0 first, which gives the same sums.
template <class Real>
struct marking_plus_times : plus_times<Real> {
  ROWMILL_FUNCTION static Real zero() { return -Real{0}; }
  ROWMILL_FUNCTION static Real multiply(Real a, Real b) { return (a * b) + Real{0}; }
  ROWMILL_FUNCTION static bool has_terms(Real sum) { return sum != 0 || !std::signbit(sum); }
};

/// Calls `function(Semiring{})`: the one list of what numeric kernels are compiled for. `value_type` is the
/// result's, so int64 for plus-pair. The entry has refused every other combination.
///
/// The operators are bound while `function` runs. Kernels get them through `gpu::launch`, and the CPU's
/// threads through the `team` of a `task_list`.
template <class Function>
void dispatch_semiring(semiring_kind kind, type_id value_type, Function&& function) {
  if (kind == semiring_kind::plus_pair) return function(plus_pair{});
  dispatch_value(value_type, [&]<class Value>(std::type_identity<Value>) {
    if constexpr (is_ordered<Value>) {
      if (kind != semiring_kind::plus_times && kind != semiring_kind::pattern) {
        const bound_operators bound{operators_of(kind)};
        return function(bound_semiring<Value>{});
      }
    }
    function(plus_times<Value>{});
  });
}

}  // namespace rowmill::spgemm
