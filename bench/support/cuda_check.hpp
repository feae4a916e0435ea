// The CUDA runtime's failures, as exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>

namespace rowmill::bench {

/// Throws on a failure, and clears it so that the next attempt starts clean.
inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw std::runtime_error{cudaGetErrorString(status)};
}

}  // namespace rowmill::bench
