// An open file of the operating system, and the message for a call on one that failed.
#pragma once

#include <unistd.h>

#include <rowmill/core/detail/fail.hpp>

#include <cerrno>
#include <cstddef>
#include <string_view>
#include <system_error>
#include <utility>

namespace rowmill::io {

/// "cannot `action` `name`: No space left on device"
[[noreturn]] inline void fail_system_call(std::string_view action, std::string_view name, int code = errno) {
  detail::fail(error_kind::io_failure, "cannot ", action, " ", name, ": ",
               std::generic_category().message(code));
}

/// Calls `write_some(rest, done)` until all is written.
template <class Write>
void write_all(std::string_view bytes, std::string_view name, Write write_some) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written = write_some(bytes.substr(done), done);
    if (written < 0 && errno != EINTR) fail_system_call("write", name);
    if (written > 0) done += static_cast<std::size_t>(written);
  }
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
