#include "spgemm/cpu/pieces.hpp"

#include <cstdlib>

namespace rowmill::spgemm::cpu {
namespace {

template <class Index>
std::int64_t locate_named(const Index* named, bool looks_ahead, const stored_rows b,
                          std::span<segment> segments) {
  std::int64_t total = 0;
  for (segment& found : segments) {
    if (looks_ahead) b.fetch_ahead(named);
    const std::int64_t row = *named++;
    found.begin = b.offsets[row];
    const std::int64_t length = b.offsets[row + 1] - found.begin;
    found.length = length;
    total += length;
  }
  return total;
}

}  // namespace

std::int64_t locate_rows(const left_pattern& a, const stored_rows& b, std::int64_t first_entry,
                         std::span<segment> segments) {
  const bool looks_ahead = can_look_ahead(a, first_entry + std::ssize(segments));
  return with_columns(a, first_entry,
                      [&](const auto* named) { return locate_named(named, looks_ahead, b, segments); });
}

std::int64_t locate(const task& work, const piece& part, std::int64_t first_entry,
                    std::span<segment> segments) {
  const left_pattern a = work.window.a;
  const right_pattern b = work.window.b;
  if (part.whole)
    return locate_rows(a, {b.offsets, b.columns, work.values.b, work.operand_bytes}, first_entry, segments);
  std::int64_t products = 0;
  for (segment& found : segments) {
    found = part_of_row(b, a.column(first_entry++), part.within);
    products += found.length;
  }
  return products;
}

bool jumps_about(const window_patterns& window) {
  const left_pattern& a = window.a;
  if (window.b.nnz < tuning::cached_entries) return false;
  std::int64_t jumps = 0;
  for (std::int64_t sample = 0; sample < tuning::jump_samples; ++sample) {
    const std::int64_t* offsets = a.offsets + (a.rows - 1) * sample / tuning::jump_samples;
    if (a.rows == 1 || offsets[0] == offsets[1] || offsets[1] == offsets[2]) continue;
    const std::int64_t first_step = a.column(offsets[1]) - a.column(offsets[0]);
    const std::int64_t last_step = a.column(offsets[2] - 1) - a.column(offsets[1] - 1);
    if (std::max(std::abs(first_step), std::abs(last_step)) > tuning::jump_rows) ++jumps;
  }
  return 2 * jumps > tuning::jump_samples;
}

piece measure(const task& work, std::int64_t row, column_range within) {
  const std::int64_t* offsets = work.window.a.offsets + row;
  piece part{row,    offsets[0], offsets[1] - offsets[0], within, within.width() == work.window.b.cols,
             within, 0};
  const bool fits_strip = within.width() <= work.strip_columns;
  if (fits_strip && part.entries > tuning::batch_entries) {
    part.products = uncounted;
    return part;
  }
  const bool narrows = !fits_strip || within.width() > tuning::columns_per_bound * part.entries;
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
