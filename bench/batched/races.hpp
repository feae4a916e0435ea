// Batched GEMM and the line solver on either executor, as shares of a copy's bandwidth. Every figure counts
// the bytes read plus the bytes written, and what each series of timed calls leaves is checked.
#pragma once

#include <rowmill/batched/gemm.hpp>
#include <rowmill/batched/line_solver.hpp>
#include <rowmill/batched/tridiagonal.hpp>
#include <rowmill/parallel/parallel.hpp>
#include <rowmill/sparse/check.hpp>
#include <rowmill/sparse/spmv.hpp>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "support/timer.hpp"

namespace rowmill::bench {

inline constexpr int repeats = 7;
inline constexpr int turns = 3;
inline constexpr std::int64_t line_length = 64;

template <class Executor, int Rank = 1>
using doubles_on = array<double, Rank, typename Executor::memory_space>;

template <class Executor, class Call>
double seconds_on(const Executor& exec, const Call& call, int times = repeats) {
  return best_seconds(times, [&] {
    call();
    fence(exec);
  });
}

template <class Executor>
void fill_randomly(const Executor& exec, double* values, std::int64_t count, std::uint64_t seed) {
  parallel_for(
      range_policy{exec, count},
      ROWMILL_LAMBDA(std::int64_t index) { values[index] = random_stream{seed, index}.drand(-1, 1); });
}

/// `error(index)` is that of one element.
template <class Executor, class Error>
void require_small(const Executor& exec, std::int64_t count, const Error& error) {
  std::int64_t wrong = 0;
  parallel_reduce(
      range_policy{exec, count},
      ROWMILL_LAMBDA(std::int64_t index, std::int64_t& found) {
        found += std::fabs(error(index)) < 1e-11 ? 0 : 1;
      },
      wrong);
  if (wrong > 0) throw std::runtime_error{"a timed result is wrong"};
}

/// Three arrays of one size, seen as batches of square matrices.
template <class Executor>
struct gemm_operands {
  using batch = view<double, 3, typename Executor::memory_space>;

  Executor exec;
  doubles_on<Executor> a;
  doubles_on<Executor> b;
  doubles_on<Executor> c;

  gemm_operands(const Executor& on, std::int64_t elements)
      : exec{on}, a{on, elements}, b{on, elements}, c{on, elements} {
    fill_randomly(exec, a.data(), elements, 1);
    fill_randomly(exec, b.data(), elements, 2);
  }

  [[nodiscard]] std::int64_t count(int size) const { return a.size() / size / size; }
  [[nodiscard]] double bytes(int size) const { return 3.0 * sizeof(double) * size * size * count(size); }

  void multiply(int size) const {
    const auto shaped = [&](const auto& values) { return batch{values.data(), count(size), size, size}; };
    batched::gemm(exec, batched::op::none, batched::op::none, 1, shaped(a), shaped(b), 0, shaped(c));
  }

  /// Checks a sample from the whole of C.
  struct error_of_sample {
    static constexpr std::int64_t stride = 101;
    const double* a;
    const double* b;
    const double* c;
    std::int64_t size;

    ROWMILL_FUNCTION double operator()(std::int64_t sample) const {
      const std::int64_t at = sample * stride;
      const std::int64_t column = at % size;
      const double* b_column = b + (at - (at % (size * size))) + column;
      double error = c[at];
      for (std::int64_t k = 0; k < size; ++k) error -= a[at - column + k] * b_column[k * size];
      return error;
    }
  };

  /// Bytes a second of a call that sets C = A·B.
  [[nodiscard]] double rate_of(int size, const std::function<void()>& call) const {
    zero_bytes(exec, c.data(), c.size() * sizeof(double));
    const double seconds = seconds_on(exec, call, 2);
    require_small(exec, count(size) * size * size / error_of_sample::stride,
                  error_of_sample{a.data(), b.data(), c.data(), size});
    return bytes(size) / seconds;
  }
};

/// `peer(size)` returns the peer's call for that size, or nothing.
template <class Executor, class Peer>
void race_gemm(const gemm_operands<Executor>& operands, double copy_rate, const std::vector<int>& sizes,
               const char* peer_name, const Peer& peer) {
  std::printf("\n| n | rowmill | %s | speed-up |\n| --: | --: | --: | --: |\n", peer_name);
  double logarithms = 0;
  for (const int size : sizes) {
    const std::function<void()> call = peer(size);
    double ours = 0;
    double theirs = NAN;
    // In turns, so that a change in the machine's load meets both.
    for (int turn = 0; turn < turns; ++turn) {
      ours = std::max(ours, operands.rate_of(size, [&] { operands.multiply(size); }));
      if (call) theirs = std::fmax(theirs, operands.rate_of(size, call));
    }
    logarithms += std::log(ours / theirs);
    std::printf("| %d | %.0f%% |", size, 100 * ours / copy_rate);
    call ? std::printf(" %.0f%% | %.2f |\n", 100 * theirs / copy_rate, ours / theirs)
         : std::printf(" not built | |\n");
  }
  if (std::isnan(logarithms)) return;
  std::printf("| geometric mean | | | **%.2f** |\n",
              std::exp(logarithms / static_cast<double>(sizes.size())));
}

/// Where the heavy entries of a line's first two block rows lie. Beside the diagonal, they need a swap of
/// those rows.
enum class first_pivots : std::uint8_t { on_the_diagonal, beside_it };

/// Lines of consecutive rows that nothing else couples, with random blocks and a heavy diagonal.
template <class Executor>
struct line_problem {
  using space = typename Executor::memory_space;

