// SpGEMM on the CPU, by Gustavson's row-wise product: C(i,:) = Σₖ A(i,k)·B(k,:). The window is split into
// tasks of equal flops, which run twice: a symbolic phase counts each row's entries, and a numeric phase
// fills them.
#include <rowmill/core/buffer.hpp>

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "spgemm/cpu/accumulators.hpp"
#include "spgemm/cpu/product.hpp"
#include "spgemm/cpu/scratch_array.hpp"
#include "spgemm/cpu/task_list.hpp"

namespace rowmill::spgemm {
namespace cpu {
namespace {

/// What one thread owns. Blocks of its own stay small, so their pages are touched only when they are used.
struct worker_scratch {
  workspace space;
  buffer arrays;
  buffer sums;
  buffer lanes;
  scratch_array<row_group> group;
  scratch_array<shape_cache> known_shapes;
  scratch_array<std::uint64_t> kept;
};

constexpr std::size_t bookkeeping_bytes =
    task_list::thread_bytes + sizeof(worker_scratch) + tuning::tasks_per_thread * sizeof(task_notes);

std::size_t min_worker_bytes(const window_patterns& window) {
  return bookkeeping_bytes + bytes_with_sums(min_limits(window), window.value_type);
}

class cpu_product final : public chunked_product {
 public:
  cpu_product(const cpu_executor& exec, const window_patterns& window, std::size_t scratch_bytes)
      : exec_{exec},
        spare_bytes_{std::max(scratch_bytes, min_worker_bytes(window))},
        tasks_{exec, window, affordable_threads(window)},
        notes_{exec, tasks_.size()} {
    pass_.level = vector_level_of(exec);
    pass_.window = window;
    pass_.a_jumps_about = jumps_about(window);
    pass_.fetched_length = length_to_fetch(window);
    // A few rows are done before all of a large B would be checked.
    pass_.b_is_diagonal = overhead_of(window.a, 0, window.a.rows) >= window.b.rows && is_diagonal(window.b);
    spare_bytes_ -= tasks_.threads().threads * bookkeeping_bytes;
    make_workspaces(tasks_.heaviest_row());
    if (pass_.b_is_diagonal || (!window.is_halved() && prepare_for_repeats())) return;
    if (tasks_.products() > tuning::short_row_products * window.a.rows) prepare_for_long_rows();
  }

  window_size count(std::int64_t* offsets) override {
    pass_.counted_offsets = offsets;
    pass_.sums = sum_leaves_for(pass_.window.semiring, type_id::none, pass_.level);
    tasks_.run_numbered(
        [&](int worker, int index, cut from, cut to) { notes_[index] = count_task(worker, from, to); });
    std::int64_t entries = 0;
    for (task_notes& notes : notes_) notes.first_slot = std::exchange(entries, entries + notes.entries);
    offsets[0] = 0;
    tasks_.run_numbered([&](int /*worker*/, int index, cut from, cut to) {
      const std::int64_t first = notes_[index].first_slot;
      for (std::int64_t& offset : std::span{offsets + from.row + 1, offsets + to.row + 1}) offset += first;
    });
    return {tasks_.products(), entries};
  }

  void fill(const window_values& values, const window_storage& c) override {
    allocate_sums();
    compute(phase::fill, values, c);
    // Refilling marks nothing, so a plan need not hold these.
    for (task_notes& notes : notes_) notes.kept = {};
    for (worker_scratch& worker : workers_) {
      worker.kept = {};
      if (c.values == nullptr) worker.space.cleared_sums = worker.space.lanes.cleared_columns = 0;
    }
    pass_.masks = nullptr;
    masks_ = {};
  }

  void refill(const window_values& values, const window_storage& c) override {
    // A fork can copy a plan in the middle of a row.
    if (std::exchange(refilling_, true)) {
      for (worker_scratch& worker : workers_)
        worker.space.cleared_words = worker.space.cleared_sums = worker.space.lanes.cleared_columns = 0;
    }
    compute(phase::refill, values, c);
    refilling_ = false;
  }

  [[nodiscard]] const task_list& tasks() const override { return tasks_; }

  void begin_chunks(const window_values& values, const window_storage& c) override {
    allocate_sums();
    begin(phase::fill, values, c, c.value_type);
  }

  void fill_chunk(int worker, int index, const row_chunk& chunk) override {
    task work{pass_, workers_[worker].space, notes_[index], 0};
    work.c.columns = chunk.columns;
    work.c.values = chunk.values;
    run_task(work, {chunk.rows.first, 0}, {chunk.rows.end, 0});
  }

 private:
  [[nodiscard]] int affordable_threads(const window_patterns& window) const {
    return static_cast<int>(
        std::min<std::size_t>(thread_count(exec_), spare_bytes_ / min_worker_bytes(window)));
  }

  /// Sets room aside for the dense sums too.
  void make_workspaces(std::int64_t heaviest_row) {
    const type_id value_type = pass_.window.value_type;
    const workspace_limits limits =
        limits_within(pass_.window, heaviest_row, spare_bytes_ / tasks_.workers());
    spare_bytes_ -= tasks_.workers() * bytes_with_sums(limits, value_type);
    pass_.dense_columns = limits.dense_columns;
    workers_ = {exec_, tasks_.workers()};
    for (worker_scratch& worker : workers_) {
      worker.arrays = {exec_, 1, workspace_bytes(limits, value_type)};
      worker.space = make_workspace(worker.arrays.data(), limits, value_type);
    }
  }

