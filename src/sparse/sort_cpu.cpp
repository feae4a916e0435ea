// The segmented sort on the CPU. A short row is sorted by counting each entry's rank, without a branch; a
// longer one by bytes of its columns, lowest first. A row too long for one thread's share takes the same
// radix passes, on all threads.
#include <rowmill/core/memory_checks.hpp>
#include <rowmill/parallel/range.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/dispatch.hpp"
#include "sparse/ordering.hpp"
#include "sparse/structure_kernels.hpp"

#ifdef __x86_64__
#include "sparse/short_sort_cpu.hpp"
#endif

namespace rowmill::sparse {
namespace {

constexpr int longest_ranked_row = 160;
constexpr int digit_bits = 8;
constexpr std::size_t digits = std::size_t{1} << digit_bits;
constexpr std::int64_t min_entries_per_task = 16384;
constexpr std::int64_t tasks_per_thread = 8;
constexpr std::int64_t max_radix_parts = 64;  // Their counters must stay a small block.

/// Columns and values from some position on.
template <class Index>
struct entry_run {
  entry_writer arrays;
  std::int64_t first = 0;

  [[nodiscard]] Index* columns() const { return static_cast<Index*>(arrays.columns) + first; }

  void take(std::int64_t place, const entry_run& from, std::int64_t entry) const {
    columns()[place] = from.columns()[entry];
    arrays.copy_value(first + place, from.arrays.values, from.first + entry);
  }
};

/// Each entry goes to the number of lesser columns, which vectors count for several entries at once.
template <class Index, class Value>
void sort_by_rank(Index* columns, Value* values, int length) {
  constexpr int together = 8;
  std::array<Index, longest_ranked_row + together> own;    // NOLINT(*-member-init)
  std::array<Index, longest_ranked_row + together> ranks;  // NOLINT(*-member-init)
  std::array<Value, longest_ranked_row> held;              // NOLINT(*-member-init)
  for (int entry = 0; entry < length; ++entry) {
    own[entry] = columns[entry];
    if (values != nullptr) held[entry] = values[entry];
    columns[entry] = -1;
    asm("");  // So short a loop is not worth calls or vectors.
  }
  std::fill_n(own.begin() + length, together, 0);
  for (int first = 0; first < length; first += together) {
    std::array<Index, together> below{};
    for (int other = 0; other < length; ++other) {
#pragma omp simd
      for (int lane = 0; lane < together; ++lane) below[lane] += own[other] < own[first + lane] ? 1 : 0;
    }
    std::ranges::copy(below, ranks.begin() + first);
  }
  for (int entry = 0; entry < length; ++entry) {
    Index place = ranks[entry];
    while (columns[place] >= 0) ++place;  // Past the equal ones that came earlier.
    columns[place] = own[entry];
    if (values != nullptr) values[place] = held[entry];
  }
}

/// Sorts a row if that is quick: it is in order but for its first entry, as solvers put the diagonal, or
/// short.
template <class Index, class Value>
bool sort_if_quick(Index* columns, Value* values, std::int64_t length, [[maybe_unused]] vector_level level) {
  if (length < 2) return true;
#ifdef __x86_64__
  if constexpr (std::is_same_v<Index, std::int32_t>) {
    if (level == vector_level::avx512 && sort_in_vectors(columns, values, length)) return true;
  }
#endif
  if (!std::is_sorted(columns + 1, columns + length)) {
    if (length <= longest_ranked_row) sort_by_rank(columns, values, static_cast<int>(length));
    return length <= longest_ranked_row;
  }
  for (std::int64_t at = 1; at < length && columns[at] < columns[at - 1]; ++at) {
    std::swap(columns[at], columns[at - 1]);
    if (values != nullptr) std::swap(values[at], values[at - 1]);
  }
  return true;
}

using digit_counts = std::array<std::int64_t, digits>;

/// Sorts with one thread for each element of `counts`.
template <class Index>
void sort_by_digits(const cpu_executor& exec, entry_run<Index> row, std::int64_t length,
                    entry_run<Index> spare, std::span<digit_counts> counts) {
  const auto on_each_part = [&](const auto& work) {
    const auto run = [&](std::int64_t part) {
      work(counts[static_cast<std::size_t>(part)], detail::part_begin(length, std::ssize(counts), part),
           detail::part_begin(length, std::ssize(counts), part + 1));
    };
    counts.size() == 1 ? run(0) : parallel_for(range_policy{exec, std::ssize(counts)}, run);
  };
  const auto [low, high] = std::ranges::minmax(std::span{row.columns(), static_cast<std::size_t>(length)});
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(high - low)));
  bool in_spare = false;
  for (int shift = 0; shift < bits; shift += digit_bits, in_spare = !in_spare) {
    const auto digit_of = [shift, base = low](Index column) {
      return static_cast<std::size_t>((column - base) >> shift) % digits;
    };
    on_each_part([row, digit_of](digit_counts& mine, std::int64_t first, std::int64_t last) {
      mine.fill(0);
      for (; first < last; ++first) ++mine[digit_of(row.columns()[first])];
    });
    std::int64_t place = 0;
    for (std::size_t digit = 0; digit < digits; ++digit) {
      for (digit_counts& each : counts) place += std::exchange(each[digit], place);
    }
    on_each_part([&](digit_counts& mine, std::int64_t first, std::int64_t last) {
      const entry_run<Index> from = row;
      const entry_run<Index> to = spare;
      for (; first < last; ++first) to.take(mine[digit_of(from.columns()[first])]++, from, first);
    });
    std::swap(row, spare);
  }
  if (!in_spare) return;
  on_each_part([row, spare](digit_counts& /*mine*/, std::int64_t first, std::int64_t last) {
    for (; first < last; ++first) spare.take(first, row, first);
  });
}

