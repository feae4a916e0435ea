#include "spgemm/gpu/tasks.hpp"

namespace rowmill::spgemm::gpu {

bin_totals totals_of(const row_histogram& found, int first, int last) {
  bin_totals sum;
  for (int kind = first; kind <= last; ++kind) sum += found.bins[kind];
  return sum;
}

int first_listed(const row_histogram& found, int kind) {
  return static_cast<int>(totals_of(found, 0, kind - 1).rows);
}

task_list list_tasks(const row_histogram& found, bin_set bins,
                     detail::function_ref<void(const bin_means&, task_group&)> cut) {
  // So many for each bin keep the total an int.
  constexpr std::int64_t max_bin_tasks = std::int64_t{1} << 26;
  task_list list;
  for (int kind = 0; kind < row_bin_count; ++kind) {
    const bin_totals& totals = found.bins[kind];
    if (totals.rows == 0 || !has_bin(bins, kind)) continue;
    task_group& group = list.groups[list.group_count++];
    group.kind = static_cast<row_bin>(kind);
    group.first_task = list.tasks;
    group.first_listed = first_listed(found, kind);
    group.rows = static_cast<int>(totals.rows);
    cut(bin_means{group.rows, static_cast<std::int64_t>(totals.products / totals.rows),
                  static_cast<std::int64_t>(totals.nnz / totals.rows),
                  static_cast<std::int64_t>(totals.entries / totals.rows)},
        group);
    group.pieces = static_cast<int>(
        std::max<std::int64_t>(1, std::min<std::int64_t>(group.pieces, max_bin_tasks / group.rows)));
    if (group.pieces < 1 << group.bundle_shift) group.bundle_shift = 0;
    group.pieces = group.pieces >> group.bundle_shift << group.bundle_shift;
    group.piece_share = 1.0 / group.pieces;
    list.tasks += group.rows * group.pieces;
  }
  return list;
}

}  // namespace rowmill::spgemm::gpu
