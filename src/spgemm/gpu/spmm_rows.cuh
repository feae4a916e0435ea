// SpMM on the GPU: Y(i, :) = Σ A(i, k)·X(k, :). Each element is one serial sum, so the parallel work is rows
// times columns, and what can be hidden is the wait for X.
//
// In the direct kernel some lanes share a row of A, and each adds a few neighbouring columns in registers.
// That wastes lanes on a narrow X, and makes a long row wait for memory every few terms. There the staged
// kernel has all lanes of a warp fetch and multiply terms into shared memory, two chunks ahead of the few
// that add them.
#pragma once

#include <cstdint>

#include "sparse/factor.hpp"
#include "spgemm/gpu/overlap.cuh"
#include "spgemm/gpu/value_pack.cuh"
#include "spgemm/methods/dense_operands.hpp"

namespace rowmill::spgemm::gpu {

inline constexpr int max_direct_threads = 448;
/// From 2^so many lanes on, a row's lanes fetch its entries together.
inline constexpr int min_sharing_bits = 3;
inline constexpr int staged_warps = 4;
/// Of the columns that one staged warp adds.
inline constexpr int max_staged_bits = 2;

template <class Value>
struct spmm_task {
  sparse::row_bounds bounds;
  narrow_columns columns;
  const Value* scales;
  near_rows<Value> x;
  Value* y;
  std::int64_t y_stride;
  int width;
  sparse::typed_factor<Value> alpha;
  std::int64_t max_short_row;  ///< Longer rows are listed, and summed apart.
};

/// A lane's columns of one row of Y: `Packs` packs of `Count`, which lie `step` apart.
template <class Value, int Count, int Packs>
struct lane_sums {
  using pack = value_pack<Value, Count>;
  using packs = pack[Packs];

  const spmm_task<Value>& task;
  int column;
  int step;
  near_rows<Value> x = task.x.from(column);
  packs sums{};

  [[nodiscard]] __device__ bool has(int part) const { return column + (part * step) < task.width; }

  /// Zeros, unless the entry is there.
  __device__ void fetch(packs& factors, int named, bool is_there) const {
    const Value* const from = x[named];
#pragma unroll
    for (int part = 0; part < Packs; ++part)
      factors[part] = is_there && has(part) ? pack::load(from + (part * step)) : pack{};
  }

  /// A term of 0·0 changes no sum, since none is −0.
  __device__ void add(Value scale, const packs& factors) {
#pragma unroll
    for (int number = 0; number < Packs * Count; ++number) {
      Value& sum = sums[number / Count].all[number % Count];
      sum = plus(sum, times(scale, factors[number / Count].all[number % Count]));
    }
  }

