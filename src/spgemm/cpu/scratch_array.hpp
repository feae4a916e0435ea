// Default-initialised elements in memory from the executor's resource.
#pragma once

#include <rowmill/core/buffer.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

namespace rowmill::spgemm::cpu {

template <class T>
class scratch_array : public std::span<T> {
 public:
  scratch_array() = default;

  scratch_array(const cpu_executor& exec, std::int64_t count) : memory_{exec, count, sizeof(T)} {
    elements() = {static_cast<T*>(memory_.data()), static_cast<std::size_t>(count)};
    std::uninitialized_default_construct(this->begin(), this->end());
  }

  scratch_array& operator=(scratch_array&& other) noexcept {
    std::swap(elements(), other.elements());
    std::swap(memory_, other.memory_);
    return *this;
  }

  ~scratch_array() { std::destroy(this->begin(), this->end()); }

 private:
  std::span<T>& elements() { return *this; }

  buffer memory_;
};

}  // namespace rowmill::spgemm::cpu
