// Views borrow memory. They are trivially copyable and may enter kernels.
#pragma once

#include <rowmill/core/macros.hpp>
#include <rowmill/core/memory.hpp>

#include <cstdint>
#include <type_traits>

namespace rowmill {

/// The last index is contiguous.
struct row_major {};

template <class T, int Rank = 1, class Space = host_memory, class Layout = row_major>
class view {
  static_assert(Rank == 1);

 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using memory_space = Space;

  view() = default;
  ROWMILL_FUNCTION view(T* data, std::int64_t extent) : data_{data}, extent_{extent} {}

  template <class Other>
    requires std::is_same_v<const Other, T>
  ROWMILL_FUNCTION view(const view<Other, Rank, Space, Layout>& other) : view{other.data(), other.size()} {}

  [[nodiscard]] ROWMILL_FUNCTION T* data() const { return data_; }
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t size() const { return extent_; }
  ROWMILL_FUNCTION T& operator()(std::int64_t index) const { return data_[index]; }
  ROWMILL_FUNCTION T& operator[](std::int64_t index) const { return data_[index]; }

 private:
  T* data_ = nullptr;
  std::int64_t extent_ = 0;
};

}  // namespace rowmill
