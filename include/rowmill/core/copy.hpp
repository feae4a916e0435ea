// Deep copies and host mirrors. They are compiled into the library, so a g++ program can reach GPU memory.
#pragma once

#include <rowmill/core/array.hpp>
#include <rowmill/core/view.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace rowmill {
namespace detail {

/// A view of any type, padded to the largest rank.
struct untyped_view {
  const void* data = nullptr;
  extents<max_rank> shape{1, 1, 1, 1};
  extents<max_rank> strides{};  ///< In bytes.
  memory_kind memory = memory_kind::host;
  int rank = 0;
  const char* label = nullptr;
};

void copy_elements(const any_executor& exec, const untyped_view& to, const untyped_view& from,
                   std::size_t element_bytes);
/// `value` is on the host.
void fill_elements(const any_executor& exec, const untyped_view& to, const void* value,
                   std::size_t element_bytes);

template <class T, int Rank, class Space, class Layout>
view<T, Rank, Space, Layout> view_of(const view<T, Rank, Space, Layout>& elements) {
  return elements;
}
template <class Owner>
typename Owner::view_type view_of(const Owner& owner) {
  return owner.view();
}

/// A view, an array or a mirror.
template <class T>
concept viewable = requires(const T& elements) { detail::view_of(elements); };

// nvcc 12.4 mixes up aliases of a bare decltype.
template <class T>
struct view_type_for {
  using type = decltype(view_of(std::declval<const T&>()));
};
template <viewable T>
using view_type_of = typename view_type_for<T>::type;

template <class View>
untyped_view without_type(const View& elements) {
  untyped_view result{elements.data(), {}, {}, View::memory_space::kind, View::rank, elements.label()};
  for (int dimension = 0; dimension < max_rank; ++dimension) {
    result.shape[dimension] = elements.extent(dimension);
    result.strides[dimension] = elements.stride(dimension) * std::int64_t{sizeof(*elements.data())};
  }
  return result;
}

}  // namespace detail

/// Copies between views or arrays of one shape, with any layouts; they may overlap. A GPU's executor reaches
/// the host too. When it returns, a source on the host may be changed and a destination there may be read.
template <detail::viewable To, detail::viewable From>
void deep_copy(const any_executor& exec, const To& to, const From& from) {
  using target = detail::view_type_of<To>;
  using source = detail::view_type_of<From>;
  static_assert(std::is_same_v<typename target::element_type, typename source::value_type>,
                "the element types differ, or the destination is const");
  static_assert(target::rank == source::rank, "the ranks differ");
  detail::copy_elements(exec, detail::without_type(detail::view_of(to)),
                        detail::without_type(detail::view_of(from)), sizeof(typename target::value_type));
}

/// Sets every element.
template <detail::viewable To>
void deep_copy(const any_executor& exec, const To& to,
               const typename detail::view_type_of<To>::value_type& value) {
  static_assert(!std::is_const_v<typename detail::view_type_of<To>::element_type>);
  detail::fill_elements(exec, detail::without_type(detail::view_of(to)), &value, sizeof(value));
}

/// Reads the element of a view of rank 0.
template <detail::viewable From>
  requires(detail::view_type_of<From>::rank == 0)
void deep_copy(const any_executor& exec, typename detail::view_type_of<From>::value_type& to,
               const From& from) {
  deep_copy(exec, view<std::remove_reference_t<decltype(to)>, 0>{&to}, from);
}

/// Elements on the host that stand for a view's: an array of its own, or else the very same memory.
template <class T, int Rank = 1, class Layout = row_major>
class mirror {
  using packed = std::conditional_t<std::is_same_v<Layout, strided>, row_major, Layout>;

 public:
  using view_type = rowmill::view<T, Rank, host_memory, Layout>;
  using array_type = array<std::remove_const_t<T>, Rank, host_memory, packed>;

  explicit mirror(view_type same) : view_{same} {}
  explicit mirror(array_type own) : own_{std::move(own)}, view_{own_.view()} {}

  [[nodiscard]] view_type view() const { return view_; }
  [[nodiscard]] T* data() const { return view_.data(); }
  [[nodiscard]] std::int64_t size() const { return view_.size(); }
  [[nodiscard]] std::int64_t extent(int dimension) const { return view_.extent(dimension); }
  T& operator()(std::integral auto... indices) const { return view_(indices...); }

 private:
  array_type own_;
  view_type view_;
};

namespace detail {

template <class T, class View>
using mirror_of = mirror<T, View::rank, typename View::layout>;

template <class Mirror, class View>
typename Mirror::array_type array_for(const cpu_executor& host, const View& source) {
  return {host, source.label() != nullptr ? source.label() : "", uninitialized, source.shape()};
}

}  // namespace detail

/// A new array of zeros on the host, with the source's shape.
template <detail::viewable Source>
[[nodiscard]] auto create_mirror(const Source& source, const cpu_executor& host = {}) {
  using original = detail::view_type_of<Source>;
  using result = detail::mirror_of<typename original::value_type, original>;
  auto own = detail::array_for<result>(host, detail::view_of(source));
  zero_bytes(host, own.data(), static_cast<std::size_t>(own.size()) * sizeof(*own.data()));
  return result{std::move(own)};
}

/// The source itself, which must then outlive it, if the host can write to that; or else `create_mirror`.
template <detail::viewable Source>
[[nodiscard]] auto create_mirror_view(const Source& source, const cpu_executor& host = {}) {
  using original = detail::view_type_of<Source>;
  using element = typename original::element_type;
  if constexpr (original::memory_space::kind == memory_kind::host && !std::is_const_v<element>) {
    return detail::mirror_of<element, original>{detail::view_of(source)};
  } else {
    return create_mirror(source, host);
  }
}

/// The source's values on the host: the source itself, which must then outlive it, if it is there already.
template <detail::viewable Source>
[[nodiscard]] auto create_mirror_view_and_copy(const any_executor& exec, const Source& source,
                                               const cpu_executor& host = {}) {
  using original = detail::view_type_of<Source>;
  using result = detail::mirror_of<typename original::element_type, original>;
  if constexpr (original::memory_space::kind == memory_kind::host) {
    fence(exec);
    return result{detail::view_of(source)};
  } else {
    auto own = detail::array_for<result>(host, detail::view_of(source));
    deep_copy(exec, own, source);
    return result{std::move(own)};
  }
}

/// A mirror of a temporary array would outlive it.
template <class T, int Rank, class Space, class Layout>
void create_mirror_view(array<T, Rank, Space, Layout>&&, const cpu_executor& = {}) = delete;
template <class T, int Rank, class Space, class Layout>
void create_mirror_view_and_copy(const any_executor&, array<T, Rank, Space, Layout>&&,
                                 const cpu_executor& = {}) = delete;

}  // namespace rowmill
