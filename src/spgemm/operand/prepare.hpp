// Brings op(A) and op(B) into the one form that windows are cut from.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "spgemm/kernels.hpp"
#include "spgemm/operand/lines.hpp"
#include "spgemm/problem.hpp"

namespace rowmill::spgemm {

/// One factor, sorted and with int64 offsets. Under a score its values are in double.
struct operand {
  any_csr_view csr{};
  column_labels labels{};  ///< If its columns were renumbered, what each stands for.

  // Under a score.
  line_statistics lines{};
  unsigned line_flags = 0;
  any_csr_view stored{};  ///< The pattern before any line was filled.

  const detail::matrix_cache* cache = nullptr;  ///< Where more may be kept of it, under `key`.
  unsigned key = 0;
};

/// B's columns are int32, unless it uses too many.
struct operands {
  operand a;
  operand b;
  any_csr_view b_columns{};  ///< The transpose of `b.stored`, if some row of A was filled.
  optional_csr_view add{};   ///< Sorted, as is the mask.
  optional_csr_view mask{};

  std::vector<std::shared_ptr<const void>> owners{};  ///< Of the arrays that are not the caller's.
  std::size_t held_bytes = 0;                         ///< In those arrays, by a rehearsal.
  std::size_t peak_bytes = 0;  ///< The most that is held while they are made, likewise.

  /// A bound on the scalar products, from sizes alone.
  [[nodiscard]] double max_products() const {
    return static_cast<double>(a.csr.nnz) * static_cast<double>(std::min(b.csr.cols, b.csr.nnz));
  }
};

/// Copies only what must change, from `exec`. With no terms, A and B stay as they are.
operands prepare(const any_executor& exec, const problem& prob);

/// Upper bounds on the sizes and bytes that `prepare` would give. It touches no array and allocates none.
operands rehearse(const problem& prob);

/// The most entries at which a B of so many columns, in a product without a score, is renumbered for them.
std::int64_t max_renumbered_entries(std::int64_t cols);

inline bool needs_unique_entries(const multiply_options& options) {
  return operators_of(options.semiring).addition != addition_kind::plus &&
         options.repeats == repeats_kind::unspecified;
}

/// Under min or max, refuses an operand whose repeats were summed without the caller's word.
void require_unambiguous(const multiply_options& options, const char* name, summed_repeat summed);

/// They would have been merged as signed numbers.
void require_no_unsigned_repeats(const multiply_options& options, bool had_repeats);

}  // namespace rowmill::spgemm
