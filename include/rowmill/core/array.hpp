// Arrays own memory. They are move-only; kernels capture their `view()`.
#pragma once

#include <rowmill/core/buffer.hpp>
#include <rowmill/core/view.hpp>

#include <cstdint>
#include <utility>

namespace rowmill {

/// Asks for an array that is not filled with zeros.
struct uninitialized_t {};
inline constexpr uninitialized_t uninitialized{};

template <class T, int Rank = 1, class Space = host_memory, class Layout = row_major>
class array {
 public:
  array() = default;

  array(const executor_for<Space> auto& exec, uninitialized_t /*tag*/, std::int64_t extent)
      : storage_{exec, extent, sizeof(T)} {}

  array(const executor_for<Space> auto& exec, std::int64_t extent) : array{exec, uninitialized, extent} {
    zero_bytes(exec, storage_.data(), storage_.bytes());
  }

  /// Takes over memory that holds `T`s in `Space`.
  explicit array(buffer storage) : storage_{std::move(storage)} {}

  [[nodiscard]] T* data() const { return static_cast<T*>(storage_.data()); }
  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(storage_.bytes() / sizeof(T)); }
  [[nodiscard]] rowmill::view<T, Rank, Space, Layout> view() const { return {data(), size()}; }
  [[nodiscard]] buffer release() && { return std::move(storage_); }

 private:
  buffer storage_;
};

}  // namespace rowmill
