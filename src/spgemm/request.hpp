// A product as it was asked for, once it is known to have a meaning; and the memory that it may use.
#pragma once

#include <rowmill/sparse/multiply.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/byte_sizes.hpp"
#include "sparse/factor.hpp"
#include "spgemm/call_context.hpp"
#include "spgemm/cut.hpp"
#include "spgemm/progress.hpp"
#include "spgemm/validate.hpp"

namespace rowmill::spgemm {

/// What is wanted of a product.
enum class goal {
  size,     ///< No value is read, and options that look at values are left out, but for the cap of top-k.
  pattern,  ///< Likewise, and it is formed.
  result,
};

/// With no limit, the contract allows this much workspace however small the matrices are.
inline constexpr std::size_t fixed_workspace_bytes = 16'000'000;

/// Refuses a memory limit for a call of this name.
[[noreturn]] void fail_limit(std::size_t limit, const char* what, std::size_t needed);

std::size_t available_bytes(const any_executor& exec);

/// Every matrix in it is checked, and has values only if they are to be read.
struct request {
  /// Refuses what has no meaning. It borrows the executor and the options' callback.
  request(const any_executor& executor, const any_csr_view& left, const any_csr_view& right,
          const multiply_options& given, const window_bounds& most, goal wanted,
          const call_context& context = {});

  const any_executor& exec;
  any_csr_view a;
  any_csr_view b;
  multiply_options options;  ///< Without those that could change nothing.
  window_bounds bounds;
  std::int64_t origin;      ///< The column in which the diagonal crosses the first row.
  kept_columns* b_columns;  ///< Of op(B), if a caller keeps them.
  progress_reporter progress;
  sparse::factor alpha{};
  sparse::factor beta{};
  any_csr_view c{};              ///< The result's shape and types.
  std::size_t offset_bytes = 0;  ///< The result's, which are known to be addressable.
  std::size_t operand_bytes = 0;
  std::size_t sink_bytes = 0;  ///< What the receiver of blocks takes of the workspace.
  bool only_bounded = false;   ///< Options that look at values were left out.

  bool halved_in_back_end = false;  ///< See triangle.hpp.

  /// They stand for the options that go by columns: see column_cutoffs.hpp.
  bool has_cutoffs = false;
  buffer cutoffs{};

  mutable std::optional<std::int64_t> counted_products{};  ///< What `count_products` found.

  [[nodiscard]] bool has_terms() const { return a.nnz > 0 && b.nnz > 0; }
  [[nodiscard]] bool limited() const { return options.memory_limit != 0; }
  [[nodiscard]] bool looks_at_columns() const {
    return options.add || options.mask || (drops_by_place(options) && !halved_in_back_end);
  }
  [[nodiscard]] bool looks_at_values() const {
    return values_decide_the_size(options) || options.top_k || has_cutoffs;
  }

  /// Whether the result's pattern is the one that the back end counts, so that it can be written in place.
  [[nodiscard]] bool keeps_pattern() const { return !looks_at_columns() && !looks_at_values(); }

  /// Whether the entries have so many terms each, by the operands' sizes, that summing is nearly all the
  /// work.
  [[nodiscard]] bool has_long_sums() const;

  /// `prepare` for this product.
  [[nodiscard]] operands prepare_operands(empty_rows rows = empty_rows::keep) const;

  /// The scalar products of all of `prepare_operands()`. They are counted only once, since a GPU is waited
  /// for.
  std::int64_t count_products(const operands& prepared) const;

  /// A result with no arrays yet.
  [[nodiscard]] any_csr_arrays empty_result() const;
  [[nodiscard]] buffer allocate_offsets() const;

  /// Gives a result room for its entries.
  void allocate_entries(any_csr_arrays& result, std::int64_t nnz) const;

  [[nodiscard]] std::size_t entry_bytes(std::int64_t nnz) const;
  [[nodiscard]] product_size size_with(const window_size& counted) const;

  /// What windows may use beside the prepared operands, before the result's size is known.
  [[nodiscard]] std::size_t workspace_bytes(const operands& prepared) const;

  /// The same by the contract's bound, whatever the limit.
  [[nodiscard]] std::size_t default_workspace_bytes(const operands& prepared) const;

  /// What the contract adds to that for a result of this size.
  [[nodiscard]] std::size_t added_workspace_bytes(std::size_t result_bytes) const;

  /// A limit is an error if it is less than this; the contract's own bound gives way instead.
  void require_limit_of(std::size_t needed_bytes) const;
};

}  // namespace rowmill::spgemm
