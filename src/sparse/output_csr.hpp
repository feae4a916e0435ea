// Taking the arrays in that a caller wants a result in.
#pragma once

#include <rowmill/sparse/caller_arrays.hpp>

#include <cstdint>

#include "sparse/raw_arrays.hpp"

namespace rowmill::sparse {

/// Refuses an array that cannot hold `count` indices up to `greatest`.
void require_output_indices(const any_executor& exec, const output_array& array, std::int64_t count,
                            std::int64_t greatest, const char* what);

/// Refuses an array that cannot hold `count` values of this type.
void require_output_values(const any_executor& exec, const output_array& array, std::int64_t count,
                           type_id type, const char* what);

/// Refuses arrays that cannot hold such a result, or that overlap each other.
void require_output(const any_executor& exec, const output_csr& c, const result_shape& shape);

inline entry_writer entries_of(const output_csr& c, type_id value_type) {
  return {c.columns.data, value_type != type_id::none ? c.values.data : nullptr, c.columns.type, value_type};
}

}  // namespace rowmill::sparse
