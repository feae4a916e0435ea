// The checks behind element access in debug builds. Not part of the interface.
#pragma once

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/macros.hpp>
#include <rowmill/core/memory.hpp>

#include <cstdint>
#include <cstdio>
#include <string>

/// Define it as 1 or 0, for a whole program, to overrule NDEBUG.
#ifndef ROWMILL_CHECK_BOUNDS
#ifdef NDEBUG
#define ROWMILL_CHECK_BOUNDS 0
#else
#define ROWMILL_CHECK_BOUNDS 1
#endif
#endif

namespace rowmill::detail {

inline std::string view_name(const char* label) {
  return label == nullptr || *label == '\0' ? "a view" : join("view \"", label, '"');
}

/// Requires that [first, last) lies within an extent. A GPU cannot throw, or read a label, so it traps.
ROWMILL_FUNCTION inline void require_within(std::int64_t first, std::int64_t last, std::int64_t extent,
                                            int dimension, [[maybe_unused]] const char* label) {
  if (0 <= first && first <= last && last <= extent) return;
#ifdef __CUDA_ARCH__
  printf("rowmill: [%lld, %lld) is outside dimension %d of a view, whose extent is %lld\n",
         static_cast<long long>(first), static_cast<long long>(last), dimension,
         static_cast<long long>(extent));
  __trap();
#else
  fail(error_kind::invalid_argument,
       last - first == 1 ? join("index ", first) : join("range [", first, ", ", last, ")"),
       " is outside dimension ", dimension, " of ", view_name(label), ", whose extent is ", extent);
#endif
}

ROWMILL_FUNCTION inline void require_reachable([[maybe_unused]] memory_kind memory,
                                               [[maybe_unused]] const char* label) {
#ifndef __CUDA_ARCH__
  if (memory == memory_kind::device) {
    fail(error_kind::invalid_argument, "the host cannot reach ", view_name(label),
         " in GPU memory: copy it to a mirror");
  }
#endif
}

}  // namespace rowmill::detail
