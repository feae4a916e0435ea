// A few bytes from a GPU to the host, sooner than a copy and a wait bring them: a kernel stores them in
// pinned memory, where the host polls for them. Work that is queued behind that kernel runs on meanwhile.
#pragma once

#include <rowmill/core/executor.hpp>

#include <cstddef>
#include <cstdint>

namespace rowmill::gpu {

/// What a kernel needs to send mail. Each word carries four bytes and the stamp, so no fence is needed.
struct mail_address {
  std::uint64_t* words = nullptr;
  std::uint32_t stamp = 0;
  const std::uint32_t* contents = nullptr;
  int count = 0;

#ifdef __CUDACC__
  /// All threads of one block call it.
  __device__ void send() const {
    for (auto at = static_cast<int>(threadIdx.x); at < count; at += static_cast<int>(blockDim.x))
      static_cast<volatile std::uint64_t*>(words)[at] = (std::uint64_t{stamp} << 32U) | contents[at];
  }
#endif
};

class mail {
 public:
  static constexpr std::size_t max_bytes = 2048;

  /// Whether these bytes of device memory can go by mail.
  static bool takes(const void* contents, std::size_t bytes) {
    return bytes <= max_bytes &&
           (reinterpret_cast<std::uintptr_t>(contents) | bytes) % sizeof(std::uint32_t) == 0;
  }

  /// It borrows the executor, whose device must be current while it lasts.
  mail(const cuda_executor& exec, const void* contents, std::size_t bytes);
  mail(const mail&) = delete;
  mail& operator=(const mail&) = delete;
  ~mail();

  /// For one kernel on the executor's stream, in place of `send`.
  [[nodiscard]] const mail_address& address() const { return address_; }

  void send() const;

  /// Waits for the sender, and so for all that was queued before it.
  void receive(void* to);

 private:
  const cuda_executor& exec_;
  mail_address address_;
  bool has_arrived_ = false;
};

/// Copies from the device to the host, and waits.
void fetch(const cuda_executor& exec, void* to, const void* from, std::size_t bytes);

}  // namespace rowmill::gpu
