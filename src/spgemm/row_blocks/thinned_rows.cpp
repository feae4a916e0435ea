#include "spgemm/row_blocks/thinned_rows.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "sparse/operand.hpp"
#include "spgemm/cpu/scratch_array.hpp"
#include "spgemm/cpu/segments.hpp"
#include "spgemm/cpu/threads.hpp"
#include "spgemm/cpu/vector_levels.hpp"
#include "spgemm/passes/rank_keys.hpp"

namespace rowmill::spgemm {
namespace thinning {
namespace {

using cpu::word_bits;

/// A row reads a flag for every column, which pays if it has a product for this many of them.
constexpr std::int64_t most_columns_per_product = 64;

/// How far ahead rows of B are fetched, and how much of each; the processor follows a longer one by itself.
constexpr std::int64_t rows_fetched_ahead = 3;
constexpr std::int64_t most_fetched_entries = 64;

/// Threads take rows in order, this many at a time.
constexpr std::int64_t task_rows = 8;
constexpr std::int64_t most_tasks = 1 << 16;

/// A thread's arrays have this many elements.
std::int64_t padded_columns(const operands& prepared) {
  return (divide_up(prepared.b.cols, word_bits) * word_bits) + cpu::overrun;
}

/// Two keys, a sum, a value, a column and a flag.
constexpr std::size_t bytes_per_column = (4 * sizeof(std::int64_t)) + sizeof(std::int32_t) + 1;

/// Lists the columns in some words whose flags are raised, and lowers those.
template <class Level>
ROWMILL_LEAF std::int64_t list_flags(std::uint8_t* flags, cpu::column_range range, std::int32_t* columns) {
  std::int32_t* next = columns;
  for (std::int64_t first = range.first / word_bits * word_bits; first < range.end; first += word_bits) {
    std::uint64_t bits = Level::pack_flags(flags + first);
    std::fill_n(flags + first, word_bits, 0);
    const int count = std::popcount(bits);
    // A few are written whether they are there or not, which costs less than a mispredicted branch. The
    // last bit spares `countr_zero` one of its own.
    constexpr int few = 6;
    constexpr std::uint64_t last_bit = std::uint64_t{1} << (word_bits - 1);
    if (count > few) {
      Level::list_bits(bits, static_cast<std::int32_t>(first), next);
    } else {
      for (int index = 0; index < few; ++index, bits &= bits - 1) {
        next[index] = static_cast<std::int32_t>(first + std::countr_zero(bits | last_bit));
        asm("" ::: "memory");  // Packing these into a vector would cost more than the stores.
      }
    }
    next += count;
  }
  return next - columns;
}

using flag_lister = std::int64_t (*)(std::uint8_t*, cpu::column_range, std::int32_t*);

/// One thread's row in hand.
template <class Real>
class row_thinner {
 public:
  /// The scratch must be cleared once, and stays so from row to row.
  row_thinner(const request& asked, const operands& prepared, flag_lister list, void* scratch)
      : asked_{asked}, options_{asked.options}, prepared_{prepared}, list_{list} {
    const std::int64_t size = padded_columns(prepared);
    keys_ = static_cast<std::int64_t*>(scratch);
    side_ = keys_ + size;
    values_ = reinterpret_cast<Real*>(side_ + size);
    columns_ = reinterpret_cast<std::int32_t*>(values_ + size);
    sums_ = reinterpret_cast<Real*>(columns_ + size);
    flags_ = reinterpret_cast<std::uint8_t*>(sums_ + size);
  }

  void clear() const {
    std::fill_n(sums_, padded_columns(prepared_), Real{0});
    std::fill_n(flags_, padded_columns(prepared_), 0);
  }

  void make(std::int64_t row) {
    sum(row);
    if (options_.score != score_kind::dot) score(row);
    if (options_.threshold) {
      const double threshold = options_.relative_to == measure_kind::none
                                   ? restated(*options_.threshold).real
                                   : options_.threshold->value().real() * measure();
      keep([&](std::int64_t at) { return values_[at] > threshold; });
    }
    if (options_.drop_zeros) keep([&](std::int64_t at) { return values_[at] != 0; });
    if (const auto* cutoffs = static_cast<const entry_rank*>(asked_.cutoffs.data()))
      keep([&](std::int64_t at) { return !cutoffs[columns_[at]].precedes({rank_key(values_[at]), row}); });
    if (options_.top_k && count_ > *options_.top_k) {
      std::transform(values_, values_ + count_, keys_, [](Real value) { return rank_key(value); });
      const entry_rank last = select_key({keys_, keys_ + count_}, *options_.top_k, side_);
      keep([&](std::int64_t at) { return !last.precedes({keys_[at], at}); });
    }
  }

