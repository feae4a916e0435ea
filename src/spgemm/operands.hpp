// Brings op(A) and op(B) into the one form that windows are cut from.
#pragma once

#include <rowmill/sparse/multiply.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "spgemm/call_context.hpp"
#include "spgemm/kernels.hpp"
#include "spgemm/scores.hpp"

namespace rowmill::spgemm {

/// Below this many columns, nothing that follows their number is worth a sort to avoid.
inline constexpr std::int64_t fewest_renumbered_columns = std::int64_t{1} << 18;

/// A transpose pays an offset for each column.
inline constexpr std::int64_t most_transposed_columns_per_entry = 2;

/// Stands for an array that does not exist yet, where only sizes and types are judged.
alignas(std::max_align_t) inline constexpr std::byte unread_array{};

/// Both matrices are sorted and have int64 offsets. B's columns are int32 unless it uses too many.
struct operands {
  any_csr_view a;
  any_csr_view b;

  /// If B's columns were renumbered, what each stands for.
  column_labels labels{};

  std::vector<std::shared_ptr<const void>> owners{};  ///< Of the arrays that are not the caller's.
  std::size_t held_bytes = 0;                         ///< In those arrays.
  std::size_t peak_bytes = 0;                         ///< The most that was held while they were made.

  semiring_kind semiring = semiring_kind::plus_times;

  score_formula score{};
  const line_statistics* column_statistics = nullptr;  ///< If there is a score, for each column of B.

  kept_columns* kept = nullptr;  ///< Of B's columns as they are numbered here.

  /// The back end computes only this half, for which the diagonal crosses A's first row in this column.
  triangle_kind half = triangle_kind::both;
  std::int64_t diagonal = 0;
  bool drop_diagonal = false;
};

/// A product that is only counted need not have the empty rows of op(A).
enum class empty_rows { keep, may_drop };

/// Takes checked matrices that have entries, and copies only what must change. `kept` is of op(B).
operands prepare(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                 const multiply_options& options, empty_rows rows = empty_rows::keep,
                 kept_columns* kept = nullptr);

/// Upper bounds on the sizes and bytes that `prepare` would give. It touches no array and allocates none.
operands foresee(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                 const multiply_options& options, empty_rows rows = empty_rows::keep);

/// The most entries at which a B of so many columns, in a product without a score, is renumbered for them.
std::int64_t most_renumbered_entries(std::int64_t cols);

/// A bound on the scalar products, from sizes alone.
inline double most_products(const operands& prepared) {
  return static_cast<double>(prepared.a.nnz) * static_cast<double>(std::min(prepared.b.cols, prepared.b.nnz));
}

struct entry_range {
  std::int64_t first = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - first; }
};

/// The entries of some rows. A GPU is waited for only where they begin or end inside the matrix.
entry_range entries_of_rows(const any_executor& exec, const any_csr_view& matrix, std::int64_t first_row,
                            std::int64_t rows);

inline any_csr_view without_values(any_csr_view matrix) {
  matrix.values = nullptr;
  matrix.value_type = type_id::none;
  return matrix;
}

/// Whether two views have the same pattern because they have the same arrays.
bool same_pattern_arrays(const any_csr_view& a, const any_csr_view& b);

}  // namespace rowmill::spgemm
