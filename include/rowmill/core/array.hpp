// Arrays own memory. They are move-only; kernels capture their `view()`.
#pragma once

#include <rowmill/core/buffer.hpp>
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/view.hpp>

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace rowmill {

/// Asks for an array that is not filled with zeros.
struct uninitialized_t {};
inline constexpr uninitialized_t uninitialized{};

namespace detail {

/// The product of the extents. A negative one, or a product past 64 bits, is an error.
template <class Extents>
std::int64_t count_elements(const Extents& shape) {
  std::int64_t count = 1;
  bool overflows = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail(error_kind::invalid_argument, "an extent cannot be ", extent);
    overflows = (extent != 0 && (overflows || count > INT64_MAX / extent));
    if (!overflows) count *= extent;
  }
  if (!overflows) return count;
  std::string text;
  for (const std::int64_t extent : shape) text += join(text.empty() ? "" : " x ", extent);
  fail(error_kind::overflow, text, " elements are too many to count in 64 bits");
}

}  // namespace detail

/// `array<float, 2>{exec, "label", uninitialized, rows, cols}`; the label and the tag are optional.
template <class T, int Rank = 1, class Space = host_memory, class Layout = row_major>
class array {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> && alignof(T) <= 16);
  static_assert(!std::is_same_v<Layout, strided>, "an array is contiguous: take a subview for strides");

 public:
  using value_type = T;
  using memory_space = Space;
  using view_type = rowmill::view<T, Rank, Space, Layout>;

  array() = default;

  array(const executor_for<Space> auto& exec, std::string_view label, uninitialized_t /*tag*/,
        const extents<Rank>& shape)
      : storage_{exec, detail::count_elements(shape), sizeof(T)},
        label_{label.empty() ? nullptr : std::make_unique<const std::string>(label)},
        shape_{shape} {}

  template <executor_for<Space> Executor, std::integral... Extents>
    requires(sizeof...(Extents) == Rank)
  array(const Executor& exec, std::string_view label, uninitialized_t tag, Extents... shape)
      : array{exec, label, tag, extents<Rank>{static_cast<std::int64_t>(shape)...}} {}

  template <executor_for<Space> Executor, std::integral... Extents>
    requires(sizeof...(Extents) == Rank)
  array(const Executor& exec, uninitialized_t tag, Extents... shape)
      : array{exec, std::string_view{}, tag, shape...} {}

  template <executor_for<Space> Executor, std::integral... Extents>
    requires(sizeof...(Extents) == Rank)
  array(const Executor& exec, std::string_view label, Extents... shape)
      : array{exec, label, uninitialized, shape...} {
    zero_bytes(exec, storage_.data(), storage_.bytes());
  }

  template <executor_for<Space> Executor, std::integral... Extents>
    requires(sizeof...(Extents) == Rank)
  explicit(Rank == 0) array(const Executor& exec, Extents... shape)
      : array{exec, std::string_view{}, shape...} {}

  /// Takes over memory that holds `T`s in `Space`.
  explicit array(buffer storage)
    requires(Rank == 1)
      : storage_{std::move(storage)}, shape_{static_cast<std::int64_t>(storage_.bytes() / sizeof(T))} {}

  array(array&& other) noexcept { *this = std::move(other); }
  array& operator=(array&& other) noexcept {
    storage_ = std::move(other.storage_);
    label_ = std::move(other.label_);
    shape_ = std::exchange(other.shape_, {});
    return *this;
  }
  array(const array&) = delete;
  array& operator=(const array&) = delete;
  ~array() = default;

  [[nodiscard]] T* data() const { return static_cast<T*>(storage_.data()); }
  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(storage_.bytes() / sizeof(T)); }
  [[nodiscard]] std::int64_t extent(int dimension) const { return view().extent(dimension); }
  [[nodiscard]] std::string_view label() const { return label_ ? *label_ : std::string_view{}; }

  [[nodiscard]] view_type view() const {
    return view_type{data(), shape_}.labelled(label_ ? label_->c_str() : nullptr);
  }

  /// Gives the memory up, and leaves the array empty.
  [[nodiscard]] buffer release() && {
    shape_ = {};
    return std::move(storage_);
  }

 private:
  buffer storage_;
  std::unique_ptr<const std::string> label_;  // Views point at it, so it must not move with the array.
  extents<Rank> shape_{};
};

}  // namespace rowmill
