// The ways to the sums of a block of rows: all of them through the driver, those under a mask, those that may
// pass a threshold, or each row's largest. Any of them gives the same result once the options have been
// applied.
#pragma once

#include <cstdint>
#include <optional>

#include "spgemm/row_blocks/block_cut.hpp"
#include "spgemm/row_blocks/row_block.hpp"

namespace rowmill::spgemm {

/// Some rows of a product, as a product of their own. It borrows its arguments.
class block_source {
 public:
  /// Without `values`, blocks are graphs.
  block_source(const request& asked, const operands& prepared, const cut& windows, std::int64_t first_row,
               std::int64_t rows, bool values, std::optional<std::int64_t> known_products = {});

  /// Counts the rows, and forms them if they have at most `most_entries`. Otherwise the block has no arrays
  /// but its offsets, and not even those if the windows are in panels.
  [[nodiscard]] row_block form(std::int64_t most_entries);

  [[nodiscard]] row_block follow_mask() const;

  /// Sums a graph of entries of these rows, in the numbering of the prepared B.
  [[nodiscard]] row_block sum_pairs(any_csr pairs) const;

  [[nodiscard]] bool can_keep_largest(std::int64_t k, std::size_t scratch_bytes);
  [[nodiscard]] row_block keep_largest(std::int64_t k, std::size_t scratch_bytes) const;

  [[nodiscard]] std::int64_t products();

 private:
  [[nodiscard]] window_patterns patterns() const;
  [[nodiscard]] window_values values() const { return {part_.a.values, part_.b.values}; }
  void restore_columns(row_block& block) const;
  void restore_columns(const any_csr_arrays& arrays) const;

  const request& asked_;
  const any_executor& exec_;
  const cut& windows_;
  std::int64_t first_row_;
  std::int64_t first_entry_ = 0;  ///< Of A.
  operands part_;                 ///< A's offsets are still positions in all of its arrays.
  type_id value_type_;
  std::optional<std::int64_t> products_;
};

}  // namespace rowmill::spgemm
