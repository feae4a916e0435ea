// Builds the index that segments.cuh reads. A thread takes a cell, so a hub row is shared out like any other.
#pragma once

#include "spgemm/gpu/segments.cuh"

namespace rowmill::spgemm::gpu {

__global__ void build_index_kernel(right_pattern b, row_index index, int all_cells) {
  const int place = thread_in_grid();
  if (place >= all_cells) return;
  const int last_position = ((place + 1) << tuning::index_cell_shift) - 1;
  const segment row = whole_row(
      b, first_where(b.rows, [&](std::int64_t at) { return whole_row(b, at).end > last_position; }));
  const int cells = row.length() >> tuning::index_cell_shift;
  const int cell = place - (row.begin >> tuning::index_cell_shift);
  if (cell >= cells) return;
  index.cells[place] = row.begin + first_where(row.length(), [&](int entry) {
                         return cell_of(index, __ldg(b.columns + row.begin + entry), cells) >= cell;
                       });
}

}  // namespace rowmill::spgemm::gpu
