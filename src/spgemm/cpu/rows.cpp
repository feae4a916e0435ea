#include "spgemm/cpu/rows.hpp"

#include <algorithm>
#include <numeric>

#include "spgemm/cpu/tuning.hpp"

namespace rowmill::spgemm::cpu {
namespace {

/// The products of one row that fall in some columns.
struct piece {
  std::int64_t row = 0;
  std::int64_t first_entry = 0;
  std::int64_t entries = 0;  ///< Of A.
  column_range within;
  column_range span;  ///< From its first product to its last.
  std::int64_t products = 0;
};

/// Positions in C.
struct slot_range {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

class row_walker {
 public:
  row_walker(const pass& shared, workspace& space, std::int64_t slot)
      : pass_{shared},
        a_{shared.window.a},
        b_{shared.window.b},
        leaf_{shared.leaf},
        space_{space},
        slot_{slot} {}

  std::int64_t walk(cut from, cut to) {
    std::int64_t row = from.row;
    if (from.column > 0 && row < to.row) {
      compute(measure(row, {from.column, b_.cols}));
      end_row(row++);
      from.column = 0;
    }
    while (row < to.row) row = whole_rows(row, to.row);
    if (from.column < to.column) compute(measure(row, {from.column, to.column}));
    return slot_;
  }

 private:
  /// Computes at least one row, and returns the next.
  std::int64_t whole_rows(std::int64_t row, std::int64_t limit) {
    if (expects_short_) {
      if (const int done = short_rows(row, limit); done > 0) return row + done;
    }
    const piece whole = measure(row, {0, b_.cols});
    if (!expects_short_ && whole.products <= tuning::short_row_products &&
        b_.cols <= most_short_row_columns) {
      expects_short_ = true;
      return row;
    }
    expects_short_ = false;
    compute(whole);
    end_row(row);
    return row + 1;
  }

  void end_row(std::int64_t row) const {
    if (pass_.kind == phase::count) pass_.counted_offsets[row + 1] = slot_;
  }

  // Finding segments.

  std::span<segment> locate(std::int64_t first_entry, std::int64_t entries, column_range within) const {
    const left_pattern a = a_;
    const right_pattern b = b_;
    segment* segments = space_.segments;
    if (within.width() == b.cols) {
      for (std::int64_t index = 0; index < entries; ++index)
        segments[index] = whole_row(b, a.column(first_entry + index));
    } else {
      for (std::int64_t index = 0; index < entries; ++index) {
        segments[index] = part_of_row(b, a.column(first_entry + index), within);
      }
    }
    return {segments, static_cast<std::size_t>(entries)};
  }

  /// If the row's entries are one batch, their segments stay located.
  [[nodiscard]] piece measure(std::int64_t row, column_range within) const {
    piece result{row, a_.offsets[row], a_.offsets[row + 1] - a_.offsets[row], within, within, 0};
    if (result.entries > tuning::batch_entries && within.width() <= pass_.strip_columns) {
      result.products = INT64_MAX / 4;
      return result;
    }
    std::int32_t first = INT32_MAX;
    std::int32_t last = -1;
    for (std::int64_t done = 0; done < result.entries; done += tuning::batch_entries) {
      const std::int64_t batch = std::min(tuning::batch_entries, result.entries - done);
      for (const auto [begin, length] : locate(result.first_entry + done, batch, within)) {
        if (length == 0) continue;
        result.products += length;
        first = std::min(first, b_.columns[begin]);
        last = std::max(last, b_.columns[begin + length - 1]);
      }
    }
    result.span = {first, std::int64_t{last} + 1};
    return result;
  }

  [[nodiscard]] scaled_segments scaled(std::span<segment> segments, std::int64_t first_entry) const {
    return {segments, static_cast<const std::byte*>(pass_.values.a) + first_entry * pass_.value_bytes, &b_,
            pass_.values.b};
  }

  /// Calls `function(scaled_segments)` for each batch of the piece that was measured last.
  template <class Function>
  void for_each_batch(const piece& part, Function function) const {
    if (part.entries <= tuning::batch_entries) {
      return function(scaled({space_.segments, static_cast<std::size_t>(part.entries)}, part.first_entry));
    }
    for (std::int64_t done = 0; done < part.entries; done += tuning::batch_entries) {
      const std::int64_t first = part.first_entry + done;
      function(
          scaled(locate(first, std::min(tuning::batch_entries, part.entries - done), part.within), first));
    }
  }

  // Reaching C.

  [[nodiscard]] void* values_at(std::int64_t slot) const {
    return static_cast<std::byte*>(pass_.c.values) + slot * pass_.value_bytes;
  }

  void store_columns(const std::int32_t* columns, slot_range slots) const {
    if (pass_.c.wide_columns) {
      std::copy_n(columns, slots.count, static_cast<std::int64_t*>(pass_.c.columns) + slots.first);
    } else {
      std::copy_n(columns, slots.count, static_cast<std::int32_t*>(pass_.c.columns) + slots.first);
    }
  }

