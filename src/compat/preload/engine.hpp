// rowmill's own answers to cuSPARSE's calls, in librowmill_c.so. They have cuSPARSE's signatures, but take
// only handles and descriptors of their own.
#pragma once

#include <memory>

#include "compat/preload/entry.hpp"

namespace rowmill::preload {

/// Null if the library cannot be loaded, which is said once.
void* engine_symbol(const char* name);

/// rowmill's call of that name.
#define ROWMILL_OURS(name) ROWMILL_ENTRY(name, ::rowmill::preload::engine_symbol("rowmill_" #name))

/// Why this thread's last such call failed.
std::string engine_error();

/// Keeps a handle for the next product. Once none has come back for half a second, all are destroyed, which
/// returns the pool's memory to the driver. Mapping it again for each product would take longer than most do.
struct return_handle {
  int device = 0;
  bool at_once = false;  ///< For a product so large that the program may need its memory.

  void operator()(cusparseHandle_t handle) const noexcept;
};
using lent_handle = std::unique_ptr<cusparseContext, return_handle>;

/// A handle on the current device, which has this number. Null if rowmill cannot run there.
lent_handle borrow_handle(int device);

}  // namespace rowmill::preload
