// Values as files hold them: integers with their sign, and the standard complex numbers.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "core/dispatch.hpp"

namespace rowmill::io {

template <class Value>
inline constexpr bool is_complex = false;
template <class Real>
inline constexpr bool is_complex<std::complex<Real>> = true;

std::int64_t file_value_for(wrapping_integer);
float file_value_for(float);
double file_value_for(double);
template <class Real>
std::complex<Real> file_value_for(complex_number<Real>);

/// Calls `function(std::type_identity<Value>{}, std::type_identity<Index>{})`.
template <class Function>
decltype(auto) dispatch_file_types(type_id value_type, type_id index_type, Function&& function) {
  return dispatch_value(value_type, [&]<class Computed>(std::type_identity<Computed>) {
    return dispatch_index(index_type, [&](auto index) {
      return function(std::type_identity<decltype(file_value_for(Computed{}))>{}, index);
    });
  });
}

}  // namespace rowmill::io
