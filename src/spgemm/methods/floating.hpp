// For kernels that are not compiled for integers, whose overflow only the driver can judge.
#pragma once

#include <type_traits>

#include "core/dispatch.hpp"

namespace rowmill::spgemm {

/// Calls `function(std::type_identity<Value>{})`. The caller has turned int64 away.
template <class Function>
void dispatch_floating(type_id type, Function&& function) {
  dispatch_value(type, [&]<class Value>(std::type_identity<Value> known) {
    if constexpr (!std::is_integral_v<Value>) function(known);
  });
}

}  // namespace rowmill::spgemm
