// Packs B's rows into words, a warp a row. A word that straddles two steps is stored as two, which is
// harmless.
#pragma once

#include "spgemm/gpu/segments.cuh"

namespace rowmill::spgemm::gpu {

__global__ void pack_rows_kernel(right_pattern b, packed_rows packed) {
  const int warps = static_cast<int>(gridDim.x) * warps_in_block();
  for (std::int64_t b_row = warp_in_grid(); b_row < b.rows; b_row += warps) {
    const segment row = whole_row(b, b_row);
    // A row that no table can hold keeps its length, which says so.
    const bool hashable = row.length() <= word_columns * tuning::most_table_words;
    int words = hashable ? 0 : row.length();
    for (int first = row.begin; hashable && first < row.end; first += warp_size) {
      const bool active = first + lane() < row.end;
      const int column = active ? __ldg(b.columns + first + lane()) : -1;
      const int word = column >> word_shift;
      const bool head = __shfl_up_sync(all_lanes, word, 1) != word || lane() == 0;
      const unsigned heads = lanes_where(head);
      const unsigned later_heads = heads & ~lanes_through();
      const int run = (later_heads == 0 ? warp_size : __ffs(static_cast<int>(later_heads)) - 1) - lane();
      unsigned mask = bit_of(column);
#pragma unroll
      for (int distance = 1; distance < warp_size; distance *= 2) {
        const unsigned further = __shfl_down_sync(all_lanes, mask, distance);
        if (distance < run) mask |= further;
      }
      if (head && active) packed.words[row.begin + words + __popc(heads & lanes_below())] = {word, mask};
      words += __popc(lanes_where(head && active));
    }
    if (lane() == 0) packed.lengths[b_row] = words;
  }
}

}  // namespace rowmill::spgemm::gpu
