// The operands and options of a triple product, and what each of its two products makes of them.
#pragma once

#include <rowmill/sparse/multiply.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "spgemm/plans/sufficient_limit.hpp"

namespace rowmill::spgemm {

/// Where progress stands when A·P is done.
inline constexpr double inner_share = 0.5;

/// With no limit, what A·P and its scratch may take, if R, A and P have this many bytes together.
inline std::size_t default_triple_workspace_bytes(std::size_t operand_bytes) {
  constexpr std::size_t fixed_bytes = 32'000'000;
  return (2 * operand_bytes) + fixed_bytes;
}

struct triple_operands {
  any_csr_view r;  ///< P, if `outer.transpose_a`.
  any_csr_view a;
  any_csr_view p;
  multiply_options inner{};  ///< For A·P. Neither has a limit or a callback.
  multiply_options outer{};

  /// A·P with `nnz` entries, as sizes and types alone: its arrays must not be read.
  [[nodiscard]] any_csr_view inner_shape(std::int64_t nnz) const;

  /// A·P as it was counted, or else with a bound on its entries that is found in next to no memory.
  [[nodiscard]] foreseen_operand foresee_inner(const any_executor& exec,
                                               const std::optional<product_size>& counted) const;
};

/// Refuses what has no meaning, and checks the matrices, which may all be graphs. R is Pᵀ if it is not given.
triple_operands checked_triple(const any_executor& exec, const optional_csr_view& r, const any_csr_view& a,
                               const any_csr_view& p, const multiply_options& options);

}  // namespace rowmill::spgemm
