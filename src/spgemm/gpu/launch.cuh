// Launches a kernel on an executor's stream, and checks the launch.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/gpu_runtime.hpp"
#include "spgemm/gpu/row_classes.hpp"

namespace rowmill::spgemm::gpu {

struct launch_shape {
  std::int64_t blocks;
  int threads;
  int shared_bytes = 0;
};

/// A warp for each of `items`.
inline launch_shape warp_each(std::int64_t items, int warps, int shared_bytes_per_warp = 0) {
  return {(items + warps - 1) / warps, warps * warp_size, warps * shared_bytes_per_warp};
}

/// A thread for each of `items`.
inline launch_shape thread_each(std::int64_t items, int threads = tuning::plain_threads) {
  return {(items + threads - 1) / threads, threads};
}

/// Caps the share of on-chip memory that a kernel's blocks take. The rest is L1 cache.
template <class... Parameters>
auto with_shared_percent(void (*kernel)(Parameters...), int percent) {
  rowmill::gpu::check(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent),
                      "set up a kernel of the product");
  return kernel;
}

template <class... Parameters>
void launch(const cuda_executor& exec, void (*kernel)(Parameters...), launch_shape shape,
            std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {&arguments...};
  rowmill::gpu::check(cudaLaunchKernel(kernel, static_cast<unsigned>(shape.blocks), shape.threads, addresses,
                                       shape.shared_bytes, exec.stream),
                      "launch a kernel of the product");
}

}  // namespace rowmill::spgemm::gpu
