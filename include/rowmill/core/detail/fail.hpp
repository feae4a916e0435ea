// Builds error messages. Not part of the interface.
#pragma once

#include <rowmill/core/error.hpp>

#include <string>
#include <type_traits>

namespace rowmill::detail {

/// Joins texts and integers.
template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

template <class... Parts>
[[noreturn]] void fail(error_kind kind, const Parts&... parts) {
  throw error{kind, join(parts...)};
}

}  // namespace rowmill::detail
