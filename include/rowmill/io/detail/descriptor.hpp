// An open file of the operating system, and the message for a call on one that failed. Not part of the
// interface.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <poll.h>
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

/// The bytes that a `read` or a `write` moved. One that was interrupted moved none, and so did one that would
/// have blocked, after which this waits for `event`.
inline std::size_t bytes_moved(ssize_t result, int number, short event, std::string_view name) {
  if (result >= 0) return static_cast<std::size_t>(result);
  pollfd ready{number, event, 0};
  if ((errno != EAGAIN || ::poll(&ready, 1, -1) < 0) && errno != EINTR) {
    fail_system_call(event == POLLIN ? "read" : "write", name);
  }
  return 0;
}

inline void write_all(int number, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    bytes.remove_prefix(bytes_moved(::write(number, bytes.data(), bytes.size()), number, POLLOUT, name));
  }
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

  /// Returns fewer `bytes` only at the end of the file.
  std::size_t read(char* to, std::size_t bytes, std::string_view name) const {
    std::size_t done = 0;
    while (done < bytes) {
      const ssize_t got = ::read(number_, to + done, bytes - done);
      if (got == 0) break;
      done += bytes_moved(got, number_, POLLIN, name);
    }
    return done;
  }

  void write(std::string_view bytes, std::string_view name) const { write_all(number_, bytes, name); }

  void write_at(std::int64_t position, std::string_view bytes, std::string_view name) const {
    while (!bytes.empty()) {
      const std::size_t count =
          bytes_moved(::pwrite(number_, bytes.data(), bytes.size(), position), number_, POLLOUT, name);
      bytes.remove_prefix(count);
      position += static_cast<std::int64_t>(count);
    }
  }

  /// A network file system may report a full disk only now.
  void finish_writing(std::string_view name) {
    if (::close(std::exchange(number_, -1)) != 0) fail_system_call("write", name);
  }

 private:
  int number_;
};

}  // namespace rowmill::io
