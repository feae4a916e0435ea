#include "spgemm/cpu/filter_rows.hpp"

#include <rowmill/core/memory_checks.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/byte_sizes.hpp"
#include "sparse/longest_row.hpp"
#include "sparse/operand.hpp"
#include "spgemm/cpu/row_filter.hpp"
#include "spgemm/cpu/scratch_array.hpp"
#include "spgemm/cpu/vector_levels.hpp"

namespace rowmill::spgemm {
namespace cpu {
namespace {

template <score_kind Kind>
ROWMILL_LEAF void score_sums(const score_stage* given, std::int64_t row, const std::int32_t* lines,
                             double* sums, std::int64_t count) {
  constexpr std::int64_t block = 64;
  const score_stage score{.kind = Kind,
                          .parameters = given->parameters,
                          .length = given->length,
                          .in_float = given->in_float,
                          .columns = given->columns};
  const double squares = given->rows.squares[row];
  const double sum = given->sum_of_row(row);
  for (std::int64_t first = 0; first < count; first += block) {
    const std::int64_t end = std::min(count, first + block);
    std::int64_t near_one = 0;
#pragma omp simd reduction(+ : near_one)
    for (std::int64_t at = first; at < end; ++at) {
      sums[at] = score.formula<Kind>(sums[at], squares, sum, lines[at]);
      near_one += std::abs(sums[at]) > score_stage::near_one ? 1 : 0;
    }
    if (near_one > 0) {
      for (std::int64_t at = first; at < end; ++at) sums[at] = given->settle(sums[at], row, lines[at]);
    } else {
      for (std::int64_t at = first; at < end; ++at) sums[at] = score.settle_far_from_one(sums[at]);
    }
  }
}

/// What a graph's entries carry through the filters.
using no_value = std::int8_t;

template <class Function>
auto dispatch_entries(type_id value_type, type_id column_type, Function function) {
  return dispatch_index(column_type, [&](auto index) {
    if (value_type == type_id::none) return function(std::type_identity<no_value>{}, index);
    return dispatch_value(value_type, [&](auto value) { return function(value, index); });
  });
}

std::size_t bytes_of_value(type_id type) { return std::max(size_of(type), sizeof(no_value)); }

/// Copies entries to a position of some storage, in its types.
void copy_entries(const sparse::entry_writer& from, index_range some, const window_storage& to,
                  std::int64_t position) {
  const auto copy = [&]<class From, class To>(std::type_identity<From>, const void* source, To* target) {
    const From* first = static_cast<const From*>(source) + some.first;
    std::copy(first, first + some.size(), target + position);
  };
  if (some.size() == 0) return;
  dispatch_index(from.column_type, [&](auto index) {
    to.wide_columns ? copy(index, from.columns, static_cast<std::int64_t*>(to.columns))
                    : copy(index, from.columns, static_cast<std::int32_t*>(to.columns));
  });
  if (to.values == nullptr) return;
  if (to.value_type != from.value_type)
    return copy(std::type_identity<double>{}, from.values, static_cast<float*>(to.values));
  std::memcpy(advanced(to.values, position, to.value_type), advanced(from.values, some.first, to.value_type),
              some.size() * size_of(to.value_type));
}

/// Threads of the call, for so much work.
class local_team {
 public:
  local_team(const cpu_executor& exec, std::int64_t work, int max_workers = INT32_MAX)
      : queues_{exec, std::min(workers_for(static_cast<double>(work), thread_count(exec)), max_workers)},
        team_{static_cast<int>(queues_.size()), static_cast<int>(queues_.size()), queues_.data()} {}

  const team* operator->() const { return &team_; }
  const team& operator*() const { return team_; }

 private:
  scratch_array<task_queue> queues_;
  team team_;
};

/// The tasks' entries, with gaps between them. Each row's offset counts from its task's first entry.
class gapped_window final : public window_product {
 public:
  gapped_window(const cpu_executor& exec, any_csr_arrays arrays, std::vector<task_output> tasks)
      : exec_{exec}, arrays_{std::move(arrays)}, tasks_{std::move(tasks)} {}

