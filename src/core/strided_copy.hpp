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
  extents<3> shape{};
  extents<3> to_strides{};  ///< In bytes, as the source's are.
  extents<3> from_strides{};
  std::int64_t element_bytes = 0;

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t size() const { return shape[0] * shape[1] * shape[2]; }

  /// The bytes from the first element to the one with this number, the last index running fastest.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t distance_to(std::int64_t number,
                                                          const extents<3>& strides) const {
    if (number < shape[2]) return number * strides[2];
    const std::int64_t line = number / shape[2];
    const std::int64_t plane = line < shape[1] ? 0 : line / shape[1];
    return (plane * strides[0]) + ((line - (plane * shape[1])) * strides[1]) +
           ((number - (line * shape[2])) * strides[2]);
  }
};

void run(const cpu_executor& exec, const strided_copy& copy);
void run(const cuda_executor& exec, const strided_copy& copy);

}  // namespace rowmill
