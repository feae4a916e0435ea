// A plan's other way to sum a window: from a list of each entry's terms, where finding them anew costs more
// than reading that.
#pragma once

#include <cstddef>
#include <memory>

#include "spgemm/backend.hpp"

namespace rowmill::spgemm {

/// What can `refill` in place of `counted`, which has written the columns of `c`, as int32. Null if it would
/// be no faster, or would take more than `room` bytes to make. The window's `a.nnz` is exact.
std::unique_ptr<window_product> save_terms(const cuda_executor& exec, const window_product& counted,
                                           const window_patterns& window, const window_storage& c,
                                           std::size_t room);

/// The CPU is bound by memory, so a list would slow it down.
inline std::unique_ptr<window_product> save_terms(const cpu_executor& /*exec*/,
                                                  const window_product& /*counted*/,
                                                  const window_patterns& /*window*/,
                                                  const window_storage& /*c*/, std::size_t /*room*/) {
  return nullptr;
}

}  // namespace rowmill::spgemm
