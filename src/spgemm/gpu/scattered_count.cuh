// The symbolic phase for a row with few flops. Each product sets a bit in a Bloom filter, by one hash of its
// column. Only one that finds its bit set can be a duplicate; if those suspects are few they are compared
// with all columns, and if not the columns are sorted.
#pragma once

#include "spgemm/gpu/product_walk.cuh"
#include "spgemm/gpu/row_analysis.cuh"
#include "spgemm/gpu/row_half.cuh"
#include "spgemm/gpu/warp_sort.cuh"

namespace rowmill::spgemm::gpu {

struct alignas(16) scattered_storage {
  unsigned filter[tuning::filter_bits / word_columns];
  unsigned columns[tuning::max_filtered_products + warp_size];
  unsigned suspects[tuning::max_suspects];
  int suspect_count;
  walk_source<no_scale> sources[warp_size];
};

// All lanes call these functions, and get their results.

__device__ inline int repeats_among_suspects(const scattered_storage& shared, int products, int suspects) {
  static_assert(tuning::max_suspects <= warp_size);
  const unsigned own = shared.suspects[min(lane(), suspects - 1)];
  unsigned distinct = lanes_where((__match_any_sync(all_lanes, own) & lanes_below()) == 0);
  const int columns = __popc(distinct);
  int found = 0;
#pragma unroll 1
  for (; distinct != 0; distinct &= distinct - 1) {
    const unsigned column = from_lane(own, __ffs(static_cast<int>(distinct)) - 1);
#pragma unroll 1
    for (int first = 4 * lane(); first < products; first += 4 * warp_size) {
      const uint4 four = *reinterpret_cast<const uint4*>(shared.columns + first);
      found += (four.x == column) + (four.y == column) + (four.z == column) + (four.w == column);
    }
  }
  return warp_sum(found) - columns;
}

__device__ inline int repeats_by_sorting(unsigned* columns, int products) {
  warp_sort<tuning::max_filtered_products>(products, [&](int number) { return columns[number]; }, columns);
  int repeats = 0;
  for_each_in_warp(products - 1, [&](int rank) { repeats += columns[rank] == columns[rank + 1] ? 1 : 0; });
  return warp_sum(repeats);
}

template <bool Packed>
__device__ __forceinline__ int count_scattered(const window_patterns& window, packed_rows packed, int row,
                                               const row_analysis<Packed>& analysis,
                                               scattered_storage& shared) {
  __syncwarp();
#pragma unroll
  for (int first = 0; first < tuning::filter_bits / word_columns / 4; first += warp_size)
    reinterpret_cast<uint4*>(shared.filter)[first + lane()] = {};
  if (lane() == 0) shared.suspect_count = 0;

  int products = 0;
  analysis.for_each_group(window, packed, [&](const entry_work& own) {
    const product_walk<> walk{shared.sources, kept_segment(window, row, own.row)};
    walk.for_each(fetch_column{window.b.columns}, [&](const auto& step, int column) {
      if (!step.active) return;
      shared.columns[products + step.number] = column;
      const unsigned bit = column * golden_ratio / ((UINT_MAX / tuning::filter_bits) + 1);
      if ((atomicOr(shared.filter + (bit >> word_shift), bit_of(bit)) & bit_of(bit)) == 0) return;
      const int place = atomicAdd(&shared.suspect_count, 1);
      if (place < tuning::max_suspects) shared.suspects[place] = column;
    });
    products += walk.total();
    return true;
  });
  if (lane() < 4) shared.columns[products + lane()] = UINT_MAX;
  __syncwarp();

  const int suspects = shared.suspect_count;
  const int repeats = suspects == 0                      ? 0
                      : suspects <= tuning::max_suspects ? repeats_among_suspects(shared, products, suspects)
                                                         : repeats_by_sorting(shared.columns, products);
  return products - repeats;
}

}  // namespace rowmill::spgemm::gpu