  bool prepare_for_repeats() {
    const std::int64_t rows = pass_.window.a.rows;
    if (rows * sizeof(shape_id) + tasks_.workers() * sizeof(shape_cache) > spare_bytes_ ||
        !rows_seem_to_repeat(pass_.window))
      return false;
    for (worker_scratch& worker : workers_) worker.known_shapes = {exec_, 1};
    row_shapes_ = {exec_, rows};
    pass_.row_shapes = row_shapes_.data();
    return true;
  }

  void prepare_for_long_rows() {
    if (!pass_.window.is_halved())
      masks_ = {exec_, pass_.window, tasks_.products(), tasks_.threads(), spare_bytes_};
    if (masks_.exist()) pass_.masks = &masks_;
    spare_bytes_ -= masks_.bytes();
    if (masks_.exist()) prepare_for_groups();
    const left_pattern& a = pass_.window.a;
    const std::size_t wanted = tuning::kept_bytes_per_entry * (a.offsets[a.rows] - a.offsets[0]);
    const auto each =
        static_cast<std::int64_t>(std::min(wanted, spare_bytes_) / sizeof(std::uint64_t) / tasks_.workers());
    for (worker_scratch& worker : workers_) {
      worker.kept = {exec_, each};
      worker.space.room_to_keep = {worker.kept.data(), each};
    }
  }

  void prepare_for_groups() {
    const window_patterns& window = pass_.window;
    const bool is_real = window.value_type == type_id::float32 || window.value_type == type_id::float64;
    const std::size_t each = spare_bytes_ / tasks_.workers();
    if (window.semiring != semiring_kind::plus_times || !is_real || each < sizeof(row_group)) return;
    lane_space lanes = plan_lanes(window, pass_.level, *scratch_array<row_group>{exec_, 1}.data());
    lanes.columns = std::min(lanes.columns, pass_.dense_columns);
    while (lanes.columns > 0 && sizeof(row_group) + lanes.bytes(window.value_type) > each) lanes.columns /= 2;
    if (lanes.columns == 0) return;
    for (worker_scratch& worker : workers_) {
      worker.group = {exec_, 1};
      worker.lanes = {exec_, 1, lanes.bytes(window.value_type)};
      lanes.group = worker.group.data();
      lanes.lay_out(worker.lanes.data());
      worker.space.lanes = lanes;
      spare_bytes_ -= sizeof(row_group) + worker.lanes.bytes();
    }
  }

  task_notes count_task(int worker, cut from, cut to) {
    workspace& space = workers_[worker].space;
    task_notes notes{.kept = space.room_to_keep};
    if (!row_shapes_.empty()) {
      notes.shapes = workers_[worker].known_shapes.data();
      std::fill(row_shapes_.begin() + from.row, row_shapes_.begin() + to.row, no_shape);
    }
    task work{pass_, space, notes, 0};
    run_task(work, from, to);
    space.room_to_keep = notes.kept.rest();
    notes.entries = work.slot;
    return notes;
  }

  /// Strips narrow to the widest that counting met, so a product without dense rows holds few sums.
  void allocate_sums() {
    std::int64_t widest = std::min(pass_.dense_columns, tuning::min_dense_columns);
    for (const worker_scratch& worker : workers_) widest = std::max(widest, worker.space.widest_strip);
    pass_.dense_columns = widest;
    for (worker_scratch& worker : workers_) {
      if (worker.space.sums != nullptr || pass_.window.value_type == type_id::none) continue;
      worker.sums = {exec_, widest, size_of(pass_.window.value_type)};
      worker.space.sums = worker.sums.data();
      worker.space.lanes.cleared_columns = 0;  // Counting cleared no sums.
    }
  }

  void begin(phase kind, const window_values& values, const window_storage& c, type_id value_type) {
    pass_.kind = kind;
    pass_.sums = sum_leaves_for(pass_.window.semiring, value_type, pass_.level);
    pass_.values = values;
    pass_.c = c;
    pass_.value_bytes = static_cast<std::int64_t>(size_of(value_type));
    pass_.operand_bytes = values.a == nullptr || values.b == nullptr ? 0 : pass_.value_bytes;
  }

  void compute(phase kind, const window_values& values, const window_storage& c) {
    begin(kind, values, c, c.values == nullptr ? type_id::none : pass_.window.value_type);
    tasks_.run_numbered([&](int worker, int index, cut from, cut to) {
      task_notes notes = notes_[index];
      task work{pass_, workers_[worker].space, notes, c.offsets[0] + notes.first_slot};
      run_task(work, from, to);
    });
  }

  cpu_executor exec_;
  std::size_t spare_bytes_;  // Of the scratch, neither held nor set aside.
  pass pass_;
  task_list tasks_;
  scratch_array<task_notes> notes_;
  scratch_array<worker_scratch> workers_;
  scratch_array<shape_id> row_shapes_;
  word_masks masks_;
  bool refilling_ = false;
};

}  // namespace

std::unique_ptr<chunked_product> analyse_chunked(const cpu_executor& exec, const window_patterns& window,
                                                 std::size_t scratch_bytes) {
  return std::make_unique<cpu_product>(exec, window, scratch_bytes);
}

}  // namespace cpu

window_needs needs_of(const cpu_executor& /*exec*/, const window_patterns& window) {
  return {cpu::min_worker_bytes(window), INT64_MAX, INT64_MAX};
}

std::unique_ptr<window_product> analyse(const cpu_executor& exec, const window_patterns& window,
                                        std::size_t scratch_bytes) {
  return cpu::analyse_chunked(exec, window, scratch_bytes);
}

}  // namespace rowmill::spgemm
