#include "multiply/floor.hpp"

#include <rowmill/core/buffer.hpp>

#include <cstdint>
#include <vector>

#include "support/timer.hpp"

namespace rowmill::bench {
namespace {

/// A copy reads and writes, so half of the bytes make the same traffic.
double floor_on_gpu(const any_executor& exec, std::size_t bytes, int repeats) {
  const buffer from{exec, 1, bytes / 2};
  const buffer to{exec, 1, bytes / 2};
  return best_seconds(repeats, [&] {
    copy_bytes(exec, to.data(), memory_kind::device, from.data(), memory_kind::device, from.bytes());
    fence(exec);
  });
}

/// The result comes from the executor's pool, as a product's does.
double floor_on_cpu(const any_executor& exec, std::size_t operand_bytes, std::size_t result_bytes,
                    int repeats) {
  const std::vector<std::uint64_t> operands(operand_bytes / sizeof(std::uint64_t), 1);
  const auto result_words = static_cast<std::int64_t>(result_bytes / sizeof(std::uint64_t));
  const auto read_then_write = [&] {
    std::uint64_t sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
    for (std::int64_t index = 0; index < std::ssize(operands); ++index) sum += operands[index];
    buffer result{exec, result_words, sizeof(std::uint64_t)};
    auto* out = static_cast<std::uint64_t*>(result.data());
#pragma omp parallel for simd
    for (std::int64_t index = 0; index < result_words; ++index) out[index] = sum;
    return result;
  };
  return best_seconds(repeats, read_then_write, [](const buffer& /*result*/) {});
}

}  // namespace

double floor_seconds(const any_executor& exec, std::size_t operand_bytes, std::size_t result_bytes,
                     int repeats) {
  return exec.cuda() != nullptr ? floor_on_gpu(exec, operand_bytes + result_bytes, repeats)
                                : floor_on_cpu(exec, operand_bytes, result_bytes, repeats);
}

}  // namespace rowmill::bench
