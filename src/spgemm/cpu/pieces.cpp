#include "spgemm/cpu/pieces.hpp"

namespace rowmill::spgemm::cpu {
namespace {

/// What is fetched ahead while rows are located.
enum class ahead { nothing, offsets, rows };

template <class Index>
std::int64_t locate_named(const Index* named, ahead fetched, const stored_rows b,
                          std::span<segment> segments) {
  std::int64_t total = 0;
  for (segment& found : segments) {
    if (fetched == ahead::rows) b.fetch_ahead(named);
    if (fetched == ahead::offsets) __builtin_prefetch(b.offsets + named[2 * tuning::prefetch_entries]);
    const std::int64_t row = *named++;
    found.begin = b.offsets[row];
    const std::int64_t length = b.offsets[row + 1] - found.begin;
    found.length = length;
    total += length;
  }
  return total;
}

std::int64_t locate_from(const left_pattern& a, const stored_rows& b, std::int64_t first_entry, ahead fetched,
                         std::span<segment> segments) {
  if (!can_look_ahead(a, first_entry + std::ssize(segments))) fetched = ahead::nothing;
  return with_columns(a, first_entry,
                      [&](const auto* named) { return locate_named(named, fetched, b, segments); });
}

/// Where a column falls in rows of B. A search of a whole row would wait for several lines in turn, so it
/// first tries the few entries where the column would fall if the row were evenly spread.
class column_edge {
 public:
  column_edge(std::int64_t column, std::int64_t cols)
      : column_{column}, cols_{cols}, share_{(column << 31) / cols} {}

  [[gnu::always_inline]] void fetch(const std::int32_t* row, std::int64_t length) const {
    if (length <= window) return __builtin_prefetch(row + length / 2);
    const std::int32_t* near = row + guess(length);
    for (const std::int64_t step : {std::int64_t{0}, window / 2, window - 1}) __builtin_prefetch(near + step);
  }

  /// How many of the row's columns are below the edge.
  [[nodiscard]] std::int64_t place_in(const std::int32_t* row, std::int64_t length) const {
    if (column_ == 0) return 0;
    if (column_ == cols_) return length;
    if (length > window) {
      const std::int64_t start = guess(length);
      std::int32_t below = 0;
#pragma omp simd reduction(+ : below)
      for (std::int64_t index = 0; index < window; ++index)
        below += row[start + index] < static_cast<std::int32_t>(column_) ? 1 : 0;
      if ((below > 0 || start == 0) && (below < window || start + window == length)) return start + below;
      if (below == 0 ? row[0] >= column_ : row[length - 1] < column_) return below == 0 ? 0 : length;
    }
    return count_below(row, length, column_);
  }

 private:
  static constexpr std::int64_t window = tuning::guessed_entries;

  [[nodiscard]] std::int64_t guess(std::int64_t length) const {
    return std::clamp<std::int64_t>((length * share_ >> 31) - window / 2, 0, length - window);
  }

  std::int64_t column_;
  std::int64_t cols_;
  std::int64_t share_;  // Of the columns that are below, in units of 2⁻³¹.
};

}  // namespace

std::int64_t locate_rows(const left_pattern& a, const stored_rows& b, std::int64_t first_entry,
                         std::span<segment> segments) {
  return locate_from(a, b, first_entry, ahead::rows, segments);
}

std::int64_t locate(const task& work, const piece& part, std::int64_t first_entry,
                    std::span<segment> segments) {
  const left_pattern a = work.window.a;
  const right_pattern b = work.window.b;
  if (part.whole) {
    return locate_from(a, {b.offsets, b.columns, work.values.b, work.operand_bytes}, first_entry,
                       work.fetched_length > 0 ? ahead::offsets : ahead::rows, segments);
  }
  const column_edge first{part.within.first, b.cols};
  const column_edge end{part.within.end, b.cols};
  const bool looks_ahead = can_look_ahead(a, first_entry + std::ssize(segments));
  std::int64_t products = 0;
  for (segment& found : segments) {
    if (looks_ahead) {
      const segment later = whole_row(b, a.column(first_entry + tuning::prefetch_entries));
      first.fetch(b.columns + later.begin, later.length);
      end.fetch(b.columns + later.begin, later.length);
    }
    const auto [begin, length] = whole_row(b, a.column(first_entry++));
    const std::int64_t before = first.place_in(b.columns + begin, length);
    found = {begin + before, end.place_in(b.columns + begin, length) - before};
    products += found.length;
    const auto* values = static_cast<const std::byte*>(work.values.b) + found.begin * work.operand_bytes;
    __builtin_prefetch(values);
    __builtin_prefetch(values + found.length * work.operand_bytes);
  }
  return products;
}

piece measure(const task& work, std::int64_t row, column_range within) {
  const std::int64_t* offsets = work.window.a.offsets + row;
  piece part{row,    offsets[0], offsets[1] - offsets[0], within, within.width() == work.window.b.cols,
             within, 0};
  const bool fits_dense = within.width() <= work.dense_columns;
  if (fits_dense && part.entries > tuning::batch_entries) {
    part.products = uncounted;
    return part;
  }
  const bool narrows = !fits_dense || within.width() > tuning::columns_per_bound * part.entries;
  const std::int32_t* columns = work.window.b.columns;
  std::int32_t first = INT32_MAX;
  std::int32_t last = -1;
  for (std::int64_t done = 0; done < part.entries; done += tuning::batch_entries) {
    const std::span<segment> batch{work.space.segments, batch_after(part, done)};
    part.products += locate(work, part, part.first_entry + done, batch);
    if (!narrows) continue;
    for (const auto [begin, length] : batch) {
      if (length == 0) continue;
      first = std::min(first, columns[begin]);
      last = std::max(last, columns[begin + length - 1]);
    }
  }
  if (narrows) part.span = {first, std::int64_t{last} + 1};
  return part;
}

}  // namespace rowmill::spgemm::cpu
