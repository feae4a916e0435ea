#include "core/gpu_runtime.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <rowmill/core/detail/fail.hpp>

namespace rowmill::gpu {
namespace {

/// The driver's stack of contexts. The runtime can go back to a device only by `cudaSetDevice`, which makes a
/// context there: on GPU 0, for a thread that never chose one.
class context_stack {
 public:
  static const context_stack& instance() {
    static const context_stack calls;
    return calls;
  }

  void push(int device) const {
    check(cudaInitDevice(device, 0, 0), "make its context");  // The runtime keeps that alive.
    CUdevice handle = 0;
    CUcontext context = nullptr;
    CUresult status = get_device_(&handle, device);
    if (status == CUDA_SUCCESS) status = retain_(&context, handle);
    if (status == CUDA_SUCCESS) {
      status = push_(context);
      release_(handle);
    }
    check(status, "become the current device");  // The runtime numbers its errors as the driver does.
  }

  void pop() const {
    CUcontext context = nullptr;
    pop_(&context);
  }

 private:
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(driver_, name));
  }

  void* driver_ = dlopen("libcuda.so.1", RTLD_LAZY);  // The runtime has loaded it.
  decltype(&cuDeviceGet) get_device_ = find<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(&cuDevicePrimaryCtxRetain) retain_ =
      find<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(&cuDevicePrimaryCtxRelease) release_ =
      find<decltype(cuDevicePrimaryCtxRelease)>("cuDevicePrimaryCtxRelease_v2");
  decltype(&cuCtxPushCurrent) push_ = find<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent_v2");
  decltype(&cuCtxPopCurrent) pop_ = find<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2");
};

}  // namespace

void check(int status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Otherwise the next launch would report this failure again.
  const auto code = static_cast<cudaError_t>(status);
  const error_kind kind = code == cudaErrorMemoryAllocation         ? error_kind::out_of_memory
                          : code == cudaErrorNoKernelImageForDevice ? error_kind::device_unavailable
                                                                    : error_kind::device_failure;
  detail::fail(kind, "the GPU failed to ", action, ": ", cudaGetErrorString(code));
}

void forget_last_error() noexcept { cudaGetLastError(); }

device_scope::device_scope(int device) {
  limits_of(device);
  forget_last_error();
  int current = 0;
  check(cudaGetDevice(&current), "name the current device");
  if (current == device) return;
  context_stack::instance().push(device);
  pushed_ = true;
}

device_scope::~device_scope() {
  if (pushed_) context_stack::instance().pop();
}

bool has_context() noexcept {
  void* driver = lost_to_fork() ? nullptr : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return false;
  auto* const state_of =
      reinterpret_cast<decltype(&cuDevicePrimaryCtxGetState)>(dlsym(driver, "cuDevicePrimaryCtxGetState"));
  unsigned flags = 0;
  int is_active = 0;
  // It fails before the driver is initialised, and after the last device.
  CUdevice device = 0;
  while (is_active == 0 && state_of != nullptr && state_of(device, &flags, &is_active) == CUDA_SUCCESS)
    ++device;
  dlclose(driver);
  return is_active != 0;
}

void require_usable(int device) {
  const device_scope scope{device};
  check(probe_kernel_image(), "load this build's code");
}

void wait(const cuda_executor& exec) {
  const device_scope scope{exec.device};
  check(cudaStreamSynchronize(exec.stream), "finish its work");
}

void copy(const cuda_executor& exec, void* to, const void* from, std::size_t bytes) {
  const device_scope scope{exec.device};
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, exec.stream), "copy memory");
}

void zero(const cuda_executor& exec, void* data, std::size_t bytes) {
  const device_scope scope{exec.device};
  check(cudaMemsetAsync(data, 0, bytes, exec.stream), "clear memory");
}

}  // namespace rowmill::gpu