  /// C's columns in 32 bits; they must fit the workspace's.
  [[nodiscard]] std::span<const std::int32_t> stored_columns(slot_range slots) const {
    const auto count = static_cast<std::size_t>(slots.count);
    if (!pass_.c.wide_columns)
      return {static_cast<const std::int32_t*>(pass_.c.columns) + slots.first, count};
    std::copy_n(static_cast<const std::int64_t*>(pass_.c.columns) + slots.first, count, space_.columns);
    return {space_.columns, count};
  }

  [[nodiscard]] slot_range stored_slots(const piece& part) const {
    const std::int64_t first = pass_.c.offsets[part.row];
    const std::int64_t length = pass_.c.offsets[part.row + 1] - first;
    if (part.within.width() == b_.cols) return {first, length};
    const auto below = [&](std::int64_t column) {
      return pass_.c.wide_columns
                 ? count_below(static_cast<const std::int64_t*>(pass_.c.columns) + first, length, column)
                 : count_below(static_cast<const std::int32_t*>(pass_.c.columns) + first, length, column);
    };
    const std::int64_t before = below(part.within.first);
    return {first + before, below(part.within.end) - before};
  }

  // Choosing an accumulator.

  void compute(const piece& part) {
    if (part.products == 0) return;
    slot_range slots{slot_, 0};
    if (pass_.kind == phase::refill) {
      slots = stored_slots(part);
      if (slots.count == 0) return;
    }
    const bool sorts = part.products <= space_.list.capacity;
    const bool spans = part.span.width() <= pass_.strip_columns;
    if (part.entries == 1 && (pass_.kind != phase::refill || slots.count == part.products)) {
      copy_row(part, slots);
    } else if (sorts && (!spans || is_scattered(part))) {
      scattered_row(part, slots);
    } else if (spans) {
      dense_row(part, slots);
    } else {
      divide(part);
    }
  }

  [[nodiscard]] bool is_scattered(const piece& part) const {
    const bool cheap_sort = part.products <= tuning::most_network_products && !products_meet_;
    return part.span.width() >=
           part.products * (cheap_sort ? tuning::scattered_columns : tuning::hypersparse_columns);
  }

  /// Neighbouring rows are mostly alike, so one row's outcome steers the next.
  void learn(const piece& part, std::int64_t entries) {
    products_meet_ = part.products >= tuning::meeting_products * entries;
    slot_ += entries;
  }

  /// Cuts the span evenly, into as few pieces as are likely to fit; one that does not is cut again.
  void divide(const piece& part) {
    const std::int64_t width = part.span.width();
    const std::int64_t pieces = std::min((width - 1) / pass_.strip_columns + 1,
                                         (part.products + part.products / 4) / space_.list.capacity + 1);
    for (std::int64_t index = 0; index < pieces; ++index) {
      compute(measure(part.row, {part.span.first + width * index / pieces,
                                 part.span.first + width * (index + 1) / pieces}));
    }
  }

  // The accumulators.

  void copy_row(const piece& part, slot_range slots) {
    slot_ += part.products;
    if (pass_.kind == phase::count) return;
    if (pass_.kind == phase::fill)
      store_columns(b_.columns + space_.segments->begin, {slots.first, part.products});
    leaf_.sums.scale(scaled({space_.segments, 1}, part.first_entry), values_at(slots.first));
  }

  void add_in_order(std::int64_t products, slot_range slots) const {
    const bool in_place = pass_.kind == phase::fill && !pass_.c.wide_columns;
    std::int32_t* columns =
        in_place ? static_cast<std::int32_t*>(pass_.c.columns) + slots.first : space_.columns;
    leaf_.sums.add_in_order(space_.list, products, slots.count, values_at(slots.first), columns);
    if (pass_.kind == phase::fill && !in_place) store_columns(columns, slots);
  }

  /// Returns how many rows it computed.
  int short_rows(std::int64_t row, std::int64_t limit) {
    short_run run;
    leaf_.sort_short_rows(pass_.window, row, limit, space_.segments, space_.list, pass_.kind != phase::count,
                          run);
    if (pass_.kind == phase::count) {
      for (int lane = 0; lane < run.rows; ++lane)
        pass_.counted_offsets[row + lane + 1] = slot_ += run.lengths[lane];
      return run.rows;
    }
    const std::int64_t* offsets = pass_.c.offsets + row;
    const slot_range slots{offsets[0], offsets[run.rows] - offsets[0]};
    if (pass_.kind == phase::refill &&
        slots.count !=
            std::accumulate(run.lengths.begin(), run.lengths.begin() + run.rows, std::int64_t{0})) {
      for (int lane = 0; lane < run.rows; ++lane) compute(measure(row + lane, {0, b_.cols}));
      return run.rows;
    }
    const auto entries = static_cast<std::size_t>(a_.offsets[row + run.rows] - a_.offsets[row]);
    leaf_.sums.list_terms(scaled({space_.segments, entries}, a_.offsets[row]), space_.list.terms);
    add_in_order(run.products, slots);
    slot_ += slots.count;
    return run.rows;
  }

