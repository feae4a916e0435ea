// The CUDA runtime, for code that does not include its headers. gpu_runtime.cpp implements this, or
// gpu_absent.cpp in a build without CUDA.
#pragma once

#include <rowmill/core/executor.hpp>

#include <cstddef>

namespace rowmill::gpu {

/// Makes a device current until the end of the scope. A device that cannot be used is an error.
class device_scope {
 public:
  explicit device_scope(int device);
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope();

 private:
  [[maybe_unused]] int previous_ = -1;  // -1 if the device was current already.
};

/// Throws unless `status`, a `cudaError_t`, is success. `action` completes "the GPU failed to ...".
void check(int status, const char* action);

/// What launches are sized from.
struct device_limits {
  int multiprocessors = 0;
  int shared_bytes_per_block = 0;  ///< With opt-in.
  std::size_t l2_bytes = 0;
};
const device_limits& limits_of(int device);

void wait(const cuda_executor& exec);
void copy(const cuda_executor& exec, void* to, const void* from, std::size_t bytes);
void zero(const cuda_executor& exec, void* data, std::size_t bytes);

/// Succeeds if this build has code for the current device; returns a `cudaError_t`.
int probe_kernel_image();

/// Defined only in a build without CUDA.
[[noreturn]] void fail_without_cuda();

}  // namespace rowmill::gpu
