// Top-k of each row of A·B with no symbolic phase. A row's products go into a dense accumulator. If k sums
// beat the semiring's zero, those are the answer, and a scan finds them without the row's pattern. Otherwise,
// and for rows that are too sparse to scan, a second walk over the products offers each column that they
// reach. Beside filters the scan is that of selection_bar.hpp.
#include <algorithm>
#include <cstddef>
#include <utility>

#include "spgemm/cpu/operand_values.hpp"
#include "spgemm/cpu/scan_largest.hpp"
#include "spgemm/cpu/task_list.hpp"
#include "spgemm/methods/selective.hpp"

namespace rowmill::spgemm {
namespace cpu {
namespace {

/// Where a thread's arrays lie in its scratch, after its heap. All are whole cache lines.
struct layout {
  std::int64_t columns;  ///< More than B's.
  std::size_t sums_at;
  std::size_t listed_at;
  std::size_t seen_at;
  std::size_t bytes;
};

layout layout_for(const window_patterns& window, std::int64_t k) {
  static_assert(cache_line % scan_lanes == 0 && cache_line % word_bits == 0);
  const auto columns = static_cast<std::int64_t>(whole_lines(window.b.cols + 1));
  const std::size_t sums_at = whole_lines(k * sizeof(ranked_entry<double>));
  const std::size_t listed_at = sums_at + columns * size_of(window.value_type);
  const std::size_t seen_at = listed_at + columns * sizeof(std::int32_t);
  return {columns, sums_at, listed_at, seen_at, seen_at + columns};
}

/// Lists the columns that a row reaches, but for `left_out`, each once. `seen` is all 0 before and after.
std::span<const std::int32_t> list_columns(const window_patterns& window, std::int64_t row,
                                           std::int64_t left_out, std::uint8_t* seen, std::int32_t* listed) {
  const left_pattern a = window.a;
  const right_pattern b = window.b;
  std::int32_t* next = listed;
  seen[left_out] = 1;
  for (std::int64_t entry = a.offsets[row], end = a.offsets[row + 1]; entry < end; ++entry) {
    const auto [begin, length] = whole_row(b, a.column(entry));
    for (const std::int32_t column : std::span{b.columns + begin, b.columns + begin + length}) {
      *next = column;
      next += 1 - std::exchange(seen[column], 1);
    }
  }
  seen[left_out] = 0;
  const std::span<const std::int32_t> columns{listed, next};
  for (const std::int32_t column : columns) seen[column] = 0;
  return columns;
}

/// Adds a row's terms to `sums`, and says how many there were.
template <class Semiring, class Value = typename Semiring::value_type>
std::int64_t add_row(const window_patterns& window, const window_values& values, std::int64_t row,
                     Value* __restrict sums) {
  const left_pattern a = window.a;
  const right_pattern b = window.b;
  const operand_values<Semiring> scales{values.a};
  const operand_values<Semiring> factors{values.b};
  const bool fetches = can_look_ahead(a, a.offsets[row + 1]);
  std::int64_t products = 0;
  for (std::int64_t entry = a.offsets[row], end = a.offsets[row + 1]; entry < end; ++entry) {
    if (fetches) factors.with(b).fetch_ahead(a, entry);
    const auto [begin, length] = whole_row(b, a.column(entry));
    const Value scale = scales[entry];
#pragma GCC unroll 4
    for (std::int64_t at = begin; at < begin + length; ++at) {
      Value& sum = sums[b.columns[at]];
      sum = Semiring::add(sum, Semiring::multiply(scale, factors[at]));
    }
    products += length;
  }
  return products;
}

/// All that top-k needs of a semiring.
template <class Value>
struct summation {
  Value zero;
  std::int64_t (*add_row)(const window_patterns&, const window_values&, std::int64_t, Value*);

