// A borrowed vector whose type is known only at run time, as options take it.
#pragma once

#include <rowmill/core/memory.hpp>
#include <rowmill/core/types.hpp>

#include <cstdint>
#include <ranges>
#include <type_traits>

namespace rowmill {

/// Contiguous elements, or nothing.
struct optional_vector_view {
  const void* data = nullptr;
  std::int64_t size = 0;
  type_id type = type_id::none;
  memory_kind memory = memory_kind::host;

  optional_vector_view() = default;
  optional_vector_view(const void* elements, std::int64_t count, type_id element_type, memory_kind place)
      : data{elements}, size{count}, type{element_type}, memory{place} {}

  /// From an `array` in any memory, or from a contiguous range on the host, such as a `std::vector`.
  template <class Vector>
    requires std::ranges::contiguous_range<const Vector> || requires(const Vector& owner) {
      typename Vector::memory_space;
      owner.view().data();
    }
  optional_vector_view(const Vector& vector)
      : data{vector.data()},
        size{static_cast<std::int64_t>(vector.size())},
        type{type_id_of<std::remove_cvref_t<decltype(*vector.data())>>} {
    static_assert(type_id_of<std::remove_cvref_t<decltype(*vector.data())>> != type_id::none);
    if constexpr (requires { typename Vector::memory_space; }) memory = Vector::memory_space::kind;
  }

  explicit operator bool() const { return type != type_id::none; }
};

}  // namespace rowmill
