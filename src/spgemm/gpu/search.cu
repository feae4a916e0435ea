// The GPU's search: a block takes a query through the tiles, whose cells are in shared memory. Cells are
// integers, so atomic additions give the same sums in any order. See search/search.hpp.
#include "spgemm/gpu/launch.cuh"
#include "spgemm/gpu/search_results.cuh"
#include "spgemm/search/kernels.hpp"
#include "spgemm/search/leftovers.hpp"

namespace rowmill::spgemm::search {
namespace {

/// Candidates wait until each thread has so many.
constexpr int waiting_per_thread = 4;
constexpr int max_waiting = waiting_per_thread * search_threads;

/// A thread takes runs of so many postings of one term, and loads so many runs before it adds any.
constexpr int run_postings = 4;
constexpr int run_steps = 2;

/// Cells that a thread takes at once: 16 bytes of levels.
constexpr int thread_cells = 8;

/// Skipped terms may make up this share of the demand, each in proportion to its postings.
constexpr float skipped_share = 0.25F;

/// One counter hands out both a sparse part's place in the list and the numbers of its runs, which take these
/// bits.
constexpr int run_bits = 20;

struct alignas(16) listed_weight : term_weight {
  int end;  ///< Of its postings, by number.
};

struct tile_counters {
  int sparse = 0;
  int dense = 0;
  int skipped = 0;
  int next_tile = INT32_MAX;
};

struct tile_memory {
  // The segments of up to a block's worth of terms: sparse ones from the front, and dense ones from the back.
  listed_weight weights[search_threads];
  std::int64_t origins[search_threads];  ///< Where the postings would begin if their numbers did at 0.
  int firsts[search_threads];            ///< The number of each one's first run.
  tile_counters counters[2];             ///< One is cleared while the other is in use.

  int2 waiting[max_waiting];  ///< A position, and its bound.
  int waiting_count;
  entrant_memory entrants;
};

/// An entry of the query, at its first segment from some tile on.
struct query_term {
  const segment* next = nullptr;
  const segment* end = nullptr;
  segment current{};
  term_weight weight{};
  float skipped_from = 0;  ///< The demand at which it is skipped.

  __device__ query_term(const request& all, std::int64_t row, std::int64_t entry, int tile) {
    if (entry >= all.entries_of(row).end) return;
    const std::int64_t term = all.queries.columns[entry];
    const segment* segments = all.index.segments;
    const index_range own{all.index.term_segments[term], all.index.term_segments[term + 1]};
    next =
        segments + (tile == 0 ? own.first : sparse::partition_point(own.first, own.end, [&](std::int64_t at) {
          return segments[at].tile < tile;
        }));
    end = segments + own.end;
    advance();
    weight = all.weight_of(all.plans[row], entry);
    skipped_from = static_cast<float>(weight.most + weight.bias) *
                   static_cast<float>(all.plans[row].postings) /
                   (skipped_share * static_cast<float>(all.terms[term].size()));
  }

  __device__ void advance() { current = next < end ? *next++ : segment{}; }
};

/// All threads of the block call every function.
class tile_walk {
 public:
  __device__ tile_walk(const request& all, std::int64_t row, tile_memory& memory, int* cells,
                       block_results& results)
      : all_{all},
        row_{row},
        memory_{memory},
        cells_{cells},
        results_{results},
        demand_{all.demand_of(row, results.bar())} {}

  __device__ __forceinline__ void run() {
    const index_view& index = all_.index;
    const index_range entries = all_.entries_of(row_);
    if (entries.size() == 0 || index.count == 0) return;
    query_term own{all_, row_, entries.first + threadIdx.x, 0};
    for (int tile = 0; tile != INT32_MAX;) {
      const std::int64_t first = std::int64_t{tile} * index.tile_cells;
      const int least = demand_.among(index, first, index.tile_cells);
      const bool is_in_reach =
          index.keys == nullptr || all_.reach(all_.plans[row_], all_.plans[row_].norm, tile) >= least;
      tile_counters total;
      for (std::int64_t chunk = entries.first; chunk < entries.end; chunk += search_threads) {
        if (chunk == entries.first) {
          list(own, tile, least, is_in_reach);
        } else {
          query_term more{all_, row_, chunk + threadIdx.x, tile};
          list(more, tile, least, is_in_reach);
        }
        const tile_counters listed = add_listed();
        total = {total.sparse | listed.sparse, total.dense | listed.dense, total.skipped + listed.skipped,
                 min(total.next_tile, listed.next_tile)};
      }
      const bool has_sums = total.sparse != 0 || total.dense != 0;
      const bool is_last = total.next_tile == INT32_MAX;
      // A full list is verified, and the cells that found no room are read again.
      for (bool is_full = true; is_full;) {
        is_full = has_sums && scan(first, total.skipped);
        if (is_full || is_last) verify_waiting();
      }
      tile = total.next_tile;
    }
  }

