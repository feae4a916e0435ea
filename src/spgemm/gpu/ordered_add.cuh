// The step that fixes the order of every sum: a warp adds 32 segments of B, scaled, into sums of its own.
#pragma once

#include "spgemm/gpu/product_walk.cuh"

namespace rowmill::spgemm::gpu {

/// Reads the operands as a semiring needs them. B's loads are not marked read-only: the compiler would move
/// those past the barriers that keep a batch of them in flight together.
template <class Semiring>
class operand_reader {
  using value = typename Semiring::value_type;

 public:
  __device__ operand_reader(const window_patterns& window, const window_values& values)
      : a_values_{static_cast<const value*>(values.a)},
        b_columns_{window.b.columns},
        b_values_{static_cast<const value*>(values.b)} {}

  /// The values of the first 32 of `entries`, one for each lane.
  [[nodiscard]] __device__ value scale_of(a_entries entries) const {
    return read_value<Semiring>(a_values_, min(entries.begin + lane(), entries.end - 1));
  }

  [[nodiscard]] __device__ int b_column(int position) const { return b_columns_[position]; }

  [[nodiscard]] __device__ value b_value(int position) const {
    return Semiring::reads_values ? b_values_[position] : value{};
  }

  /// Fetches a step's entry of B.
  __device__ placed_value<value> operator()(const walk_step<value>& step) const {
    return {b_column(step.position), b_value(step.position)};
  }

 private:
  const value* a_values_;
  const int* b_columns_;
  const value* b_values_;
};

/// The active lanes with the caller's slot if it is the first of them, and otherwise none. All lanes call
/// these two.
__device__ inline unsigned led_lanes(int slot, bool active) {
  const unsigned peers = __match_any_sync(all_lanes, slot) & lanes_where(active);
  return active && (peers & lanes_below()) == 0 ? peers : 0;
}

/// A lane that leads adds its own term to its sum, and then those of the lanes that it leads, in a register.
template <class Semiring, class Value>
__device__ __forceinline__ void add_led(Value& stored, Value term, unsigned led) {
  constexpr int together = 4;
  Value sum = term;
  if (led != 0) sum = Semiring::add(stored, term);
  unsigned rest = led & (led - 1);
  const auto next_term = [&] { return from_lane(term, __ffs(static_cast<int>(rest)) - 1); };
  int most = warp_max(__popc(rest));
#pragma unroll 1
  for (; most >= together; most -= together) {
    const int left = __popc(rest);
    Value fetched[together];
#pragma unroll
    for (int at = 0; at < together; ++at, rest &= rest - 1) fetched[at] = next_term();
#pragma unroll
    for (int at = 0; at < together; ++at) sum = at < left ? Semiring::add(sum, fetched[at]) : sum;
  }
#pragma unroll 1
  for (; most > 0; --most, rest &= rest - 1) {
    const Value fetched = next_term();
    sum = rest != 0 ? Semiring::add(sum, fetched) : sum;
  }
  if (led != 0) stored = sum;
  __syncwarp();
}

/// Has the active lanes call `act`, those with one slot in the order of their lanes. All lanes call it.
template <class Act>
__device__ __forceinline__ void in_turns(int slot, bool active, Act act) {
  const int lower = __popc(__match_any_sync(all_lanes, slot) & lanes_below());
  const int own = active ? lower : -1;
  const int last = warp_max(own);
#pragma unroll 1
  for (int turn = 0; turn <= last; ++turn) {
    if (own == turn) act();
    __syncwarp();
  }
}

/// Calls `add(slot_of(column), term)` for each product, never for one slot twice at once, and in the order of
/// the lanes' segments. All lanes call it.
template <bool Padded, class Semiring, class Value, class SlotOf, class Add>
__device__ __forceinline__ void add_serialized(walk_source<Value>* sources, segment own, Value scale,
                                               const operand_reader<Semiring>& reader, SlotOf slot_of,
                                               Add add) {
  const auto locate = [&](const placed_value<Value>& found) {
    return placed_value<Value>{slot_of(found.place), found.value};
  };
  const auto add_step = [&](const walk_step<Value>& step, const placed_value<Value>& found) {
    const Value term = Semiring::multiply(step.scale, found.value);
    const auto add_where = [&](bool holds) {
      if (holds) add(found.place, term);
      __syncwarp();
    };
    // A segment repeats no column, so its lanes add at once. The segments of a step are serialized; or if
    // they are many, only the lanes that meet.
    if constexpr (Padded) {
      add_where(step.active);
    } else if (__popc(step.heads) > tuning::max_serialized_segments) {
      in_turns(found.place, step.active, [&] { add(found.place, term); });
    } else {
      const int own_turn = step.active ? __popc(step.heads & ~lanes_through()) : -1;
#pragma unroll 1
      for (int turn = __popc(step.heads >> 1); turn >= 0; --turn) add_where(turn == own_turn);
    }
  };
  product_walk<Value, Padded>{sources, own, scale}.for_each(reader, locate, add_step);
}

/// The same, by the walk that suits the segments' lengths.
template <class Semiring, class Value, class SlotOf, class Add>
__device__ __forceinline__ void add_in_order(walk_source<Value>* sources, segment own, Value scale,
                                             const operand_reader<Semiring>& reader, SlotOf slot_of,
                                             Add add) {
  const auto products = static_cast<float>(warp_sum(own.length()));
  const auto padded = static_cast<float>(warp_sum(product_walk<>::padded(own.length())));
  if (padded <= products * tuning::max_padding) {
    add_serialized<true>(sources, own, scale, reader, slot_of, add);
  } else {
    add_serialized<false>(sources, own, scale, reader, slot_of, add);
  }
}

}  // namespace rowmill::spgemm::gpu
