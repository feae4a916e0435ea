// Shares out the products of one tile of a row among a block's warps. A *step* is up to 32 neighbouring
// entries of one segment of B. The block lists the steps in shared memory, in A's order, and deals them out.
//
// A segment repeats no column, so all of its steps may add at once. Between two segments the block meets at
// a barrier, and that alone fixes the order of every sum.
#pragma once

#include "spgemm/gpu/ordered_add.cuh"
#include "spgemm/gpu/team.cuh"

namespace rowmill::spgemm::gpu {

/// Which products a step takes, and when.
struct alignas(8) step_place {
  static constexpr int turn = 256;

  int before;  ///< The position before the step's first.
  int order;   ///< The segments before its own times `turn`, plus its lanes.

  [[nodiscard]] __device__ bool active() const { return lane() < (order & (turn - 1)); }

  /// A lane with no product repeats a neighbour's, so that loads and look-ups need no branch.
  [[nodiscard]] __device__ int position() const { return before + min(lane() + 1, order & (turn - 1)); }
};

template <class Value>
struct alignas(16) block_step {
  step_place place;
  Value scale;
};

/// All threads of the block call every function.
template <class Semiring>
class block_steps {
  using value = typename Semiring::value_type;
  using step = block_step<value>;
  static constexpr int steps_per_warp = tuning::step_table_bytes_per_warp / sizeof(step);

 public:
  __device__ block_steps(const window_patterns& window, window_values values, row_index index, int row,
                         void* table, block_team& members)
      : window_{window},
        reader_{window, values},
        index_{index},
        entries_{entries_of(window.a, row)},
        table_{static_cast<step*>(table)},
        team_{members} {}

  __device__ void move_to(column_range tile, bool whole) {
    tile_ = tile;
    whole_ = whole;
    listed_ = -1;
  }

  /// Calls `use(column, active)` for the tile's products, in no order; all lanes of a warp call it together.
  template <class Use>
  __device__ __forceinline__ void for_each_column(Use use) {
    constexpr int batch = tuning::marking_steps_in_flight;

    for_each_page([&](const step* steps, const step* end, int /*last_order*/) {
#pragma unroll 1
      for (; steps < end; steps += batch) {
        int columns[batch];
        bool active[batch];
#pragma unroll
        for (int at = 0; at < batch; ++at) {
          const step_place own = load_whole(&steps[at].place);
          columns[at] = reader_.b_column(own.position());
          active[at] = own.active();
        }
        __syncwarp();  // Keeps the compiler from waiting for one load before it has started the others.
#pragma unroll
        for (int at = 0; at < batch; ++at) use(columns[at], active[at]);
      }
    });
  }

  /// Adds each product to `sums[slot_of(column)]`, in A's order. A barrier parts it from what came before.
  template <class SlotOf>
  __device__ __forceinline__ void add_in_order(value* sums, SlotOf slot_of) {
    constexpr int batch = sizeof(value) > sizeof(double) ? 2 : tuning::adding_steps_in_flight;

    for_each_page([&](const step* steps, const step* end, int last_order) {
      int reached = (table_[0].place.order | (step_place::turn - 1)) - step_place::turn;
      // Warps come to a barrier from different places in the code, which `__syncthreads` does not allow.
      const auto wait_for = [&](int order) {
#pragma unroll 1
        for (; reached < order; reached += step_place::turn) __barrier_sync(0);
      };
#pragma unroll 1
      for (; steps < end; steps += batch) {
        step_place own[batch];
        placed_value<value> terms[batch];
#pragma unroll
        for (int at = 0; at < batch; ++at) {
          own[at] = load_whole(&steps[at].place);
          const int position = own[at].position();
          terms[at] = {reader_.b_column(position), reader_.b_value(position)};
        }
        __syncwarp();  // The scales are read after it, or the compiler would multiply before all loads are on
                       // their way.
#pragma unroll
        for (int at = 0; at < batch; ++at)
          terms[at] = {slot_of(terms[at].place), Semiring::multiply(steps[at].scale, terms[at].value)};
        __syncwarp();  // Work that waits for its turn holds up the whole block.
#pragma unroll
        for (int at = 0; at < batch; ++at) {
          wait_for(own[at].order);
          if (own[at].active()) sums[terms[at].place] = Semiring::add(sums[terms[at].place], terms[at].value);
        }
      }
      wait_for(last_order);
    });
  }

