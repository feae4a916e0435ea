// What a product inside a larger call will ask of a memory limit, so that the call can say what would do.
#pragma once

#include <rowmill/sparse/multiply.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "spgemm/operands.hpp"

namespace rowmill::spgemm {

enum class delivery { pattern, whole, in_blocks };

/// A limit that `pattern_of`, `multiply` or `multiply_in_blocks` accepts. It reads no array of a matrix that
/// is known to be sorted.
std::size_t sufficient_limit(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                             const multiply_options& options, delivery wanted);

/// A right operand that does not exist yet.
struct foreseen_operand {
  any_csr_view shape;
  bool counted = false;  ///< Otherwise it may have fewer entries.

  /// The most that `need(shape)` can come to. Fewer entries need more if their columns are then renumbered.
  template <class Need>
  [[nodiscard]] std::size_t most_of(Need need) const {
    any_csr_view fewer = shape;
    fewer.nnz = most_renumbered_entries(shape.cols);
    const bool may_change = !counted && fewer.nnz > 0 && fewer.nnz < shape.nnz;
    return std::max(need(shape), may_change ? need(fewer) : std::size_t{0});
  }
};

/// A bound on the entries of a product that has at most so many terms.
inline std::int64_t most_entries_from(double terms, std::int64_t rows, std::int64_t cols) {
  constexpr double most_storable = 0x1p53;
  const double dense = static_cast<double>(rows) * static_cast<double>(cols);
  return static_cast<std::int64_t>(std::min({terms, dense, most_storable}));
}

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