  Executor exec;
  std::int64_t size;
  batched::line_set lines;
  bsr_matrix<double, std::int32_t, space> a;
  doubles_on<Executor> x;
  doubles_on<Executor> y;

  line_problem(const Executor& on, std::int64_t line_count, std::int64_t block_size, first_pivots pivots)
      : exec{on},
        size{block_size},
        a{on, pattern(on, line_count * line_length), size, size},
        x{on, a.rows()},
        y{on, a.rows()} {
    std::vector<std::int64_t> line(line_length);
    for (std::int64_t first = 0; first < a.graph().rows(); first += line_length) {
      std::iota(line.begin(), line.end(), first);
      lines.add(line);
    }
    fill_randomly(exec, a.values().data(), a.nnz(), 3);
    fill_randomly(exec, x.data(), x.size(), 4);
    parallel_for(range_policy{exec, a.rows()}, weigh_diagonal{a.values(), pivots});
  }

  static crs_graph<std::int32_t, space> pattern(const Executor& on, std::int64_t rows) {
    std::vector<std::int64_t> offsets{0};
    std::vector<std::int32_t> columns;
    for (std::int32_t row = 0; row < rows; ++row) {
      if (row % line_length > 0) columns.push_back(row - 1);
      columns.push_back(row);
      if (row % line_length < line_length - 1) columns.push_back(row + 1);
      offsets.push_back(std::ssize(columns));
    }
    return {on, offsets, columns};
  }

  /// The weight of row i goes to column i + 1 of its block, so that every elimination must swap rows.
  struct weigh_diagonal {
    view<double, 3, space> blocks;
    first_pivots first;

    ROWMILL_FUNCTION void operator()(std::int64_t index) const {
      const std::int64_t n = blocks.extent(1);
      const std::int64_t row = index / n;
      const std::int64_t step = row % line_length;
      const std::int64_t aside = first == first_pivots::beside_it && step < 2 ? 1 - (2 * step) : 0;
      blocks((3 * row) - (2 * (row / line_length)) + aside, index % n, (index + 1) % n) +=
          4.0 * static_cast<double>(n);
    }
  };

  struct residual {
    bsr_view<double, std::int32_t, space> a;
    const double* x;
    const double* y;

    ROWMILL_FUNCTION double operator()(std::int64_t index) const {
      const std::int64_t n = a.block_height();
      double left = x[index];
      for (auto entry = a.graph().offsets()(index / n); entry < a.graph().offsets()((index / n) + 1);
           ++entry) {
        for (std::int64_t k = 0; k < n; ++k) {
          left -= a.values()(entry, index % n, k) * y[(a.graph().columns()(entry) * n) + k];
        }
      }
      return left;
    }
  };

  void check() const { require_small(exec, y.size(), residual{a.view(), x.data(), y.data()}); }
};

/// The factors are as large as A. A solve or an SpMV is credited with reading that, and with none of its
/// vectors; a factorisation with reading A and writing them.
template <class Executor>
void race_lines(const Executor& exec, double copy_rate, std::int64_t lines, const std::vector<int>& sizes,
                first_pivots first = first_pivots::on_the_diagonal) {
  if (first == first_pivots::beside_it) std::printf("\nLines that need pivoting between block rows:\n");
  std::printf("\n| block | lines | factor, ms | of copy | solve, ms | of copy | spmv, ms | of copy |\n");
  std::printf("| --: | --: | --: | --: | --: | --: | --: | --: |\n");
  for (const int size : sizes) {
    constexpr int nominal_size = 5;  // Larger blocks get fewer lines, and take the same memory.
    const std::int64_t count =
        size <= nominal_size ? lines : lines * nominal_size * nominal_size / size / size;
    const line_problem problem{exec, count, size, first};
    batched::line_solver solver{batched::line_plan{exec, problem.a, problem.lines}, problem.a};
    const double factor = seconds_on(exec, [&] { solver.factor(problem.a); });
    const double solve = seconds_on(
        exec, [&] { solver.apply(problem.x, problem.y, {.zero_start = true, .report_norms = false}); });
    problem.check();
    deep_copy(exec, problem.x, 0);
    const double product = seconds_on(exec, [&] { spmv(exec, 1, problem.a, problem.y, 0, problem.x); });
    problem.check();
    const double copy = static_cast<double>(problem.a.nnz()) * sizeof(double) / copy_rate;
    std::printf("| %d | %lld | %.3f | %.0f%% | %.3f | %.0f%% | %.3f | %.0f%% |\n", size,
                static_cast<long long>(count), 1e3 * factor, 100 * 2 * copy / factor, 1e3 * solve,
                100 * copy / solve, 1e3 * product, 100 * copy / product);
  }
}

}  // namespace rowmill::bench
