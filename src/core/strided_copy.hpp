// A copy between two strided blocks in one memory, which do not overlap.
#pragma once

#include <rowmill/core/executor.hpp>
#include <rowmill/core/macros.hpp>
#include <rowmill/core/view.hpp>

#include <cstdint>

namespace rowmill {

struct strided_copy {
  char* to = nullptr;
  const char* from = nullptr;
  extents<max_rank> shape{};
  extents<max_rank> to_strides{};  ///< In bytes, as the source's are.
  extents<max_rank> from_strides{};
  std::int64_t element_bytes = 0;

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t size() const {
    return shape[0] * shape[1] * shape[2] * shape[3];
  }

  /// The bytes from the first element to the one with this number, the last index running fastest.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t distance_to(std::int64_t number,
                                                          const extents<max_rank>& strides) const {
    std::int64_t distance = 0;
    for (std::size_t dimension = max_rank - 1; dimension > 0; --dimension) {
      if (number < shape[dimension]) return distance + (number * strides[dimension]);
      const std::int64_t rest = number / shape[dimension];
      distance += (number - (rest * shape[dimension])) * strides[dimension];
      number = rest;
    }
    return distance + (number * strides[0]);
  }
};

void run(const cpu_executor& exec, const strided_copy& copy);
void run(const cuda_executor& exec, const strided_copy& copy);

}  // namespace rowmill