template <class Index>
void sort_rows_of(const cpu_executor& exec, const any_csr_arrays& matrix) {
  const std::int64_t* offsets = offsets_of(matrix);
  const std::int64_t threads = thread_count(exec);
  const std::int64_t task_entries = std::max(min_entries_per_task, matrix.nnz / (threads * tasks_per_thread));
  const std::int64_t tasks = detail::divide_up(matrix.nnz, task_entries);
  // A task sorts the rows that begin in its share of the entries. Only its last can be longer than that
  // share.
  const auto first_row_of = [&](std::int64_t task) {
    return std::lower_bound(offsets, offsets + matrix.rows, task * task_entries) - offsets;
  };
  const std::int64_t longest = structure_kernels<cpu_executor>::longest_row(exec, matrix.view());
  const std::int64_t spare_count = std::min(matrix.nnz, tasks * longest);
  const std::vector<buffer> spare_arrays = allocate_together(
      exec, "sorting rows", {{spare_count, sizeof(Index)}, {spare_count, size_of(matrix.value_type)}});
  const entry_writer spare{spare_arrays[0].data(), spare_arrays[1].data(), matrix.column_type,
                           matrix.value_type};

  const vector_level level = vector_level_of(exec);
  const auto sort_row = [&]<class Value>(Value* values, std::int64_t row, std::int64_t spare_first,
                                         std::span<digit_counts> counts) {
    const entry_run<Index> entries{entries_of(matrix), offsets[row]};
    const std::int64_t length = offsets[row + 1] - offsets[row];
    if (sort_if_quick(entries.columns(), values != nullptr ? values + entries.first : nullptr, length, level))
      return;
    sort_by_digits(exec, entries, length, {spare, spare_first}, counts);
  };
  const auto with_values = [&](auto use) {
    dispatch_value(
        matrix.value_type == type_id::none ? type_id::float64 : matrix.value_type,
        [&]<class Value>(std::type_identity<Value>) { use(static_cast<Value*>(matrix.values.data())); });
  };
  const auto is_huge = [&](std::int64_t row) { return offsets[row + 1] - offsets[row] > task_entries; };

  parallel_for(range_policy{exec, tasks}.set_schedule(schedule::dynamic), [&](std::int64_t task) {
    const std::int64_t first = first_row_of(task);
    const std::int64_t last = first_row_of(task + 1);
    const std::int64_t spare_first = spare_count < matrix.nnz ? task * longest : offsets[first];
    digit_counts counts;
    with_values([&](auto* values) {
      for (std::int64_t row = first; row < last; ++row) {
        if (!is_huge(row)) sort_row(values, row, spare_first, {&counts, 1});
      }
    });
  });
  if (longest <= task_entries) return;
  const array<digit_counts> counts{exec, uninitialized, std::min(threads, max_radix_parts)};
  for (std::int64_t task = 0; task < tasks; ++task) {
    const std::int64_t row = first_row_of(task + 1) - 1;
    if (row >= first_row_of(task) && is_huge(row)) {
      with_values([&](auto* values) {
        sort_row(values, row, 0, {counts.data(), static_cast<std::size_t>(counts.size())});
      });
    }
  }
}

}  // namespace

void sort_each_row(const cpu_executor& exec, const any_csr_arrays& matrix) {
  if (matrix.nnz == 0) return;
  dispatch_index(matrix.column_type,
                 [&]<class Index>(std::type_identity<Index>) { sort_rows_of<Index>(exec, matrix); });
}

}  // namespace rowmill::sparse
