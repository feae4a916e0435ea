// A window's tasks and the threads that run them, for kernels that need no more of the partition than that.
#pragma once

#include <cstddef>
#include <cstdint>

#include "spgemm/cpu/partition.hpp"
#include "spgemm/cpu/scratch_array.hpp"
#include "spgemm/cpu/tuning.hpp"

namespace rowmill::spgemm::cpu {

class task_list {
 public:
  /// What the list may hold for each thread.
  static constexpr std::size_t thread_bytes =
      sizeof(task_queue) +
      (tuning::tasks_per_thread + 1) * (sizeof(cut) + tuning::blocks_per_task * sizeof(row_block));

  /// Hires as many of `threads` as the work is worth.
  task_list(const cpu_executor& exec, const window_patterns& window, int threads);

  [[nodiscard]] const team& threads() const { return team_; }
  [[nodiscard]] int workers() const { return team_.workers; }
  [[nodiscard]] std::int64_t products() const { return products_; }

  /// Calls `function(worker, from, to)`, which must not throw, with the two cuts of each task.
  template <class Function>
  void run(const Function& function) const {
    team_.run(static_cast<int>(cuts_.size()) - 1,
              [&](int worker, int task) { function(worker, cuts_[task], cuts_[task + 1]); });
  }

 private:
  team team_;
  std::int64_t products_ = 0;
  scratch_array<task_queue> queues_;
  scratch_array<cut> cuts_;
};

}  // namespace rowmill::spgemm::cpu
