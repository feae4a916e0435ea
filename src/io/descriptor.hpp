// An open file of the operating system, and the message for a call on one that failed.
#pragma once

#include <unistd.h>

#include <rowmill/core/detail/fail.hpp>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <system_error>
#include <utility>

namespace rowmill::io {

/// "cannot `action` `name`: No space left on device"
[[noreturn]] inline void fail_system_call(std::string_view action, std::string_view name, int code = errno) {
  detail::fail(error_kind::io_failure, "cannot ", action, " ", name, ": ",
               std::generic_category().message(code));
}

/// Errors call the file `name`.
class descriptor {
 public:
  explicit descriptor(int number = -1) noexcept : number_{number} {}
  descriptor(descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor() {
    if (is_open()) ::close(number_);
  }

  [[nodiscard]] bool is_open() const noexcept { return number_ >= 0; }
  [[nodiscard]] int number() const noexcept { return number_; }

  void write(std::string_view bytes, std::string_view name) const {
    while (!bytes.empty())
      bytes.remove_prefix(count_written(::write(number_, bytes.data(), bytes.size()), name));
  }

  void write_at(std::int64_t position, std::string_view bytes, std::string_view name) const {
    while (!bytes.empty()) {
      const std::size_t count = count_written(::pwrite(number_, bytes.data(), bytes.size(), position), name);
      bytes.remove_prefix(count);
      position += static_cast<std::int64_t>(count);
    }
  }

  /// A network file system may report a full disk only now.
  void finish_writing(std::string_view name) {
    if (::close(std::exchange(number_, -1)) != 0) fail_system_call("write", name);
  }

 private:
  static std::size_t count_written(ssize_t result, std::string_view name) {
    if (result < 0 && errno != EINTR) fail_system_call("write", name);
    return result < 0 ? 0 : static_cast<std::size_t>(result);
  }

  int number_;
};

}  // namespace rowmill::io