  [[nodiscard]] std::span<const std::int32_t> columns() const { return {columns_, columns_ + count_}; }
  [[nodiscard]] std::span<const Real> values() const { return {values_, values_ + count_}; }

 private:
  void sum(std::int64_t row) {
    const std::int64_t cols = prepared_.b.cols;
    const std::int64_t diagonal = asked_.origin + row;
    const column_band half = half_of(options_.triangle, asked_.origin, false);
    const cpu::column_range range{half.begin_in(row, cols), half.end_in(row, cols)};
    add_terms(row, range);
    if (options_.drop_diagonal && diagonal < cols) {
      sums_[diagonal] = 0;
      flags_[diagonal] = 0;
    }
    count_ = list_(flags_, range, columns_);
    std::transform(columns_, columns_ + count_, values_,
                   [sums = sums_](std::int32_t column) { return std::exchange(sums[column], Real{0}); });
  }

  [[gnu::noinline]] void add_terms(std::int64_t row, cpu::column_range range) const {
    const auto [a, b, type, semiring, whole] =
        patterns_of(prepared_.a, 0, prepared_.a.rows, prepared_.a.nnz, prepared_.b);
    const auto* a_values = static_cast<const Real*>(prepared_.a.values);
    const auto* b_values = static_cast<const Real*>(prepared_.b.values);
    Real* const sums = sums_;
    std::uint8_t* const flags = flags_;
    const std::int64_t usual_length = std::clamp<std::int64_t>(b.nnz / b.rows, 1, most_fetched_entries);
    cpu::later_rows later{a, b.offsets, a.offsets[row] + rows_fetched_ahead,
                          cpu::can_look_ahead(a, a.offsets[row + 1]) ? usual_length : 0};
    for (std::int64_t entry = a.offsets[row], last = a.offsets[row + 1]; entry < last; ++entry) {
      later.fetch_next(b.columns, b_values);
      const auto [begin, length] = cpu::whole_row(b, a.column(entry));
      const auto place_of = [&, first = begin, size = length](std::int64_t column) {
        return first + cpu::count_below(b.columns + first, size, column);
      };
      const std::int64_t end = range.end < b.cols ? place_of(range.end) : begin + length;
      const Real scale = a_values[entry];
#pragma GCC unroll 2
      for (std::int64_t at = range.first > 0 ? place_of(range.first) : begin; at < end; ++at) {
        const std::int32_t column = b.columns[at];
        sums[column] += scale * b_values[at];
        flags[column] = UINT8_MAX;
      }
    }
  }

  void score(std::int64_t row) {
    const score_formula formula = prepared_.score;
    const line_statistics* of_columns = prepared_.column_statistics;
    const std::int64_t* ends = offsets_of(prepared_.a) + row;
    const line_statistics of_row =
        formula.measure(static_cast<const Real*>(prepared_.a.values) + ends[0], ends[1] - ends[0]);
    if (of_row.size == 0) count_ = 0;
    bool all_have_one = true;
    for (std::int64_t at = 0; at < count_; ++at) {
      const line_statistics of_column = of_columns[columns_[at]];
      values_[at] = static_cast<Real>(formula(values_[at], of_row, of_column));
      all_have_one &= of_column.size != 0;
    }
    if (!all_have_one) keep([&](std::int64_t at) { return of_columns[columns_[at]].size != 0; });
  }

  [[nodiscard]] double measure() const {
    return with_measure(options_.relative_to, [&](auto found) {
      for (const Real value : values()) found.add(value);
      return found.value;
    });
  }

  /// Keeps the entries for which `passes(position)` holds. It sees each before that moves.
  template <class Test>
  void keep(Test passes) {
    std::int64_t kept = 0;
    for (std::int64_t first = 0; first < count_; first += word_bits) {
      std::uint64_t bits = 0;
      for (std::int64_t at = std::min(first + word_bits, count_) - 1; at >= first; --at)
        bits += bits + std::uint64_t{passes(at)};
      for (; bits != 0; bits &= bits - 1, ++kept) {
        columns_[kept] = columns_[first + std::countr_zero(bits)];
        values_[kept] = values_[first + std::countr_zero(bits)];
      }
    }
    count_ = kept;
  }

