// Running numbered tasks on threads.
#pragma once

#include <rowmill/core/detail/threads.hpp>
#include <rowmill/core/interruption.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "spgemm/bound_operators.hpp"
#include "spgemm/cpu/tuning.hpp"

namespace rowmill::spgemm::cpu {

/// The tasks that one worker starts on. Each has to itself the pair of cache lines that are fetched together.
struct task_queue {
  int next = 0;
  int end = 0;
  char padding[2 * (cache_line - sizeof(int))];
};

/// How many of `threads` this much work is worth.
inline int workers_for(double work, int threads) {
  return static_cast<int>(std::clamp<double>(work / tuning::min_thread_work, 1, threads));
}

/// Who runs the tasks: `workers` of the `threads` that there is bookkeeping for.
struct team {
  int threads = 1;
  int workers = 1;
  task_queue* queues = nullptr;    ///< One for each worker.
  semiring_operators operators{};  ///< They are bound while tasks run.

  /// How many tasks to cut this much work into.
  [[nodiscard]] int tasks_for(std::int64_t work) const {
    return workers == 1 && work < tuning::min_interruptible_work ? 1 : workers * tuning::tasks_per_thread;
  }

  /// Calls `function(worker, task)`, which must not throw, for each task. A worker starts on a range of its
  /// own, so that no two wait for the same fresh page, and then helps the others, even those never started.
  template <class Function>
  void run(int tasks, const Function& function) const {
    if (workers == 1) {
      const bound_operators bound{operators};
      for (int task = 0; task < tasks; ++task) {
        interruption_scope::check();
        function(0, task);
      }
      return;
    }
    for (std::int64_t worker = 0; worker < workers; ++worker) {
      queues[worker].next = static_cast<int>(tasks * worker / workers);
      queues[worker].end = static_cast<int>(tasks * (worker + 1) / workers);
    }
    std::atomic<bool> stopped{false};
    detail::on_each_thread(workers, [&](int worker, int /*started*/) {
      const bound_operators bound{operators};
      for (int helped = 0; helped < workers; ++helped) {
        task_queue& queue = queues[(worker + helped) % workers];
        for (int task = take(queue); task < queue.end && !stopped; task = take(queue)) {
          function(worker, task);
          if (worker == 0) check_for_interruption(stopped);
        }
      }
    });
  }

 private:
  static void check_for_interruption(std::atomic<bool>& stopped) {
    try {
      interruption_scope::check();
    } catch (...) {
      stopped = true;
      throw;
    }
  }

  /// `queue.end` or more once it is empty. Looking first spares the cache line of a queue that all come to
  /// help.
  static int take(task_queue& queue) {
    const std::atomic_ref next{queue.next};
    return next.load(std::memory_order_relaxed) < queue.end ? next++ : queue.end;
  }
};

}  // namespace rowmill::spgemm::cpu
