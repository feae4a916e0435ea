// Cache blocking for the dense accumulator. Where B's rows are long, the sums are made one tile of columns at
// a time. A column lies in one tile, where it takes its terms in A's order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "spgemm/cpu/pieces.hpp"

namespace rowmill::spgemm::cpu {

inline dense_sums cleared_sums(const task& work, column_range columns) {
  workspace& space = work.space;
  if (const std::int64_t more = columns.width() - space.cleared_sums; more > 0) {
    work.sums.clear(static_cast<std::byte*>(space.sums) + space.cleared_sums * work.value_bytes, more);
    space.cleared_sums += more;
  }
  return {space.sums, columns.first};
}

/// Splits off the front of a segment that lies before a column. It reads on from line to line, as adding
/// will.
inline segment take_front(const std::int32_t* b_columns, segment& rest, std::int64_t end) {
  constexpr std::int64_t line = cache_line / sizeof *b_columns;
  const std::int32_t* columns = b_columns + rest.begin;
  std::int64_t length = 0;
  while (length + line < rest.length && columns[length + line] < end) length += line;
  length += count_below(columns + length, std::min(line, rest.length - length), end);
  return {std::exchange(rest, {rest.begin + length, rest.length - length}).begin, length};
}

/// Each tile costs a visit to every segment, and those must be one batch.
inline std::int64_t tiles_of(const task& work, const piece& part) {
  const std::int64_t wanted = part.span.width() * work.value_bytes / tuning::tile_bytes;
  if (wanted < 2 || part.entries > tuning::batch_entries) return 1;
  return std::min(wanted, part.products / (part.entries * tuning::min_tile_segment));
}

/// Adds the products of the piece that was measured last, which uses up its segments. After each tile,
/// `take(sums, end)` must read back the columns before `end`. All tiles but the last end where a word does.
template <class Take>
void sum_piece(const task& work, const piece& part, Take take) {
  const std::int64_t tiles = tiles_of(work, part);
  if (tiles < 2) {
    const dense_sums sums = cleared_sums(work, part.span);
    for_each_batch(work, part, [&](const scaled_segments& batch) { work.sums.add_dense(batch, sums); });
    return take(sums, part.span.end);
  }
  for_each_batch(work, part, [&](const scaled_segments& rest) {
    const scaled_segments fronts{
        {work.space.spare_segments, rest.segments.size()}, rest.scales, rest.b, rest.b_values, {}};
    column_range tile{0, part.span.first};
    for (std::int64_t done = 1; done <= tiles; ++done) {
      const std::int64_t edge = part.span.first + part.span.width() * done / tiles;
      tile = {tile.end, done == tiles ? edge : edge / word_bits * word_bits};
      std::ranges::transform(rest.segments, fronts.segments.begin(),
                             [&](segment& left) { return take_front(rest.b->columns, left, tile.end); });
      const dense_sums sums = cleared_sums(work, tile);
      work.sums.add_dense(fronts, sums);
      take(sums, tile.end);
    }
  });
}

}  // namespace rowmill::spgemm::cpu