  void scattered_row(const piece& part, slot_range slots) {
    const product_list& list = space_.list;
    std::int64_t listed = 0;
    for_each_batch(part, [&](const scaled_segments& batch) {
      if (pass_.kind != phase::count) {
        leaf_.sums.list_terms(batch, static_cast<std::byte*>(list.terms) + listed * pass_.value_bytes);
      }
      for (const segment found : batch.segments) {
        list_columns(b_, found, list.columns + listed);
        listed += found.length;
      }
    });
    const std::int64_t entries = leaf_.sort_products(list, listed, part.span);
    learn(part, entries);
    if (pass_.kind == phase::fill) slots.count = entries;
    if (pass_.kind == phase::count) return;
    add_in_order(slots.count == entries ? listed : drop_without_slot(listed, stored_columns(slots)), slots);
  }

  /// Removes from the order the products whose columns are not kept, and returns how many are left.
  [[nodiscard]] std::int64_t drop_without_slot(std::int64_t products,
                                               std::span<const std::int32_t> kept) const {
    const product_list& list = space_.list;
    auto next = kept.begin();
    const auto has_no_slot = [&](std::uint32_t code) {
      const std::int32_t column = list.columns[code / 2];
      while (next != kept.end() && *next < column) ++next;
      return next == kept.end() || *next != column;
    };
    std::int64_t left = 0;
    for (std::int64_t rank = 0; rank < products; ++rank) {
      if (!has_no_slot(list.order[rank])) list.order[left++] = list.order[rank];
    }
    return left;
  }

  /// Leaves the piece's pattern in the workspace's list of words, and returns its entries.
  std::int64_t mark(const piece& part) {
    bitmap marks = space_.marks;
    marks.first_word = part.span.first / word_bits;
    const std::int64_t words = (part.span.end - 1) / word_bits + 1 - marks.first_word;
    if (const std::int64_t read = words + word_bits; read > space_.cleared_words) {
      std::fill(marks.words + space_.cleared_words, marks.words + read, 0);
      std::fill(marks.flags + space_.cleared_words, marks.flags + read, 0);
      space_.cleared_words = read;
    }
    if (pass_.masks != nullptr && part.within.width() == b_.cols) {
      leaf_.bitmap.mark_masks(marks, *pass_.masks, a_, part.row);
    } else {
      for_each_batch(part, [&](const scaled_segments& batch) {
        leaf_.bitmap.mark_columns(marks, b_.columns, batch.segments);
      });
    }
    return leaf_.bitmap.collect(marks, words, space_.found);
  }

  void dense_row(const piece& part, slot_range slots) {
    if (pass_.kind != phase::refill) slots.count = mark(part);
    learn(part, slots.count);
    const std::int64_t width = part.span.width();
    if (pass_.kind == phase::count) {
      space_.widest_strip = std::max(space_.widest_strip, width);
      return;
    }
    if (width > space_.cleared_sums) {
      leaf_.sums.clear(static_cast<std::byte*>(space_.sums) + space_.cleared_sums * pass_.value_bytes,
                       width - space_.cleared_sums);
      space_.cleared_sums = width;
    }
    const dense_sums sums{space_.sums, part.span.first};
    const auto take_stored = [&] {
      for (std::int64_t done = 0; done < slots.count; done += tuning::batch_columns) {
        const slot_range batch{slots.first + done, std::min(tuning::batch_columns, slots.count - done)};
        leaf_.sums.take_dense(sums, stored_columns(batch), values_at(batch.first));
      }
    };
    if (pass_.kind == phase::refill) take_stored();
    for_each_batch(part, [&](const scaled_segments& batch) { leaf_.sums.add_dense(batch, sums); });
    if (pass_.kind == phase::refill) return take_stored();
    const bool crowded = slots.count >= tuning::crowded_word_columns * space_.found.size;
    for (word_list found = space_.found; found.size > 0;) {
      const slot_range batch{slots.first, leaf_.bitmap.take_columns(found, crowded, space_.columns)};
      leaf_.sums.take_dense(sums, {space_.columns, static_cast<std::size_t>(batch.count)},
                            values_at(batch.first));
      store_columns(space_.columns, batch);
      slots.first += batch.count;
    }
  }

  const pass& pass_;
  const left_pattern& a_;
  const right_pattern& b_;
  const leaves& leaf_;
  workspace& space_;
  std::int64_t slot_;
  bool expects_short_ = false;
  bool products_meet_ = false;
};

}  // namespace

std::int64_t run_task(const pass& shared, workspace& space, cut from, cut to, std::int64_t slot) {
  return row_walker{shared, space, slot}.walk(from, to);
}

}  // namespace rowmill::spgemm::cpu
