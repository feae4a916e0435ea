// Passes a kernel's work to code that is compiled once. Not part of the interface.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <utility>

namespace rowmill::detail {

template <class Signature>
class function_ref;

/// Borrows a callable for the length of a call. Each kernel costs the compiler one small function here, and
/// dozens in a `std::function`.
template <class Result, class... Arguments>
class function_ref<Result(Arguments...)> {
 public:
  template <class Callable>
  function_ref(const Callable& callable) : callable_{&callable}, call_{call<Callable>} {}

  Result operator()(Arguments... arguments) const {
    return call_(callable_, std::forward<Arguments>(arguments)...);
  }

 private:
  template <class Callable>
  static Result call(const void* callable, Arguments... arguments) {
    return (*static_cast<const Callable*>(callable))(std::forward<Arguments>(arguments)...);
  }

  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace rowmill::detail
