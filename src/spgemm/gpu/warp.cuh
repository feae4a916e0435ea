// What the lanes of a warp do together. All 32 lanes call each function, and all get its result.
#pragma once

#include <climits>

#include "core/arithmetic.hpp"
#include "spgemm/gpu/row_bins.hpp"

namespace rowmill::spgemm::gpu {

inline constexpr unsigned all_lanes = ~0U;

/// The most warps that a multiprocessor holds.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
inline constexpr int max_resident_warps = 64;
#elif __CUDA_ARCH__ > 800
inline constexpr int max_resident_warps = 48;
#else
inline constexpr int max_resident_warps = 32;
#endif

/// 2^32 over the golden ratio: its multiples spread evenly, and fall in step with nothing.
inline constexpr unsigned golden_ratio = 2654435769U;

__device__ inline int lane() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ inline int thread_in_grid() { return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x); }
__device__ inline unsigned lanes_below() { return (1U << lane()) - 1; }
__device__ inline unsigned lanes_through() { return (2U << lane()) - 1; }
__device__ inline int warps_in_block() { return static_cast<int>(blockDim.x / warp_size); }

/// Taken from lane 0, which tells the compiler that branches on it do not diverge.
__device__ inline int warp_in_block() {
  return __shfl_sync(all_lanes, static_cast<int>(threadIdx.x / warp_size), 0);
}
__device__ inline int warp_in_grid() {
  return (static_cast<int>(blockIdx.x) * warps_in_block()) + warp_in_block();
}

__device__ inline unsigned lanes_where(bool holds) { return __ballot_sync(all_lanes, holds); }

template <class Value>
__device__ Value from_lane(Value value, int source) {
  return __shfl_sync(all_lanes, value, source);
}

template <class Real>
__device__ complex_number<Real> from_lane(complex_number<Real> value, int source) {
  return {from_lane(value.real, source), from_lane(value.imag, source)};
}

template <class T, class Combine>
__device__ T warp_fold(T value, Combine combine) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(all_lanes, value, distance));
  }
  return value;
}

#if __CUDA_ARCH__ >= 800
__device__ inline int warp_sum(int value) { return __reduce_add_sync(all_lanes, value); }
__device__ inline int warp_min(int value) { return __reduce_min_sync(all_lanes, value); }
__device__ inline int warp_max(int value) { return __reduce_max_sync(all_lanes, value); }
__device__ inline unsigned warp_or(unsigned value) { return __reduce_or_sync(all_lanes, value); }
#else
__device__ inline int warp_sum(int value) {
  return warp_fold(value, [](int a, int b) { return a + b; });
}
__device__ inline int warp_min(int value) {
  return warp_fold(value, [](int a, int b) { return min(a, b); });
}
__device__ inline int warp_max(int value) {
  return warp_fold(value, [](int a, int b) { return max(a, b); });
}
__device__ inline unsigned warp_or(unsigned value) {
  return warp_fold(value, [](unsigned a, unsigned b) { return a | b; });
}
#endif

/// The sum over the lanes below the caller's.
__device__ inline int warp_sum_below(int value) {
  int through = value;
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    // The shuffle itself says whether there is such a lane, which C++ cannot ask.
    asm volatile(
        "{ .reg .s32 lower; .reg .pred exists;"
        "shfl.sync.up.b32 lower|exists, %0, %1, 0, 0xffffffff; @exists add.s32 %0, %0, lower; }"
        : "+r"(through)
        : "r"(distance));
  }
  return through - value;
}

/// Calls `visit(0)` to `visit(count - 1)`, side by side. The loop itself does not diverge.
template <class Visit>
__device__ __forceinline__ void for_each_in_warp(int count, Visit visit) {
#pragma unroll 1
  for (int first = 0; first < count; first += warp_size) {
    if (first + lane() < count) visit(first + lane());
  }
}

/// The same for all threads of a block, which need not stay together.
template <class Visit>
__device__ __forceinline__ void for_each_in_block(int count, Visit visit) {
#pragma unroll 1
  for (auto item = static_cast<int>(threadIdx.x); item < count; item += static_cast<int>(blockDim.x))
    visit(item);
}

/// Appends the items of the lanes where `holds`, side by side and in order, to a list that warps share.
template <class T>
__device__ void append_where(bool holds, T item, T* list, int* list_length) {
  const unsigned lanes = lanes_where(holds);
  if (lanes == 0) return;
  int first = 0;
  if (lane() == 0) first = atomicAdd(list_length, __popc(lanes));
  first = __shfl_sync(all_lanes, first, 0);
  if (holds) list[first + __popc(lanes & lanes_below())] = item;
}

/// Hands out consecutive arrays from a block's dynamic shared memory. Each must be a multiple of 16 bytes.
class shared_arrays {
 public:
  /// The calling warp's part, if every warp has `bytes_per_warp`; with 0, the block's start.
  __device__ explicit shared_arrays(int bytes_per_warp) {
    extern __shared__ __align__(16) unsigned char dynamic_shared[];
    next_ = dynamic_shared + (bytes_per_warp * warp_in_block());
  }

  template <class T>
  __device__ T* take(int count) {
    T* array = reinterpret_cast<T*>(next_);
    next_ += sizeof(T) * count;
    return array;
  }

 private:
  unsigned char* next_;
};

}  // namespace rowmill::spgemm::gpu
