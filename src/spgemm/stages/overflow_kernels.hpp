// The bodies of the kernels that overflow.hpp speaks of.
#pragma once

#include <rowmill/parallel/atomic.hpp>
#include <rowmill/parallel/range.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "sparse/kernels/entries.hpp"
#include "sparse/number.hpp"
#include "spgemm/operand/line_sums.hpp"
#include "spgemm/stages/kernels.hpp"

namespace rowmill::spgemm {

/// high·2^128 + low.
struct wide_integer {
  unsigned __int128 low = 0;
  std::int64_t high = 0;

  ROWMILL_FUNCTION static wide_integer product(__int128 a, __int128 b) {
    const unsigned __int128 low = static_cast<unsigned __int128>(a) * static_cast<unsigned __int128>(b);
    return {low, (a < 0) != (b < 0) && low != 0 ? -1 : 0};
  }

  ROWMILL_FUNCTION void add(wide_integer term) {
    low += term.low;
    high += term.high + (low < term.low ? 1 : 0);
  }

  [[nodiscard]] ROWMILL_FUNCTION bool is_below(wide_integer other) const {
    return high != other.high ? high < other.high : low < other.low;
  }

  /// α·this + β·d, or ±2^100 if that is past it.
  [[nodiscard]] ROWMILL_FUNCTION __int128 combined(std::int64_t alpha, std::int64_t beta, __int128 d) const {
    const auto narrow = static_cast<__int128>(low);
    const bool is_narrow = high == (narrow < 0 ? -1 : 0);
    const double sum = is_narrow ? static_cast<double>(narrow) : (high < 0 ? -0x1p128 : 0x1p128);
    const double estimate =
        (static_cast<double>(alpha) * sum) + (static_cast<double>(beta) * static_cast<double>(d));
    if (fabs(estimate) > 0x1p100) return (estimate < 0 ? -1 : 1) * (__int128{1} << 100);
    return static_cast<__int128>((low * static_cast<unsigned __int128>(alpha)) + product(beta, d).low);
  }
};

/// A thread takes a few neighbouring entries of a row at a time, and finds them in each row of B by one
/// search.
struct exact_entries {
  static constexpr std::int64_t run_entries = 16;

  exact_product product;
  window_rows rows;
  epilogue stages;
  std::int64_t threads;
  std::int64_t* first_overflow;

  ROWMILL_FUNCTION void operator()(std::int64_t thread) const {
    if (product.surely_fits(*product.largest)) return;
    for (std::int64_t first = rows.entries.first + (thread * run_entries); first < rows.entries.end;
         first += threads * run_entries) {
      const std::int64_t end =
          first + run_entries < rows.entries.end ? first + run_entries : rows.entries.end;
      sparse::row_cursor cursor{rows.bounds(), first};
      for (index_range run{first, first}; run.end < end; run.first = run.end) {
        const std::int64_t row = cursor.row_of(run.first);
        run.end = rows.offsets[row + 1] < end ? rows.offsets[row + 1] : end;
        if (surely_fits(rows.rows.first + row)) continue;
        for (std::int64_t at = 0; at < product.height * product.width; ++at)
          compute(rows.rows.first + row, run, at);
      }
    }
  }

 private:
  [[nodiscard]] ROWMILL_FUNCTION __int128 value(const std::int64_t* values, std::int64_t at) const {
    if (values == nullptr) return 1;
    return product.is_unsigned ? __int128{static_cast<std::uint64_t>(values[at])} : __int128{values[at]};
  }

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t column_of(std::int64_t entry) const {
    return product.c_labels[rows.columns()[entry]];
  }

  [[nodiscard]] ROWMILL_FUNCTION index_range terms_of(std::int64_t row) const {
    if (!product.has_terms) return {};
    return {product.a.stored.bounds[row], product.a.stored.bounds[row + 1]};
  }

