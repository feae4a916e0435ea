// Range loops and reductions on CUDA. A reduction's grid depends on the range's size alone, and a second
// kernel joins the blocks' results, so its bits are the same on each run.
#pragma once

#include <cuda_runtime.h>

#include <rowmill/core/array.hpp>
#include <rowmill/core/detail/launch.hpp>
#include <rowmill/parallel/detail/gpu_collectives.cuh>
#include <rowmill/parallel/policy.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace rowmill::detail {

inline constexpr int range_block_threads = 256;
inline constexpr std::int64_t max_blocks = INT32_MAX;
/// Several waves on any GPU, so that a partial last wave costs little.
inline constexpr std::int64_t most_reducing_blocks = 8192;

struct launch_shape {
  std::int64_t blocks = 0;
  dim3 threads{range_block_threads};
  std::size_t shared_bytes = 0;
};

/// Launches and checks. With no blocks it only checks that the device can be used.
template <class... Parameters, class... Arguments>
void launch(const cuda_executor& exec, std::string_view label, const launch_shape& shape,
            void (*kernel)(Parameters...), const Arguments&... arguments) {
  const auto start = [&]() -> int {
    if (shape.blocks == 0) return cudaSuccess;
    kernel<<<static_cast<unsigned>(shape.blocks), shape.threads, shape.shared_bytes, exec.stream>>>(
        arguments...);
    return cudaGetLastError();
  };
  launch_on_device(exec, label, start);
}

template <int Rank, class Body>
__global__ void __launch_bounds__(range_block_threads)
    range_for_kernel(const index_box<Rank> indices, std::int64_t first, const Body body) {
  const std::int64_t number = first + (std::int64_t{blockIdx.x} * range_block_threads) + threadIdx.x;
  if (number < indices.size) indices.visit(number, body);
}

template <index_policy Policy, class Body>
void run_for(const cuda_executor& exec, std::string_view label, const Policy& policy, const Body& body) {
  constexpr int rank = std::tuple_size_v<decltype(policy.indices().shape)>;
  const std::int64_t blocks = divide_up(policy.indices().size, range_block_threads);
  for (std::int64_t first = 0; first <= blocks; first += max_blocks) {
    launch(exec, label, {std::min(blocks - first, max_blocks)}, range_for_kernel<rank, Body>,
           policy.indices(), first * range_block_threads, body);
  }
}

template <int Rank, class Body, class Reducer, class T>
__global__ void __launch_bounds__(range_block_threads)
    range_reduce_kernel(const index_box<Rank> indices, const Body body, const Reducer reducer, T* partials) {
  T partial = reducer.identity();
  for_strided((std::int64_t{blockIdx.x} * range_block_threads) + threadIdx.x, indices.size,
              std::int64_t{gridDim.x} * range_block_threads,
              [&](std::int64_t number) { indices.visit(number, body, partial); });
  partial = block_reduce(partial, reducer);
  if (threadIdx.x == 0) partials[blockIdx.x] = partial;
}

template <class Reducer, class T>
__global__ void __launch_bounds__(range_block_threads)
    join_kernel(const Reducer reducer, const T* partials, std::int64_t count, T* result) {
  T total = reducer.identity();
  for_strided(threadIdx.x, count, range_block_threads,
              [&](std::int64_t block) { reducer.join(total, partials[block]); });
  total = block_reduce(total, reducer);
  if (threadIdx.x == 0) *result = total;
}

/// Calls `produce(place)`, which leaves a result on the GPU, and brings it to the reducer's own place by way
/// of `staging` if that is on the host.
template <class Reducer, class T, class Produce>
void deliver(const cuda_executor& exec, const Reducer& reducer, T* staging, const Produce& produce) {
  const bool to_host = Reducer::memory_space::kind == memory_kind::host && reducer.result != nullptr;
  // A kernel reads it for the host, and compute-sanitizer would object to padding that nobody wrote.
  if (to_host && std::is_class_v<T> && !std::has_unique_object_representations_v<T>)
    zero_bytes(exec, staging, sizeof(T));
  produce(to_host ? staging : reducer.result);
  if (to_host) copy_bytes(exec, reducer.result, memory_kind::host, staging, memory_kind::device, sizeof(T));
}

/// Calls `fill(partials)`, which leaves `blocks` partial results on the GPU, and joins them.
template <class Reducer, class Fill>
void reduce_blocks(const cuda_executor& exec, std::string_view label, std::int64_t blocks,
                   const Reducer& reducer, const Fill& fill) {
  using value = typename Reducer::value_type;
  const array<value, 1, device_memory> partials{exec, uninitialized, blocks + 1};
  fill(partials.data());
  deliver(exec, reducer, partials.data() + blocks, [&](value* place) {
    launch(exec, label, {1}, join_kernel<Reducer, value>, reducer, partials.data(), blocks, place);
  });
}

template <index_policy Policy, class Body, class Reducer>
void run_reduce(const cuda_executor& exec, std::string_view label, const Policy& policy, const Body& body,
                const Reducer& reducer) {
  using value = typename Reducer::value_type;
  constexpr int rank = std::tuple_size_v<decltype(policy.indices().shape)>;
  const std::int64_t blocks =
      std::min(divide_up(policy.indices().size, range_block_threads), most_reducing_blocks);
  reduce_blocks(exec, label, blocks, reducer, [&](value* partials) {
    launch(exec, label, {blocks}, range_reduce_kernel<rank, Body, Reducer, value>, policy.indices(), body,
           reducer, partials);
  });
}

}  // namespace rowmill::detail
