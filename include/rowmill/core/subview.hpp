// Views of parts of views.
#pragma once

#include <rowmill/core/detail/bounds.hpp>
#include <rowmill/core/macros.hpp>
#include <rowmill/core/view.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace rowmill {

/// Keeps a whole dimension.
enum class all_t { all };
inline constexpr all_t all = all_t::all;

/// Keeps the indices in [first, second). A `std::pair` serves too.
struct slice {
  std::int64_t first = 0;
  std::int64_t second = 0;
};

namespace detail {

enum class cut_kind { index, range, whole };

template <class Cut>
inline constexpr cut_kind kind_of_cut = std::integral<Cut>           ? cut_kind::index
                                        : std::is_same_v<Cut, all_t> ? cut_kind::whole
                                                                     : cut_kind::range;

/// Elements stay contiguous if, from the slowest dimension on, all that follow a kept one are whole.
template <class Layout, class... Cuts>
inline constexpr bool stays_contiguous = [] {
  const std::array<cut_kind, sizeof...(Cuts)> kinds{kind_of_cut<Cuts>...};
  bool kept = false;
  for (std::size_t step = 0; step != kinds.size(); ++step) {
    const cut_kind kind = kinds[std::is_same_v<Layout, row_major> ? step : kinds.size() - 1 - step];
    if (kept && kind != cut_kind::whole) return false;
    kept = kind != cut_kind::index;
  }
  return !kept || !std::is_same_v<Layout, strided>;
}();

template <class Cut>
ROWMILL_FUNCTION slice slice_of([[maybe_unused]] Cut cut, [[maybe_unused]] std::int64_t extent) {
  if constexpr (kind_of_cut<Cut> == cut_kind::index) {
    return {static_cast<std::int64_t>(cut), static_cast<std::int64_t>(cut) + 1};
  } else if constexpr (kind_of_cut<Cut> == cut_kind::whole) {
    return {0, extent};
  } else {
    return {static_cast<std::int64_t>(cut.first), static_cast<std::int64_t>(cut.second)};
  }
}

}  // namespace detail

/// Takes an index, a `slice` or `all` for each dimension; an index removes its dimension. The result is
/// `strided` unless the kinds of the cuts show that it is contiguous. The host always checks the cuts.
template <class T, int Rank, class Space, class Layout, class... Cuts>
  requires(sizeof...(Cuts) == Rank && Rank > 0)
ROWMILL_FUNCTION auto subview(const view<T, Rank, Space, Layout>& whole, Cuts... cuts) {
  constexpr int rank = (static_cast<int>(!std::integral<Cuts>) + ...);
  T* data = whole.data();
  extents<rank> shape{};
  extents<rank> strides{};
  int from = 0;
  int to = 0;
  const auto apply = [&](auto cut) {
    const slice part = detail::slice_of(cut, whole.extent(from));
#if ROWMILL_CHECK_BOUNDS || !defined(__CUDA_ARCH__)
    detail::require_within(part.first, part.second, whole.extent(from), from, whole.label());
#endif
    data += part.first * whole.stride(from);
    if (!std::integral<decltype(cut)>) {
      shape.data()[to] = part.second - part.first;
      strides.data()[to++] = whole.stride(from);
    }
    ++from;
  };
  (apply(cuts), ...);
  if constexpr (detail::stays_contiguous<Layout, Cuts...>) {
    using layout = std::conditional_t<(rank < 2), row_major, Layout>;
    return view<T, rank, Space, layout>{data, shape}.labelled(whole.label());
  } else {
    return view<T, rank, Space, strided>{data, shape, strides}.labelled(whole.label());
  }
}

}  // namespace rowmill
