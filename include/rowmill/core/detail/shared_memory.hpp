// How much shared memory kernels compiled in users' files may take. Not part of the interface.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <cstddef>

namespace rowmill::detail {

/// The most that a block can opt in to: the device's own figure, or ROWMILL_SHARED_MEMORY if that is less.
std::size_t shared_bytes_per_block(int device);

}  // namespace rowmill::detail
