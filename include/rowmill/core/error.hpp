// The one exception that the library throws.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace rowmill {

/// What went wrong, for programs; `error::what()` says it for people. New kinds are added at the end.
enum class error_kind {
  invalid_argument,    ///< Shapes that do not match, or options that have no meaning.
  invalid_matrix,      ///< Broken structure: a column out of range, falling offsets.
  invalid_type,        ///< A type that the call does not take, or types that do not match.
  invalid_file,        ///< A file's contents break its format.
  io_failure,          ///< A file could not be opened, read or written.
  out_of_memory,       ///< The memory, or the limit set on it, is too small.
  overflow,            ///< A size or a value does not fit its type.
  device_unavailable,  ///< This build or this machine cannot run what was asked for.
  device_failure,      ///< A CUDA call failed.
  cancelled,           ///< A progress callback asked to stop.
};

/// What some words of a message stand for. New kinds are added at the end.
enum class field_kind {
  option,      ///< "top_k", or "a mask": the option `name`.
  choice,      ///< "min_plus": the choice `value` of the option `name`.
  setting,     ///< "to transpose B": giving the option `name` the `value`, which for a flag is true or false.
  operand,     ///< "A", "B", "R", "P", "D" or "the mask", as `name` says too.
  position,    ///< "row 3, column 4 (counted from 0)", in `name`: an operand as given, "the product" or "".
  conversion,  ///< "convert the matrices to a type that can": the type `value` is the one to try.
  index,       ///< "7": the number of a line or a block row, which is `row` when counted from 0.
};

/// Words of a message that another language, or a command line, would put its own way.
struct error_field {
  field_kind kind = field_kind::option;
  std::size_t begin = 0;  ///< Of the words in `what()`, in bytes.
  std::size_t size = 0;
  std::int64_t row = 0;
  std::int64_t column = 0;
  std::array<char, 24> name_text{};  ///< Null-terminated, as the next is.
  std::array<char, 16> value_text{};

  [[nodiscard]] std::string_view name() const noexcept { return name_text.data(); }
  [[nodiscard]] std::string_view value() const noexcept { return value_text.data(); }
};

/// A message's first few fields, in order. They hold no pointer, so they can travel between processes.
struct error_fields {
  std::array<error_field, 8> list{};
  std::size_t count = 0;

  [[nodiscard]] const error_field* begin() const noexcept { return list.data(); }
  [[nodiscard]] const error_field* end() const noexcept { return list.data() + count; }

  /// Appends those of a text that begins at `offset` in this one.
  void append(const error_fields& more, std::size_t offset) noexcept {
    for (error_field field : more) {
      field.begin += offset;
      if (count < list.size()) list[count++] = field;
    }
  }
};

class error : public std::runtime_error {
 public:
  error(error_kind kind, const std::string& message) : std::runtime_error{message}, kind_{kind} {}
  error(error_kind kind, const std::string& message, const error_fields& fields)
      : std::runtime_error{message}, kind_{kind}, fields_{fields} {}

  [[nodiscard]] error_kind kind() const noexcept { return kind_; }
  [[nodiscard]] const error_fields& fields() const noexcept { return fields_; }

  /// The message, with the words of each field replaced by `spell(field, words)`.
  template <class Spell>
  [[nodiscard]] std::string spelled(Spell spell) const {
    const std::string_view text = what();
    std::string result;
    std::size_t done = 0;
    for (const error_field& field : fields_) {
      if (field.begin + field.size > text.size()) break;
      result += text.substr(done, field.begin - done);
      result += spell(field, text.substr(field.begin, field.size));
      done = field.begin + field.size;
    }
    return result += text.substr(done);
  }

 private:
  error_kind kind_;
  error_fields fields_;
};

}  // namespace rowmill