  // Beside filters.
  decltype(&cpu::scan_past_bar<baseline_level, Value, score_kind::dot>) scan_past_bar = nullptr;
  decltype(&cpu::offer_past_bar<Value, score_kind::dot>) offer_past_bar = nullptr;
};

template <class Value>
void keep_largest_of(const cpu_executor& exec, const window_patterns& window, const window_values& values,
                     const largest_request& request, const largest_storage& out, summation<Value> semiring) {
  const task_list tasks{exec, window, thread_count(exec)};
  const layout places = layout_for(window, request.k);
  const buffer scratch{exec, tasks.workers(), places.bytes};
  const auto array_at = [&](int worker, std::size_t place) -> void* {
    return static_cast<std::byte*>(scratch.data()) + worker * places.bytes + place;
  };
  tasks.threads().run(tasks.workers(), [&](int /*worker*/, int owner) {
    std::fill_n(static_cast<Value*>(array_at(owner, places.sums_at)), places.columns, semiring.zero);
    std::fill_n(static_cast<std::uint8_t*>(array_at(owner, places.seen_at)), places.columns, 0);
  });
  const Value zero = semiring.zero;
  const window_filters* filters = request.filters;
  const bool can_scan = request.k <= scan_lanes && comparable(zero) < comparable(greatest<Value>);
  const auto scan = scan_largest_for<Value>(vector_level_of(exec));
  tasks.run([&](int worker, cut from, cut to) {
    auto* sums = static_cast<Value*>(array_at(worker, places.sums_at));
    auto* listed = static_cast<std::int32_t*>(array_at(worker, places.listed_at));
    auto* seen = static_cast<std::uint8_t*>(array_at(worker, places.seen_at));
    ranking<Value> best{
        {static_cast<ranked_entry<Value>*>(array_at(worker, 0)), static_cast<std::size_t>(request.k)}};
    for (std::int64_t row = from.row; row < to.row; ++row) {
      // The column after B's last is never reached, and stands for none.
      std::int64_t left_out = request.diagonal ? *request.diagonal + row : window.b.cols;
      if (left_out < 0 || left_out > window.b.cols) left_out = window.b.cols;
      const std::int64_t products = semiring.add_row(window, values, row, sums);
      sums[left_out] = zero;
      const bool is_dense = products * tuning::scanned_columns_per_product >= places.columns;
      if (filters != nullptr && is_dense) {
        semiring.scan_past_bar(sums, window.b.cols, *filters, row, best);
      } else if (filters != nullptr) {
        semiring.offer_past_bar(sums, list_columns(window, row, left_out, seen, listed), *filters, row, best);
      } else if (!can_scan || !is_dense || !scan(sums, places.columns, zero, best)) {
        for (const std::int32_t column : list_columns(window, row, left_out, seen, listed))
          best.offer({std::exchange(sums[column], zero), column});
      }
      out.counts[row] =
          best.take(out.columns + row * request.k, static_cast<Value*>(out.values) + row * request.k);
    }
  });
}

}  // namespace
}  // namespace cpu

bool can_keep_largest(const cpu_executor& exec, const window_patterns& window, std::int64_t products,
                      std::int64_t k, std::size_t scratch_bytes) {
  if (k > cpu::tuning::max_ranked_entries || window.b.cols > cpu::tuning::max_ranked_columns) return false;
  const std::int64_t row_products = products / std::max<std::int64_t>(window.a.rows, 1);
  if (row_products < window.b.cols / cpu::tuning::scanned_columns_per_product) return false;
  const std::size_t thread_bytes = cpu::task_list::thread_bytes + cpu::layout_for(window, k).bytes;
  return products * cpu::tuning::cleared_columns_per_product >= window.b.cols &&
         thread_count(exec) * thread_bytes <= scratch_bytes;
}

void keep_largest(const cpu_executor& exec, const window_patterns& window, const window_values& values,
                  const largest_request& request, const largest_storage& out, std::size_t /*scratch_bytes*/) {
  if (request.filters != nullptr) {
    return dispatch_bar(request.filters->stages, window.value_type, [&]<class Real, score_kind Kind>() {
      using marking = marking_plus_times<Real>;
      const auto scan = cpu::dispatch_level(vector_level_of(exec), []<class Level>(Level) {
        return cpu::compiled<Level, cpu::scan_past_bar<Level, Real, Kind>>;
      });
      cpu::keep_largest_of<Real>(
          exec, window, values, request, out,
          {marking::zero(), cpu::add_row<marking>, scan, cpu::offer_past_bar<Real, Kind>});
    });
  }
  dispatch_semiring(window.semiring, window.value_type, [&]<class Semiring>(Semiring) {
    using value = typename Semiring::value_type;
    if constexpr (is_ordered<value>)
      cpu::keep_largest_of<value>(exec, window, values, request, out,
                                  {Semiring::zero(), cpu::add_row<Semiring>});
  });
}

}  // namespace rowmill::spgemm
