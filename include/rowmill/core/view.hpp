// Views borrow memory. They are trivially copyable and may enter kernels.
#pragma once

#include <rowmill/core/detail/bounds.hpp>
#include <rowmill/core/macros.hpp>
#include <rowmill/core/memory.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace rowmill {

/// The last index is contiguous.
struct row_major {};
/// The first index is contiguous.
struct column_major {};
/// Each index has a stride of its own.
struct strided {};

/// The most indices of a view, an array or a range.
inline constexpr int max_rank = 4;

/// One number for each dimension.
template <int Rank>
using extents = std::array<std::int64_t, static_cast<std::size_t>(Rank)>;

/// Elements of type `T`, which may be const, under 0 to 4 indices.
template <class T, int Rank = 1, class Space = host_memory, class Layout = row_major>
class view {
  static_assert(0 <= Rank && Rank <= max_rank, "a view has 0 to 4 indices");
  static constexpr bool has_strides = std::is_same_v<Layout, strided>;

 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using memory_space = Space;
  using layout = Layout;
  static constexpr int rank = Rank;

  view() = default;

  /// Wraps contiguous elements.
  template <std::integral... Extents>
    requires(sizeof...(Extents) == Rank && !has_strides)
  ROWMILL_FUNCTION explicit(Rank == 0) view(T* data, Extents... shape)
      : data_{data}, extents_{static_cast<std::int64_t>(shape)...} {}

  ROWMILL_FUNCTION view(T* data, const extents<Rank>& shape)
    requires(!has_strides)
      : data_{data}, extents_{shape} {}

  /// Wraps elements that lie `strides` elements apart.
  ROWMILL_FUNCTION view(T* data, const extents<Rank>& shape, const extents<Rank>& strides)
    requires has_strides
      : data_{data}, extents_{shape}, strides_{strides} {}

  /// Adds const, or forgets the layout. Below rank 2 the contiguous layouts are the same.
  template <class Other, class OtherLayout>
    requires((std::is_same_v<Other, T> || std::is_same_v<const Other, T>) &&
             (std::is_same_v<OtherLayout, Layout> || has_strides ||
              (Rank < 2 && !std::is_same_v<OtherLayout, strided>)))
  ROWMILL_FUNCTION view(const view<Other, Rank, Space, OtherLayout>& other)
      : data_{other.data()}, extents_{other.shape()}, label_{other.label()} {
    if constexpr (has_strides && Rank > 0) {
      for (int dimension = 0; dimension < Rank; ++dimension) strides_[dimension] = other.stride(dimension);
    }
  }

  [[nodiscard]] ROWMILL_FUNCTION T* data() const { return data_; }
  [[nodiscard]] ROWMILL_FUNCTION extents<Rank> shape() const { return extents_; }

  /// 1 past the rank.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t extent([[maybe_unused]] int dimension) const {
    if constexpr (Rank > 0) {
      if (dimension < Rank) return extents_[dimension];
    }
    return 1;
  }

  /// In elements; 1 past the rank.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t stride(int dimension) const {
    if (dimension >= Rank) return 1;
    if constexpr (has_strides && Rank > 0) {
      return strides_[dimension];
    } else if constexpr (std::is_same_v<Layout, row_major>) {
      return (dimension < 1 ? extent(1) : 1) * (dimension < 2 ? extent(2) : 1) *
             (dimension < 3 ? extent(3) : 1);
    } else {
      return (dimension > 0 ? extent(0) : 1) * (dimension > 1 ? extent(1) : 1) *
             (Rank > 3 && dimension > 2 ? extent(2) : 1);
    }
  }

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t size() const {
    return extent(0) * extent(1) * extent(2) * extent(3);
  }

  /// The name that errors use, or null. The text is on the host.
  [[nodiscard]] ROWMILL_FUNCTION const char* label() const { return label_; }

  /// The same view under a name, which must outlive it.
  [[nodiscard]] ROWMILL_FUNCTION view labelled(const char* name) const {
    view result = *this;
    result.label_ = name;
    return result;
  }

  template <std::integral... Indices>
    requires(sizeof...(Indices) == Rank)
  ROWMILL_FUNCTION T& operator()(Indices... indices) const {
    if constexpr (ROWMILL_CHECK_BOUNDS) detail::require_reachable(Space::kind, label_);
    std::int64_t position = 0;
    [[maybe_unused]] int dimension = 0;
    ((position += distance_to(static_cast<std::int64_t>(indices), dimension++)), ...);
    return data_[position];
  }

  ROWMILL_FUNCTION T& operator[](std::int64_t index) const
    requires(Rank == 1)
  {
    return (*this)(index);
  }

 private:
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t distance_to(std::int64_t index, int dimension) const {
    if constexpr (ROWMILL_CHECK_BOUNDS) {
      detail::require_within(index, index + 1, extent(dimension), dimension, label_);
    }
    return index * stride(dimension);
  }

  T* data_ = nullptr;
  extents<Rank> extents_{};
  extents<has_strides ? Rank : 0> strides_{};
  const char* label_ = nullptr;
};

}  // namespace rowmill
