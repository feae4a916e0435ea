#include "spgemm/windows.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "sparse/raw_arrays.hpp"

namespace rowmill::spgemm {
namespace {

/// Products between two reports: about a tenth of a second.
constexpr double cpu_thread_step_products = 1 << 25;
constexpr double gpu_step_products = std::int64_t{1} << 33;

/// Each window may look at all of B, which must stay a small part of its work.
constexpr double step_products_per_b_entry = 32;
constexpr double most_steps = 1000;
constexpr std::int64_t most_sampled_blocks = 1024;

/// Halves B's columns until each range is within bounds. Ranges with no entries are left out.
std::vector<window> panels_of(const any_executor& exec, const any_csr_view& b, const window_bounds& bounds) {
  std::vector<window> panels;
  std::vector<window> pending{{.columns = {0, b.cols}, .b_entries = b.nnz}};
  while (!pending.empty()) {
    const window panel = pending.back();
    pending.pop_back();
    const auto [first, end] = panel.columns;
    if (panel.b_entries == 0) continue;
    if (end - first <= bounds.cols && panel.b_entries <= bounds.b_entries) {
      panels.push_back(panel);
      continue;
    }
    if (end - first == 1) {
      detail::fail(error_kind::overflow, "a column of B has ", panel.b_entries,
                   " entries, but this executor takes at most ", bounds.b_entries);
    }
    const column_range left{first, std::midpoint(first, end)};
    const std::int64_t entries = with_kernels(exec, [&](auto run) { return run.count_entries(b, left); });
    pending.push_back({.columns = {left.end, end}, .b_entries = panel.b_entries - entries});
    pending.push_back({.columns = left, .b_entries = entries});
  }
  return panels;
}

double ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

/// Whether few of a sample of B's entries, on the host, are close to the one before.
bool columns_scatter(const any_csr_view& b) {
  constexpr std::int64_t samples = 64;
  constexpr std::int64_t close_columns = 32;
  if (b.nnz <= samples) return false;
  const sparse::index_reader columns{b.columns, b.column_type};
  std::int64_t close = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    const std::int64_t entry = 1 + (sample * ((b.nnz - 1) / samples)) + (sample % ((b.nnz - 1) / samples));
    close += std::abs(columns[entry] - columns[entry - 1]) < close_columns ? 1 : 0;
  }
  return close < samples / 4;
}

double least_step_products(const any_executor& exec, const any_csr_view& b) {
  const double for_b = step_products_per_b_entry * static_cast<double>(b.nnz);
  if (exec.cpu() == nullptr) return std::max(gpu_step_products, for_b);
  const double for_threads = cpu_thread_step_products * thread_count(*exec.cpu());
  // Scattered products are the slowest, and the CPU looks at all of B only to gather close columns.
  return for_b <= for_threads || columns_scatter(b) ? for_threads : for_b;
}

}  // namespace

std::vector<window> progress_steps(const any_executor& exec, const operands& prepared) {
  const any_csr_view& a = prepared.a;
  const any_csr_view& b = prepared.b;
  const double least_step = least_step_products(exec, b);
  if (most_products(prepared) < 2 * least_step) return {{.rows = a.rows}};

  const std::int64_t block_rows = divide_up(a.rows, most_sampled_blocks);
  const std::int64_t blocks = divide_up(a.rows, block_rows);
  const buffer sampled{exec, blocks, sizeof(double)};
  with_kernels(exec, [&](auto run) {
    run.sample_products(a, b, block_rows, blocks, static_cast<double*>(sampled.data()));
  });
  std::vector<double> products(blocks);
  copy_bytes(exec, products.data(), memory_kind::host, sampled.data(), exec.memory(), sampled.bytes());
  const double total = std::accumulate(products.begin(), products.end(), 0.0);
  if (total < 2 * least_step) return {{.rows = a.rows}};

  const double step_share = std::max(least_step / total, 1 / most_steps);
  std::vector<window> steps{{.share = 0}};
  for (std::int64_t block = 0; block < blocks; ++block) {
    if (steps.back().share >= step_share) steps.push_back({.first_row = block * block_rows, .share = 0});
    steps.back().rows += std::min(block_rows, a.rows - block * block_rows);
    steps.back().share += products[block] / total;
  }
  return steps;
}

std::vector<window> lay_out_windows(const any_executor& exec, const operands& prepared, const cut& chosen,
                                    bool watched) {
  const std::vector<window> steps =
      watched ? progress_steps(exec, prepared) : std::vector<window>{{.rows = prepared.a.rows}};
  std::vector<window> windows;
  for (const window& panel : panels_of(exec, prepared.b, chosen.bounds)) {
    for (const window& step : steps) {
      for (std::int64_t done = 0; done < step.rows; done += chosen.bounds.rows) {
        const std::int64_t rows = std::min(chosen.bounds.rows, step.rows - done);
        windows.push_back({step.first_row + done, rows, panel.columns, panel.b_entries,
                           step.share * ratio(rows, step.rows) * ratio(panel.b_entries, prepared.b.nnz)});
      }
    }
  }
  return windows;
}

}  // namespace rowmill::spgemm