  const request& asked_;
  const multiply_options& options_;
  const operands& prepared_;
  flag_lister list_;
  std::int64_t* keys_;
  std::int64_t* side_;
  Real* values_;
  std::int32_t* columns_;
  Real* sums_;
  std::uint8_t* flags_;
  std::int64_t count_ = 0;
};

/// Rows wait in the order in which they are finished, and are then copied into theirs.
template <class Real>
any_csr_arrays make_rows(const request& asked, const operands& prepared, std::int64_t first_row,
                         std::int64_t rows, std::int64_t room) {
  const cpu_executor& exec = *asked.exec.cpu();
  const int threads = thread_count(exec);
  const cpu::scratch_array<cpu::task_queue> queues{exec, threads};
  const cpu::team team{threads, threads, queues.data()};
  const std::size_t thread_bytes = padded_columns(prepared) * bytes_per_column;
  const buffer scratch{exec, threads, thread_bytes};
  const flag_lister list = cpu::dispatch_level(
      vector_level_of(exec), []<class Level>(Level) { return cpu::compiled<Level, list_flags<Level>>; });
  const auto thinner_of = [&](int worker) {
    return row_thinner<Real>{asked, prepared, list,
                             static_cast<std::byte*>(scratch.data()) + (worker * thread_bytes)};
  };
  team.run(threads, [&](int /*worker*/, int owner) { thinner_of(owner).clear(); });

  const cpu::scratch_array<std::int32_t> columns{exec, room};
  const cpu::scratch_array<Real> values{exec, room};
  const cpu::scratch_array<cpu::segment> places{exec, rows};
  std::atomic<std::int64_t> next_row = 0;
  std::atomic<std::int64_t> taken = 0;
  team.run(static_cast<int>(divide_up(rows, task_rows)), [&](int worker, int /*task*/) {
    if (taken > room) return;
    row_thinner<Real> thinner = thinner_of(worker);
    const std::int64_t first = next_row.fetch_add(task_rows);
    for (std::int64_t row = first; row < std::min(first + task_rows, rows); ++row) {
      thinner.make(first_row + row);
      const std::int64_t length = std::ssize(thinner.columns());
      const std::int64_t begin = taken.fetch_add(length);
      places[row] = {begin, length};
      if (begin + length > room) return;
      std::ranges::copy(thinner.columns(), columns.data() + begin);
      std::ranges::copy(thinner.values(), values.data() + begin);
    }
  });

  std::int64_t done = 0;
  std::int64_t nnz = 0;
  for (; done < std::min(next_row.load(), rows) && places[done].begin + places[done].length <= room; ++done)
    nnz += places[done].length;
  any_csr_arrays block = sparse::allocate_csr(exec, "a block of the result", done, asked.c.cols, nnz,
                                              type_id::int32, asked.c.value_type);
  std::int64_t* offsets = offsets_of(block);
  offsets[0] = 0;
  for (std::int64_t row = 0; row < done; ++row) offsets[row + 1] = offsets[row] + places[row].length;
  team.run(threads, [&](int /*worker*/, int part) {
    for (std::int64_t row = done * part / threads; row < done * (part + 1) / threads; ++row) {
      const auto [begin, length] = places[row];
      std::copy_n(columns.data() + begin, length,
                  static_cast<std::int32_t*>(block.columns.data()) + offsets[row]);
      std::copy_n(values.data() + begin, length, static_cast<Real*>(block.values.data()) + offsets[row]);
    }
  });
  return block;
}

}  // namespace
}  // namespace thinning

bool can_thin_rows(const request& asked, const operands& prepared, std::int64_t rows, std::int64_t products,
                   std::size_t scratch_bytes) {
  const multiply_options& options = asked.options;
  const cpu_executor* exec = asked.exec.cpu();
  const bool real = asked.c.value_type == type_id::float32 || asked.c.value_type == type_id::float64;
  if (exec == nullptr || !real || options.semiring != semiring_kind::plus_times || !asked.alpha.is_one ||
      options.add || options.mask || prepared.labels.count > 0 || asked.has_long_sums()) {
    return false;
  }
  const int threads = thread_count(*exec);
  const std::int64_t columns = thinning::padded_columns(prepared);
  return rows >= threads * thinning::task_rows && products >= threads * columns &&
         products / rows >= columns / thinning::most_columns_per_product &&
         threads * ((columns * thinning::bytes_per_column) + sizeof(cpu::task_queue)) <= scratch_bytes;
}

row_block thin_rows(const request& asked, const operands& prepared, std::int64_t first_row, std::int64_t rows,
                    std::int64_t most_entries) {
  rows = std::min(rows, thinning::task_rows * thinning::most_tasks);
  const std::int64_t longest_row = std::min(prepared.b.cols, asked.options.top_k.value_or(unbounded));
  const std::int64_t room = std::min(most_entries / 2, rows * longest_row);
  const auto make =
      asked.c.value_type == type_id::float64 ? thinning::make_rows<double> : thinning::make_rows<float>;
  row_block block = row_block::owning(first_row, make(asked, prepared, first_row, rows, room));
  block.finished = true;
  return block;
}

}  // namespace rowmill::spgemm
