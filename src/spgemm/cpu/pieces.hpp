// A *piece* is the part of one row of C that lies in a range of columns, most often all. Measuring it finds
// its segments of B, its flops and its span of columns, from which an accumulator is chosen.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "spgemm/cpu/prefetch.hpp"
#include "spgemm/cpu/task.hpp"
#include "spgemm/cpu/tuning.hpp"

namespace rowmill::spgemm::cpu {

struct piece {
  std::int64_t row = 0;
  std::int64_t first_entry = 0;
  std::int64_t entries = 0;  ///< Of A.
  column_range within;
  bool whole = false;
  column_range span;  ///< Holds all its products; narrower than `within` where that was worth finding.
  std::int64_t products = 0;  ///< Or `uncounted`.
};

/// The products of a piece that has so many entries, in so few columns, that it is dense whatever they are.
inline constexpr std::int64_t uncounted = std::int64_t{INT32_MAX} + 1;

/// If the row's entries are one batch, their segments stay in the workspace.
piece measure(const task& work, std::int64_t row, column_range within);

/// Writes a segment for each entry of A from `first_entry` on, and returns the sum of their lengths.
std::int64_t locate(const task& work, const piece& part, std::int64_t first_entry,
                    std::span<segment> segments);

/// The same for whole rows of anything that is stored like B.
std::int64_t locate_rows(const left_pattern& a, const stored_rows& b, std::int64_t first_entry,
                         std::span<segment> segments);

/// What to fetch beside the piece's segments from an entry of A on.
inline later_rows rows_after(const task& work, const piece& part, std::int64_t entry) {
  const left_pattern& a = work.window.a;
  if (work.fetched_length == 0 || !part.whole || !can_look_ahead(a, part.first_entry + part.entries))
    return {};
  return {a, work.window.b.offsets, entry + tuning::prefetch_entries, work.fetched_length};
}

/// The length of the batch that follows `done` entries.
inline std::size_t batch_after(const piece& part, std::int64_t done) {
  return static_cast<std::size_t>(std::min(tuning::batch_entries, part.entries - done));
}

/// Calls `function(scaled_segments)` for each batch of the piece that was measured last.
template <class Function>
void for_each_batch(const task& work, const piece& part, Function function) {
  for (std::int64_t done = 0; done < part.entries; done += tuning::batch_entries) {
    const std::span<segment> batch{work.space.segments, batch_after(part, done)};
    if (part.entries > tuning::batch_entries) locate(work, part, part.first_entry + done, batch);
    const auto* scales =
        static_cast<const std::byte*>(work.values.a) + (part.first_entry + done) * work.operand_bytes;
    function(scaled_segments{batch, scales, &work.window.b, work.values.b,
                             rows_after(work, part, part.first_entry + done)});
  }
}

}  // namespace rowmill::spgemm::cpu
