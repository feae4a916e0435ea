// Makes a result block by block, from the top: it cuts the rows to the workspace, takes each block from the
// cheapest source, applies the options, and hands it to a sink. Only one block exists at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "sparse/operand.hpp"
#include "spgemm/pruning/pair_finder.hpp"
#include "spgemm/row_blocks/block_sources.hpp"
#include "spgemm/row_blocks/triangle.hpp"

namespace rowmill::spgemm {

class block_sink {
 public:
  /// What a sink reads of a block's matrix. Options may make it hold more.
  enum class interest { offsets, values };

  block_sink() = default;
  block_sink(const block_sink&) = delete;
  block_sink& operator=(const block_sink&) = delete;
  virtual ~block_sink() = default;

  [[nodiscard]] virtual interest reads() const { return interest::values; }

  /// Returns the part of these rows' work that is done with this: 1, unless they take two sweeps.
  virtual double take(row_block block) = 0;

  /// What the contract lets blocks hold beyond the workspace, given what is known of the result.
  [[nodiscard]] virtual std::size_t spare_bytes() const { return 0; }
};

class block_driver {
 public:
  /// Prepares the operands, and points the request at sorted copies of D and the mask where it needs them.
  block_driver(request& asked, bool streamed);

  /// Hands over the rows from `first_row` on. The result has `untouched_bytes` that the system still calls
  /// free.
  window_size sweep(block_sink& out, std::int64_t first_row = 0, std::size_t untouched_bytes = 0);

  /// That of the latest sweep.
  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }

 private:
  struct row_range {
    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  void prepare_within_limit();
  [[nodiscard]] std::size_t allowed_bytes(std::size_t untouched_bytes) const;

  void plan_strips();
  std::int64_t enter_strip(row_range rows);

  void start_pruning();
  void make_pruned(row_range rows);

  /// Picks a source for the rows.
  void make(row_range rows);

  [[nodiscard]] bool thins_rows(row_range rows, block_source& source) const;
  void make_thinned(row_range rows);

  std::int64_t form(row_range rows, block_source source);

  [[nodiscard]] std::int64_t fused_k() const;
  [[nodiscard]] std::size_t scratch_beside(std::int64_t rows, std::int64_t k) const;
  [[nodiscard]] std::int64_t rows_keeping_largest(row_range rows, block_source& all) const;
  void make_largest(row_range rows, std::int64_t block_rows, const block_source& all);

  [[nodiscard]] std::size_t block_workspace_bytes() const;
  [[nodiscard]] const operands& operands_in_hand() const { return strip_ ? strip_->formed : prepared_; }
  [[nodiscard]] block_source source_of(row_range rows) const;
  void deliver(row_block block);
  void grow_blocks();

  /// Calls `visit(block)` for the longest ranges whose entries, with D's, fit a block.
  template <class Visit>
  void split(row_range rows, row_lengths lengths, Visit visit);

  request& asked_;
  const any_executor& exec_;
  bool streamed_;
  std::optional<sparse::sorted_operand> sorted_d_;
  std::optional<sparse::sorted_operand> sorted_mask_;
  operands prepared_;  ///< Its bytes include those two. It has no matrices if the product has no terms.
  block_cost cost_;

  // Of the sweep in hand.
  std::size_t workspace_bytes_ = 0;
  block_cut cut_;
  std::int64_t usual_entries_ = 0;  ///< In a block, without the bytes that the sink has lent.
  std::size_t lent_bytes_ = 0;
  std::optional<pruning::pair_finder> finder_;  ///< With one, there are no strips.
  std::int64_t strip_rows_ = 0;                 ///< 0 if all rows take all of B.
  std::optional<strip> strip_;
  std::optional<row_block> counted_;  ///< What the rows in hand have in the strip's counted columns.
  block_sink* out_ = nullptr;
  window_size total_;
  double share_per_row_ = 0;
  double done_ = 0;
};

}  // namespace rowmill::spgemm
