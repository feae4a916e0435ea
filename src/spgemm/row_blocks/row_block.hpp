// Some whole rows of the result on their way from a back end, through the options, to a sink.
#pragma once

#include <cstdint>

#include "spgemm/passes/passes.hpp"
#include "spgemm/request.hpp"

namespace rowmill::spgemm {

struct row_block {
  std::int64_t first_row = 0;
  any_csr_view matrix{};     ///< The rows as a matrix of their own, with the result's column numbers.
  any_csr_arrays storage{};  ///< Those of its arrays that are not borrowed.
  entry_set kept{};          ///< Its entries that belong to the result so far.
  bool masked = false;       ///< The mask has been applied.
  bool finished = false;     ///< All options have.

  std::int64_t longest_row = unbounded;  ///< A bound on each row's kept entries.

  static row_block owning(std::int64_t first_row, any_csr_arrays arrays);

  /// Some rows of a sorted matrix, whose columns and values it borrows.
  static row_block borrowing(const any_executor& exec, const any_csr_view& whole, std::int64_t first_row,
                             std::int64_t rows);

  /// Leaves it with only the kept entries, in arrays of its own with this column type.
  void compact(const any_executor& exec, type_id column_type);

  /// Leaves it with offsets alone: those of its kept entries together with the entries of a block that has
  /// these rows among others.
  void lengthen(const any_executor& exec, const row_block& counted);
};

exact_threshold restated(const any_scalar& threshold);

/// The rules for the rows from `first_row` on. A relative threshold is to be found in `row_thresholds`.
value_filter value_filter_of(const request& asked, std::int64_t first_row, const double* row_thresholds);

/// Applies the options that follow the sum, in the contract's order. D and the mask are sorted. A block with
/// no values gets only those that look at columns, and one with offsets alone gets none.
void apply_options(const request& asked, const operands& prepared, row_block& block);

}  // namespace rowmill::spgemm