  __device__ void store(std::int64_t row, bool has_terms) {
#pragma unroll
    for (int part = 0; part < Packs; ++part) {
      if (!task.alpha.is_one && has_terms) {
        for (Value& sum : sums[part].all) sum = task.alpha(sum);
      }
      if (has(part)) sums[part].store_once(task.y + (row * task.y_stride) + column + (part * step));
    }
  }
};

/// Each lane reads the row's entries for itself.
template <class Value, class Sums>
__device__ void add_row_alone(const spmm_task<Value>& task, std::int64_t first, int length, Sums& own) {
  constexpr int batch = 4;
  int named[batch];
  const auto fetch_columns = [&](int done) {
#pragma unroll
    for (int at = 0; at < batch; ++at)
      named[at] = done + at < length ? task.columns.from(first).near(done + at) : 0;
  };
  fetch_columns(0);
  for (int done = 0; done < length; done += batch) {
    Value scales[batch];
    typename Sums::packs factors[batch];
#pragma unroll
    for (int at = 0; at < batch; ++at) {
      scales[at] = done + at < length ? load_read_only(task.scales + first + (done + at)) : Value{};
      own.fetch(factors[at], named[at], done + at < length);
    }
    fetch_columns(done + batch);
#pragma unroll
    for (int at = 0; at < batch; ++at) own.add(scales[at], factors[at]);
  }
}

/// The row's `lanes` read an entry each, one round ahead, and pass them round. All of the warp calls it.
template <class Value, class Sums>
__device__ void add_row_together(const spmm_task<Value>& task, std::int64_t first, int length, int lanes,
                                 Sums& own) {
  constexpr int batch = sizeof(typename Sums::packs) > sizeof(int4) ? 4 : 8;
  const int member = static_cast<int>(threadIdx.x) & (lanes - 1);
  const int leader = static_cast<int>(threadIdx.x % warp_size) - member;
  const int longest = warp_max(length);
  int next_named = 0;
  Value next_scale{};
  const auto fetch_entry = [&](int at) {
    next_named = at < length ? task.columns[first + at] : 0;
    next_scale = at < length ? load_read_only(task.scales + first + at) : Value{};
  };
  fetch_entry(member);
  for (int round = 0; round < longest; round += lanes) {
    const int named = next_named;
    const Value scale = next_scale;
    fetch_entry(round + lanes + member);
    for (int done = 0; done < lanes && round + done < longest; done += batch) {
      typename Sums::packs factors[batch];
#pragma unroll
      for (int at = 0; at < batch; ++at)
        own.fetch(factors[at], from_lane(named, leader + done + at), round + done + at < length);
#pragma unroll
      for (int at = 0; at < batch; ++at) own.add(from_lane(scale, leader + done + at), factors[at]);
    }
  }
}

/// 2^`lane_bits` lanes take a row. A slab is the columns that they cover, and has so many blocks.
template <class Value, int Count, int Packs, bool Shares>
__global__ void __launch_bounds__(max_direct_threads, 2)
    spmm_direct_kernel(const __grid_constant__ spmm_task<Value> task, int lane_bits, unsigned slab_blocks) {
  const overlapping_kernel overlap;
  const std::int64_t row = ((std::int64_t{blockIdx.x % slab_blocks} * blockDim.x) + threadIdx.x) >> lane_bits;
  const int lanes = 1 << lane_bits;
  const int slab = static_cast<int>(blockIdx.x / slab_blocks) * lanes * Count * Packs;
  lane_sums<Value, Count, Packs> own{task, slab + ((static_cast<int>(threadIdx.x) & (lanes - 1)) * Count),
                                     lanes * Count};
  const std::int64_t first = task.bounds[min(row, task.bounds.rows)];
  const std::int64_t entries = task.bounds[min(row + 1, task.bounds.rows)] - first;
  const int length = entries <= task.max_short_row ? static_cast<int>(entries) : 0;
  if constexpr (Shares) {
    add_row_together(task, first, length, lanes, own);
  } else {
    add_row_alone(task, first, length, own);
  }
  if (row < task.bounds.rows && length == entries) own.store(row, length > 0);
}

/// Adds `count` terms that lie 2^`bits` apart in shared memory. It reads a batch ahead, or each addition
/// would wait for its load.
template <class Value>
__device__ void add_staged(Value& sum, const Value* terms, int count, int bits) {
  constexpr int batch = sizeof(Value) > sizeof(double) ? 2 : 4;
  Value even[batch];
  Value odd[batch];
  const auto read = [&](Value(&to)[batch], int done) {
#pragma unroll
    for (int at = 0; at < batch; ++at) to[at] = done + at < count ? terms[(done + at) << bits] : Value{};
  };
  read(even, 0);
#pragma unroll 1
  for (int done = 0; done < count; done += 2 * batch) {
    read(odd, done + batch);
    for (const Value term : even) sum = plus(sum, term);
    read(even, done + (2 * batch));
    for (const Value term : odd) sum = plus(sum, term);
  }
}

/// Which rows the warps of the staged kernel take.
struct staged_rows {
  const std::int64_t* listed;  ///< If not null, a warp takes one of these long rows,
  int each;                    ///< and otherwise so many neighbours, but for the long ones.
  std::int64_t warps;
  int column_bits;
  int slabs;  ///< Of 2^`column_bits` columns.
};

template <class Value>
__global__ void __launch_bounds__(staged_warps* warp_size, 6)
    spmm_staged_kernel(const spmm_task<Value> task, const staged_rows rows) {
  constexpr int held = sizeof(Value) > sizeof(double) ? 4 : 8;
  constexpr std::int64_t none = INT64_MAX / 2;
  __shared__ Value all_terms[staged_warps][held * warp_size];
  const overlapping_kernel overlap;
  const std::int64_t warp = (std::int64_t{blockIdx.x} * staged_warps) + (threadIdx.x / warp_size);
  if (warp >= rows.warps) return;
  Value* const terms = all_terms[threadIdx.x / warp_size];

  // A lane keeps its column both when it fetches terms and when it adds those of its row.
  const int own_lane = static_cast<int>(threadIdx.x % warp_size);
  const int bits = rows.column_bits;
  const int place = own_lane >> bits;
  const int across = own_lane - (place << bits);
  const bool is_listed = rows.listed != nullptr;
  const int column = (is_listed ? static_cast<int>(warp % rows.slabs) << bits : 0) + across;
  const std::int64_t first_row = is_listed ? rows.listed[warp / rows.slabs] : warp * rows.each;
  const std::int64_t end_row = min(first_row + rows.each, task.bounds.rows);
  const std::int64_t row = first_row + place;
  const std::int64_t last_entry = task.bounds[end_row] - 1;
  const std::int64_t first = row < end_row ? task.bounds[row] : 0;
  std::int64_t end = row < end_row ? task.bounds[row + 1] : 0;
  const bool writes =
      row < end_row && column < task.width && (is_listed || end - first <= task.max_short_row);
  if (!writes) end = first;

  const int chunk = (held * warp_size) >> bits;
  const auto chunk_from = [&](std::int64_t entry) {
    const std::int64_t next = max(first, entry);
    const unsigned waiting = __ballot_sync(all_lanes, next < end);
    return waiting == 0 ? none : __shfl_sync(all_lanes, next, __ffs(static_cast<int>(waiting)) - 1);
  };
  // From a chunk's start.
  const auto entry_of = [&](std::int64_t start, int at) {
    return min(place + (at * (warp_size >> bits)),
               static_cast<int>(min(last_entry - start, std::int64_t{chunk})));
  };
  const near_rows<Value> x = task.x.from(min(column, task.width - 1));
  int named[held];
  Value scales[held];
  Value factors[held];
  const auto fetch_columns = [&](std::int64_t start) {
    if (start == none) return;
#pragma unroll
    for (int at = 0; at < held; ++at) named[at] = task.columns.from(start).near(entry_of(start, at));
  };
  const auto fetch_factors = [&](std::int64_t start) {
    if (start == none) return;
#pragma unroll
    for (int at = 0; at < held; ++at) {
      scales[at] = load_read_only(task.scales + start + entry_of(start, at));
      factors[at] = load_read_only(x[named[at]]);
    }
  };

  std::int64_t start = chunk_from(0);
  std::int64_t next = chunk_from(start + chunk);
  fetch_columns(start);
  fetch_factors(start);
  fetch_columns(next);
  Value sum{};
  while (start != none) {
#pragma unroll
    for (int at = 0; at < held; ++at) terms[(at * warp_size) + own_lane] = times(scales[at], factors[at]);
    __syncwarp();
    const std::int64_t later = chunk_from(next + chunk);
    fetch_factors(next);
    fetch_columns(later);
    const std::int64_t from = max(first, start);
    const int count = static_cast<int>(max(min(end, start + chunk) - from, std::int64_t{0}));
    const int offset = count > 0 ? (static_cast<int>(from - start) << bits) + across : 0;
    add_staged(sum, terms + offset, count, bits);
    __syncwarp();
    start = next;
    next = later;
  }
  if (writes) task.y[(row * task.y_stride) + column] = first < end ? task.alpha(sum) : sum;
}

}  // namespace rowmill::spgemm::gpu
