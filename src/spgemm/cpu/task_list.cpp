#include "spgemm/cpu/task_list.hpp"

#include <algorithm>
#include <memory>
#include <span>

namespace rowmill::spgemm::cpu {
namespace {

template <class T>
std::span<T> make_array(const cpu_executor& exec, std::int64_t count, buffer& memory) {
  memory = {exec, count, sizeof(T)};
  std::uninitialized_default_construct_n(static_cast<T*>(memory.data()), count);
  return {static_cast<T*>(memory.data()), static_cast<std::size_t>(count)};
}

}  // namespace

task_list::task_list(const cpu_executor& exec, const window_patterns& window, int threads) {
  team_.threads = threads;
  team_.queues = make_array<task_queue>(exec, threads, queues_).data();
  const auto hire_for = [&](std::int64_t work) {
    team_.workers = static_cast<int>(std::clamp<std::int64_t>(work / tuning::least_thread_work, 1, threads));
  };
  const std::int64_t overhead = overhead_of(window.a, 0, window.a.rows);
  const std::int64_t most_blocks = std::int64_t{threads} * tuning::tasks_per_thread * tuning::blocks_per_task;
  buffer block_memory;
  const std::span blocks = make_array<row_block>(
      exec, std::min(overhead / tuning::least_block_work + 1, most_blocks) + 1, block_memory);
  hire_for(overhead);
  const window_work work = weigh_blocks(window, team_, blocks);
  hire_for(work.total);
  products_ = work.products;
  tasks_ = team_.workers == 1 ? 1 : team_.workers * tuning::tasks_per_thread;
  place_cuts(window, blocks, work.total, make_array<cut>(exec, tasks_ + 1, cuts_));
}

}  // namespace rowmill::spgemm::cpu