 private:
  __device__ __forceinline__ void list(query_term& term, int tile, int least, bool is_in_reach) {
    tile_counters& counters = memory_.counters[turn_];
    if (term.current.tile == tile) {
      const segment part = term.current;
      term.advance();
      if (!is_in_reach) {
      } else if (static_cast<float>(least) >= term.skipped_from) {
        atomicAdd(&counters.skipped, term.weight.most + term.weight.bias);
      } else if (all_.index.is_dense(part)) {
        const int place = search_threads - 1 - atomicAdd(&counters.dense, 1);
        memory_.weights[place] = {term.weight, 0};
        memory_.origins[place] = part.first;
      } else {
        const int before =
            atomicAdd(&counters.sparse, (1 << run_bits) + ((part.count + run_postings - 1) / run_postings));
        const int place = before >> run_bits;
        const int first_run = before % (1 << run_bits);
        memory_.weights[place] = {term.weight, (first_run * run_postings) + part.count};
        memory_.firsts[place] = first_run;
        memory_.origins[place] = part.first - (first_run * run_postings);
      }
    }
    const int next_tile = gpu::warp_min(term.current.tile);
    if (gpu::lane() == 0 && next_tile != INT32_MAX) atomicMin(&counters.next_tile, next_tile);
  }

  __device__ __forceinline__ tile_counters add_listed() {
    __syncthreads();
    const tile_counters listed = memory_.counters[turn_];
    turn_ ^= 1;
    if (threadIdx.x == 0) memory_.counters[turn_] = {};
    const bool clamps = all_.kind == measure::manhattan;
    const int parts = listed.sparse >> run_bits;
    const int runs = listed.sparse % (1 << run_bits);
    clamps ? add_postings<true>(parts, runs) : add_postings<false>(parts, runs);
    __syncthreads();
    if (listed.dense == 0) return listed;
    clamps ? add_levels<true>(listed.dense) : add_levels<false>(listed.dense);
    __syncthreads();
    return listed;
  }

  /// Threads share out the runs of all parts evenly, and each finds its part by bisection.
  template <bool Clamps>
  __device__ __forceinline__ void add_postings(int parts, int runs) {
    const int first_leap = parts > 1 ? 1 << (31 - __clz(parts - 1)) : 0;
#pragma unroll 1
    for (auto first = static_cast<int>(threadIdx.x); first < runs; first += run_steps * search_threads) {
      int places[run_steps]{};
#pragma unroll 1
      for (int leap = first_leap; leap > 0; leap /= 2) {
#pragma unroll
        for (int step = 0; step < run_steps; ++step) {
          const int tried = min(places[step] + leap, parts - 1);
          if (memory_.firsts[tried] <= first + (step * search_threads)) places[step] = tried;
        }
      }
      int postings[run_steps][run_postings]{};
#pragma unroll
      for (int step = 0; step < run_steps; ++step) {
        const int run = first + (step * search_threads);
        if (run >= runs) break;
        const std::int32_t* from = all_.index.postings + memory_.origins[places[step]] + (run * run_postings);
#pragma unroll
        for (int at = 0; at < run_postings; ++at) postings[step][at] = __ldg(from + at);
      }
#pragma unroll
      for (int step = 0; step < run_steps; ++step) {
        const int run = first + (step * search_threads);
        if (run >= runs) break;
        const listed_weight weight = memory_.weights[places[step]];
#pragma unroll
        for (int at = 0; at < run_postings; ++at) {
          if ((run * run_postings) + at < weight.end)
            atomicAdd(cells_ + static_cast<std::uint16_t>(postings[step][at]),
                      weight.of<Clamps>(postings[step][at]));
        }
      }
    }
  }

  /// A word has two levels. The lower does no more harm to the upper than a cell does to a posting.
  template <bool Clamps>
  __device__ __forceinline__ void add_levels(int parts) {
    for (auto first = static_cast<int>(threadIdx.x) * thread_cells; first < all_.index.tile_cells;
         first += thread_cells * search_threads) {
      auto* cells = reinterpret_cast<int4*>(cells_ + first);
      int4 low = cells[0];
      int4 high = cells[1];
      int bias = 0;
#pragma unroll 4
      for (int place = search_threads - parts; place < search_threads; ++place) {
        const int4 words =
            __ldg(reinterpret_cast<const int4*>(all_.index.dense_levels + memory_.origins[place] + first));
        listed_weight weight = memory_.weights[place];
        bias += weight.bias;
        weight.bias = 0;
        const auto add = [&](int word, int& even, int& odd) {
          even += weight.of<Clamps>(static_cast<int>(static_cast<unsigned>(word) << cell_bits));
          odd += weight.of<Clamps>(word);
        };
        add(words.x, low.x, low.y);
        add(words.y, low.z, low.w);
        add(words.z, high.x, high.y);
        add(words.w, high.z, high.w);
      }
      cells[0] = {low.x + bias, low.y + bias, low.z + bias, low.w + bias};
      cells[1] = {high.x + bias, high.y + bias, high.z + bias, high.w + bias};
    }
  }

