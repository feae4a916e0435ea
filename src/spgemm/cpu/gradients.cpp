// The backward pass on the CPU goes over the product's terms as Gustavson's algorithm does, row by row. A
// term (i, k, j) needs G(i, j), which a table of row i's columns finds. Then dA(i, k) += G(i, j)·B(k, j), or
// dB(k, j) += A(i, k)·G(i, j). Threads own rows of A for the first, and rows of B for the second.
#include "spgemm/methods/gradients.hpp"

#include <rowmill/parallel/range.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "sparse/raw_arrays.hpp"
#include "spgemm/cpu/threads.hpp"
#include "spgemm/methods/floating.hpp"

namespace rowmill::spgemm {
namespace cpu {
namespace {

/// A search costs as much as so many look-ups in the table, or entries of G that are put into it.
constexpr std::int64_t search_cost = 12;

/// Some of the terms: those in some rows of A that name some rows of B.
struct term_range {
  std::int64_t first_row;
  std::int64_t end_row;
  std::int64_t first_k;
  std::int64_t end_k;
};

struct entry_run {
  std::int64_t first;
  std::int64_t end;

  [[nodiscard]] std::int64_t size() const { return end - first; }
};

entry_run run_of(const sparse::sorted_rows& rows, std::int64_t row) {
  return {rows.bounds[row], rows.bounds[row + 1]};
}

/// Calls `visit(in_walked, in_searched)` for each column that two runs share.
template <class Visit>
void intersect(sparse::index_reader walked_columns, entry_run walked, sparse::index_reader searched_columns,
               entry_run searched, const Visit& visit) {
  for (; walked.size() > 0 && searched.size() > 0; ++walked.first) {
    const std::int64_t column = walked_columns[walked.first];
    std::int64_t at = searched.first;
    for (std::int64_t count = searched.size(); count > 1; count -= count / 2)
      at += searched_columns[at + (count / 2)] <= column ? count / 2 : 0;
    if (searched_columns[at] == column) visit(walked.first, at);
    searched.first = at;
  }
}

/// `table` has for each column an entry of G, which is in the row in hand unless it lies outside that. It may
/// be null.
template <class Value, bool IsLeft>
void replay(const gradient_operands& given, term_range terms, std::int64_t* table) {
  const sparse::sorted_rows a{given.a};
  const sparse::sorted_rows b{given.b};
  const sparse::sorted_rows g{given.g};
  const auto* const factors = static_cast<const Value*>(IsLeft ? given.b.values : given.a.values);
  const auto* const slopes = static_cast<const Value*>(given.g.values);
  auto* const sums = static_cast<Value*>(given.values);
  for (std::int64_t row = terms.first_row; row < terms.end_row; ++row) {
    entry_run own = run_of(a, row);
    if (terms.first_k > 0) own.first = a.find(row, terms.first_k).entry;
    if (terms.end_k < given.b.rows) own.end = a.find(row, terms.end_k).entry;
    const entry_run in_g = run_of(g, row);
    if (own.size() == 0 || in_g.size() == 0) continue;
    std::int64_t searches = 0;
    for (std::int64_t entry = own.first; entry < own.end && searches * search_cost < in_g.size(); ++entry)
      searches += run_of(b, a.columns[entry]).size();
    const bool has_table = table != nullptr && searches * search_cost >= in_g.size();
    for (std::int64_t entry = in_g.first; has_table && entry < in_g.end; ++entry)
      table[g.columns[entry]] = entry;

    for (std::int64_t entry = own.first; entry < own.end; ++entry) {
      const entry_run in_b = run_of(b, a.columns[entry]);
      Value held = IsLeft ? Value{} : factors[entry];
      const auto take = [&](std::int64_t of_b, std::int64_t of_g) {
        if constexpr (IsLeft) {
          held = plus(held, times(slopes[of_g], factors[of_b]));
        } else {
          sums[of_b] = plus(sums[of_b], times(held, slopes[of_g]));
        }
      };
      if (has_table && in_b.size() <= search_cost * in_g.size()) {
        for (std::int64_t at = in_b.first; at < in_b.end; ++at) {
          const std::int64_t found = table[b.columns[at]];
          if (static_cast<std::uint64_t>(found - in_g.first) < static_cast<std::uint64_t>(in_g.size()))
            take(at, found);
        }
      } else if (in_b.size() <= in_g.size()) {
        intersect(b.columns, in_b, g.columns, in_g, take);
      } else {
        intersect(g.columns, in_g, b.columns, in_b,
                  [&](std::int64_t of_g, std::int64_t of_b) { take(of_b, of_g); });
      }
      if constexpr (IsLeft) sums[entry] = held;
    }
  }
}

/// From a sample of A's entries: the row or the column of each, with the terms up to it in that order.
std::vector<std::pair<std::int64_t, double>> sample_terms(const gradient_operands& given) {
  constexpr std::int64_t max_samples = 2048;
  const sparse::sorted_rows a{given.a};
  const sparse::sorted_rows b{given.b};
  const std::int64_t count = std::min(max_samples, detail::divide_up(given.a.nnz, 64));
  const double weight = static_cast<double>(given.a.nnz) / static_cast<double>(count);
  std::vector<std::pair<std::int64_t, double>> samples;
  for (std::int64_t sample = 0; sample < count; ++sample) {
    const std::int64_t entry = detail::part_begin(given.a.nnz, count, sample);
    const std::int64_t k = a.columns[entry];
    samples.emplace_back(given.is_left ? a.bounds.row_of(entry) : k,
                         weight * static_cast<double>(run_of(b, k).size() + 1));
  }
  std::ranges::sort(samples);
  for (std::size_t at = 1; at < samples.size(); ++at) samples[at].second += samples[at - 1].second;
  return samples;
}

}  // namespace
}  // namespace cpu

void sum_gradient(const cpu_executor& exec, const gradient_operands& given) {
  using namespace cpu;
  const auto samples = sample_terms(given);
  const double terms = samples.back().second;
  const int threads = thread_count(exec);
  std::vector<task_queue> queues(threads);
  const team hired{threads, workers_for(terms, threads), queues.data()};
  // Each of B's ranges costs a pass over A's rows.
  const int tasks = given.is_left ? hired.tasks_for(static_cast<std::int64_t>(terms)) : hired.workers;
  const auto cut_at = [&](int task) {
    const auto found = std::ranges::lower_bound(samples, terms * task / tasks, {},
                                                [](const auto& one) { return one.second; });
    if (task == tasks || found == samples.end()) return given.is_left ? given.a.rows : given.b.rows;
    return task == 0 ? 0 : found->first;
  };

  // Tables are worth their clearing only beside enough terms, and must stay small beside the matrices.
  const std::int64_t cols = given.g.cols;
  const double cells = static_cast<double>(cols) * hired.workers;
  const bool has_tables =
      cells <= std::min(terms * search_cost, 0x1p21 + (2 * static_cast<double>(given.g.nnz + given.b.nnz)));
  const buffer tables{exec, has_tables ? cols * hired.workers : 0, sizeof(std::int64_t)};
  const auto table_of = [&](int worker) {
    return has_tables ? static_cast<std::int64_t*>(tables.data()) + (worker * cols) : nullptr;
  };
  if (has_tables)
    hired.run(hired.workers, [&](int /*worker*/, int owner) { std::fill_n(table_of(owner), cols, -1); });

  dispatch_floating(given.g.value_type, [&]<class Value>(std::type_identity<Value>) {
    hired.run(tasks, [&](int worker, int task) {
      if (given.is_left) {
        replay<Value, true>(given, {cut_at(task), cut_at(task + 1), 0, given.b.rows}, table_of(worker));
      } else {
        replay<Value, false>(given, {0, given.a.rows, cut_at(task), cut_at(task + 1)}, table_of(worker));
      }
    });
  });
}

}  // namespace rowmill::spgemm
