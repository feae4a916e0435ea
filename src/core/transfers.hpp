// Copies between the host and a GPU at the speed of the bus.
#pragma once

#include <rowmill/core/detail/function_ref.hpp>
#include <rowmill/core/executor.hpp>

#include <cstddef>
#include <span>

namespace rowmill {

struct transfer {
  void* to = nullptr;
  const void* from = nullptr;
  std::size_t bytes = 0;
};

/// Makes all the copies, after the work that the device has been given, on up to so many of the host's
/// threads. The caller's own first runs `meanwhile`, which must leave those bytes alone. A CPU as the device
/// just copies.
void run_transfers(const any_executor& device, int threads, std::span<const transfer> uploads,
                   std::span<const transfer> downloads, detail::function_ref<void()> meanwhile);

namespace gpu {

/// Smaller copies are left to CUDA, which stages them itself.
inline constexpr std::size_t min_staged_bytes = std::size_t{1} << 20;

/// `run_transfers` on a GPU.
void stage(const cuda_executor& exec, int threads, std::span<const transfer> uploads,
           std::span<const transfer> downloads, detail::function_ref<void()> meanwhile);

}  // namespace gpu
}  // namespace rowmill
