// The indices of a range of any rank, numbered from 0 with the last index running fastest.
#pragma once

#include <rowmill/core/macros.hpp>
#include <rowmill/core/view.hpp>

#include <algorithm>
#include <cstdint>

namespace rowmill::detail {

ROWMILL_FUNCTION constexpr std::int64_t divide_up(std::int64_t count, std::int64_t group) {
  return (count / group) + (count % group != 0 ? 1 : 0);
}

/// Where part `part` begins when `count` things are cut into `parts` nearly equal runs.
ROWMILL_FUNCTION constexpr std::int64_t part_begin(std::int64_t count, std::int64_t parts,
                                                   std::int64_t part) {
  const std::int64_t longer = count % parts;
  return (count / parts * part) + (part < longer ? part : longer);
}

template <int Rank>
struct index_box {
  extents<Rank> begin{};
  extents<Rank> shape{};
  std::int64_t size = 0;

  [[nodiscard]] ROWMILL_FUNCTION extents<Rank> indices_of(std::int64_t number) const {
    extents<Rank> indices = begin;
    for (int dimension = Rank - 1; dimension > 0; --dimension) {
      // A GPU divides several times faster in 32 bits.
      const std::int64_t rest = size <= UINT32_MAX ? static_cast<std::uint32_t>(number) /
                                                         static_cast<std::uint32_t>(shape[dimension])
                                                   : number / shape[dimension];
      indices[dimension] += number - (rest * shape[dimension]);
      number = rest;
    }
    indices[0] += number;
    return indices;
  }

#ifdef __CUDACC__
  /// Calls `body(indices..., more...)` for one number.
  template <class Body, class... More>
  __device__ void visit(std::int64_t number, const Body& body, More&&... more) const {
    const extents<Rank> at = indices_of(number);
    if constexpr (Rank == 1) body(at[0], more...);
    if constexpr (Rank == 2) body(at[0], at[1], more...);
    if constexpr (Rank == 3) body(at[0], at[1], at[2], more...);
    if constexpr (Rank == 4) body(at[0], at[1], at[2], at[3], more...);
  }
#endif

  /// Calls `body(indices..., more...)` for the numbers in [first, last), in order, on the host.
  template <class Body, class... More>
  void visit_run(std::int64_t first, std::int64_t last, const Body& body, More&&... more) const {
    while (first < last) {
      const extents<Rank> at = indices_of(first);
      const std::int64_t count = std::min(last - first, begin.back() + shape.back() - at.back());
      for (std::int64_t index = at.back(), end = index + count; index < end; ++index) {
        if constexpr (Rank == 1) body(std::int64_t{index}, more...);
        if constexpr (Rank == 2) body(at[0], std::int64_t{index}, more...);
        if constexpr (Rank == 3) body(at[0], at[1], std::int64_t{index}, more...);
        if constexpr (Rank == 4) body(at[0], at[1], at[2], std::int64_t{index}, more...);
      }
      first += count;
    }
  }
};

}  // namespace rowmill::detail
