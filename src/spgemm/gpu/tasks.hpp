// How the rows of some bins are cut into the tasks of one launch.
#pragma once

#include <rowmill/core/detail/function_ref.hpp>
#include <rowmill/core/macros.hpp>

#include <algorithm>
#include <cstdint>

#include "spgemm/gpu/row_bins.hpp"

namespace rowmill::spgemm::gpu {

/// The totals of the bins from `first` to `last`, both included.
bin_totals totals_of(const row_histogram& found, int first, int last);

/// Where a bin begins in the list of rows.
int first_listed(const row_histogram& found, int kind);

/// One piece of one listed row.
struct task {
  int listed;
  int piece;
};

/// The rows of one bin, each cut by columns into the same number of pieces. Tasks take one piece of every
/// row before the next, so that those in flight read the same columns of B.
struct task_group {
  int first_task = 0;
  int first_listed = 0;
  int rows = 0;
  int pieces = 1;
  int bundle_shift = 0;    ///< 2^this neighbouring pieces of a row are neighbouring tasks, and share a block.
  int min_strips = 1;      ///< For each row.
  double piece_share = 1;  ///< 1 / pieces.
  row_bin kind = bitmap_heaviest;

  [[nodiscard]] ROWMILL_FUNCTION task at(int number) const {
    const unsigned local = number - first_task;
    if (pieces == 1) return {first_listed + static_cast<int>(local), 0};
    const unsigned bundle = local >> bundle_shift;
    return {first_listed + static_cast<int>(bundle % rows),
            static_cast<int>(((bundle / rows) << bundle_shift) + (local - (bundle << bundle_shift)))};
  }

  /// Where a piece begins, if a row has `length` things to share out; piece `pieces` begins at `length`.
  [[nodiscard]] ROWMILL_FUNCTION int piece_begin(int piece, int length) const {
    return piece == pieces ? length : static_cast<int>(piece * piece_share * length);
  }
};

/// The work of one launch, over several bins.
struct task_list {
  task_group groups[bitmap_lightest + 1];
  int group_count = 0;
  int tasks = 0;

  [[nodiscard]] bool has_pieces() const {
    return std::any_of(groups, groups + group_count,
                       [](const task_group& group) { return group.pieces > 1; });
  }

  [[nodiscard]] ROWMILL_FUNCTION const task_group& group_of(int number) const {
    int group = group_count - 1;
    while (groups[group].first_task > number) --group;
    return groups[group];
  }
};

/// A bin's rows, and their mean sizes.
struct bin_means {
  std::int64_t rows;
  std::int64_t products;
  std::int64_t nnz;
  std::int64_t entries;
};

/// Makes a group of each of these bins that has rows; `cut` says how.
task_list list_tasks(const row_histogram& found, bin_set bins,
                     detail::function_ref<void(const bin_means&, task_group&)> cut);

}  // namespace rowmill::spgemm::gpu
