#include "compat/stream_context.hpp"

#if ROWMILL_HAS_CUDA
#include <cuda_runtime_api.h>
#endif
#include <sys/uio.h>
#include <unistd.h>

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/devices.hpp>

#include <cerrno>

namespace rowmill::compat {
namespace {

void require_pointer(const void* data, std::string_view what) {
  if (data == nullptr) detail::fail(error_kind::invalid_argument, "the pointer to ", what, " is null");
}

/// A build without CUDA may be handed a GPU's memory. The kernel can try a byte of it and survive.
bool faults(const void* data) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(data), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT;
}

#if ROWMILL_HAS_CUDA
cudaPointerAttributes attributes_of(const void* data) {
  cudaPointerAttributes found{};
  gpu::check(cudaPointerGetAttributes(&found, data), "describe a pointer");
  return found;
}

bool reads_any_host_memory(int device) {
  int reads = 0;
  gpu::check(cudaDeviceGetAttribute(&reads, cudaDevAttrPageableMemoryAccess, device), "describe itself");
  return reads != 0;
}

/// Makes `later` wait for all that is on `earlier` now.
cudaError_t order(cudaStream_t earlier, cudaStream_t later) {
  cudaEvent_t event = nullptr;
  cudaError_t status = cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  if (status != cudaSuccess) return status;
  status = cudaEventRecord(event, earlier);
  if (status == cudaSuccess) status = cudaStreamWaitEvent(later, event);
  cudaEventDestroy(event);
  return status;
}
#endif

}  // namespace

stream_context::stream_context() : exec_{cpu_executor{}} {
#if ROWMILL_HAS_CUDA
  int devices = 0;
  if (gpu::lost_to_fork() || cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return;
  int device = 0;
  gpu::check(cudaGetDevice(&device), "name the current device");
  gpu::require_usable(device);
  cudaStream_t stream = nullptr;
  gpu::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream,
                [device](cudaStream_t own) { gpu::clean_up(device, [&] { cudaStreamDestroy(own); }); });
  // The pool is held, since a handle may be destroyed at exit, after the list of pools.
  exec_ = cuda_executor{device, stream, default_device_resource(device)};
#endif
}

bool stream_context::is_captured() const {
#if ROWMILL_HAS_CUDA
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (stream_) gpu::check(cudaStreamIsCapturing(stream_.get(), &status), "describe a stream");
  return status != cudaStreamCaptureStatusNone;
#else
  return stream_ != nullptr;  // There is none.
#endif
}

void stream_context::require_reachable(const void* data, std::string_view what) const {
  require_pointer(data, what);
  if (exec_.cpu() != nullptr && faults(data)) {
    detail::fail(error_kind::invalid_argument, "the pointer to ", what,
                 " is not to host memory, but the handle runs on the CPU: ", find_gpus().reason);
  }
#if ROWMILL_HAS_CUDA
  if (const cuda_executor* cuda = exec_.cuda()) {
    const cudaPointerAttributes found = attributes_of(data);
    if (found.type == cudaMemoryTypeUnregistered ? !reads_any_host_memory(cuda->device)
                                                 : found.devicePointer == nullptr) {
      detail::fail(error_kind::invalid_argument, "the pointer to ", what, " is not to memory that GPU ",
                   cuda->device, " can read: allocate it there, with cudaMalloc");
    }
  }
#endif
}

void stream_context::require_on_host(const void* data, std::string_view what) const {
  if (exec_.cpu() != nullptr) return require_reachable(data, what);
  require_pointer(data, what);
#if ROWMILL_HAS_CUDA
  if (attributes_of(data).type == cudaMemoryTypeDevice) {
    detail::fail(error_kind::invalid_argument, what, " is in GPU memory, but the pointer mode is the host's");
  }
#endif
}

splice::splice(const stream_context& work, cuda_stream caller) : gpu_{work.exec().cuda()}, caller_{caller} {
  if (gpu_ == nullptr) return;
  scope_.emplace(gpu_->device);
#if ROWMILL_HAS_CUDA
  gpu::check(order(caller_, gpu_->stream), "wait for the handle's stream");
#endif
}

splice::~splice() {
#if ROWMILL_HAS_CUDA
  // No status can be given here, so the order is kept the slow way.
  if (gpu_ != nullptr && order(gpu_->stream, caller_) != cudaSuccess) {
    cudaStreamSynchronize(gpu_->stream);
    cudaGetLastError();
  }
#endif
}

}  // namespace rowmill::compat
