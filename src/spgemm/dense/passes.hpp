// The passes over dense rows of sums. pass_definitions.hpp writes them once, for both executors.
#pragma once

#include <rowmill/sparse/dense.hpp>

#include <cstdint>

#include "spgemm/passes/passes.hpp"

namespace rowmill::spgemm {

/// The options that follow the sum and need no pattern, or none but that of `marking_plus_times`.
struct element_rules {
  bool marked = false;
  sparse::factor alpha{};
  bool drop_diagonal = false;
  std::int64_t diagonal = 0;  ///< The column in which it crosses the first row.
  score_inputs score{};       ///< With no labels.
  bool drop_zeros = false;    ///< Only a marked sum can have become −0.
  bool ones = false;          ///< Counts become 0 or 1.

  [[nodiscard]] bool change_nothing() const { return !marked && alpha.is_one && !drop_diagonal && !ones; }
};

/// Matrices have a column stride of 1.
template <class Executor>
struct dense_passes {
  const Executor& exec;

  /// Copies the upper triangle of a square matrix onto the lower.
  void mirror(const any_mutable_dense_view& c) const;

  void apply(const element_rules& rules, const any_mutable_dense_view& c) const;
};

}  // namespace rowmill::spgemm
