// Run-time names for element types.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace rowmill {

/// `none` stands for the values of a graph, which has none. Those from `int8` on are for columns of tables
/// alone. New types are added at the end.
enum class type_id {
  none,
  int32,
  int64,
  float32,
  float64,
  complex64,
  complex128,
  int8,
  int16,
  uint8,
  uint16,
  uint32,
  uint64,
  boolean,
};

/// The id of `T`, or `none` if it has no id.
template <class T>
inline constexpr type_id type_id_of = std::is_same_v<T, std::int32_t>           ? type_id::int32
                                      : std::is_same_v<T, std::int64_t>         ? type_id::int64
                                      : std::is_same_v<T, float>                ? type_id::float32
                                      : std::is_same_v<T, double>               ? type_id::float64
                                      : std::is_same_v<T, std::complex<float>>  ? type_id::complex64
                                      : std::is_same_v<T, std::complex<double>> ? type_id::complex128
                                      : std::is_same_v<T, std::int8_t>          ? type_id::int8
                                      : std::is_same_v<T, std::int16_t>         ? type_id::int16
                                      : std::is_same_v<T, std::uint8_t>         ? type_id::uint8
                                      : std::is_same_v<T, std::uint16_t>        ? type_id::uint16
                                      : std::is_same_v<T, std::uint32_t>        ? type_id::uint32
                                      : std::is_same_v<T, std::uint64_t>        ? type_id::uint64
                                      : std::is_same_v<T, bool>                 ? type_id::boolean
                                                                                : type_id::none;

/// The types that a matrix's columns can have.
template <class T>
concept index_type = std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::int64_t>;

/// The types that a matrix's values can have.
template <class T>
concept matrix_value =
    std::is_same_v<T, std::int64_t> || std::is_same_v<T, float> || std::is_same_v<T, double> ||
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

/// The bytes in one element; 0 for `none`.
std::size_t size_of(type_id type) noexcept;

/// The short name that the command line uses, such as "i32", "u8", "f64", "c128", "bool" or "none".
std::string_view name_of(type_id type) noexcept;

/// The type that NumPy gives to a product of these two types of matrices: int64 with float32 is float64.
type_id promote(type_id left, type_id right) noexcept;

}  // namespace rowmill
