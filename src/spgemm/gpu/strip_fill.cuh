// The values of every row whose columns are already in C. A warp owns a strip: some hundreds of neighbouring
// entries of one row. It holds their sums in shared memory and adds the rows of B in A's order, so the order
// needs no atomics and no barrier between warps, and a row of any length is only more strips.
#pragma once

#include "spgemm/gpu/ordered_add.cuh"
#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/slot_maps.cuh"

namespace rowmill::spgemm::gpu {

template <class Value>
__host__ __device__ constexpr int strip_warp_bytes(int entries) {
  return static_cast<int>((entries * sizeof(Value)) + sizeof(map_storage) +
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

        index_{index},
        reader_{window, values},
        entries_{entries_of(window.a, row)} {
    shared_arrays shared{strip_warp_bytes<value>(plan.entries)};
    sources_ = shared.take<walk_source<value>>(warp_size);
    map_ = shared.take<map_storage>(1);
    sums_ = shared.take<value>(plan.entries);
  }

  /// Computes `count` entries of C from `position`; `whole` if they are all of the row.
  __device__ __forceinline__ void fill(const window_storage& c, std::int64_t position, int count,
                                       bool whole) {
    const strip_columns strip = read_columns({c, position}, count);
    if (direct_map direct{*map_}; direct.build(strip)) {
      add_row(direct, strip, whole);
    } else if (hashed_map hashed{*map_}; hashed.build(strip)) {
      add_row(hashed, strip, whole);
    } else {
      add_row(searched_map{*map_, strip}, strip, whole);
    }
    value* out = static_cast<value*>(c.values) + position;
    for_each_slot(count, [&](int slot) {
      const value sum = sums_[slot];
      if (slot < count) out[slot] = sum;
    });
    __syncwarp();
  }

 private:
  /// Visits the slots in unrolled batches, so also some past `count`, which the sums have room for.
  template <class Visit>
  __device__ __forceinline__ static void for_each_slot(int count, Visit visit) {
    static_assert(tuning::wide_strip_entries % tuning::narrow_strip_entries == 0);
#pragma unroll 1
    for (int first = 0; first < count; first += tuning::narrow_strip_entries) {
#pragma unroll
      for (int step = 0; step < tuning::narrow_strip_entries; step += warp_size) visit(first + step + lane());
    }
  }

  /// The columns borrow the sums' memory until their map is made.
  __device__ strip_columns read_columns(result_columns from, int count) {
    auto* columns = reinterpret_cast<int*>(sums_);
    for_each_slot(count, [&](int slot) { columns[slot] = from.load(min(slot, count - 1)); });
    __syncwarp();
    return {columns, count, {columns[0], columns[count - 1]}};
  }

  template <class Map>
  __device__ __forceinline__ void add_row(const Map& map, const strip_columns& strip, bool whole) {
    __syncwarp();
    for_each_slot(strip.count, [&](int slot) { sums_[slot] = Semiring::zero(); });
    for (a_entries group = entries_; group.begin < group.end; group.begin += warp_size) {
      const value scale = reader_.scale_of(group);
      const segment own =
          whole ? whole_segments(window_, group) : trimmed_segments(window_, index_, group, strip.range);
      add_in_order(
          sources_, own, scale, reader_, [&](int column) { return map.slot_of(column); },
          [&](int slot, value term) { sums_[slot] = Semiring::add(sums_[slot], term); });
    }
    __syncwarp();
  }

  const window_patterns& window_;
  row_index index_;
  operand_reader<Semiring> reader_;
  a_entries entries_;
  walk_source<value>* sources_;
  map_storage* map_;
  value* sums_;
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
