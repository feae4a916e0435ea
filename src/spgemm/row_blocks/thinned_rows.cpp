#include "spgemm/row_blocks/thinned_rows.hpp"

#include <algorithm>
#include <atomic>
#include <span>

#include "sparse/operand.hpp"
#include "spgemm/cpu/flagged_sums.hpp"
#include "spgemm/cpu/scratch_array.hpp"
#include "spgemm/cpu/threads.hpp"
#include "spgemm/passes/entry_judges.hpp"

namespace rowmill::spgemm {
namespace thinning {
namespace {

using cpu::tuning::thinned_task_rows;

/// Two keys, a value, a sum, a column and a flag.
constexpr std::size_t bytes_per_column =
    (2 * sizeof(std::int64_t)) + (2 * sizeof(double)) + sizeof(std::int32_t) + sizeof(std::uint8_t);

std::size_t thread_bytes(const operands& prepared) {
  return cpu::padded_columns(prepared.b.cols) * bytes_per_column;
}

/// One thread's row in hand. To the passes' judges, it is row 0 of a matrix of its own.
template <class Real>
class row_thinner {
 public:
  /// The scratch must be cleared once.
  row_thinner(const request& asked, const operands& prepared, vector_level level, void* scratch)
      : asked_{asked}, options_{asked.options}, prepared_{prepared} {
    const std::int64_t size = cpu::padded_columns(prepared.b.cols);
    keys_ = static_cast<std::int64_t*>(scratch);
    spare_keys_ = keys_ + size;
    values_ = reinterpret_cast<Real*>(spare_keys_ + size);
    Real* sums = values_ + size;
    columns_ = reinterpret_cast<std::int32_t*>(sums + size);
    window_patterns window = patterns_of(prepared.a, 0, prepared.a.rows, prepared.a.nnz, prepared.b);
    window.half = half_of(options_.triangle, asked.origin, false);
    sums_ = {window,
             {prepared.a.values, prepared.b.values},
             level,
             sums,
             reinterpret_cast<std::uint8_t*>(columns_ + size)};
  }

  void clear() const { sums_.clear(); }

  /// The steps of `apply_options`, in its order.
  void make(std::int64_t row) {
    count_ = sums_.sum_row(row, options_.drop_diagonal ? asked_.origin + row : -1, columns_, values_);
    if (options_.score != score_kind::dot) score(row);
    if (options_.threshold || options_.drop_zeros || asked_.has_cutoffs) filter_values(row);
    if (options_.top_k && count_ > *options_.top_k) keep_largest(*options_.top_k);
  }

  [[nodiscard]] std::span<const std::int32_t> columns() const { return {columns_, columns_ + count_}; }
  [[nodiscard]] std::span<const Real> values() const { return {values_, values_ + count_}; }

 private:
  [[nodiscard]] sparse::index_reader column_reader() const { return {columns_, type_id::int32}; }
  [[nodiscard]] ordered_values value_reader() const { return {values_, type_id_of<Real>}; }

  void score(std::int64_t row) {
    const std::int64_t* ends = offsets_of(prepared_.a) + row;
    const line_statistics of_row =
        prepared_.score.measure(static_cast<const Real*>(prepared_.a.values) + ends[0], ends[1] - ends[0]);
    keep(scorer<Real>{{prepared_.score, &of_row, prepared_.column_statistics}, column_reader(), values_});
  }

  void filter_values(std::int64_t row) {
    double threshold = 0;
    const value_filter rules = value_filter_of(asked_, row, &threshold);
    if (rules.row_thresholds != nullptr) {
      const std::int64_t offsets[]{0, count_};
      row_threshold_writer{{{offsets}, 1},       entry_set_reader{nullptr},          value_reader(),
                           options_.relative_to, options_.threshold->value().real(), &threshold}(0);
    }
    keep(value_judge{rules, column_reader(), value_reader()});
  }

  void keep_largest(std::int64_t k) {
    std::transform(values_, values_ + count_, keys_, [](Real value) { return rank_key(value); });
    const entry_rank last = select_key({keys_, keys_ + count_}, k, spare_keys_);
    keep([&](std::int64_t /*row*/, word_part part) {
      return part.where([&](std::int64_t at) { return !last.precedes({keys_[at], at}); });
    });
  }

  /// Closes up the entries that stay. The judge sees each word of them before that moves.
  template <class Judge>
  [[gnu::flatten]] void keep(const Judge judge) {
    std::int64_t kept = 0;
    for (std::int64_t first = 0; first < count_; first += word_width) {
      const word_part all{first, word_part{first, full_word}.before(count_)};
      const word_part left{first, judge(0, all)};
      if (kept == first && left.bits == full_word) {
        kept += word_width;
        continue;
      }
      left.each([&](std::int64_t at) {
        columns_[kept] = columns_[at];
        values_[kept++] = values_[at];
      });
    }
    count_ = kept;
  }

  const request& asked_;
  const multiply_options& options_;
  const operands& prepared_;
  cpu::flagged_sums<Real> sums_{};
  std::int64_t* keys_;
  std::int64_t* spare_keys_;
  Real* values_;
  std::int32_t* columns_;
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
  const buffer scratch{exec, threads, thread_bytes(prepared)};
  const vector_level level = vector_level_of(exec);
  const auto thinner_of = [&](int worker) {
    return row_thinner<Real>{asked, prepared, level,
                             static_cast<std::byte*>(scratch.data()) + (worker * thread_bytes(prepared))};
  };
  team.run(threads, [&](int /*worker*/, int owner) { thinner_of(owner).clear(); });

  const cpu::scratch_array<std::int32_t> columns{exec, room};
  const cpu::scratch_array<Real> values{exec, room};
  const cpu::scratch_array<cpu::segment> places{exec, rows};
  std::atomic<std::int64_t> next_row = 0;
  std::atomic<std::int64_t> taken = 0;
  team.run(static_cast<int>(divide_up(rows, thinned_task_rows)), [&](int worker, int /*task*/) {
    if (taken > room) return;
    row_thinner<Real> thinner = thinner_of(worker);
    const std::int64_t first = next_row.fetch_add(thinned_task_rows);
    for (std::int64_t row = first; row < std::min(first + thinned_task_rows, rows); ++row) {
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
  const std::int64_t columns = cpu::padded_columns(prepared.b.cols);
  return rows >= threads * cpu::tuning::thinned_task_rows && products >= threads * columns &&
         products / rows >= columns / cpu::tuning::most_flags_per_product &&
         threads * (thinning::thread_bytes(prepared) + sizeof(cpu::task_queue)) <= scratch_bytes;
}

row_block thin_rows(const request& asked, const operands& prepared, std::int64_t first_row, std::int64_t rows,
                    std::int64_t most_entries) {
  rows = std::min(rows, cpu::tuning::most_thinned_rows);
  const std::int64_t longest_row = std::min(prepared.b.cols, asked.options.top_k.value_or(unbounded));
  const std::int64_t room = std::min(most_entries / 2, rows * longest_row);
  const auto make =
      asked.c.value_type == type_id::float64 ? thinning::make_rows<double> : thinning::make_rows<float>;
  row_block block = row_block::owning(first_row, make(asked, prepared, first_row, rows, room));
  block.finished = true;
  return block;
}

}  // namespace rowmill::spgemm
