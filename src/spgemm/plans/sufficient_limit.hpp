// What a product inside a larger call will ask of a memory limit, so that the call can say what would do.
#pragma once

#include <rowmill/sparse/multiply.hpp>

#include <cstddef>
#include <optional>

namespace rowmill::spgemm {

enum class delivery { pattern, whole, in_blocks };

/// A limit that `pattern_of`, `multiply` or `multiply_in_blocks` accepts. It reads no array of a matrix that
/// is known to be sorted.
std::size_t sufficient_limit(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                             const multiply_options& options, delivery wanted);

/// What `work` returns, or nothing if it runs out of memory.
template <class Work>
auto if_it_fits(Work work) -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const error& failure) {
    if (failure.kind() != error_kind::out_of_memory) throw;
    return std::nullopt;
  }
}

}  // namespace rowmill::spgemm
