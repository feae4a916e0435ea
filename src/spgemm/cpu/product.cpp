// The CPU's back end. It cuts the window into tasks, shares the scratch among threads, and runs the tasks
// once to count and once to fill.
#include <rowmill/core/buffer.hpp>

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>

#include "spgemm/backend.hpp"
#include "spgemm/cpu/rows.hpp"
#include "spgemm/cpu/tuning.hpp"

namespace rowmill::spgemm {
namespace cpu {
namespace {

/// A worker's share of the lists of blocks and tasks, each of which has one element more for its end.
constexpr std::size_t bookkeeping_bytes =
    sizeof(task_queue) + (tuning::tasks_per_thread + 1) * (sizeof(cut) + sizeof(std::int64_t) +
                                                           tuning::blocks_per_task * sizeof(row_block));

std::size_t worker_bytes(workspace_limits limits, type_id value_type) {
  return bookkeeping_bytes + workspace_bytes(limits, value_type) +
         sums_bytes(limits.strip_columns, value_type);
}

std::size_t least_worker_bytes(const window_patterns& window) {
  return worker_bytes(least_limits(window), window.value_type);
}

/// Elements in memory from the executor's resource.
template <class T>
class scratch_array : public std::span<T> {
 public:
  scratch_array() = default;
  scratch_array(const cpu_executor& exec, std::int64_t count) : memory_{exec, count, sizeof(T)} {
    std::span<T>::operator=({static_cast<T*>(memory_.data()), static_cast<std::size_t>(count)});
  }

 private:
  buffer memory_;
};

class cpu_product final : public window_product {
 public:
  cpu_product(const cpu_executor& exec, const window_patterns& window, std::size_t scratch_bytes)
      : exec_{exec} {
    const vector_level level = vector_level_of(exec);
    pass_.window = window;
    pass_.leaf = {short_row_sorter_for(level), product_sorter_for(level), bitmap_leaves_for(level)};
    if (window.value_type != type_id::none) pass_.leaf.sums = sum_leaves_for(window.value_type, level);

    const std::size_t affordable = std::max<std::size_t>(1, scratch_bytes / least_worker_bytes(window));
    team_.threads = static_cast<int>(std::min<std::size_t>(thread_count(exec), affordable));
    queues_ = {exec, team_.threads};
    team_.queues = queues_.data();
    const window_work work = partition();
    products_ = work.products;

    const std::size_t for_workers =
        scratch_bytes - std::min(scratch_bytes, team_.threads * bookkeeping_bytes);
    const workspace_limits limits = limits_within(window, work.heaviest_block, for_workers / team_.workers);
    pass_.strip_columns = limits.strip_columns;
    workspace_bytes_ = workspace_bytes(limits, window.value_type);
    workspaces_ = {exec, team_.workers, workspace_bytes_};
    for (int worker = 0; worker < team_.workers; ++worker)
      make_workspace(memory_of(worker), limits, window.value_type);

    const std::size_t promised =
        team_.workers * (workspace_bytes_ + sums_bytes(limits.strip_columns, window.value_type));
    masks_ = {exec, window, products_, team_, for_workers - std::min(for_workers, promised)};
    pass_.masks = masks_.exist() ? &masks_ : nullptr;
  }

  window_size count(std::int64_t* offsets) override {
    pass_.counted_offsets = offsets;
    team_.run(tasks(), [&](int worker, int task) {
      first_slots_[task + 1] = run_task(pass_, workspace_of(worker), cuts_[task], cuts_[task + 1], 0);
    });
    offsets[0] = first_slots_[0] = 0;
    std::partial_sum(first_slots_.begin(), first_slots_.end(), first_slots_.begin());
    if (tasks() > 1) {
      team_.run(tasks(), [&](int /*worker*/, int task) {
        std::for_each(offsets + cuts_[task].row + 1, offsets + cuts_[task + 1].row + 1,
                      [first = first_slots_[task]](std::int64_t& offset) { offset += first; });
      });
    }
    return {products_, first_slots_.back()};
  }