  window_size count(std::int64_t* offsets) override {
    const std::int64_t* own = offsets_of(arrays_);
    offsets[0] = 0;
    for_each_task(arrays_.rows, [&](const task_output& task) {
      for (std::int64_t row = task.rows.first; row < task.rows.end; ++row)
        offsets[row + 1] = task.first + own[row + 1];
    });
    return {window_size::uncounted, nnz()};
  }

  void fill(const window_values& /*values*/, const window_storage& c) override {
    for_each_task(nnz(), [&](const task_output& task) {
      copy_entries(sparse::entries_of(arrays_), {task.room_first, task.room_first + task.nnz}, c,
                   c.first + task.first);
    });
  }

  [[nodiscard]] bool has_values() const override { return true; }

  /// If there are no gaps, the arrays are the window as they are.
  static std::unique_ptr<window_product> make(const cpu_executor& exec, any_csr_arrays arrays,
                                              std::vector<task_output> tasks) {
    std::int64_t nnz = 0;
    for (task_output& task : tasks) task.first = std::exchange(nnz, nnz + task.nnz);
    if (arrays.value_type == type_id::none) arrays.values = {};
    auto gapped = std::make_unique<gapped_window>(exec, std::move(arrays), std::move(tasks));
    if (nnz < gapped->arrays_.nnz) return gapped;
    gapped->count(offsets_of(gapped->arrays_));
    return std::make_unique<stored_window>(exec, std::move(gapped->arrays_));
  }

 private:
  [[nodiscard]] std::int64_t nnz() const { return tasks_.back().first + tasks_.back().nnz; }

  template <class Function>
  void for_each_task(std::int64_t work, Function function) const {
    local_team{exec_, work}->run(static_cast<int>(tasks_.size()),
                                 [&](int /*worker*/, int task) { function(tasks_[task]); });
  }

