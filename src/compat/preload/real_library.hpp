// The cuSPARSE that the program uses.
#pragma once

#include "compat/preload/entry.hpp"

namespace rowmill::preload {

void* real_symbol(const char* name) noexcept;

/// cuSPARSE's own call of that name.
#define ROWMILL_REAL(name) ROWMILL_ENTRY(name, ::rowmill::preload::real_symbol(#name))

/// Whether it has only calls that its header had when this library was built. If not, that is said once.
bool knows_every_call();

}  // namespace rowmill::preload
