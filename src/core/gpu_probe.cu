// An empty kernel: if it loads on a device, so do all of this build's kernels.
#include "core/gpu_runtime.hpp"

namespace rowmill::gpu {
namespace {
__global__ void do_nothing() {}
}  // namespace

int probe_kernel_image() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, do_nothing);
}

}  // namespace rowmill::gpu
