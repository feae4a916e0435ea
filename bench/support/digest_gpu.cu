// The digest's sums on the GPU. They share no code with the library that they check.
#include <array>
#include <numeric>
#include <type_traits>

#include "support/cuda_check.hpp"
#include "support/digest.hpp"

namespace rowmill::bench {
namespace {

constexpr int blocks = 1024;
constexpr int threads = 256;

/// A double `Sum` is the weighted sum; an integer one is the hash.
template <class Sum>
__global__ void sum_blocks(words array, Sum* block_sums) {
  __shared__ Sum parts[threads];
  Sum part = 0;
  for (std::int64_t index = blockIdx.x * threads + threadIdx.x; index < array.count;
       index += std::int64_t{blocks} * threads) {
    if constexpr (std::is_same_v<Sum, double>) {
      part += weighted_term(array, index);
    } else {
      part += hash_term(array, index);
    }
  }
  parts[threadIdx.x] = part;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int other = 1; other < threads; ++other) part += parts[other];
  block_sums[blockIdx.x] = part;
}

template <class Sum>
Sum sum_on_gpu(words array) {
  static Sum* const block_sums = [] {
    Sum* memory = nullptr;
    check(cudaMalloc(&memory, blocks * sizeof(Sum)));
    return memory;
  }();
  sum_blocks<<<blocks, threads>>>(array, block_sums);
  check(cudaGetLastError());
  std::array<Sum, blocks> sums{};
  check(cudaMemcpy(sums.data(), block_sums, sizeof(sums), cudaMemcpyDeviceToHost));
  return std::accumulate(sums.begin(), sums.end(), Sum{});
}

}  // namespace

std::uint64_t hash_on_gpu(words array) { return sum_on_gpu<std::uint64_t>(array); }

double weighted_sum_on_gpu(words array) { return sum_on_gpu<double>(array); }

}  // namespace rowmill::bench
