// The one exception that the library throws.
#pragma once

#include <stdexcept>
#include <string>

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

class error : public std::runtime_error {
 public:
  error(error_kind kind, const std::string& message) : std::runtime_error{message}, kind_{kind} {}

  [[nodiscard]] error_kind kind() const noexcept { return kind_; }

 private:
  error_kind kind_;
};

}  // namespace rowmill
