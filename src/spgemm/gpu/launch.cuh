// Launches a kernel on an executor's stream, and checks the launch.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "core/gpu_runtime.hpp"
#include "spgemm/bound_operators.hpp"
#include "spgemm/gpu/launch_group.hpp"
#include "spgemm/gpu/schedule.hpp"
#include "spgemm/semiring.hpp"

namespace rowmill::spgemm::gpu {

/// Kernels that find columns along with values find columns alone by counting, and dropping the counts.
template <class Function>
void dispatch_for(const window_patterns& window, const window_storage& c, Function function) {
  dispatch_semiring(c.values == nullptr ? semiring_kind::plus_pair : window.semiring, window.value_type,
                    function);
}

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

/// Lets a kernel's blocks take as much dynamic shared memory as the device has.
template <class... Parameters>
auto with_all_shared_memory(void (*kernel)(Parameters...), int device) {
  rowmill::gpu::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           max_dynamic_bytes(rowmill::gpu::limits_of(device)) +
                                               bound_operators::max_tag_bytes),
                      "set up a kernel of the product");
  return kernel;
}

/// Only code that was compiled for Hopper waits as overlap.cuh says: a new card may be running a build for an
/// older one. Older toolkits cannot capture an overlapping launch in a graph.
inline bool can_overlap(const void* kernel, int device) {
  thread_local int requested_device = -1;
  thread_local cudaFuncAttributes compiled{};
  if (device != requested_device) {
    rowmill::gpu::check(cudaFuncGetAttributes(&compiled, kernel), "describe a kernel of the product");
    requested_device = device;
  }
  return compiled.ptxVersion >= 90 && CUDART_VERSION >= 12030;
}

/// The tag of `bound_operators` can take a block past the shared memory that it gets without asking.
inline void allow_tag(const void* kernel, int tagged_bytes) {
  cudaFuncAttributes compiled{};
  rowmill::gpu::check(cudaFuncGetAttributes(&compiled, kernel), "describe a kernel of the product");
  if (tagged_bytes <= compiled.maxDynamicSharedSizeBytes) return;
  rowmill::gpu::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           tuning::block_shared_bytes + bound_operators::max_tag_bytes),
                      "set up a kernel of the product");
}

template <class... Parameters>
void launch(launch_group& group, void (*kernel)(Parameters...), launch_shape shape,
            std::type_identity_t<Parameters>... arguments) {
  if (const int tagged = bound_operators::tagged(shape.shared_bytes); tagged != shape.shared_bytes) {
    if (tagged > tuning::block_shared_bytes / 2) allow_tag(reinterpret_cast<const void*>(kernel), tagged);
    shape.shared_bytes = tagged;
  }
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const auto* code = reinterpret_cast<const void*>(kernel);
  const bool overlaps = std::exchange(group.begun, true) && can_overlap(code, group.exec.device);
  const cudaLaunchConfig_t config{static_cast<unsigned>(shape.blocks),
                                  static_cast<unsigned>(shape.threads),
                                  static_cast<std::size_t>(shape.shared_bytes),
                                  group.exec.stream,
                                  &overlap,
                                  overlaps ? 1U : 0U};
  void* addresses[] = {&arguments...};
  rowmill::gpu::check(cudaLaunchKernelExC(&config, code, addresses), "launch a kernel of the product");
}

template <class... Parameters>
void launch(const cuda_executor& exec, void (*kernel)(Parameters...), launch_shape shape,
            std::type_identity_t<Parameters>... arguments) {
  launch_group alone{exec};
  launch(alone, kernel, shape, arguments...);
}

}  // namespace rowmill::spgemm::gpu
