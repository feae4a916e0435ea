// What a product inside a larger call will ask of a memory limit, so that the call can say what would do.
#pragma once

#include <rowmill/sparse/multiply.hpp>

#include <cstddef>

namespace rowmill::spgemm {

enum class delivery { pattern, whole, in_blocks };

/// A limit that `pattern_of`, `multiply` or `multiply_in_blocks` accepts. It reads no array of a matrix that
/// is known to be sorted.
std::size_t sufficient_limit(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                             const multiply_options& options, delivery wanted);

}  // namespace rowmill::spgemm
