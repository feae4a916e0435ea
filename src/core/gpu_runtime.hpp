// The CUDA runtime, for code that does not include its headers. gpu_runtime.cpp implements this, or
// gpu_absent.cpp in a build without CUDA.
#pragma once

#include <rowmill/core/error.hpp>
#include <rowmill/core/executor.hpp>

#include <cstddef>
#include <memory>

namespace rowmill::gpu {

/// Makes a device current until the end of the scope, and touches no other. A device that cannot be used is
/// an error. It clears CUDA's last error, which launches and CUB would take for their own.
class device_scope {
 public:
  explicit device_scope(int device);
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope();

 private:
  [[maybe_unused]] bool pushed_ = false;  // Unless the device was current already.
};

/// Calls `release` with the device current, unless CUDA has shut down or stayed with a forked process's
/// parent.
template <class Release>
void clean_up(int device, const Release& release) noexcept {
  try {
    const device_scope scope{device};
    release();
  } catch (const error&) {
    return;
  }
}

/// Whether this process was forked after its parent started CUDA, which then cannot be used.
bool lost_to_fork() noexcept;

/// Whether any library of this process has made a context on some GPU. Asking does not start CUDA.
bool has_context() noexcept;

/// Makes the device's context, and loads code there. It is an error if either fails.
void require_usable(int device);

/// The default resource of a GPU that has no memory pools. Freeing waits for the stream.
std::shared_ptr<device_resource> make_unpooled_resource(int device);

/// Throws unless `status`, a `cudaError_t`, is success. `action` completes "the GPU failed to ...".
void check(int status, const char* action);

void forget_last_error() noexcept;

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

/// Foretells that from a device's compute capability, such as 90.
bool has_code_for(int capability);

/// Defined only in a build without CUDA.
[[noreturn]] void fail_without_cuda();

}  // namespace rowmill::gpu
