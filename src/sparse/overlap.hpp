// Whether strided arrays share elements. They may interleave without doing so.
#pragma once

#include <rowmill/core/types.hpp>
#include <rowmill/core/view.hpp>

namespace rowmill::sparse {

struct strided_array {
  const void* values = nullptr;
  type_id value_type = type_id::none;
  extents<max_rank> shape{};
  extents<max_rank> strides{};  ///< In elements.
};

/// Whether two of its elements are one.
bool repeats_an_element(const strided_array& array);

/// Both have one value type.
bool share_an_element(const strided_array& one, const strided_array& other);

}  // namespace rowmill::sparse