  /// Clears the cells, and lists those that reach the demand. Returns whether some found no room, and were
  /// kept.
  __device__ __forceinline__ bool scan(std::int64_t first, int skipped) {
    const index_view& index = all_.index;
    const int wanted = max(demand_.among(index, first, index.tile_cells) - skipped, 1);
    bool is_full = false;
    for (auto quad = static_cast<int>(threadIdx.x); quad < index.tile_cells / 4 && !is_full;
         quad += search_threads) {
      const int4 sums = reinterpret_cast<int4*>(cells_)[quad];
      reinterpret_cast<int4*>(cells_)[quad] = {};
      if (max(max(sums.x, sums.y), max(sums.z, sums.w)) < wanted) continue;
      const int each[] = {sums.x, sums.y, sums.z, sums.w};
#pragma unroll
      for (int at = 0; at < 4; ++at) {
        const std::int64_t position = first + (4 * quad) + at;
        if (each[at] < wanted || each[at] + skipped < demand_.at(index.key_at(position)) ||
            !all_.allows(row_, position))
          continue;
        if (const int place = atomicAdd(&memory_.waiting_count, 1); place < max_waiting) {
          memory_.waiting[place] = {static_cast<int>(position), each[at] + skipped};
        } else {
          cells_[(4 * quad) + at] = each[at];
          is_full = true;
        }
      }
    }
    return __syncthreads_or(is_full ? 1 : 0) != 0;
  }

  /// In each round a thread verifies its most promising candidate. In the first, only about k threads do.
  __device__ __forceinline__ void verify_waiting() {
    const index_view& index = all_.index;
    const int count = min(memory_.waiting_count, max_waiting);
    __syncthreads();
    if (threadIdx.x == 0) memory_.waiting_count = 0;
    const int warps = (min(count, search_threads) + gpu::warp_size - 1) / gpu::warp_size;
    std::int64_t lanes = all_.k > 0 ? (all_.k / max(warps, 1)) + 2 : gpu::warp_size;
    for (;; lanes = gpu::warp_size) {
      int chosen = -1;
      float surplus = -HUGE_VALF;
      for (auto place = static_cast<int>(threadIdx.x); place < count; place += search_threads) {
        const int2 one = memory_.waiting[place];
        const double key = index.key_at(one.x);
        const auto own = static_cast<float>(one.y - (demand_.slope * key));
        if (one.y < demand_.at(key) || (chosen >= 0 && own <= surplus)) continue;
        chosen = place;
        surplus = own;
      }
      if (__syncthreads_or(chosen >= 0 ? 1 : 0) == 0) return;
      if (lanes < gpu::warp_size) {
        int better = 0;
        for (int other = 0; other < gpu::warp_size; ++other)
          better += gpu::from_lane(surplus, other) > surplus ? 1 : 0;
        if (better >= lanes) chosen = -1;
      }
      if (chosen >= 0) memory_.waiting[chosen].y = 0;
      results_.offer(chosen >= 0 ? index.column_at(memory_.waiting[chosen].x) : -1, {});
      demand_ = all_.demand_of(row_, results_.bar());
    }
  }

  const request& all_;
  std::int64_t row_;
  tile_memory& memory_;
  int* cells_;
  block_results& results_;
  demand demand_;
  int turn_ = 0;
};

__global__ void __launch_bounds__(search_threads, 4)
    search_kernel(const __grid_constant__ request all, const __grid_constant__ search_output out) {
  const std::int64_t row = blockIdx.x;
  if (out.room_of(row).size() == 0) return;
  gpu::shared_arrays shared{0};
  tile_memory& memory = *shared.take<tile_memory>(1);
  int* cells = shared.take<int>(all.index.tile_cells);
  gpu::for_each_in_block(all.index.tile_cells / 4,
                         [&](int quad) { reinterpret_cast<int4*>(cells)[quad] = {}; });
  if (threadIdx.x == 0) {
    memory.counters[0] = {};
    memory.waiting_count = 0;
    memory.entrants.count = 0;
  }
  __syncthreads();
  block_results results{all, row, out, memory.entrants};
  tile_walk{all, row, memory, cells, results}.run();
  offer_leftovers(all, row, results);
  if (all.k > 0 && all.k <= max_gpu_sorted_k) results.sort_by_column();
  if (threadIdx.x == 0 && out.starts == nullptr) out.counts[row] = results.count();
}

}  // namespace

void run(const cuda_executor& exec, const request& all, const window_patterns& /*window*/,
         const search_output& out) {
  const rowmill::gpu::device_scope scope{exec.device};
  const auto bytes = static_cast<int>(sizeof(tile_memory) + (all.index.tile_cells * sizeof(int)));
  gpu::launch(exec, gpu::with_all_shared_memory(search_kernel, exec.device),
              {all.rows.size(), search_threads, bytes}, all, out);
}

}  // namespace rowmill::spgemm::search
