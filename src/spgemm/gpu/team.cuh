// The threads that share a row: a whole block, or a few neighbouring lanes. All members call every function.
#pragma once

#include "spgemm/gpu/segments.cuh"

namespace rowmill::spgemm::gpu {

struct team_sums {
  int below;
  int total;
};

/// Each function that combines numbers holds a barrier.
class block_team {
 public:
  static constexpr int lanes = warp_size;  ///< Of one warp.

  struct storage {
    int2 of_warps[2][tuning::max_sorted_products / tuning::sorted_products_per_thread / warp_size];
  };

  __device__ explicit block_team(storage& shared) : shared_{shared} {}

  __device__ static int size() { return static_cast<int>(blockDim.x); }
  __device__ static int member() { return static_cast<int>(threadIdx.x); }
  __device__ static int in_block() { return 0; }
  __device__ static void sync() { __syncthreads(); }

  __device__ team_sums scan(int value) {
    const int below = warp_sum_below(value);
    const team_sums warps = scan_warps(from_lane(below + value, warp_size - 1));
    return {below + warps.below, warps.total};
  }

  /// Of a number that a warp's lanes share.
  __device__ team_sums scan_warps(int value) {
    const int other = exchange({value, 0}, {}).x;
    return {warp_sum(lane() < warp_in_block() ? other : 0), warp_sum(other)};
  }

  /// The least range that takes in all members' own.
  __device__ column_range hull(column_range own) {
    const int2 other = exchange({warp_min(own.first), warp_max(own.last)}, {INT_MAX, -1});
    return {warp_min(other.x), warp_max(other.y)};
  }

 private:
  /// Lane i gets the numbers of warp i. Two arrays are used in turn, which saves a barrier.
  __device__ int2 exchange(int2 own, int2 otherwise) {
    int2* numbers = shared_.of_warps[side_ ^= 1];
    if (lane() == 0) numbers[threadIdx.x / warp_size] = own;
    __syncthreads();
    return lane() < warps_in_block() ? numbers[lane()] : otherwise;
  }

  storage& shared_;
  int side_ = 0;
};

/// The teams of one warp run in step, so all lanes call every function.
template <int Lanes>
struct subwarp_team {
  static constexpr int lanes = Lanes;

  __device__ static int size() { return Lanes; }
  __device__ static int member() { return static_cast<int>(threadIdx.x % Lanes); }
  __device__ static int in_block() { return static_cast<int>(threadIdx.x / Lanes); }
  __device__ static void sync() { __syncwarp(); }

  __device__ static team_sums scan(int value) {
    int through = value;
#pragma unroll
    for (int distance = 1; distance < Lanes; distance *= 2) {
      const int lower = __shfl_up_sync(all_lanes, through, distance, Lanes);
      through += member() >= distance ? lower : 0;
    }
    return {through - value, __shfl_sync(all_lanes, through, Lanes - 1, Lanes)};
  }
};

}  // namespace rowmill::spgemm::gpu
