// The small kernels that number, measure and pack what travels. kernel_definitions.hpp writes them once, for
// both executors.
#pragma once

#include <rowmill/core/macros.hpp>
#include <rowmill/sparse/any_csr.hpp>
#include <rowmill/sparse/dense.hpp>

#include <cstdint>

#include "core/dispatch.hpp"
#include "sparse/raw_arrays.hpp"

namespace rowmill::mpi {

/// The indices from `first` to before `end`.
struct index_range {
  std::int64_t first = 0;
  std::int64_t end = 0;

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t size() const { return end - first; }
  [[nodiscard]] ROWMILL_FUNCTION bool holds(std::int64_t index) const {
    return first <= index && index < end;
  }
};

/// Borrowed indices.
struct index_list {
  sparse::index_reader at{};
  std::int64_t size = 0;
};

/// Some rows of a matrix: those listed or, with no list, the first `size`.
struct row_list {
  const std::int64_t* rows = nullptr;
  std::int64_t size = 0;

  ROWMILL_FUNCTION std::int64_t operator[](std::int64_t at) const { return rows != nullptr ? rows[at] : at; }
};

/// Where the entries of the off-diagonal part lie among a rank's `entries`, rising. The diagonal part has the
/// rest.
struct part_places {
  const std::int64_t* off_diagonal = nullptr;
  std::int64_t count = 0;
  std::int64_t entries = 0;
};

enum class direction { join, split };

/// What is wrong with a column map.
struct map_faults {
  std::int64_t first_invalid = INT64_MAX;  ///< It names no column.
  bool is_untidy = false;                  ///< It does not rise, or names a column of the diagonal part.
};

/// Everything lies in the executor's memory. Labels are indices in rising order, without repeats.
template <class Executor>
struct kernels {
  const Executor& exec;

  /// The shortest range that holds them all.
  [[nodiscard]] index_range span_of(index_list indices) const;

  /// Sets the mark of each index in `near`, if there are marks, and returns how many lie outside it.
  [[nodiscard]] std::int64_t mark(index_list indices, index_range near, std::int64_t* marks) const;

  /// Lists those outside, in no order. `count` starts at 0.
  void list_outside(index_list indices, index_range near, std::int64_t* list, std::int64_t* count) const;

  /// Lists the marked indices, from the number of marks before each.
  void list_marked(index_range near, const std::int64_t* marks_before, std::int64_t* list) const;

  /// Writes each index's position among the labels, of which `labels_below` lie below `near`.
  void rank_indices(index_list indices, index_range near, const std::int64_t* marks_before,
                    std::int64_t labels_below, index_list labels, sparse::entry_writer ranks) const;

  /// Numbers the indices in `own` from 0, and the others after them, in the order of `ghosts`. One that is
  /// not among those gets the number after the last.
  void rank_with_ghosts(index_list indices, index_range own, index_list ghosts,
                        sparse::entry_writer ranks) const;

  /// Replaces each key by the number of rising `numbers` below it. If `exactly`, one that is not among them
  /// gives their count.
  void find(index_list numbers, std::int64_t* keys, std::int64_t count, bool exactly) const;

  void shift_columns(const any_csr_arrays& matrix, std::int64_t by) const;

  void measure_rows(const any_csr_view& matrix, row_list rows, std::int64_t* lengths) const;

  /// Copies the rows' entries to the positions that `offsets` give, which are those of `entries`.
  void copy_rows(const any_csr_view& matrix, row_list rows, const std::int64_t* offsets, index_range entries,
                 sparse::entry_writer to) const;

  /// Copies some blocks of `height` rows into a dense, row-major array.
  void copy_blocks(const any_dense_view& dense, row_list blocks, std::int64_t height, void* to) const;

  /// Writes one more than the terms of each row of A·B, where only B's offsets are known.
  void weigh_rows(const any_csr_view& a, const std::int64_t* b_offsets, std::int64_t* weights) const;

  [[nodiscard]] map_faults check_map(index_list map, index_range own, std::int64_t cols) const;

  /// Writes the joined rows' offsets, and the places and the global columns of the off-diagonal entries.
  void place_off_diagonal(const any_csr_view& diagonal, const any_csr_view& off_diagonal, index_list map,
                          index_range own, const any_csr_arrays& joined, std::int64_t* places) const;

  /// Writes how many entries of each row lie outside some columns.
  void count_outside(const any_csr_view& matrix, index_range own, std::int64_t* counts) const;

  /// Writes their places and their columns, where `offsets` say.
  void locate_outside(const any_csr_view& matrix, index_range own, const std::int64_t* offsets,
                      std::int64_t* places, std::int64_t* columns) const;

  /// Writes their ranks at their places, with a gap after the first `below` ranks.
  void rank_outside(index_list places, sparse::index_reader ranks, std::int64_t below, std::int64_t gap,
                    sparse::entry_writer to) const;

  /// Writes the offsets of the other entries.
  void offsets_inside(const any_csr_view& matrix, const std::int64_t* outside, int base,
                      sparse::entry_writer offsets) const;

  /// Copies the diagonal part's columns, plus `shift`, into the joined rows or out of them.
  void move_columns(part_places places, direction way, sparse::index_reader from, std::int64_t shift,
                    sparse::entry_writer to) const;

  /// Likewise for the values of both parts. Those that are only read are not changed.
  void move_values(part_places places, direction way, type_id type, void* joined, void* diagonal,
                   void* off_diagonal) const;
};

extern template struct kernels<cuda_executor>;

/// Calls `function` with the executor's kernels.
template <class Function>
decltype(auto) with_kernels(const any_executor& exec, Function function) {
  return dispatch_executor(
      exec, [&]<class Executor>(const Executor& held) { return function(kernels<Executor>{held}); });
}

}  // namespace rowmill::mpi
