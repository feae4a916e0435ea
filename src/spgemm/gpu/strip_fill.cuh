// The values of every row whose columns are already in C. A warp owns a strip: some hundreds of neighbouring
// entries of one row. It holds their sums in shared memory and adds the rows of B in A's order, so the order
// needs no atomics and no barrier between warps, and a row of any length is only more strips.
#pragma once

#include "spgemm/gpu/product_walk.cuh"
#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/slot_maps.cuh"

namespace rowmill::spgemm::gpu {

template <class Value>
__host__ __device__ constexpr int strip_warp_bytes(int entries, int table_slots) {
  return static_cast<int>((entries * sizeof(Value)) + (table_slots * sizeof(ranked_word)) +
                          (warp_size * sizeof(walk_source<Value>)));
}

/// All lanes call every function.
template <class Semiring>
class strip_sums {
  using value = typename Semiring::value_type;

 public:
  __device__ strip_sums(const window_patterns& window, window_values values, row_index index,
                        const strip_plan& plan, int row)
      : window_{window},
        plan_{plan},
        index_{index},
        a_values_{static_cast<const value*>(values.a)},
        b_values_{static_cast<const value*>(values.b)},
        a_begin_{window.a.offsets[row]},
        a_end_{window.a.offsets[row + 1]} {
    shared_arrays shared{strip_warp_bytes<value>(plan.entries, plan.table_slots)};
    sums_ = shared.take<value>(plan.entries);
    table_ = shared.take<ranked_word>(plan.table_slots);
    sources_ = shared.take<walk_source<value>>(warp_size);
  }

  /// Computes `count` entries of C from `position`; `whole` if they are all of the row.
  __device__ __forceinline__ void fill(const window_storage& c, std::int64_t position, int count,
                                       bool whole) {
    const strip_columns strip = read_columns({c, position}, count);
    if (direct_map::suits(strip, plan_.table_slots)) {
      add_row(direct_map{strip, table_}, strip, whole);
    } else if (hashed_map::suits(strip, plan_.table_slots)) {
      add_row(hashed_map{strip, table_, plan_.table_slots}, strip, whole);
    } else {
      add_row(searched_map{strip, table_}, strip, whole);
    }
    value* out = static_cast<value*>(c.values) + position;
#pragma unroll 4
    for (int slot = lane(); slot < count; slot += warp_size) out[slot] = sums_[slot];
    __syncwarp();
  }

 private:
  /// The columns borrow the sums' memory until their map is made.
  __device__ strip_columns read_columns(result_columns from, int count) {
    auto* columns = reinterpret_cast<int*>(sums_);
    constexpr int ahead = 4;
    for (int first = lane(); first < count; first += ahead * warp_size) {
      int loaded[ahead];
#pragma unroll
      for (int chunk = 0; chunk < ahead; ++chunk)
        loaded[chunk] = from.load(min(first + (chunk * warp_size), count - 1));
#pragma unroll
      for (int chunk = 0; chunk < ahead; ++chunk) columns[first + (chunk * warp_size)] = loaded[chunk];
    }
    __syncwarp();
    return {columns, count, {columns[0], columns[count - 1]}};
  }

  template <class Map>
  __device__ __forceinline__ void add_row(const Map& map, const strip_columns& strip, bool whole) {
    __syncwarp();
    for (int slot = lane(); slot < strip.count; slot += warp_size) sums_[slot] = Semiring::zero();
    for (std::int64_t first = a_begin_; first < a_end_; first += warp_size) {
      segment own;
      value scale{};
      if (first + lane() < a_end_) {
        scale = a_values_[first + lane()];
        own = whole_row(window_.b, window_.a.column(first + lane()));
        if (!whole) own = trim(window_.b, index_, own, strip.range);
      }
      const std::int64_t products = warp_sum(own.length());
      const std::int64_t padded = warp_sum(product_walk<>::padded(own.length()));
      if (products == 0) continue;
      if (padded * 100 <= products * plan_.most_padded_steps_percent) {
        add_segments<true>(map, own, scale);
      } else {
        add_segments<false>(map, own, scale);
      }
    }
    __syncwarp();
  }

  template <bool Padded, class Map>
  __device__ __forceinline__ void add_segments(const Map& map, segment own, value scale) {
    product_walk<value, Padded>{sources_, own, scale}.for_each(
        [&](const auto& step) { return entry_at(window_.b, b_values_, step); },
        [&](const auto& step, const fetched_entry<value>& entry) {
          const int slot = map.slot_of(entry.column);
          const value term = Semiring::multiply(step.scale, entry.value);
          // A segment repeats no column, so its lanes add at once. The step's segments take turns.
          const int turns = Padded ? 1 : 1 + __popc(step.later_segments);
          const int own_turn = slot < 0 ? -1 : __popc(step.later_segments & lanes_through());
#pragma unroll 1
          for (int turn = 0; turn < turns; ++turn) {
            if (turn == own_turn) sums_[slot] = Semiring::add(sums_[slot], term);
            __syncwarp();
          }
        });
  }

  const window_patterns& window_;
  const strip_plan& plan_;
  row_index index_;
  const value* a_values_;
  const value* b_values_;
  std::int64_t a_begin_;
  std::int64_t a_end_;
  value* sums_;
  ranked_word* table_;
  walk_source<value>* sources_;
};

template <class Semiring>
__global__ void __launch_bounds__(tuning::narrow_strip_warps* warp_size, 8)
    fill_strips_kernel(const __grid_constant__ window_patterns window, window_values values, row_index index,
                       const listed_row* list, const __grid_constant__ strip_plan plan, window_storage c) {
  const int number = warp_in_grid();
  if (number >= plan.work.tasks) return;
  const task_group& group = plan.work.group_of(number);
  const task own = group.at(number);
  const int row = list[own.listed].row;
  const std::int64_t position = c.offsets[row];
  const int nnz = static_cast<int>(c.offsets[row + 1] - position);
  strip_sums<Semiring> sums{window, values, index, plan, row};

  // The row is cut into even strips, and the task takes its piece's share of them.
  int begin = 0;
  int end = own.piece == 0 ? nnz : 0;
  int width = nnz;
  if (nnz > plan.entries || group.least_strips > 1) {
    const int strips = max(((nnz - 1) / plan.entries) + 1, min(group.least_strips, nnz / warp_size));
    width = ((nnz - 1) / strips) + 1;
    const int used = ((nnz - 1) / width) + 1;
    begin = group.piece_begin(own.piece, used) * width;
    end = own.piece + 1 == group.pieces ? nnz : group.piece_begin(own.piece + 1, used) * width;
  }
  for (; begin < end; begin += width) sums.fill(c, position + begin, min(width, end - begin), width == nnz);
}

}  // namespace rowmill::spgemm::gpu
