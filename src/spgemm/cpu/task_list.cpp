#include "spgemm/cpu/task_list.hpp"

#include <algorithm>

namespace rowmill::spgemm::cpu {

task_list::task_list(const cpu_executor& exec, const window_patterns& window, int threads, bool splits_rows)
    : queues_{exec, threads} {
  team_.threads = threads;
  team_.queues = queues_.data();
  team_.operators = operators_of(window.semiring);
  const std::int64_t overhead = overhead_of(window.a, 0, window.a.rows);
  const std::int64_t max_blocks = std::int64_t{threads} * tuning::tasks_per_thread * tuning::blocks_per_task;
  const scratch_array<row_block> blocks{exec,
                                        std::min(overhead / tuning::min_block_work + 1, max_blocks) + 1};
  team_.workers = workers_for(static_cast<double>(overhead), threads);
  work_ = weigh_blocks(window, team_, blocks);
  team_.workers = workers_for(static_cast<double>(work_.total), threads);
  cuts_ = {exec, team_.tasks_for(work_.total) + 1};
  place_cuts(window, blocks, work_.total, splits_rows, cuts_);
}

}  // namespace rowmill::spgemm::cpu
