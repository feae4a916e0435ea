#pragma once

#include <rowmill/core/buffer.hpp>

#include <cstdint>

namespace rowmill::spgemm::gpu {

/// Uninitialised device memory for kernels' arguments.
template <class T>
class scratch_array {
 public:
  scratch_array() = default;
  scratch_array(const cuda_executor& exec, std::int64_t count) : storage_{exec, count, sizeof(T)} {}

  [[nodiscard]] T* data() const { return static_cast<T*>(storage_.data()); }
  [[nodiscard]] std::size_t bytes() const { return storage_.bytes(); }

 private:
  buffer storage_;
};

}  // namespace rowmill::spgemm::gpu
