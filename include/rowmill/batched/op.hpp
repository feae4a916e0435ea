// What the calls on small matrices take and return, inside kernels and outside.
#pragma once

#include <rowmill/core/detail/language.hpp>

namespace rowmill::detail {}

namespace rowmill::batched {
namespace detail {
using namespace rowmill::detail;  // Which this namespace would otherwise hide.
}

/// What is done to an operand as it is read.
enum class op { none, transpose, conjugate_transpose };

/// How a call inside a kernel ended. New values are added at the end.
enum class status {
  ok,
  shape_mismatch,  ///< Nothing was written.
  singular,        ///< A pivot is zero, not finite, or no more than the rounding error of its own sum.
  invalid_pivot,   ///< A pivot's row is outside the matrix. Nothing was written.
};

}  // namespace rowmill::batched
