#include "spgemm/cpu/partition.hpp"

#include <algorithm>
#include <array>
#include <random>

#include "sparse/raw_arrays.hpp"
#include "spgemm/cpu/segments.hpp"
#include "spgemm/cpu/tuning.hpp"

namespace rowmill::spgemm::cpu {
namespace {

/// `total * part / parts`, without overflow.
std::int64_t share(std::int64_t total, std::int64_t part, std::int64_t parts) {
  return total / parts * part + total % parts * part / parts;
}

std::int64_t first_row_after(const left_pattern& a, std::int64_t overhead) {
  return sparse::partition_point(0, a.rows,
                                 [&](std::int64_t row) { return overhead_of(a, 0, row) < overhead; });
}

using column_samples = std::array<std::int32_t, tuning::split_samples>;

/// The columns of products from all over the row, sorted. Even steps could keep hitting the same column.
column_samples sample_columns(const window_patterns& window, std::int64_t row, std::int64_t products) {
  column_samples samples{};
  std::minstd_rand jitter;
  std::int64_t entry = window.a.offsets[row];
  std::int64_t passed = 0;
  segment current = whole_row(window.b, window.a.column(entry));
  for (int sample = 0; sample < tuning::split_samples; ++sample) {
    const std::int64_t product = share(products, sample, tuning::split_samples) +
                                 static_cast<std::int64_t>(jitter()) % (products / tuning::split_samples);
    while (passed + current.length <= product) {
      passed += current.length;
      current = whole_row(window.b, window.a.column(++entry));
    }
    samples[sample] = window.b.columns[current.begin + product - passed];
  }
  std::ranges::sort(samples);
  return samples;
}

/// Places the cuts that fall in one row. A row that is not worth as many parts leaves some tasks empty.
void cut_row(const window_patterns& window, std::int64_t row, std::int64_t products, std::span<cut> cuts) {
  std::ranges::fill(cuts, cut{row, 0});
  const auto tasks = static_cast<std::int64_t>(cuts.size()) - 1;
  if (tasks < 2 || products < tuning::min_split_products) return;
  const std::int64_t entries = window.a.offsets[row + 1] - window.a.offsets[row];
  const std::int64_t threads_worth = (tasks + tuning::tasks_per_thread) / tuning::tasks_per_thread;
  const std::int64_t parts =
      std::min(tasks, std::max(threads_worth, products / entries / tuning::min_split_segment));
  const column_samples samples = sample_columns(window, row, products);
  for (std::int64_t task = 1; task <= tasks; ++task) {
    const std::int64_t part = task * parts / tasks;
    if (part > 0)
      cuts[task] = part < parts ? cut{row, samples[part * tuning::split_samples / parts]} : cut{row + 1, 0};
  }
}

}  // namespace

window_work weigh_blocks(const window_patterns& window, const team& threads, std::span<row_block> blocks) {
  const left_pattern& a = window.a;
  const int count = static_cast<int>(blocks.size()) - 1;
  const std::int64_t overhead = overhead_of(a, 0, a.rows);
  blocks.back() = {a.rows, 0};
  threads.run(count, [&](int /*worker*/, int block) {
    const std::int64_t first = first_row_after(a, share(overhead, block, count));
    const std::int64_t end = first_row_after(a, share(overhead, block + 1, count));
    blocks[block] = {first,
                     overhead_of(a, first, end) + products_of(window, a.offsets[first], a.offsets[end])};
  });
  window_work work;
  for (const row_block& block : blocks) {
    work.total += block.work;
    work.heaviest_block = std::max(work.heaviest_block, block.work);
  }
  work.products = work.total - overhead;
  return work;
}

void place_cuts(const window_patterns& window, std::span<const row_block> blocks, std::int64_t total_work,
                bool splits_rows, std::span<cut> cuts) {
  const left_pattern& a = window.a;
  const auto tasks = static_cast<std::int64_t>(cuts.size()) - 1;
  std::int64_t placed = 0;
  std::int64_t next_work = 0;  // Where the next cut belongs.
  const auto is_due = [&](std::int64_t work) { return placed < tasks && next_work < work; };
  const auto take_next = [&] {
    next_work = share(total_work, placed + 1, tasks);
    return placed++;
  };
  const std::int64_t light_work = total_work / tasks / tuning::light_blocks_per_task;
  std::int64_t block_end = 0;
  for (const row_block& block : blocks) {
    std::int64_t row_end = block_end;
    block_end += block.work;
    if (block.work < light_work) {
      while (is_due(block_end)) cuts[take_next()] = {block.first_row, 0};
    }
    for (std::int64_t row = block.first_row; is_due(block_end); ++row) {
      const std::int64_t products = products_of(window, a.offsets[row], a.offsets[row + 1]);
      row_end += products + overhead_of(a, row, row + 1);
      const std::int64_t first = placed;
      while (is_due(row_end)) take_next();
      if (placed > first)
        cut_row(window, row, splits_rows ? products : 0, cuts.subspan(first, placed - first));
    }
  }
  cuts.back() = {a.rows, 0};
}

}  // namespace rowmill::spgemm::cpu
