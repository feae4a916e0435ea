// A window's tasks and the threads that run them.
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
  task_list(const cpu_executor& exec, const window_patterns& window, int threads, bool splits_rows = true);

  [[nodiscard]] const team& threads() const { return team_; }
  [[nodiscard]] int workers() const { return team_.workers; }
  [[nodiscard]] int size() const { return static_cast<int>(cuts_.size()) - 1; }
  [[nodiscard]] std::span<const cut> cuts() const { return cuts_; }
  [[nodiscard]] std::int64_t products() const { return work_.products; }

  /// No row has more products.
  [[nodiscard]] std::int64_t heaviest_row() const { return work_.heaviest_block; }

  /// Calls `function(worker, task, from, to)`, which must not throw, with each task's number and two cuts.
  template <class Function>
  void run_numbered(const Function& function) const {
    team_.run(size(), [&](int worker, int task) { function(worker, task, cuts_[task], cuts_[task + 1]); });
  }

  /// The same without the number.
  template <class Function>
  void run(const Function& function) const {
    run_numbered([&](int worker, int /*task*/, cut from, cut to) { function(worker, from, to); });
  }

 private:
  team team_;
  window_work work_;
  scratch_array<task_queue> queues_;
  scratch_array<cut> cuts_;
};

}  // namespace rowmill::spgemm::cpu
