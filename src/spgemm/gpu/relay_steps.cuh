// Shares out the products of one tile among a block's warps where segments are too short to fill a step each,
// as in XᵀX for a tall X. The block lays the segments of some entries of A end to end. Each warp fetches a
// run of those products, and the warps then add their runs in turn, as in a relay: while one adds, the others
// fetch.
#pragma once

#include <cuda/barrier>

#include "spgemm/gpu/ordered_add.cuh"
#include "spgemm/gpu/team.cuh"

namespace rowmill::spgemm::gpu {

/// It stands in for `block_steps`. All threads of the block call every function.
template <class Semiring>
class relay_steps {
  using value = typename Semiring::value_type;
  static constexpr int per_thread = tuning::step_table_bytes_per_warp / warp_size / (2 * sizeof(int));
  static constexpr int run_steps = tuning::relay_steps / (sizeof(value) > sizeof(double) ? 2 : 1);
  static_assert(per_thread == 4);

 public:
  __device__ relay_steps(const window_patterns& window, window_values values, row_index index, int row,
                         void* table, block_team& members)
      : window_{window},
        values_{values},
        index_{index},
        row_{row},
        starts_{static_cast<int*>(table)},
        team_{members} {
    if (lane() == 0) init(&handover_to(static_cast<int>(threadIdx.x / warp_size)), 2 * warp_size);
  }

  __device__ void move_to(column_range tile, bool whole) {
    tile_ = tile;
    whole_ = whole;
  }

  /// Calls `use(column, active)` for the tile's products, in no order.
  template <class Use>
  __device__ __forceinline__ void for_each_column(Use use) {
    __syncthreads();
    block_walk(window_, index_, row_, tile_, whole_,
               reinterpret_cast<walk_source<no_scale>*>(starts_) + (warp_in_block() * warp_size), use);
  }

  /// Adds each product to `sums[slot_of(column)]`, in A's order. A barrier parts it from what came before.
  template <class SlotOf>
  __device__ __forceinline__ void add_in_order(value* sums, SlotOf slot_of) {
    constexpr int run = run_steps * warp_size;
    const int warp = warp_in_block();
    const int capacity = per_thread * block_team::size();
    for (a_entries entries = entries_of(window_.a, row_); entries.begin < entries.end;
         entries.begin += capacity) {
      const int total = list(entries);
      const auto listed = static_cast<int>(min(entries.end - entries.begin, std::int64_t{capacity}));
#pragma unroll 1
      for (int first = warp * run; first < total; first += warps_in_block() * run) {
        placed_value<value> terms[run_steps];
        fetch(entries.begin, listed, first, total, terms);
        unsigned peers[run_steps];
#pragma unroll
        for (int step = 0; step < run_steps; ++step) {
          terms[step].place = slot_of(terms[step].place);
          peers[step] = led_lanes(terms[step].place, first + (step * warp_size) + lane() < total);
        }
        if (first > 0) handover_to(warp).arrive_and_wait();
#pragma unroll
        for (int step = 0; step < run_steps; ++step)
          add_led<Semiring>(sums[terms[step].place], terms[step].value, peers[step]);
        if (first + run < total) (void)handover_to(warp + 1 == warps_in_block() ? 0 : warp + 1).arrive();
      }
    }
  }

 private:
  using handover = cuda::barrier<cuda::thread_scope_block>;

  /// Where a warp takes over from the one before, which does not wait there.
  __device__ static handover& handover_to(int warp) {
    alignas(handover) __shared__ unsigned char all[tuning::max_bitmap_warps][sizeof(handover)];
    return *reinterpret_cast<handover*>(all[warp]);
  }

  [[nodiscard]] __device__ int* shifts() const { return starts_ + (per_thread * block_team::size()); }

  /// Writes where the first entries' segments start among their products, and returns how many those are.
  __device__ __forceinline__ int list(a_entries entries) {
    segment own[per_thread];
#pragma unroll
    for (int at = 0; at < per_thread; ++at) {
      const std::int64_t entry = entries.begin + (per_thread * block_team::member()) + at;
      if (entry < entries.end) own[at] = whole_row(window_.b, window_.a.column(entry));
    }
    if (!whole_) trim(window_.b, index_, own, tile_);
    const team_sums before =
        team_.scan(own[0].length() + own[1].length() + own[2].length() + own[3].length());
    const int second = before.below + own[0].length();
    const int4 start{before.below, second, second + own[1].length(),
                     second + own[1].length() + own[2].length()};
    reinterpret_cast<int4*>(starts_)[block_team::member()] = start;
    reinterpret_cast<int4*>(shifts())[block_team::member()] = {
        own[0].begin - start.x, own[1].begin - start.y, own[2].begin - start.z, own[3].begin - start.w};
    __syncthreads();
    return before.total;
  }

  /// A lane with no product repeats the last.
  __device__ __forceinline__ void fetch(std::int64_t first_entry, int listed, int first, int total,
                                        placed_value<value> (&terms)[run_steps]) const {
    const auto number = [&](int step) { return min(first + (step * warp_size) + lane(), total - 1); };
    int found[run_steps]{};
#pragma unroll 1
    for (unsigned length = listed; length > 1; length -= length / 2) {
#pragma unroll
      for (int step = 0; step < run_steps; ++step)
        found[step] += starts_[found[step] + (length / 2)] <= number(step) ? length / 2 : 0;
    }
    const operand_reader<Semiring> reader{window_, values_};
#pragma unroll
    for (int step = 0; step < run_steps; ++step) {
      const int position = shifts()[found[step]] + number(step);
      terms[step] = {reader.b_column(position), reader.b_value(position)};
    }
    __syncwarp();  // Keeps the compiler from waiting for one load before it has started the others.
    const value* scales = static_cast<const value*>(values_.a) + first_entry;
#pragma unroll
    for (int step = 0; step < run_steps; ++step)
      terms[step].value = Semiring::multiply(read_value<Semiring>(scales, found[step]), terms[step].value);
  }

  const window_patterns& window_;
  window_values values_;
  row_index index_;
  int row_;
  int* starts_;
  block_team& team_;
  column_range tile_;
  bool whole_ = false;
};

}  // namespace rowmill::spgemm::gpu
