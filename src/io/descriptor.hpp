// An open file of the operating system, and the message for a call on one that failed.
#pragma once

#include <unistd.h>

#include <rowmill/core/detail/fail.hpp>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

namespace rowmill::io {

/// "cannot `action` `name`: No space left on device"
[[noreturn]] inline void fail_system_call(std::string_view action, std::string_view name, int code = errno) {
  detail::fail(error_kind::io_failure, "cannot ", action, " ", name, ": ",
               std::generic_category().message(code));
}

class descriptor {
 public:
  explicit descriptor(int number = -1) noexcept : number_{number} {}
  descriptor(descriptor&& other) noexcept : number_{other.release()} {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor() {
    if (is_open()) ::close(number_);
  }

  [[nodiscard]] bool is_open() const noexcept { return number_ >= 0; }
  [[nodiscard]] int number() const noexcept { return number_; }
  [[nodiscard]] int release() noexcept { return std::exchange(number_, -1); }

 private:
  int number_;
};

}  // namespace rowmill::io
