// The one rule by which β·D joins a sum: in `add`, in a product and in a plan's run.
#pragma once

#include <rowmill/core/macros.hpp>

#include <cstdint>

#include "sparse/factor.hpp"
#include "sparse/operators.hpp"

namespace rowmill::sparse {

/// An entry of α·S + β·D that D stores. `scaled_sum` has α already, and is null if S has no term there.
/// D's value at `position` is not read if β is 0.
template <class Value>
ROWMILL_FUNCTION Value with_addend(const Value* scaled_sum, typed_factor<Value> beta, const Value* d_values,
                                   std::int64_t position, addition_kind addition = addition_kind::plus) {
  if (beta.is_zero) return scaled_sum != nullptr ? *scaled_sum : zero_of<Value>(addition);
  const Value addend = beta(d_values[position]);
  return scaled_sum != nullptr ? added(addition, *scaled_sum, addend) : addend;
}

}  // namespace rowmill::sparse