  cpu_executor exec_;
  any_csr_arrays arrays_;
  std::vector<task_output> tasks_;
};

std::int64_t selection_capacity(const epilogue& stages, std::int64_t longest_row) {
  if (!stages.active.has(stage::top_k)) return 0;
  const std::int64_t capacity = selection_scratch::capacity_for(stages.top_k.k, longest_row);
  if (capacity > INT32_MAX - overrun)
    detail::fail(error_kind::overflow, "top-k keeps fewer than 2^30 entries of a longer row");
  return capacity;
}

/// Filters rows where they lie. Unless `offsets` is null, it writes there where each ends within its task.
std::vector<task_output> filter_in_place(const cpu_executor& exec, const window_rows& rows,
                                         const std::uint8_t* is_present, const epilogue& stages,
                                         std::size_t room, std::int64_t* offsets) {
  const std::int64_t count = rows.rows.size();
  const std::int64_t capacity = selection_capacity(
      stages,
      stages.active.has(stage::top_k)
          ? sparse::longest_row(exec, {.rows = count, .nnz = rows.entries.size(), .offsets = rows.offsets})
          : 0);
  const std::size_t list_bytes = selection_scratch::bytes_for(capacity);
  const std::size_t worker_bytes = list_bytes + sizeof(task_queue);
  const std::int64_t work = rows.entries.size() + count;
  const local_team threads{exec, work,
                           static_cast<int>(std::clamp<std::size_t>(room / 2 / worker_bytes, 1, INT32_MAX))};
  const buffer lists{exec, threads->workers, list_bytes};
  const vector_level level = vector_level_of(exec);

  std::vector<task_output> tasks(threads->tasks_for(work));
  const auto first_row_of = [&](std::int64_t task) {
    return sparse::partition_point(0, count, [&](std::int64_t row) {
      return static_cast<double>(rows.offsets[row] - rows.entries.first + row) *
                 static_cast<double>(tasks.size()) <
             static_cast<double>(work) * static_cast<double>(task);
    });
  };
  dispatch_entries(
      rows.arrays.value_type, rows.arrays.column_type,
      [&]<class Value, class Index>(std::type_identity<Value>, std::type_identity<Index>) {
        const row_entries<Value, Index> all{static_cast<Index*>(rows.arrays.columns),
                                            static_cast<Value*>(rows.arrays.values)};
        threads->run(static_cast<int>(tasks.size()), [&](int worker, int number) {
          row_filter<Value, Index> filter{
              stages, level,
              selection_scratch::in(elements_of<std::byte>(lists) + (worker * list_bytes), capacity)};
          task_output task{{first_row_of(number), first_row_of(number + 1)}};
          task.room_first = rows.offsets[task.rows.first];
          for (std::int64_t row = task.rows.first; row < task.rows.end; ++row) {
            row_entries<Value, Index> given = all.after(rows.offsets[row]);
            given.count = is_present != nullptr ? 0 : rows.offsets[row + 1] - rows.offsets[row];
            for (std::int64_t at = rows.offsets[row]; is_present != nullptr && at < rows.offsets[row + 1];
                 ++at) {
              given.columns[given.count] = all.columns[at];
              given.values[given.count] = all.values[at];
              given.count += is_present[at];
            }
            task.nnz += filter.apply(rows.rows.first + row, given, all.after(task.room_first + task.nnz));
            if (offsets != nullptr) offsets[row + 1] = task.nnz;
          }
          tasks[number] = task;
        });
      });
  return tasks;
}

}  // namespace

void score_by_vectors(const score_stage& score, [[maybe_unused]] vector_level level, std::int64_t row,
                      const std::int32_t* lines, double* sums, std::int64_t count) {
  score.with_kind([&](auto kind) {
    constexpr auto leaf = score_sums<decltype(kind)::value>;
#ifdef __x86_64__
    if (level != vector_level::baseline) return compiled<avx2_level, leaf>(&score, row, lines, sums, count);
#endif
    compiled<baseline_level, leaf>(&score, row, lines, sums, count);
  });
}

row_pipeline::row_pipeline(cpu_executor exec, row_source source, const epilogue& stages)
    : exec_{std::move(exec)},
      source_{std::move(source)},
      stages_{stages},
      tasks_(source_.task_rows.size() - 1) {
  const std::int64_t* room = offsets_of(source_.shape);
  const std::int64_t k = stages.active.has(stage::top_k) ? stages.top_k.k : INT64_MAX;
  std::vector<std::int64_t> longest(tasks_.size());
  source_.threads.run(static_cast<int>(tasks_.size()), [&](int /*worker*/, int number) {
    task_output task{{source_.task_rows[number], source_.task_rows[number + 1]}};
    std::int64_t most = 0;
    for (std::int64_t row = task.rows.first; row < task.rows.end; ++row) {
      const std::int64_t length = room[row + 1] - room[row] + added_before(row + 1) - added_before(row);
      task.nnz += std::min(length, k);
      most = std::max(most, length);
    }
    tasks_[number] = task;
    longest[number] = most;
  });
  std::int64_t entries = 0;
  for (task_output& task : tasks_) task.room_first = std::exchange(entries, entries + task.nnz);
  longest_row_ = std::ranges::max(longest);
  if (longest_row_ <= k) stages_.active.set(stage::top_k, false);
}

bool row_pipeline::is_idle() const { return stages_.active.empty(); }

std::int64_t row_pipeline::added_before(std::int64_t row) const {
  return stages_.active.has(stage::add) ? sparse::bounds_of(stages_.add.d)[source_.rows.first + row] : 0;
}

std::int64_t row_pipeline::buffer_entries() const {
  const std::int64_t all = source_.shape.nnz + added_before(source_.shape.rows) - added_before(0);
  return whole_lines(std::max(longest_row_, std::min(tuning::chunk_entries, all)) + overrun);
}

std::int64_t row_pipeline::selected_entries() const { return selection_capacity(stages_, longest_row_); }

/// A thread has a buffer for the rows that it makes, and another if it merges them with D's.
std::size_t row_pipeline::scratch_bytes() const {
  const std::size_t entry_bytes =
      size_of(source_.shape.column_type) + bytes_of_value(source_.shape.value_type);
  return source_.threads.workers *
         (selection_scratch::bytes_for(selected_entries()) +
          ((stages_.active.has(stage::add) ? 2 : 1) * buffer_entries() * entry_bytes));
}

std::unique_ptr<window_product> row_pipeline::run() {
  const any_csr_view& shape = source_.shape;
  any_csr_arrays out = sparse::allocate_csr(exec_, "a window of the result", shape.rows, shape.cols,
                                            max_entries(), shape.column_type, shape.value_type);
  write(storage_of(out), offsets_of(out) + 1);
  return gapped_window::make(exec_, std::move(out), std::move(tasks_));
}

void row_pipeline::run(const window_storage& c) {
  for (task_output& task : tasks_) task.room_first = c.offsets[task.rows.first];
  write(c, nullptr);
}

void row_pipeline::write(const window_storage& to, std::int64_t* ends) {
  const any_csr_view& shape = source_.shape;
  const std::int64_t* room = offsets_of(shape);
  const std::size_t worker_bytes = scratch_bytes() / source_.threads.workers;
  const buffer scratch{exec_, source_.threads.workers, worker_bytes};
  const vector_level level = vector_level_of(exec_);
  const std::int64_t selected = selected_entries();
  const std::int64_t merged_at = stages_.active.has(stage::add) ? buffer_entries() : 0;
  const auto chunk_from = [&](std::int64_t first, std::int64_t end) {
    const std::int64_t full = room[first] + added_before(first) + tuning::chunk_entries;
    if (!source_.is_exact) return index_range{first, first + 1};
    return index_range{first, sparse::partition_point(first + 1, std::min(end, first + tuning::chunk_entries),
                                                      [&](std::int64_t row) {
                                                        return room[row + 1] + added_before(row + 1) <= full;
                                                      })};
  };

  dispatch_entries(shape.value_type, shape.column_type,
                   [&]<class Value, class Index>(std::type_identity<Value>, std::type_identity<Index>) {
                     source_.threads.run(static_cast<int>(tasks_.size()), [&](int worker, int number) {
                       std::byte* own = elements_of<std::byte>(scratch) + (worker * worker_bytes);
                       row_filter<Value, Index> filter{stages_, level, selection_scratch::in(own, selected)};
                       auto* values = reinterpret_cast<Value*>(own + selection_scratch::bytes_for(selected));
                       const row_entries<Value, Index> made{
                           reinterpret_cast<Index*>(values + merged_at + buffer_entries()), values};
                       const row_entries<Value, Index> kept = made.after(merged_at);
                       task_output task = tasks_[number];
                       task.nnz = 0;
                       for (index_range rows{0, task.rows.first}; rows.end < task.rows.end;) {
                         rows = chunk_from(rows.end, task.rows.end);
                         const std::int64_t length = source_.make(
                             worker, number,
                             {rows, made.columns, shape.value_type != type_id::none ? values : nullptr});
                         std::int64_t count = 0;
                         for (std::int64_t row = rows.first; row < rows.end; ++row) {
                           row_entries<Value, Index> given = made.after(room[row] - room[rows.first]);
                           given.count = source_.is_exact ? room[row + 1] - room[row] : length;
                           count += filter.apply(source_.rows.first + row, given, kept.after(count));
                           if (ends != nullptr) ends[row] = task.nnz + count;
                         }
                         copy_entries({kept.columns, kept.values, shape.column_type, shape.value_type},
                                      {0, count}, to, task.room_first + task.nnz);
                         task.nnz += count;
                       }
                       tasks_[number] = task;
                     });
                   });
}

}  // namespace cpu

std::unique_ptr<window_product> filter_rows(const cpu_executor& exec, unfiltered_rows given,
                                            const epilogue& stages, workspace_guard guard) {
  any_csr_arrays& arrays = given.arrays;
  if (arrays.value_type == type_id::none) arrays.values = {exec, arrays.nnz, sizeof(cpu::no_value)};
  buffer offsets{exec, arrays.rows + 1, sizeof(std::int64_t)};
  auto tasks = cpu::filter_in_place(exec, {given.rows, arrays}, elements_of<std::uint8_t>(given.is_present),
                                    stages, guard(0), elements_of(offsets));
  arrays.offsets = std::move(offsets);
  return cpu::gapped_window::make(exec, std::move(arrays), std::move(tasks));
}

void map_rows(const cpu_executor& exec, const window_rows& rows, const epilogue& stages) {
  cpu::filter_in_place(exec, rows, nullptr, stages, SIZE_MAX, nullptr);
}

}  // namespace rowmill::spgemm