  void fill(const window_values& values, const window_storage& c, std::size_t /*scratch_bytes*/) override {
    if (sums_.data() == nullptr) allocate_sums();
    for (int worker = 0; worker < team_.workers; ++worker) workspace_of(worker).cleared_sums = 0;
    compute(phase::fill, values, c);
    masks_ = {};
    pass_.masks = nullptr;
  }

  void refill(const window_values& values, const window_storage& c) override {
    compute(phase::refill, values, c);
  }

 private:
  [[nodiscard]] int tasks() const { return static_cast<int>(cuts_.size()) - 1; }

  [[nodiscard]] void* memory_of(int worker) const {
    return static_cast<std::byte*>(workspaces_.data()) + worker * workspace_bytes_;
  }
  [[nodiscard]] workspace& workspace_of(int worker) const { return workspace_in(memory_of(worker)); }

  void hire_for(std::int64_t work) {
    team_.workers =
        static_cast<int>(std::clamp<std::int64_t>(work / tuning::least_thread_work, 1, team_.threads));
  }

  window_work partition() {
    const window_patterns& window = pass_.window;
    const std::int64_t overhead = overhead_of(window.a, 0, window.a.rows);
    const std::int64_t most_blocks =
        std::int64_t{team_.threads} * tuning::tasks_per_thread * tuning::blocks_per_task;
    const scratch_array<row_block> blocks{exec_, std::min(overhead / 1024 + 1, most_blocks) + 1};
    hire_for(overhead);
    const window_work work = weigh_blocks(window, team_, blocks);
    hire_for(work.total);
    const int count = team_.workers == 1 ? 1 : team_.workers * tuning::tasks_per_thread;
    cuts_ = {exec_, count + 1};
    first_slots_ = {exec_, count + 1};
    place_cuts(window, blocks, work.total, cuts_);
    return work;
  }

  /// Strips narrow to the widest that counting met, so a product without dense rows holds few sums.
  void allocate_sums() {
    std::int64_t widest = std::min(pass_.strip_columns, tuning::least_strip_columns);
    for (int worker = 0; worker < team_.workers; ++worker)
      widest = std::max(widest, workspace_of(worker).widest_strip);
    pass_.strip_columns = widest;
    const std::size_t bytes = sums_bytes(widest, pass_.window.value_type);
    sums_ = {exec_, team_.workers, bytes};
    for (int worker = 0; worker < team_.workers; ++worker) {
      workspace_of(worker).sums = static_cast<std::byte*>(sums_.data()) + worker * bytes;
    }
  }

  void compute(phase kind, const window_values& values, const window_storage& c) {
    pass_.kind = kind;
    pass_.values = values;
    pass_.c = c;
    pass_.value_bytes = static_cast<std::int64_t>(size_of(pass_.window.value_type));
    team_.run(tasks(), [&](int worker, int task) {
      run_task(pass_, workspace_of(worker), cuts_[task], cuts_[task + 1], c.offsets[0] + first_slots_[task]);
    });
  }

  cpu_executor exec_;
  pass pass_;
  team team_;
  std::int64_t products_ = 0;
  scratch_array<task_queue> queues_;
  scratch_array<cut> cuts_;
  scratch_array<std::int64_t> first_slots_;  // Of each task, from 0.
  std::size_t workspace_bytes_ = 0;
  buffer workspaces_;
  buffer sums_;
  word_masks masks_;
};

}  // namespace
}  // namespace cpu

window_needs needs_of(const cpu_executor& /*exec*/, const window_patterns& window) {
  return {cpu::least_worker_bytes(window), INT64_MAX, INT64_MAX};
}

std::unique_ptr<window_product> analyse(const cpu_executor& exec, const window_patterns& window,
                                        std::size_t scratch_bytes) {
  return std::make_unique<cpu::cpu_product>(exec, window, scratch_bytes);
}

}  // namespace rowmill::spgemm
