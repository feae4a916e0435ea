// The symbolic phase for rows whose terms will be sorted: a team enters a batch's columns into a hash set,
// and counts those that are new.
#pragma once

#include "spgemm/gpu/overlap.cuh"
#include "spgemm/gpu/product_batch.cuh"
#include "spgemm/gpu/row_piece.cuh"

namespace rowmill::spgemm::gpu {

/// A batch, and a set that is at most half full. One more int keeps the teams of a warp in different banks.
inline constexpr int counting_ints_per_thread = (4 * batch_items) + 1;

/// All members call every function.
template <class Team>
struct column_counter {
  int* slots;
  product_batch<Team> batch;

  __device__ explicit column_counter(Team& members)
      : slots{shared_arrays{0}.take<int>(0) + (Team::in_block() * Team::size() * counting_ints_per_thread)},
        batch{members, slots + (2 * Team::size() * batch_items)} {}

  /// The member's share of the batch's distinct columns.
  __device__ __forceinline__ int count(const right_pattern& b) {
    constexpr int vacant = -1;
    const int steps = batch.steps();
    int columns[batch_items]{};
    batch.for_each(
        steps, [&](int step, int /*entry*/, int position) { columns[step] = __ldg(b.columns + position); });
#pragma unroll
    for (int quad = 0; quad < batch_items / 2; ++quad)
      reinterpret_cast<int4*>(slots)[(quad * Team::size()) + Team::member()] = {vacant, vacant, vacant,
                                                                                vacant};
    Team::sync();
    const unsigned size = 2 * batch.capacity();
    const auto slot_of = [&](unsigned column, unsigned attempt) {
      // Two rounds of mixing, or columns that are evenly spaced could crowd together.
      const unsigned mixed = column * golden_ratio;
      return slots + __umulhi(((mixed ^ (mixed >> 16U)) + attempt) * golden_ratio, size);
    };
    int holders[batch_items];
#pragma unroll
    for (int step = 0; step < batch_items; ++step) {
      holders[step] = columns[step];
      if (batch.number(step) < batch.count())
        holders[step] = atomicCAS(slot_of(columns[step], 0), vacant, columns[step]);
    }
    // The columns that met another wait where the batch was, and go on one at a time.
    int* const waiting = slots + size + Team::member();
    int distinct = 0;
    int left = 0;
#pragma unroll
    for (int step = 0; step < batch_items; ++step) {
      distinct += holders[step] == vacant ? 1 : 0;
      if (holders[step] != vacant && holders[step] != columns[step])
        waiting[Team::size() * left++] = columns[step];
    }
#pragma unroll 1
    for (unsigned attempt = 1; left > 0;) {
      const int column = waiting[Team::size() * (left - 1)];
      const int holder = atomicCAS(slot_of(column, attempt), vacant, column);
      const bool is_done = holder == vacant || holder == column;
      distinct += holder == vacant ? 1 : 0;
      left -= is_done ? 1 : 0;
      attempt = is_done ? 1 : attempt + 1;
    }
    return distinct;
  }
};

/// Counts and bins those of the listed rows that so many lanes hold, and marks the others as not binned.
template <int Lanes>
__global__ void __launch_bounds__(tuning::small_team_threads)
    count_light_kernel(window_patterns window, const int* __restrict__ others, int count,
                       row_summary* summaries, count_outputs out) {
  constexpr int teams = tuning::small_team_threads / Lanes;
  __shared__ int totals[warp_size][3];
  for_each_in_block(3 * warp_size, [&](int at) { totals[at / 3][at % 3] = 0; });
  __syncthreads();
  subwarp_team<Lanes> members;
  column_counter counter{members};
  auto& batch = counter.batch;
  const auto no_note = [](int /*entry*/) {};
  for (int first = static_cast<int>(blockIdx.x) * teams; first < count;
       first += static_cast<int>(gridDim.x) * teams) {
    const int slot = first + members.in_block();
    const int row = others[min(slot, count - 1)];
    const a_entries entries = entries_of(window.a, row);
    const std::int64_t length = entries.end - entries.begin;
    const bool may_fit = slot < count && length > 1 && length <= batch.capacity();
    const std::int64_t end = may_fit ? entries.end : entries.begin;
    batch.gather(window, {}, {entries.begin, end}, {}, true, no_note);
    const int products = batch.seen();
    const bool fits = may_fit && !batch.overflows();
    if (window.is_halved())
      batch.gather(window, {}, {entries.begin, end}, row_half{window, row}.all(window.b), false, no_note);
    if (!fits) batch.clear();
    const int nnz = members.scan(counter.count(window.b)).total;
    if (members.member() == 0 && slot < count) {
      const row_bin kind = fits ? sorted_bin(static_cast<int>(length), products) : row_bin_count;
      summaries[slot] = {kind, 0};
      out.row_counts[row] = nnz;
      atomicAdd(&totals[kind][0], 1);
      atomicAdd(&totals[kind][1], fits ? products : 0);
      atomicAdd(&totals[kind][2], nnz);
    }
    __syncwarp();
  }
  __syncthreads();
  if (threadIdx.x >= row_bin_count || totals[threadIdx.x][0] == 0) return;
  bin_totals& all = out.totals->bins[threadIdx.x];
  atomicAdd(&all.rows, static_cast<tally>(totals[threadIdx.x][0]));
  atomicAdd(&all.products, static_cast<tally>(totals[threadIdx.x][1]));
  atomicAdd(&all.nnz, static_cast<tally>(totals[threadIdx.x][2]));
}

/// A block for each task, which is a piece of a split row or all of a sorted one.
__global__ void __launch_bounds__(tuning::max_sorted_products / batch_items,
                                  std::min(3, max_resident_warps / 16))
    count_sorted_kernel(const __grid_constant__ window_patterns window, long_row_scratch scratch,
                        const __grid_constant__ task_group group, count_outputs out) {
  __shared__ block_team::storage storage;
  const overlapping_kernel overlap;
  block_team members{storage};
  const int number = group.first_task + static_cast<int>(blockIdx.x);
  const bool is_split = group.kind <= split_lightest;
  const row_piece piece{window, scratch, group, number, members};
  const a_entries entries = entries_of(window.a, piece.row);
  if (!is_split && from_lane(out.row_counts[piece.row], 0) > 0) return;  // A warp has counted it.
  column_counter counter{members};
  int nnz = 0;
  for_each_range(
      window, scratch.index, entries, piece.columns(), piece.is_whole_row(window, piece.columns()), members,
      counter.batch, [](int /*entry*/) {}, [&] { nnz += counter.count(window.b); });
  nnz = members.scan_warps(warp_sum(nnz)).total;
  if (threadIdx.x > 0) return;
  if (is_split) scratch.task_counts[number] = nnz;
  atomicAdd(out.row_counts + piece.row, nnz);
  atomicAdd(&out.totals->bins[group.kind].nnz, static_cast<tally>(nnz));
}

}  // namespace rowmill::spgemm::gpu
