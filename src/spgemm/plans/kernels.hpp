// The small kernels of plans and of the triple product. kernel_definitions.hpp writes them once, for both
// executors.
#pragma once

#include <rowmill/sparse/any_csr.hpp>

#include <cstdint>

#include "core/dispatch.hpp"
#include "sparse/factor.hpp"
#include "sparse/raw_arrays.hpp"
#include "spgemm/kernels.hpp"

namespace rowmill::spgemm {

/// The position of an entry that a pattern lacks.
inline constexpr std::int64_t absent = -1;

/// A pattern whose columns may be renumbered.
struct labelled_pattern {
  any_csr_view view{};
  column_labels labels{};  ///< None if the columns stand for themselves.
};

/// Says which of the caller's values make up each prepared value.
struct value_map {
  std::int64_t count = 0;                   ///< Of prepared values.
  const std::int64_t* sorted_at = nullptr;  ///< Each one's entry of the sorted matrix; null if the same.

  /// For each sorted entry, the caller's entries, rising; null if the caller's matrix is the sorted one.
  const std::int64_t* group_offsets = nullptr;
  const std::int64_t* group_entries = nullptr;

  bool conjugate = false;
};

/// Where the entries of a sorted D go.
struct addend_map {
  std::int64_t count = 0;
  const std::int64_t* in_result = nullptr;   ///< Absent if the entry is thinned away.
  const std::int64_t* in_product = nullptr;  ///< Absent if the entry has no term.
};

/// Matrices lie in the executor's memory and are valid, unless a comment says otherwise.
template <class Executor>
struct plan_kernels {
  const Executor& exec;

  /// Writes 0, 1, 2, ...
  void count_up(std::int64_t* numbers, std::int64_t count) const;

  /// Writes the position of each entry in the sorted pattern `among`, which has as many rows.
  void locate(const any_csr_view& entries, const labelled_pattern& among, std::int64_t* positions) const;

  /// Writes the columns of `from` as `labels` numbers them, or as they really are if there are no labels.
  void translate_columns(const labelled_pattern& from, column_labels labels, void* columns,
                         type_id column_type) const;

  /// Writes, in the executor's memory, the least row that differs, or INT64_MAX. `given` has the sizes of
  /// `known`, but may be broken.
  void find_changed_row(const any_csr_view& given, const labelled_pattern& known, std::int64_t* row) const;

  // These two allocate nothing and wait for nothing.
  void gather_values(const value_map& map, type_id type, const void* given, void* prepared) const;
  void add_addend(const addend_map& map, type_id type, const sparse::factor& beta, const void* addend,
                  void* result) const;

  /// The terms of A·B, with repeats counted apart.
  [[nodiscard]] double count_terms(const any_csr_view& a, const any_csr_view& b) const;

  /// Writes the offsets of a matrix that has only the entries from `first` to before `end`.
  void clamp_offsets(const any_csr_view& matrix, std::int64_t first, std::int64_t end,
                     std::int64_t* offsets) const;

  /// Writes the lengths of the listed rows, and a 0 after them.
  void measure_rows(const any_csr_view& matrix, column_labels rows, std::int64_t* lengths) const;

  /// Copies the listed rows' entries into `part`, which has its offsets.
  void copy_rows(const any_csr_view& matrix, column_labels rows, const any_csr_arrays& part) const;
};

template <class Function>
decltype(auto) with_plan_kernels(const any_executor& exec, Function function) {
  return dispatch_executor(
      exec, [&]<class Executor>(const Executor& held) { return function(plan_kernels<Executor>{held}); });
}

inline std::int64_t* numbers_in(const buffer& storage) { return static_cast<std::int64_t*>(storage.data()); }

}  // namespace rowmill::spgemm