 private:
  /// Each warp's steps lie side by side, and end in empty ones that fill its last batch.
  static constexpr int padding = tuning::marking_steps_in_flight;
  static_assert(tuning::adding_steps_in_flight <= padding);

  /// A scan counts steps in the low bits, and segments above them.
  static constexpr int turn_shift = 21;
  static_assert(tuning::max_bitmap_warps * warp_size * tuning::max_tile_words < 1 << turn_shift);

  /// Lists as many steps as the table holds, calls `use(begin, end, last_order)` with the warp's own, and so
  /// on. A tile that fits is listed once.
  template <class Use>
  __device__ __forceinline__ void for_each_page(Use use) {
    const auto threads = static_cast<int>(blockDim.x);
    const int table_steps = (steps_per_warp - padding) * warps_in_block();
    const bool known = listed_ >= 0;
    int total = listed_;
    for (std::int64_t chunk = entries_.begin; chunk < entries_.end; chunk += threads) {
      segment own;
      value scale{};
      int before = 0;
      if (!known) {
        const a_entries group{chunk + (warp_in_block() * warp_size), entries_.end};
        if (group.begin < group.end) {
          scale = reader_.scale_of(group);
          own = whole_ ? whole_segments(window_, group) : trimmed_segments(window_, index_, group, tile_);
        }
        const auto sums = team_.scan(own.length() == 0 ? 0 : (1 << turn_shift) + steps_in(own.length()));
        before = sums.below;
        total = sums.total % (1 << turn_shift);
      }
      for (int page = 0; page < total; page += table_steps) {
        if (!known) {
          if (page > 0) __syncthreads();
          list(own, scale, before >> turn_shift, (before % (1 << turn_shift)) - page, table_steps);
          __syncthreads();
        }
        const int count = min(table_steps, total - page);
        step* steps = table_ + (warp_in_block() * steps_per_warp);
        step* end = steps + ((count - warp_in_block() + warps_in_block() - 1) >> warp_shift());
        if (!known && lane() < padding)
          store_whole(end + lane(), step{{table_[0].place.before + 1, INT_MIN}, {}});
        __syncwarp();
        use(steps, end, at(count - 1)->place.order);
      }
    }
    if (entries_.end - entries_.begin <= threads && total <= table_steps) listed_ = total;
  }

  __device__ static int steps_in(int length) { return (length + warp_size - 1) / warp_size; }

  __device__ static int warp_shift() { return __ffs(warps_in_block()) - 1; }

  [[nodiscard]] __device__ step* at(int place) const {
    return table_ + ((place & (warps_in_block() - 1)) * steps_per_warp) + (place >> warp_shift());
  }

  /// Lists those of a segment's steps that fall into the table, if its first is at `place`.
  __device__ void list(segment own, value scale, int turn, int place, int table_steps) const {
    const int end = min(steps_in(own.length()), table_steps - place);
#pragma unroll 1
    for (int number = max(0, -place); number < end; ++number) {
      const int position = own.begin + (number * warp_size);
      store_whole(
          at(place + number),
          step{{position - 1, (turn * step_place::turn) + min(warp_size, own.end - position)}, scale});
    }
  }

  const window_patterns& window_;
  operand_reader<Semiring> reader_;
  row_index index_;
  a_entries entries_;
  step* table_;
  block_team& team_;
  column_range tile_;
  bool whole_ = false;
  int listed_ = -1;  // The tile's steps, if the table holds them all.
};

}  // namespace rowmill::spgemm::gpu
