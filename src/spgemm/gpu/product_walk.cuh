// Shares out the products of 32 entries of A evenly, however long their segments of B are. The segments are
// laid end to end, in A's order, and each step takes the next 32 products, one for each lane.
#pragma once

#include "spgemm/gpu/segments.cuh"
#include "spgemm/gpu/warp.cuh"

namespace rowmill::spgemm::gpu {

/// Stands for A's value in walks that need none.
struct no_scale {};

/// One segment, as the lanes find it in shared memory. A walk needs `warp_size` of them.
template <class Scale>
struct alignas(sizeof(Scale) == 8 ? 16 : 8) walk_source {
  int shift;  ///< From a product's number to its position in B.
  int end;
  Scale scale;
};

template <>
struct alignas(8) walk_source<no_scale> {
  int shift;
  int end;
  static constexpr no_scale scale{};
};

/// A lane's product in one step.
template <class Scale>
struct walk_step {
  int number;
  int position;
  bool active;
  Scale scale;
  unsigned later_segments;  ///< The lanes, after lane 0, where another segment begins.
};

/// If `Padded`, each segment begins a new step, so that no step holds a column twice.
/// All lanes call every function.
template <class Scale = no_scale, bool Padded = false>
class product_walk {
 public:
  __device__ product_walk(walk_source<Scale>* sources, segment own, Scale scale = {}) : sources_{sources} {
    const int length = Padded ? padded(own.length()) : own.length();
    const lane_prefix prefix = warp_prefix(length);
    total_ = prefix.total;
    start_ = length > 0 ? prefix.before : INT_MAX;
    const int place = __popc(lanes_where(length > 0) & lanes_below());
    __syncwarp();  // The last walk is done with the sources.
    if (length > 0) {
      walk_source<Scale> source;
      source.shift = own.begin - start_;
      source.end = own.end;
      if constexpr (!std::is_same_v<Scale, no_scale>) source.scale = scale;
      sources[place] = source;
    }
    __syncwarp();
  }

  __device__ static int padded(int length) { return (length + warp_size - 1) & -warp_size; }

  [[nodiscard]] __device__ int total() const { return total_; }

  /// Calls `use(step, fetch(step))` for each step in order, fetching several ahead. If `sharers` warps make
  /// the same walk, each takes its `share` of the steps.
  template <class Fetch, class Use>
  __device__ __forceinline__ void for_each(Fetch fetch, Use use, int share = 0, int sharers = 1) const {
    constexpr int ahead = tuning::chunks_in_flight;
    for (int first = share * ahead * warp_size; first < total_; first += sharers * ahead * warp_size) {
      walk_step<Scale> steps[ahead];
      decltype(fetch(steps[0])) fetched[ahead];
#pragma unroll
      for (int chunk = 0; chunk < ahead; ++chunk) {
        if (chunk > 0 && first + (chunk * warp_size) >= total_) break;
        steps[chunk] = step_at(first + (chunk * warp_size));
        fetched[chunk] = fetch(steps[chunk]);
      }
#pragma unroll
      for (int chunk = 0; chunk < ahead; ++chunk) {
        if (chunk > 0 && first + (chunk * warp_size) >= total_) break;
        use(steps[chunk], fetched[chunk]);
      }
    }
  }

 private:
  [[nodiscard]] __device__ __forceinline__ walk_step<Scale> step_at(int first) const {
    int owner = __popc(lanes_where(start_ <= first)) - 1;
    unsigned later = 0;
    if constexpr (!Padded) {
      const auto distance = static_cast<unsigned>(start_ - first - 1);
      later = warp_or(distance < warp_size - 1 ? 2U << distance : 0);
      owner += __popc(later & lanes_through());
    }
    const walk_source<Scale> source = sources_[owner];
    const int number = first + lane();
    const int position = number + source.shift;
    return {number, position, position < source.end, source.scale, later};
  }

  const walk_source<Scale>* sources_;
  int start_;  // The number of the lane's own segment's first product.
  int total_;
};

/// B's column for a step, or -1 in a lane with no product.
template <class Scale>
__device__ int column_at(const right_pattern& b, const walk_step<Scale>& step) {
  return step.active ? __ldg(b.columns + step.position) : -1;
}

template <class Value>
struct fetched_entry {
  int column;  ///< -1 in a lane with no product.
  Value value;
};

template <class Value>
__device__ fetched_entry<Value> entry_at(const right_pattern& b, const Value* __restrict__ values,
                                         const walk_step<Value>& step) {
  fetched_entry<Value> entry{-1, {}};
  if (step.active) entry = {__ldg(b.columns + step.position), values[step.position]};
  return entry;
}

/// Calls `use(column)`, with -1 for none, for the products of a row of C, in no order. `cut` picks a segment
/// from a row of B. All threads of the block call it, and all lanes of a warp call `use` together.
template <class Cut, class Use>
__device__ void block_walk(const window_patterns& window, int row, walk_source<no_scale>* warp_sources,
                           Cut cut, Use use) {
  const std::int64_t begin = window.a.offsets[row];
  const std::int64_t end = window.a.offsets[row + 1];
  // Teams of warps take 32 entries of A each; the fewer the entries, the larger the teams.
  int teams = warps_in_block();
  int sharers = 1;
  for (; teams > 1 && end - begin < 2 * teams * warp_size; teams /= 2) sharers *= 2;
  const int warp = warp_in_block();
  for (std::int64_t first = begin + ((warp / sharers) * warp_size); first < end; first += teams * warp_size) {
    segment own;
    if (first + lane() < end) own = cut(whole_row(window.b, window.a.column(first + lane())));
    product_walk<>{warp_sources, own}.for_each([&](const auto& step) { return column_at(window.b, step); },
                                               [&](const auto& /*step*/, int column) { use(column); },
                                               warp % sharers, sharers);
  }
}

}  // namespace rowmill::spgemm::gpu
