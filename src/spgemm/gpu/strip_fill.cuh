// The numeric phase by warps, for hashed rows. A warp owns a *strip*: some hundreds of neighbouring entries
// of one row of C. Its accumulator is in shared memory, and it adds the rows of B in A's order, so the order
// needs no atomics and no barrier between warps, and a row of any length is only more strips.
#pragma once

#include "spgemm/gpu/ordered_add.cuh"
#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/slot_maps.cuh"
#include "spgemm/gpu/supernode_add.cuh"

namespace rowmill::spgemm::gpu {

template <class Value>
__host__ __device__ constexpr int strip_warp_bytes(int entries) {
  return static_cast<int>(((entries + warp_size) * sizeof(Value)) + sizeof(map_storage) +
                          (warp_size * sizeof(walk_source<Value>)));
}

/// All lanes call every function.
template <class Semiring>
class strip_sums {
  using value = typename Semiring::value_type;

 public:
  __device__ strip_sums(const window_patterns& window, window_values values, const strip_scratch& scratch,
                        const strip_plan& plan, listed_row listed, bool kept)
      : window_{window},
        scratch_{scratch},
        reader_{window, values},
        entries_{entries_of(window.a, listed.row)} {
    if (kept) {
      const row_summary summary = scratch.hashed.summaries[listed.slot];
      kept_ = kept_room(scratch.hashed, listed.slot) + summary.first_kept;
      kept_words_ = summary.kept_words;
    }
    shared_arrays shared{strip_warp_bytes<value>(plan.entries)};
    sources_ = shared.take<walk_source<value>>(warp_size);
    map_ = shared.take<map_storage>(1);
    scales_ = shared.take<value>(warp_size);
    sums_ = shared.take<value>(plan.entries);
  }

  /// Computes `count` entries from `begin` on, of a row that is at `position` in C; `whole` if they are all.
  __device__ __forceinline__ void fill(const window_storage& c, std::int64_t position, int begin, int count,
                                       bool whole) {
    position += begin;
    // The columns borrow the sums' memory until their map is made.
    auto* columns = reinterpret_cast<int*>(sums_);
    strip_columns strip{columns, count, {}};
    bitmap_lookup direct{*map_};
    hashed_map hashed{*map_};
    bool is_direct = false;
    bool is_hashed = false;
    if (kept_ != nullptr) {
      strip_words words{kept_, kept_words_, reinterpret_cast<unsigned*>(columns)};
      if (!whole) words.cut_to(begin, count);
      strip.range = words.range();
      is_direct = direct.build(words, strip.range);
      is_hashed = !is_direct && hashed.build(words);
      if (scratch_.writes_columns || !(is_direct || is_hashed)) words.spell(columns);
      if (scratch_.writes_columns) {
        result_columns{c, position}.with_pointer(
            [&](auto* to) { for_each_in_warp(count, [&](int slot) { to[slot] = columns[slot]; }); });
      }
      __syncwarp();
      if (c.values == nullptr) return;
    } else {
      const result_columns from{c, position};
      for_each_slot(count, [&](int slot) { columns[slot] = from.load(min(slot, count - 1)); });
      __syncwarp();
      strip.range = {columns[0], columns[count - 1]};
      is_direct = direct.build(strip);
      is_hashed = !is_direct && hashed.build(strip);
    }

    if (is_direct) {
      add_row(direct, strip, whole);
    } else if (is_hashed) {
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

  template <class Map>
  __device__ __forceinline__ void add_row(const Map& map, const strip_columns& strip, bool whole) {
    __syncwarp();
    for_each_slot(strip.count, [&](int slot) { sums_[slot] = Semiring::zero(); });
    for (a_entries group = entries_; group.begin < group.end; group.begin += warp_size) {
      const value scale = reader_.scale_of(group);
      const segment own = whole && !window_.is_halved()
                              ? whole_segments(window_, group)
                              : trimmed_segments(window_, scratch_.index, group, strip.range);
      const auto slot_of = [&](int column) { return map.slot_of(column); };
      if (scratch_.has_supernodes &&
          add_supernodes(reinterpret_cast<walk_source<supernode_run>*>(sources_), scales_,
                         supernode_at(window_, scratch_.hashed.packed.lengths, group), own, scale, reader_,
                         slot_of, sums_))
        continue;
      add_in_order(sources_, own, scale, reader_, slot_of,
                   [&](int slot, value term) { sums_[slot] = Semiring::add(sums_[slot], term); });
    }
    __syncwarp();
  }

  const window_patterns& window_;
  const strip_scratch& scratch_;
  operand_reader<Semiring> reader_;
  a_entries entries_;
  const masked_word* kept_ = nullptr;
  int kept_words_ = 0;
  walk_source<value>* sources_;
  map_storage* map_;
  value* scales_;
  value* sums_;
};

template <class Semiring>
__global__ void __launch_bounds__(tuning::narrow_strip_warps* warp_size,
                                  tuning::resident_warps / tuning::narrow_strip_warps)
    fill_strips_kernel(const __grid_constant__ window_patterns window, window_values values,
                       const __grid_constant__ strip_scratch scratch, const __grid_constant__ strip_plan plan,
                       window_storage c) {
  const overlapping_kernel overlap;
  const int number = warp_in_grid();
  if (number >= plan.work.tasks) return;
  const task_group& group = plan.work.group_of(number);
  const task own = group.at(number);
  const bool kept = group.kind == kept_wide || group.kind >= kept_narrow;
  if (!kept && c.values == nullptr) return;
  const listed_row listed = scratch.list[own.listed];
  const int row = listed.row;
  const std::int64_t position = c.offsets[row];
  const int nnz = static_cast<int>(c.offsets[row + 1] - position);
  if (nnz == 0) return;
  strip_sums<Semiring> sums{window, values, scratch, plan, listed, kept};

  // The row is cut into even strips, and the task takes its piece's share of them.
  int begin = 0;
  int end = own.piece == 0 ? nnz : 0;
  int width = nnz;
  if (nnz > plan.entries || group.min_strips > 1) {
    const int strips = max(((nnz - 1) / plan.entries) + 1, min(group.min_strips, nnz / warp_size));
    width = ((nnz - 1) / strips) + 1;
    const int used = ((nnz - 1) / width) + 1;
    begin = group.piece_begin(own.piece, used) * width;
    end = own.piece + 1 == group.pieces ? nnz : group.piece_begin(own.piece + 1, used) * width;
  }
  for (; begin < end; begin += width) sums.fill(c, position, begin, min(width, end - begin), width == nnz);
}

}  // namespace rowmill::spgemm::gpu
