// The passes over a finished block of rows. pass_definitions.hpp and the files that it includes write them
// once, for both executors. A pass that thins a block only marks entries; those that are left are moved once,
// at the end.
#pragma once

#include <rowmill/sparse/any_csr.hpp>

#include <cstddef>
#include <cstdint>

#include "sparse/factor.hpp"
#include "spgemm/column_band.hpp"
#include "spgemm/kernels.hpp"
#include "spgemm/passes/rank_keys.hpp"
#include "spgemm/scores.hpp"

namespace rowmill::spgemm {

/// Some of a matrix's entries.
struct entry_set {
  std::int64_t count = 0;
  buffer words{};  ///< Those of a `sparse::selection`; empty for all entries.

  [[nodiscard]] bool is_all() const { return words.data() == nullptr; }
};

/// A threshold, restated so that it compares exactly with either kind of value.
struct exact_threshold {
  double real = 0;                   ///< The greatest double that does not pass.
  std::int64_t integer = 0;          ///< The greatest int64 that does not,
  bool passes_all_integers = false;  ///< unless there is none.
};

/// The options that judge an entry by where it is.
struct place_filter {
  column_band band{};
  bool drop_diagonal = false;
  std::int64_t diagonal = 0;  ///< Its column in row 0.
  bool masked = false;
  bool complement_mask = false;
  any_csr_view mask{};  ///< Sorted, with the same rows.
};

/// The options that judge an entry by its value.
struct value_filter {
  bool thresholded = false;
  exact_threshold threshold{};
  const double* row_thresholds = nullptr;  ///< In place of that one.
  bool drop_zeros = false;
  const entry_rank* cutoffs = nullptr;  ///< For each column, the last entry that it keeps.
  std::int64_t first_row = 0;           ///< The index that row 0 has there.
};

struct score_inputs {
  score_formula formula;
  const line_statistics* rows = nullptr;
  const line_statistics* columns = nullptr;
  column_labels labels{};  ///< If there are any, `columns` has an element for each.
};

/// How many entries each row has: as a matrix's offsets say, or `each` if there are none.
struct row_lengths {
  sparse::index_reader offsets{};
  std::int64_t first_row = 0;  ///< The row of the first offset.
  std::int64_t each = 0;

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t between(std::int64_t first, std::int64_t end) const {
    if (offsets.data == nullptr) return (end - first) * each;
    return offsets[end - first_row] - offsets[first - first_row];
  }
};

/// What `passes::keep_largest` holds for each row.
inline constexpr std::size_t top_k_row_bytes = 3 * sizeof(std::int64_t);

/// The entry sets that are alive at one time take less than this for each entry.
inline constexpr std::size_t entry_set_bytes = 1;

/// Matrices lie in the executor's memory and are sorted, at least where their entries are picked.
template <class Executor>
struct passes {
  const Executor& exec;

  void scale(void* values, type_id type, std::int64_t count, const sparse::factor& alpha) const;

  /// The type is complex. The two arrays may be the same.
  void conjugate(const void* from, void* to, type_id type, std::int64_t count) const;

  [[nodiscard]] entry_set pick_flagged(const std::uint8_t* flags, std::int64_t count) const;
  [[nodiscard]] entry_set pick_labelled(const any_csr_view& matrix, column_labels labels) const;

  /// The first `counts[i]` entries of each row i.
  [[nodiscard]] entry_set pick_leading(const any_csr_view& matrix, const std::int32_t* counts) const;

  [[nodiscard]] entry_set filter(const any_csr_view& matrix, const entry_set& among,
                                 const place_filter& rules) const;
  [[nodiscard]] entry_set filter(const any_csr_view& matrix, const entry_set& among,
                                 const value_filter& rules) const;

  /// Writes the statistics of `rows` rows from `first_row` on. The values are float or double.
  void measure_rows(const any_csr_view& matrix, std::int64_t first_row, std::int64_t rows,
                    score_formula formula, line_statistics* statistics) const;

  /// Replaces the matrix's `values` by their scores, and picks the entries that have one.
  [[nodiscard]] entry_set score(const any_csr_view& matrix, void* values, const entry_set& among,
                                const score_inputs& given) const;

  /// Writes, for each row, the threshold times its measure.
  void scale_threshold(const any_csr_view& matrix, const entry_set& among, double threshold,
                       measure_kind measure, double* thresholds) const;

  /// Writes, for each row, the rank of its last entry; if it has none, one that precedes all.
  void find_last(const any_csr_view& matrix, const entry_set& among, entry_rank* last) const;

  /// Each row's first k in the order of `ranks_before`.
  [[nodiscard]] entry_set keep_largest(const any_csr_view& matrix, const entry_set& among,
                                       std::int64_t k) const;

  /// How many entries that would keep.
  [[nodiscard]] std::int64_t count_largest(const any_csr_view& matrix, const entry_set& among,
                                           std::int64_t k) const;

  /// Writes the `rows + 1` offsets of the picked entries, or the entries themselves, from position `first`.
  void write_offsets(const any_csr_view& matrix, const entry_set& picked, std::int64_t first,
                     std::int64_t* offsets) const;
  void write_entries(const any_csr_view& matrix, const entry_set& picked, std::int64_t first,
                     const any_csr_arrays& to) const;

  /// Writes `rows + 1` offsets, from 0, for the rows from `first_row` on.
  void lay_out_rows(row_lengths lengths, std::int64_t first_row, std::int64_t rows,
                    std::int64_t* offsets) const;

  /// Lengthens the rows that those offsets describe.
  void lengthen_rows(row_lengths more, std::int64_t first_row, std::int64_t rows,
                     std::int64_t* offsets) const;

  /// How many rows from `first_row` on have at most `entries` of both kinds together: from 1 to `rows`.
  [[nodiscard]] std::int64_t rows_within(row_lengths some, row_lengths more, std::int64_t first_row,
                                         std::int64_t rows, std::int64_t entries) const;

  /// The scalar products of A's entries from `first` to before `end`.
  [[nodiscard]] std::int64_t count_products(const any_csr_view& a, std::int64_t first, std::int64_t end,
                                            const any_csr_view& b) const;

  /// Those of A's heaviest row, or `enough` if that is less.
  [[nodiscard]] std::int64_t heaviest_row(const any_csr_view& a, const any_csr_view& b,
                                          std::int64_t enough) const;
};

/// Calls `function` with the executor's passes.
template <class Function>
decltype(auto) with_passes(const any_executor& exec, Function function) {
  return dispatch_executor(
      exec, [&]<class Executor>(const Executor& held) { return function(passes<Executor>{held}); });
}

}  // namespace rowmill::spgemm
