// A diagonal B only scales A's columns. Where A's rows are sorted, C has their pattern, and each product
// needs one look into B, not one each for its offsets, its column and its value.
#include <algorithm>
#include <functional>

#include "spgemm/cpu/accumulators.hpp"

namespace rowmill::spgemm::cpu {

bool is_diagonal(const right_pattern& b) {
  if (b.nnz != b.rows) return false;
  for (std::int64_t row = 0; row < b.rows; ++row) {
    if (b.offsets[row] != row || b.columns[row] != row) return false;
  }
  return true;
}

std::int64_t diagonal_rows(task& work, std::int64_t row, std::int64_t limit) {
  const left_pattern& a = work.window.a;
  std::int64_t rows = 0;
  with_columns(a, 0, [&](const auto* named) {
    const auto rises = [&](const std::int64_t* ends) {
      return std::adjacent_find(named + ends[0], named + ends[1], std::greater_equal{}) == named + ends[1];
    };
    while (rows < std::min(limit - row, tuning::batch_rows) && rises(a.offsets + row + rows)) ++rows;
  });
  const std::int64_t first = a.offsets[row];
  const slot_range slots{work.slot, a.offsets[row + rows] - first};
  if (work.kind == phase::count) {
    for (std::int64_t end = row + 1; end <= row + rows; ++end)
      work.counted_offsets[end] = work.slot + a.offsets[end] - first;
  } else {
    work.sums.scale_columns(a, work.values, first, slots.count, work.values_at(slots.first));
    if (work.kind == phase::fill)
      with_columns(a, first, [&](const auto* named) { work.store_columns(named, slots); });
  }
  work.slot += slots.count;
  return rows;
}

}  // namespace rowmill::spgemm::cpu