  [[nodiscard]] ROWMILL_FUNCTION bool surely_fits(std::int64_t row) const {
    const index_range terms = product.a_values != nullptr ? terms_of(row) : index_range{};
    const std::int64_t numbers = product.height * product.inner;
    double total = 0;
    for (std::int64_t at = terms.first * numbers; at < terms.end * numbers; ++at) {
      const std::int64_t stored = product.a_values[at];
      total += product.is_unsigned ? static_cast<double>(static_cast<std::uint64_t>(stored))
                                   : fabs(static_cast<double>(stored));
    }
    return product.surely_fits(*product.largest, total);
  }

  /// Number `at` of each of the run's entries.
  ROWMILL_FUNCTION void compute(std::int64_t row, index_range run, std::int64_t at) const {
    wide_integer sums[run_entries];
    unsigned reached = 0;
    const index_range terms = terms_of(row);
    for (std::int64_t term = terms.first; term < terms.end; ++term) {
      const std::int64_t k = product.a.column(term);
      const std::int64_t b_end = product.b.stored.bounds[k + 1];
      std::int64_t slot = 0;
      for (std::int64_t entry = product.b.find(k, column_of(run.first)).entry; entry < b_end; ++entry) {
        const std::int64_t column = product.b.column(entry);
        while (slot < run.size() && column_of(run.first + slot) < column) ++slot;
        if (slot == run.size()) break;
        if (column_of(run.first + slot) != column) continue;
        for (std::int64_t t = 0; t < product.inner; ++t) {
          take(
              sums[slot], (reached >> slot & 1U) == 0,
              value(product.a_values, (((term * product.height) + (at / product.width)) * product.inner) + t),
              value(product.b_values,
                    (((entry * product.inner) + t) * product.width) + (at % product.width)));
        }
        reached |= 1U << slot;
      }
    }
    const auto zero = wide_integer::product(sparse::zero_of<std::int64_t>(product.operators.addition), 1);
    for (std::int64_t slot = 0; slot < run.size(); ++slot)
      store(row, run.first + slot, at, (reached >> slot & 1U) != 0 ? sums[slot] : zero);
  }

  ROWMILL_FUNCTION void take(wide_integer& sum, bool is_first, __int128 a, __int128 b) const {
    const wide_integer term = term_of(a, b);
    const addition_kind addition = product.operators.addition;
    if (addition == addition_kind::plus) return sum.add(term);
    if (is_first || (addition == addition_kind::min ? term.is_below(sum) : sum.is_below(term))) sum = term;
  }

  [[nodiscard]] ROWMILL_FUNCTION wide_integer term_of(__int128 a, __int128 b) const {
    const multiplication_kind multiplication = product.operators.multiplication;
    if (multiplication == multiplication_kind::times) return wide_integer::product(a, b);
    if (multiplication == multiplication_kind::plus) return wide_integer::product(a + b, 1);
    return wide_integer::product(
        sparse::multiplied(multiplication, static_cast<std::int64_t>(a), static_cast<std::int64_t>(b)), 1);
  }

