// SpMM and SDDMM on the CPU. In Y(i, :) = Σ A(i, k)·X(k, :) the columns are independent sums, so a tile of
// them stays in vector registers while the row's terms are added in order. A sampled entry is one serial sum,
// so several entries go side by side to hide the adder's latency.
#include "spgemm/methods/dense_operands.hpp"

#include <rowmill/core/interruption.hpp>
#include <rowmill/parallel/range.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "sparse/kernels/entries.hpp"
#include "spgemm/cpu/threads.hpp"
#include "spgemm/cpu/vector_levels.hpp"
#include "spgemm/methods/floating.hpp"

namespace rowmill::spgemm {
namespace cpu {
namespace {

/// Vector registers that hold a tile's sums.
constexpr int tile_vectors = 8;
/// How many entries ahead a row of X is fetched.
constexpr std::int64_t fetch_distance = 8;
/// An X of fewer bytes stays in the cache by itself.
constexpr std::size_t min_fetched_bytes = std::size_t{1} << 20;
/// Rows take all their tiles before the next so many begin, while their entries are in the cache.
constexpr std::int64_t block_rows = 16;
/// Terms that a vector unit adds in the time that the sparse product takes for one.
constexpr std::int64_t terms_per_unit = 8;

template <class Value, int Lanes>
struct vector_of {
  using type [[gnu::vector_size(Lanes * sizeof(Value))]] = Value;
};

template <class Value>
struct vector_of<Value, 1> {
  using type = Value;
};

/// Writes `Count` columns of some rows of Y, from `column` on. `Lanes` of them make a vector.
template <class Value, int Count, int Lanes>
ROWMILL_LEAF void sum_tile(const spmm_operands& given, std::int64_t first_row, std::int64_t end_row,
                           std::int64_t column) {
  using vector = typename vector_of<Value, Lanes>::type;
  static_assert(sizeof(vector) == Lanes * sizeof(Value));
  constexpr int vectors = Count / Lanes;
  constexpr std::size_t tile_bytes = Count * sizeof(Value);
  const sparse::row_bounds bounds = sparse::bounds_of(given.a);
  const narrow_columns columns{given.a};
  const auto* const scales = static_cast<const Value*>(given.a.values);
  const Value* const x = static_cast<const Value*>(given.x.values) + column;
  Value* const y = static_cast<Value*>(given.y.values) + column;
  const std::int64_t x_stride = given.x.row_stride;
  const std::int64_t y_stride = given.y.row_stride;
  const bool fetches =
      tile_bytes >= cache_line && given.x.rows * given.x.cols * sizeof(Value) >= min_fetched_bytes;
  const std::int64_t fetched_end = fetches ? given.a.nnz - fetch_distance : 0;
  for (std::int64_t row = first_row, entry = bounds[row]; row < end_row; ++row) {
    vector sums[vectors]{};
    for (const std::int64_t end = bounds[row + 1]; entry < end; ++entry) {
      if (tile_bytes >= cache_line && entry < fetched_end) {
        const auto* later = reinterpret_cast<const char*>(x + (columns[entry + fetch_distance] * x_stride));
        for (std::size_t at = 0; at < tile_bytes; at += cache_line) __builtin_prefetch(later + at);
        __builtin_prefetch(later + tile_bytes - 1);
      }
      const Value* const factors = x + (columns[entry] * x_stride);
#pragma GCC unroll 8
      for (int part = 0; part < vectors; ++part) {
        vector factor;
        std::memcpy(&factor, factors + (part * Lanes), sizeof factor);
        if constexpr (Lanes > 1) {
          sums[part] += scales[entry] * factor;
        } else {
          sums[part] = plus(sums[part], times(scales[entry], factor));
        }
      }
    }
#pragma GCC unroll 8
    for (int part = 0; part < vectors; ++part)
      std::memcpy(y + (row * y_stride) + (part * Lanes), &sums[part], sizeof(vector));
  }
}

struct tile {
  void (*sum)(const spmm_operands&, std::int64_t, std::int64_t, std::int64_t);
  std::int64_t width;
};

/// The widest that has at most so many columns.
template <class Value, class Level, int Count = 1>
tile tile_within(std::int64_t columns) {
  constexpr int lanes = std::is_floating_point_v<Value> ? sizeof(typename Level::keys) / sizeof(Value) : 1;
  if constexpr (Count < (lanes > 1 ? lanes * tile_vectors : tile_vectors / 2)) {
    if (columns >= 2 * Count) return tile_within<Value, Level, 2 * Count>(columns);
  }
  return {compiled<Level, sum_tile<Value, Count, std::min(Count, lanes)>>, Count};
}

template <class Value>
tile tile_within(std::int64_t columns, vector_level level) {
  if constexpr (std::is_floating_point_v<Value>) {
    return dispatch_level(level, [&]<class Level>(Level) { return tile_within<Value, Level>(columns); });
  } else {
    return tile_within<Value, baseline_level>(columns);
  }
}

template <class Value>
void scale_rows(const spmm_operands& given, std::int64_t first_row, std::int64_t end_row) {
  const sparse::row_bounds bounds = sparse::bounds_of(given.a);
  const sparse::typed_factor<Value> alpha = given.alpha.as<Value>();
  for (std::int64_t row = first_row; row < end_row; ++row) {
    if (bounds[row] == bounds[row + 1]) continue;
    Value* const sums = static_cast<Value*>(given.y.values) + (row * given.y.row_stride);
    std::transform(sums, sums + given.y.cols, sums, alpha);
  }
}

/// Calls `work(first, end)` on runs of [0, count), each of whose units has so many terms.
void share_terms(const cpu_executor& exec, std::int64_t count, std::int64_t terms,
                 detail::function_ref<void(std::int64_t, std::int64_t)> work) {
  const double total = static_cast<double>(count) * (1 + (static_cast<double>(terms) / terms_per_unit));
  const int threads = thread_count(exec);
  std::vector<task_queue> queues(threads);
  const team hired{threads, workers_for(total, threads), queues.data()};
  const int tasks = hired.tasks_for(static_cast<std::int64_t>(std::min(total, 0x1p62)));
  hired.run(tasks, [&](int /*worker*/, int task) {
    work(detail::part_begin(count, tasks, task), detail::part_begin(count, tasks, task + 1));
  });
}

template <class Value>
void sample_entries(const sddmm_operands& given, std::int64_t first, std::int64_t end) {
  constexpr int abreast = std::is_floating_point_v<Value> ? 6 : 2;
  if (first == end) return;
  sparse::row_cursor cursor{sparse::bounds_of(given.pattern), first};
  const narrow_columns columns{given.pattern};
  for (; first < end; first += abreast) {
    std::array<const Value*, abreast> x;
    std::array<const Value*, abreast> y;
    for (int at = 0; at < abreast; ++at) {
      const std::int64_t entry = std::min(first + at, end - 1);
      x[at] = static_cast<const Value*>(given.x.values) + (cursor.row_of(entry) * given.x.row_stride);
      y[at] = static_cast<const Value*>(given.y.values) + (columns[entry] * given.y.row_stride);
    }
    std::array<Value, abreast> sums{};
    for (std::int64_t k = 0; k < given.x.cols; ++k) {
      for (int at = 0; at < abreast; ++at) sums[at] = plus(sums[at], times(x[at][k], y[at][k]));
    }
    std::copy_n(sums.begin(), std::min<std::int64_t>(abreast, end - first),
                static_cast<Value*>(given.values) + first);
  }
}

}  // namespace
}  // namespace cpu

void spmm(const cpu_executor& exec, const spmm_operands& given) {
  using namespace cpu;
  const std::int64_t width = given.y.cols;
  const vector_level level = vector_level_of(exec);
  // The columns that whole tiles leave over get one more, which may compute some of the others again.
  tile whole{};
  tile last{};
  void (*scale)(const spmm_operands&, std::int64_t, std::int64_t) = nullptr;
  dispatch_floating(given.y.value_type, [&]<class Value>(std::type_identity<Value>) {
    whole = tile_within<Value>(width, level);
    if (const std::uint64_t left = width % whole.width; left > 0)
      last = tile_within<Value>(static_cast<std::int64_t>(std::bit_ceil(left)), level);
    if (!given.alpha.is_one) scale = scale_rows<Value>;
  });
  const std::int64_t block = width == whole.width && scale == nullptr ? given.a.rows : block_rows;
  const sparse::row_bounds bounds = sparse::bounds_of(given.a);
  // A unit of work is an entry or a row.
  const auto row_at = [&](std::int64_t unit) {
    return sparse::partition_point(0, given.a.rows,
                                   [&](std::int64_t row) { return bounds[row] + row < unit; });
  };
  share_terms(exec, given.a.nnz + given.a.rows, width, [&](std::int64_t first_unit, std::int64_t end_unit) {
    for (std::int64_t first = row_at(first_unit), stop = row_at(end_unit); first < stop; first += block) {
      const std::int64_t end = std::min(first + block, stop);
      for (std::int64_t column = 0; column + whole.width <= width; column += whole.width)
        whole.sum(given, first, end, column);
      if (last.sum != nullptr) last.sum(given, first, end, width - last.width);
      if (scale != nullptr) scale(given, first, end);
    }
  });
}

void sddmm(const cpu_executor& exec, const sddmm_operands& given) {
  dispatch_floating(given.x.value_type, [&]<class Value>(std::type_identity<Value>) {
    cpu::share_terms(exec, given.pattern.nnz, 2 * given.x.cols, [&](std::int64_t first, std::int64_t end) {
      cpu::sample_entries<Value>(given, first, end);
    });
  });
}

}  // namespace rowmill::spgemm
