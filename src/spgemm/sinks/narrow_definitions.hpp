// The kernels of narrow_kernels.hpp. They are bound by memory, so the CPU's loops must stay free of branches.
#pragma once

#include <rowmill/parallel/range.hpp>

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "sparse/kernels/entries.hpp"
#include "spgemm/sinks/narrow_kernels.hpp"
#include "spgemm/stages/dense_kernels.hpp"

namespace rowmill::spgemm {

/// Calls `function(T{})`.
template <class Function>
decltype(auto) dispatch_narrow(type_id type, Function function) {
  switch (type) {
    case type_id::boolean: return function(bool{});
    case type_id::int8: return function(std::int8_t{});
    case type_id::int16: return function(std::int16_t{});
    case type_id::int32: return function(std::int32_t{});
    case type_id::uint8: return function(std::uint8_t{});
    case type_id::uint16: return function(std::uint16_t{});
    case type_id::uint32: return function(std::uint32_t{});
    case type_id::uint64: return function(std::uint64_t{});
    case type_id::float64: return function(double{});
    default: detail::fail(error_kind::invalid_type, "values cannot be narrowed to ", name_of(type));
  }
}

/// The type that values are moved as, so that one kernel serves each size.
template <class T>
using bits_of =
    std::conditional_t<sizeof(T) == 1, std::uint8_t,
                       std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                          std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

/// An iteration takes every `Lanes`-th value of a tile, so that a warp's accesses are coalesced.
template <class From, class To, int Lanes, int Steps>
struct narrowing_tiles {
  static constexpr std::int64_t lanes = Lanes;
  static constexpr std::int64_t tile = std::int64_t{Lanes} * Steps;
  static constexpr bool may_overflow = std::is_integral_v<To> && !std::is_same_v<To, bool>;

  const From* from;
  To* to;
  std::int64_t count;

  /// 0 if the value fits.
  ROWMILL_FUNCTION static std::uint64_t lost_bits(From value) {
    if constexpr (may_overflow) {
      constexpr unsigned bits = sizeof(To) < sizeof(From) ? 8 * sizeof(To) : 63;
      constexpr std::uint64_t bias = std::is_signed_v<To> ? std::uint64_t{1} << (bits - 1) : 0;
      return (static_cast<std::uint64_t>(value) + bias) >> bits;
    } else {
      return 0;
    }
  }

  ROWMILL_FUNCTION void operator()(std::int64_t thread, std::int64_t& first_misfit) const {
    const From* const values = from;
    To* const narrow = to;
    std::int64_t begin = (thread / lanes * tile) + (thread % lanes);
    const std::int64_t end = begin + tile < count ? begin + tile : count;
    std::uint64_t lost = 0;
    for (std::int64_t at = begin; at < end; at += lanes) {
      const From value = values[at];
      narrow[at] = static_cast<To>(value);
      lost |= lost_bits(value);
    }
    if (lost == 0) return;
    while (lost_bits(values[begin]) == 0) begin += lanes;
    if (begin < first_misfit) first_misfit = begin;
  }

  ROWMILL_FUNCTION void operator()(std::int64_t thread) const {
    std::int64_t none = 0;
    (*this)(thread, none);
  }
};

template <class Executor, class From, class To>
std::int64_t narrow_each(const Executor& exec, const From* from, std::int64_t count, To* to) {
  using tiles = std::conditional_t<sparse::is_gpu<Executor>, narrowing_tiles<From, To, 32, 8>,
                                   narrowing_tiles<From, To, 1, 16384>>;
  const range_policy policy{exec, detail::divide_up(count, tiles::tile) * tiles::lanes};
  std::int64_t first_misfit = unbounded;
  if constexpr (tiles::may_overflow) {
    parallel_reduce(policy, tiles{from, to, count}, min_into(first_misfit));
  } else {
    parallel_for(policy, tiles{from, to, count});
  }
  return first_misfit;
}

template <class Bits>
struct bits_filler {
  Bits* to;
  Bits value;

  ROWMILL_FUNCTION void operator()(std::int64_t at) const { to[at] = value; }
};

template <class Executor, class T>
void fill_with(const Executor& exec, void* to, std::int64_t count, T value) {
  bits_of<T> bits{};
  std::memcpy(&bits, &value, sizeof bits);
  parallel_for(range_policy{exec, count}, bits_filler<bits_of<T>>{static_cast<bits_of<T>*>(to), bits});
}

template <class Bits>
struct bits_scatterer {
  sparse::index_reader columns;
  const Bits* values;
  any_mutable_dense_view to;

  ROWMILL_FUNCTION void operator()(std::int64_t row, std::int64_t entry) const {
    element_of<Bits>(to, row, columns[entry]) = values[entry];
  }
};

template <class Executor>
std::int64_t narrow_kernels<Executor>::convert(const void* from, type_id from_type, std::int64_t count,
                                               void* to, type_id to_type) const {
  if (from_type == type_id::float32 && to_type == type_id::boolean)
    return narrow_each(exec, static_cast<const float*>(from), count, static_cast<bool*>(to));
  if (from_type != type_id::int64 && from_type != type_id::none)
    detail::fail(error_kind::invalid_type, name_of(from_type), " cannot be narrowed to ", name_of(to_type));
  return dispatch_narrow(to_type, [&]<class To>(To) -> std::int64_t {
    if (from_type == type_id::int64)
      return narrow_each(exec, static_cast<const std::int64_t*>(from), count, static_cast<To*>(to));
    fill_with(exec, to, count, To{1});
    return unbounded;
  });
}

template <class Executor>
void narrow_kernels<Executor>::scatter(const any_csr_view& rows, semiring_kind semiring,
                                       const any_mutable_dense_view& to) const {
  dispatch_narrow(to.value_type, [&]<class T>(T zero) {
    if (operators_of(semiring).addition == addition_kind::min) zero = std::numeric_limits<T>::max();
    if (operators_of(semiring).addition == addition_kind::max) zero = std::numeric_limits<T>::lowest();
    fill_with(exec, to.values, to.rows * to.cols, zero);
    const auto* values = static_cast<const bits_of<T>*>(rows.values);
    sparse::for_each_entry(exec, sparse::bounds_of(rows), 0, rows.nnz,
                           bits_scatterer<bits_of<T>>{sparse::columns_of(rows), values, to});
  });
}

template <class Executor>
void narrow_kernels<Executor>::mirror(const any_mutable_dense_view& c) const {
  dispatch_narrow(c.value_type,
                  [&]<class T>(T) { for_each_element(exec, c, element_mirror<bits_of<T>>{c}); });
}

}  // namespace rowmill::spgemm
