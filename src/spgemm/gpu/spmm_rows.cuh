// SpMM on the GPU: Y(i, :) = Σ A(i, k)·X(k, :). Each element is one serial sum, so the parallel work is rows
// times columns, and what can be hidden is the wait for X.
//
// In the direct kernel some lanes share a row of A, and each adds a few neighbouring columns in registers.
// That reads A badly where X is a vector, and makes a long row wait for memory every few terms. So the other
// two kernels have many threads fetch and multiply terms into shared memory, ahead of the few that add them.
#pragma once

#include <cstdint>

#include "sparse/factor.hpp"
#include "spgemm/gpu/overlap.cuh"
#include "spgemm/gpu/value_pack.cuh"
#include "spgemm/methods/dense_operands.hpp"

namespace rowmill::spgemm::gpu {

inline constexpr int direct_threads = 128;
/// From 2^so many lanes on, a row's lanes fetch its entries together.
inline constexpr int min_sharing_bits = 3;
inline constexpr int vector_warps = 4;
inline constexpr int long_row_threads = 256;
/// The columns that one block adds for a long row.
template <class Value>
inline constexpr int long_row_columns = 128 / sizeof(Value);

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
__global__ void __launch_bounds__(direct_threads, 7)
    spmm_direct_kernel(const __grid_constant__ spmm_task<Value> task, int lane_bits, unsigned slab_blocks) {
  const overlapping_kernel overlap;
  const std::int64_t row =
      ((std::int64_t{blockIdx.x % slab_blocks} * direct_threads) + threadIdx.x) >> lane_bits;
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

/// A thread's share of a chunk of terms, on its way from global memory. The columns are fetched a chunk
/// before the factors, which depend on them.
template <class Value, int Count>
struct term_fetcher {
  const spmm_task<Value>& task;
  near_rows<Value> x;
  std::int64_t end;  ///< Entries from here on give a term of 0.
  int place;         ///< It takes this entry of a chunk, and then every `step`th.
  int step;
  int named[Count];
  Value scales[Count];
  Value factors[Count];

  [[nodiscard]] __device__ int left(std::int64_t start) const {
    return static_cast<int>(max(min(end - start - place, std::int64_t{Count} * step), std::int64_t{0}));
  }

  __device__ void fetch_columns(std::int64_t start) {
    const int count = left(start);
    const narrow_columns columns = task.columns.from(min(start, end) + place);
#pragma unroll
    for (int at = 0; at < Count; ++at) named[at] = at * step < count ? columns.near(at * step) : 0;
  }

  __device__ void fetch_factors(std::int64_t start) {
    const int count = left(start);
    const Value* const own = task.scales + min(start, end) + place;
#pragma unroll
    for (int at = 0; at < Count; ++at) {
      scales[at] = at * step < count ? load_read_only(own + (at * step)) : Value{};
      factors[at] = at * step < count ? load_read_only(x[named[at]]) : Value{};
    }
  }

  [[nodiscard]] __device__ Value term(int at) const { return times(scales[at], factors[at]); }
};

/// A block takes a slab of the columns of one listed row. Its first warp adds a chunk while the others fetch
/// the next.
template <class Value>
__global__ void __launch_bounds__(long_row_threads, 3)
    spmm_long_rows_kernel(const __grid_constant__ spmm_task<Value> task, const std::int64_t* listed,
                          unsigned slabs) {
  constexpr int columns = long_row_columns<Value>;
  constexpr int step = (long_row_threads - warp_size) / columns;
  constexpr int held = 64 / sizeof(Value);
  constexpr int chunk = step * held;
  __shared__ Value terms[2][chunk][columns];
  const overlapping_kernel overlap;
  const std::int64_t row = listed[blockIdx.x / slabs];
  const std::int64_t first = task.bounds[row];
  const std::int64_t end = task.bounds[row + 1];
  const int across = static_cast<int>(threadIdx.x % columns);
  const int column = (static_cast<int>(blockIdx.x % slabs) * columns) + across;
  const bool fetches = threadIdx.x >= warp_size && column < task.width;
  const bool adds = threadIdx.x < columns && column < task.width;
  const int place = (static_cast<int>(threadIdx.x) - warp_size) / columns;
  term_fetcher<Value, held> own{task, task.x.from(column), end, place, step};
  if (fetches) {
    own.fetch_columns(first);
    own.fetch_factors(first);
    own.fetch_columns(first + chunk);
  }
  Value sum{};
  int side = 0;
  for (std::int64_t start = first; start < end; start += chunk, side = 1 - side) {
    if (fetches) {
#pragma unroll
      for (int at = 0; at < held; ++at) terms[side][place + (at * step)][across] = own.term(at);
      own.fetch_factors(start + chunk);
      own.fetch_columns(start + (2 * chunk));
    }
    __syncthreads();
    if (!adds) continue;
#pragma unroll
    for (int at = 0; at < chunk; ++at) sum = plus(sum, terms[side][at][across]);
  }
  if (adds) task.y[(row * task.y_stride) + column] = task.alpha(sum);
}

/// Adds terms from shared memory. It reads a batch ahead, or each addition would wait for its load.
template <class Value>
__device__ void add_staged(Value& sum, const Value* terms, int count) {
  constexpr int batch = sizeof(Value) > sizeof(double) ? 2 : 4;
  Value even[batch];
  Value odd[batch];
  const auto read = [&](Value(&to)[batch], int done) {
#pragma unroll
    for (int at = 0; at < batch; ++at) to[at] = done + at < count ? terms[done + at] : Value{};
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

/// For an X of one column. A warp takes `each` neighbouring rows, and a lane adds the terms of one.
template <class Value>
__global__ void __launch_bounds__(vector_warps* warp_size, 6)
    spmm_vector_kernel(const __grid_constant__ spmm_task<Value> task, int each) {
  constexpr int held = sizeof(Value) > sizeof(double) ? 4 : 8;
  constexpr int chunk = held * warp_size;
  constexpr std::int64_t none = INT64_MAX / 2;
  __shared__ Value all_terms[vector_warps][chunk];
  const overlapping_kernel overlap;
  const std::int64_t first_row =
      ((std::int64_t{blockIdx.x} * vector_warps) + (threadIdx.x / warp_size)) * each;
  if (first_row >= task.bounds.rows) return;
  Value* const terms = all_terms[threadIdx.x / warp_size];
  const int own_lane = static_cast<int>(threadIdx.x % warp_size);
  const std::int64_t end_row = min(first_row + each, task.bounds.rows);
  const std::int64_t row = first_row + own_lane;
  const std::int64_t first = task.bounds[min(row, end_row)];
  std::int64_t end = task.bounds[min(row + 1, end_row)];
  const bool writes = row < end_row && end - first <= task.max_short_row;
  if (!writes) end = first;

  // Chunks leap over the long rows.
  const auto chunk_from = [&](std::int64_t entry) {
    const std::int64_t next = max(first, entry);
    const unsigned waiting = lanes_where(next < end);
    return waiting == 0 ? none : from_lane(next, __ffs(static_cast<int>(waiting)) - 1);
  };
  term_fetcher<Value, held> own{task, task.x, task.bounds[end_row], own_lane, warp_size};
  std::int64_t start = chunk_from(0);
  std::int64_t next = chunk_from(start + chunk);
  own.fetch_columns(start);
  own.fetch_factors(start);
  own.fetch_columns(next);
  Value sum{};
  while (start != none) {
#pragma unroll
    for (int at = 0; at < held; ++at) terms[(at * warp_size) + own_lane] = own.term(at);
    __syncwarp();
    const std::int64_t later = chunk_from(next + chunk);
    own.fetch_factors(next);
    own.fetch_columns(later);
    const std::int64_t from = max(first, start);
    const int count = static_cast<int>(max(min(end, start + chunk) - from, std::int64_t{0}));
    add_staged(sum, terms + (count > 0 ? from - start : 0), count);
    __syncwarp();
    start = next;
    next = later;
  }
  if (writes) task.y[row * task.y_stride] = first < end ? task.alpha(sum) : sum;
}

}  // namespace rowmill::spgemm::gpu