  ROWMILL_FUNCTION void store(std::int64_t row, std::int64_t entry, std::int64_t at, wide_integer sum) const {
    const std::int64_t numbers = product.height * product.width;
    __int128 addend = 0;
    if (product.d_values != nullptr) {
      const auto place = product.d.find(row, column_of(entry));
      if (place.found) addend = value(product.d_values, (place.entry * numbers) + at);
      if (const addition_kind addition = product.operators.addition;
          place.found && addition != addition_kind::plus) {
        const wide_integer d = wide_integer::product(addend, 1);
        if (addition == addition_kind::min ? d.is_below(sum) : sum.is_below(d)) sum = d;
        addend = 0;
      }
    }
    const __int128 exact = sum.combined(product.alpha, product.beta, addend);
    // Stages compare signed values, so beside them an unsigned one must fit that too.
    const __int128 lowest = product.is_unsigned ? 0 : INT64_MIN;
    const __int128 highest = product.is_unsigned && !product.saturates ? __int128{UINT64_MAX} : INT64_MAX;
    auto& stored = static_cast<wrapping_integer*>(rows.arrays.values)[(entry * numbers) + at];
    stored = static_cast<wrapping_integer>(exact < INT64_MIN ? INT64_MIN : exact > highest ? highest : exact);
    if (exact >= lowest && exact <= highest) return;
    if (product.saturates && ((exact < lowest ? product.tolerates_low : product.tolerates_high) ||
                              !stages.keeps(stages.active, row, column_of(entry), stored))) {
      return;
    }
    atomic_fetch_min(first_overflow, (entry * numbers) + at);
  }
};

template <class Executor>
void stage_kernels<Executor>::recompute(const exact_product& product, const window_rows& rows,
                                        const epilogue& stages, std::int64_t* first_overflow) const {
  // Few enough that a plan's run, which cannot wait for the bound, loses little by starting them.
  constexpr std::int64_t max_threads = sparse::is_gpu<Executor> ? 1 << 17 : 1 << 10;
  const std::int64_t threads =
      std::min(detail::divide_up(rows.entries.size(), exact_entries::run_entries), max_threads);
  parallel_for(
      range_policy{exec, threads},
      exact_entries{product, rows, stages.only(stages.active & position_stages), threads, first_overflow});
}

/// Sets all bits below the highest, so that most threads have the same to report.
ROWMILL_FUNCTION inline std::uint64_t filled_below(std::uint64_t bits) {
  for (unsigned shift = 1; shift < 64; shift *= 2) bits |= bits >> shift;
  return bits;
}

template <class Executor>
void stage_kernels<Executor>::note_magnitudes(const any_csr_view& matrix, std::int64_t numbers,
                                              const any_csr_view* a, bool is_unsigned,
                                              std::uint64_t* word) const {
  const auto* values = static_cast<const std::uint64_t*>(matrix.values);
  const std::uint64_t signs = is_unsigned ? 0 : 1;
  if (a != nullptr) {
    const sparse::index_reader named = sparse::columns_of(*a);
    const sparse::row_bounds rows = sparse::bounds_of(matrix);
    return parallel_for(
        range_policy{exec, a->nnz}, ROWMILL_LAMBDA(std::int64_t entry) {
          std::uint64_t bits = 0;
          for (std::int64_t at = rows[named[entry]] * numbers; at < rows[named[entry] + 1] * numbers; ++at)
            bits |= values[at] ^ -(values[at] >> 63U & signs);
          lines::raise(word, filled_below(bits));
        });
  }
  static constexpr std::int64_t lanes = sparse::is_gpu<Executor> ? 32 : 1;
  static constexpr std::int64_t steps = sparse::is_gpu<Executor> ? 16 : 4096;
  const std::int64_t count = matrix.nnz * numbers;
  parallel_for(
      range_policy{exec, detail::divide_up(count, lanes * steps) * lanes},
      ROWMILL_LAMBDA(std::int64_t thread) {
        const std::int64_t first = (thread / lanes * lanes * steps) + (thread % lanes);
        std::uint64_t bits = 0;
        const auto take = [&](std::int64_t at) { bits |= values[at] ^ -(values[at] >> 63U & signs); };
        if (first + (lanes * steps) <= count) {
          for (std::int64_t step = 0; step < steps; ++step) take(first + (step * lanes));
        } else {
          for (std::int64_t at = first; at < count; at += lanes) take(at);
        }
        lines::raise(word, filled_below(bits));
      });
}

template <class Executor>
double stage_kernels<Executor>::min_value(const any_csr_view& matrix) const {
  const void* values = matrix.values;
  const type_id type = matrix.value_type;
  double least = 0;
  parallel_reduce(
      range_policy{exec, matrix.nnz},
      ROWMILL_LAMBDA(std::int64_t at, double& found) {
        const sparse::number next = sparse::number::load(values, type, at);
        const double value = next.is_integer ? static_cast<double>(next.integer) : next.real;
        if (!(value >= found)) found = std::isnan(value) ? -HUGE_VAL : value;
      },
      min_into(least));
  return least;
}

}  // namespace rowmill::spgemm
