// Chooses an accumulator for each row of a task, from its flops and its span of columns, and splits a row
// that fits none into pieces. The symbolic and numeric phases walk the rows in the same way.
#include "spgemm/cpu/task.hpp"

#include "spgemm/cpu/accumulators.hpp"

namespace rowmill::spgemm::cpu {
namespace {

class row_walker {
 public:
  explicit row_walker(task& work) : work_{work}, cols_{work.window.b.cols} {}

  void walk(cut from, cut to) {
    std::int64_t row = from.row;
    if (from.column > 0 && row < to.row) {
      compute(measure(work_, row, {from.column, cols_}));
      work_.end_row(row++);
      from.column = 0;
    }
    while (row < to.row) row += whole_rows(row, to.row);
    if (from.column < to.column) compute(measure(work_, row, {from.column, to.column}));
  }

 private:
  /// Computes at least one row, and returns how many.
  std::int64_t whole_rows(std::int64_t row, std::int64_t limit) {
    if (work_.b_is_diagonal) {
      if (const std::int64_t done = diagonal_rows(work_, row, limit); done > 0) return done;
    }
    if (work_.row_shapes != nullptr) {
      if (const std::int64_t done = repeated_rows(work_, row, limit); done > 0) return done;
    }
    if (const std::int64_t done = any_short_rows(row, limit); done > 0) return done;
    if (const std::int64_t done = any_lane_rows(row, limit); done > 0) return done;
    if (work_.kind == phase::count && repeats_previous_pattern(work_, row)) {
      work_.slot += work_.last_dense.entries;
    } else {
      compute(measure(work_, row, {0, cols_}));
    }
    work_.end_row(row);
    return 1;
  }

  std::int64_t any_short_rows(std::int64_t row, std::int64_t limit) {
    if (trusts_short_rows_) {
      const std::int64_t done = short_rows(work_, row, limit);
      trusts_short_rows_ = done > 0;
      return done;
    }
    if (cols_ > max_short_row_columns) return 0;
    std::int64_t end = row;
    while (end < std::min(limit, row + tuning::trusted_short_rows) && is_short(end)) ++end;
    trusts_short_rows_ = end - row == tuning::trusted_short_rows;
    return end == row ? 0 : short_rows(work_, row, end);
  }

  std::int64_t any_lane_rows(std::int64_t row, std::int64_t limit) {
    if (work_.space.lanes.columns == 0 || row < next_group_ || row + group_rows > limit) return 0;
    const std::int64_t done = lane_rows(work_, row);
    ungrouped_rows_ = done > 0 ? 0 : std::min((2 * ungrouped_rows_) + 1, tuning::max_ungrouped_rows);
    next_group_ = row + ungrouped_rows_;
    return done;
  }

  [[nodiscard]] bool is_short(std::int64_t row) const {
    const left_pattern& a = work_.window.a;
    std::int64_t products = 0;
    for (std::int64_t entry = a.offsets[row]; entry < a.offsets[row + 1]; ++entry) {
      products += whole_row(work_.window.b, a.column(entry)).length;
      if (products > tuning::short_row_products) return false;
    }
    return true;
  }

  void compute(const piece& part) {
    if (part.products == 0) return;
    const bool fits_list = part.products <= sorted_at_once(part);
    const bool fits_dense = part.span.width() <= work_.dense_columns;
    if (!fits_list && !fits_dense && part.entries > 1) return divide(part);

    std::int64_t entries = 0;
    if (part.entries == 1) {
      entries = scaled_row(part);
    } else if (fits_list && (!fits_dense || is_scattered(part))) {
      entries = scattered_row(work_, part);
    } else {
      entries = dense_row(work_, part);
    }
    work_.slot += entries;
    products_meet_ = part.products >= tuning::meeting_products * entries;
  }

  [[nodiscard]] std::int64_t sorted_at_once(const piece& part) const {
    return std::min(work_.space.list.capacity,
                    std::max(tuning::ample_sort_products, part.entries * tuning::sorted_products_per_entry));
  }

  [[nodiscard]] bool is_scattered(const piece& part) const {
    const bool sorts_cheaply = part.products <= tuning::max_network_products && !products_meet_;
    return part.span.width() >=
           part.products * (sorts_cheaply ? tuning::scattered_columns : tuning::hypersparse_columns);
  }

  /// Cuts the span evenly, into as few pieces as are likely to fit; one that does not is cut again.
  void divide(const piece& part) {
    const std::int64_t width = part.span.width();
    const std::int64_t products = part.products + part.products / tuning::products_per_spare_place;
    const std::int64_t pieces =
        std::min((width - 1) / work_.dense_columns + 1, products / sorted_at_once(part) + 1);
    const auto edge = [&](std::int64_t index) { return part.span.first + width * index / pieces; };
    for (std::int64_t index = 0; index < pieces; ++index)
      compute(measure(work_, part.row, {edge(index), edge(index + 1)}));
  }

  /// One segment needs no accumulator.
  [[nodiscard]] std::int64_t scaled_row(const piece& part) const {
    if (work_.kind == phase::count) return part.products;
    for_each_batch(work_, part, [&](const scaled_segments& only) {
      if (work_.kind == phase::fill)
        work_.store_columns(only.b->columns + only.segments[0].begin, {work_.slot, part.products});
      work_.sums.scale(only, work_.values_at(work_.slot));
    });
    return part.products;
  }

  task& work_;
  std::int64_t cols_;
  // Neighbouring rows are mostly alike, so one row's outcome steers the next.
  bool trusts_short_rows_ = false;
  bool products_meet_ = false;
  std::int64_t ungrouped_rows_ = 0;
  std::int64_t next_group_ = 0;
};

}  // namespace

void run_task(task& work, cut from, cut to) {
  if (!work.window.is_halved()) return row_walker{work}.walk(from, to);
  // Each row's part of the half is a piece of its own.
  const column_band half = work.window.half;
  const std::int64_t cols = work.window.b.cols;
  for (std::int64_t row = from.row; row <= to.row; ++row) {
    const std::int64_t first = std::max(half.begin_in(row, cols), row == from.row ? from.column : 0);
    const std::int64_t end = std::min(half.end_in(row, cols), row == to.row ? to.column : cols);
    if (first < end) row_walker{work}.walk({row, first}, {row, end});
    if (row < to.row) work.end_row(row);
  }
}

}  // namespace rowmill::spgemm::cpu
