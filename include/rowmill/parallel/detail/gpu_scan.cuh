// A scan on CUDA, in one pass over the data and with the same bits on each run.
//
// A block sums its tile and posts the sum. Tiles form groups, one tile for each thread of a block. What
// precedes a tile is the sum before its group, which the previous group's last tile posts, plus the posts of
// the earlier tiles in its group. Unlike a look-back that takes whichever prefix is ready, that order is
// fixed. A block waits only for lower blocks, which a GPU starts first.
#pragma once

#include <rowmill/parallel/detail/gpu_range.cuh>
#include <rowmill/parallel/reducers.hpp>

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace rowmill::detail {

inline constexpr int scan_block_threads = 256;

/// The indices of one thread: their sums stay in registers while the block waits.
template <class T>
inline constexpr int scan_steps = std::clamp<int>(128 / sizeof(T), 1, 16);

/// A value that one block hands to others. Each word carries its own ready bit, so no fence is needed.
template <class T>
struct posted_value {
  static constexpr int words = std::tuple_size_v<words_of<T>>;
  static constexpr std::uint64_t ready = std::uint64_t{1} << 32;
  std::uint64_t slots[words];

  __device__ void post(const T& value) volatile {
    const words_of<T> parts = to_words(value);
    for (int word = 0; word < words; ++word) slots[word] = ready | parts[word];
  }

  __device__ T await() const volatile {
    words_of<T> parts;
    for (std::uint64_t all = 0; all < ready;) {
      all = ready;
      for (int word = 0; word < words; ++word) {
        const std::uint64_t slot = slots[word];
        parts[word] = static_cast<std::uint32_t>(slot);
        all &= slot;
      }
    }
    return from_words<T>(parts);
  }
};

/// The sum of all earlier tiles. All of the block calls it. The slot of a group's last tile, whose own sum
/// nobody needs, holds the sum up to the group's end.
template <class T>
__device__ T sum_of_earlier_tiles(posted_value<T>* posts, const T& tile_sum) {
  const unsigned place = blockIdx.x % scan_block_threads;
  const unsigned group_begin = blockIdx.x - place;
  const bool ends_group = place == scan_block_threads - 1;
  if (threadIdx.x == 0 && !ends_group) posts[blockIdx.x].post(tile_sum);
  T earlier{};
  if (threadIdx.x <= place && group_begin + threadIdx.x > 0) {
    earlier = posts[group_begin + threadIdx.x - 1].await();
  }
  earlier = block_reduce(earlier, reducer<add_up, T, device_memory>{});
  if (threadIdx.x == 0 && ends_group) {
    T through = earlier;
    add_to(through, tile_sum);
    posts[blockIdx.x].post(through);
  }
  return earlier;
}

template <int Rank, class Body, class T>
__global__ void __launch_bounds__(scan_block_threads)
    scan_kernel(const index_box<Rank> indices, const Body body, posted_value<T>* posts, T* total) {
  constexpr int steps = scan_steps<T>;
  const lane_group warp{0, warp_lanes, static_cast<int>(threadIdx.x % warp_lanes)};
  const std::int64_t first =
      (((std::int64_t{blockIdx.x} * scan_block_threads) + threadIdx.x - warp.rank) * steps) + warp.rank;
  const auto left = static_cast<int>(min(indices.size - first, std::int64_t{steps} * warp_lanes + 1));

  T sums[steps]{};
#pragma unroll
  for (int step = 0; step < steps; ++step) {
    if (step * warp_lanes < left) indices.visit(first + (step * warp_lanes), body, sums[step], false);
  }
  T warp_sum{};
#pragma unroll
  for (T& sum : sums) {
    T step_sum;
    sum = warp.sum_before(sum, step_sum);
    add_to(sum, warp_sum);
    add_to(warp_sum, step_sum);
  }

  T tile_sum;
  T before = sum_of_earlier_warps(warp_sum, tile_sum);
  add_to(before, sum_of_earlier_tiles(posts, tile_sum));
#pragma unroll
  for (int step = 0; step < steps; ++step) {
    if (step * warp_lanes >= left) break;
    T sum = before;
    add_to(sum, sums[step]);
    indices.visit(first + (step * warp_lanes), body, sum, true);
    if (step * warp_lanes == left - 1 && total != nullptr) *total = sum;
  }
}

template <index_policy Policy, class Body, class Reducer>
void run_scan(const cuda_executor& exec, std::string_view label, const Policy& policy, const Body& body,
              const Reducer& total) {
  using value = typename Reducer::value_type;
  constexpr int rank = std::tuple_size_v<decltype(policy.indices().shape)>;
  if (policy.indices().size == 0) {
    if (total.result != nullptr) reduce_blocks(exec, label, 0, total, [](value* /*partials*/) {});
    return;
  }
  const std::int64_t tiles = divide_up(policy.indices().size, scan_block_threads * scan_steps<value>);
  if (tiles > most_blocks) {
    fail(error_kind::overflow, "a scan on a GPU takes at most ",
         most_blocks * scan_block_threads * scan_steps<value>, " indices, not ", policy.indices().size);
  }
  // The first slot is aligned for any value, and stages the total.
  const array<posted_value<value>, 1, device_memory> posts{exec, tiles + 1};
  deliver(exec, total, reinterpret_cast<value*>(posts.data()), [&](value* place) {
    launch(exec, label, {tiles, scan_block_threads}, scan_kernel<rank, Body, value>, policy.indices(), body,
           posts.data() + 1, place);
  });
}

}  // namespace rowmill::detail
