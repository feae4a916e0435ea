// Converts arrays, and finds on the way the first element that is lost.
#pragma once

#include <cstdint>

#include "sparse/kernels/inspect.hpp"
#include "sparse/number.hpp"
#include "sparse/structure_kernels.hpp"

namespace rowmill::sparse {

template <class Executor>
std::int64_t structure_kernels<Executor>::convert_indices(const Executor& exec, index_reader from,
                                                          std::int64_t count, void* to, type_id to_type) {
  std::int64_t result = nowhere;
  if (to_type == type_id::int64) {
    auto* const wide = static_cast<std::int64_t*>(to);
    parallel_for(range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at) { wide[at] = from[at]; });
    return result;
  }
  auto* const narrow = static_cast<std::int32_t*>(to);
  parallel_reduce(
      range_policy{exec, count},
      ROWMILL_LAMBDA(std::int64_t at, std::int64_t& first_lost) {
        const std::int64_t index = from[at];
        narrow[at] = static_cast<std::int32_t>(index);
        if (index != static_cast<std::int32_t>(index)) keep_first(first_lost, at);
      },
      min_into(result));
  return result;
}

template <class Executor>
std::int64_t structure_kernels<Executor>::convert_values(const Executor& exec, const any_csr_view& from,
                                                         void* to, type_id to_type) {
  const void* const values = from.values;
  const type_id from_type = from.value_type;
  std::int64_t result = nowhere;
  parallel_reduce(
      range_policy{exec, from.nnz},
      ROWMILL_LAMBDA(std::int64_t entry, std::int64_t& first_lost) {
        if (!number::load(values, from_type, entry).store(to, to_type, entry)) keep_first(first_lost, entry);
      },
      min_into(result));
  return result;
}

}  // namespace rowmill::sparse
