// Builds error messages. Not part of the interface.
#pragma once

#include <rowmill/core/error.hpp>

#include <cstdint>
#include <string>
#include <string_view>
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

/// Words with fields.
struct phrase {
  std::string text{};
  error_fields fields{};
};

/// Joins texts, integers, phrases and the messages of errors.
template <class... Parts>
phrase compose(const Parts&... parts) {
  phrase whole;
  const auto append = [&whole]<class Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, phrase>) {
      whole.fields.append(part.fields, whole.text.size());
      whole.text += part.text;
    } else if constexpr (std::is_same_v<Part, error>) {
      whole.fields.append(part.fields(), whole.text.size());
      whole.text += part.what();
    } else {
      whole.text += join(part);
    }
  };
  (append(parts), ...);
  return whole;
}

/// The words as one field: see `field_kind`.
phrase field(field_kind kind, std::string_view words, std::string_view name, std::string_view value = {});
phrase option_field(std::string_view name);
phrase choice_field(std::string_view option, std::string_view choice);
phrase operand_field(std::string_view name);
phrase position_field(std::string_view operand, std::int64_t row, std::int64_t column);
phrase index_field(std::int64_t index);

/// "semiring min_plus".
phrase option_with_choice(std::string_view option, std::string_view choice);

template <class... Parts>
[[noreturn]] void fail(error_kind kind, const Parts&... parts) {
  if constexpr (((std::is_same_v<Parts, phrase> || std::is_same_v<Parts, error>) || ...)) {
    const phrase whole = compose(parts...);
    throw error{kind, whole.text, whole.fields};
  } else {
    throw error{kind, join(parts...)};
  }
}

}  // namespace rowmill::detail
