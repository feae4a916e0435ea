// One query's results, which a block keeps where they are to be written. Under top-k they are in order, best
// first, and each round's entrants are merged in from the end.
#pragma once

#include "spgemm/gpu/warp.cuh"
#include "spgemm/search/kernels.hpp"

namespace rowmill::spgemm::search {

inline constexpr int search_threads = 256;
static_assert(max_gpu_sorted_k <= search_threads);

/// Indices below 2^31, of either type: the low word of each.
struct narrow_indices {
  const int* words;
  int stride;

  __device__ explicit narrow_indices(sparse::index_reader indices)
      : words{static_cast<const int*>(indices.data)}, stride{indices.type == type_id::int64 ? 2 : 1} {}

  template <class Position>
  __device__ int operator[](Position position) const {
    return __ldg(words + (position * stride));
  }

  [[nodiscard]] __device__ narrow_indices from(std::int64_t first) const {
    narrow_indices rest = *this;
    rest.words += first * stride;
    return rest;
  }
};

/// `for_each_shared` for one thread. A merge would wait for each load in turn, so it looks up a batch of the
/// point's entries at once, in a query that the whole block keeps in the cache.
template <class Visit>
__device__ __forceinline__ void for_each_shared_in_batches(const real_rows& queries, index_range left,
                                                           const real_rows& points, index_range right,
                                                           Visit visit) {
  constexpr int batch = 8;
  const narrow_indices query = narrow_indices{queries.columns}.from(left.first);
  const narrow_indices columns{points.columns};
  const auto count = static_cast<int>(left.size());

#pragma unroll 1
  for (std::int64_t first = right.first; first < right.end; first += batch) {
    const std::int64_t last = min(first + batch, right.end) - 1;
    int wanted[batch];
#pragma unroll
    for (int at = 0; at < batch; ++at) wanted[at] = columns[min(first + at, last)];
    const auto prefetch = [](const void* address) {
      asm volatile("prefetch.global.L1 [%0];" : : "l"(address));
    };
    prefetch(static_cast<const char*>(points.values.data) + (last * (points.values.is_double ? 8 : 4)));
    prefetch(columns.from(min(last + batch, right.end - 1)).words);
    int places[batch]{};
#pragma unroll 1
    for (int length = count; length > 1; length -= length / 2) {
#pragma unroll
      for (int at = 0; at < batch; ++at)
        places[at] += query[places[at] + (length / 2)] <= wanted[at] ? length / 2 : 0;
    }
    unsigned hits = 0;
#pragma unroll
    for (int at = 0; at < batch; ++at)
      hits |= first + at <= last && query[places[at]] == wanted[at] ? 1U << at : 0;
#pragma unroll
    for (int at = 0; at < batch; ++at) {
      if ((hits >> at & 1U) != 0) visit(left.first + places[at], first + at);
    }
  }
}

struct entrant_memory {
  double merits[search_threads];
  int columns[search_threads];
  int passed[search_threads];  ///< For each entrant by rank, how many of the earlier results precede it.
  int count;                   ///< 0 between rounds.
};

/// All threads of the block call every function, and have the same state. It is the `Team` of leftovers.hpp.
class block_results {
 public:
  static constexpr int size = search_threads;

  __device__ block_results(const request& all, std::int64_t row, const search_output& out,
                           entrant_memory& entrants)
      : all_{all},
        row_{row},
        merits_{out.merits + out.room_of(row).first},
        columns_{out.columns + out.room_of(row).first},
        places_{static_cast<int>(out.room_of(row).size())},
        entrants_{entrants} {}

  __device__ static int rank() { return static_cast<int>(threadIdx.x); }
  [[nodiscard]] __device__ int count() const { return count_; }
  [[nodiscard]] __device__ result worst() const { return worst_; }
  [[nodiscard]] __device__ double bar() const { return worst_.column >= 0 ? worst_.merit : all_.floor; }

  /// Its code is long, and seldom needed beside the tiles'.
  __device__ __noinline__ void offer(std::int64_t column, claim own) {
    const result found = column >= 0 && all_.allows_column(row_, column)
                             ? weigh(all_, row_, column, overlap_with(column), own)
                             : result{};
    const bool enters = found.column >= 0 && (worst_.column < 0 || found.precedes(worst_));
    const int slot = enters ? atomicAdd(&entrants_.count, 1) : 0;
    if (enters) {
      entrants_.merits[slot] = found.merit;
      entrants_.columns[slot] = found.column;
    }
    const int entering = __syncthreads_count(enters ? 1 : 0);
    if (entering == 0) return;
    if (rank() == 0) entrants_.count = 0;
    if (all_.k > 0) return merge(entering);
    if (enters) put(std::int64_t{count_} + slot, found);
    count_ += entering;
    __syncthreads();
  }

  /// For at most a result a thread.
  __device__ void sort_by_column() {
    const result own = rank() < count_ ? at(rank()) : result{};
    __syncthreads();
    entrants_.columns[rank()] = own.column;
    __syncthreads();
    if (rank() >= count_) return;
    int lower = 0;
    for (int other = 0; other < count_; ++other) lower += entrants_.columns[other] < own.column ? 1 : 0;
    put(lower, own);
  }

 private:
  [[nodiscard]] __device__ overlap overlap_with(std::int64_t column) const {
    const real_rows& points = all_.index.points;
    const index_range left = all_.entries_of(row_);
    const index_range right = points[column];
    if (right.size() > max_scanned_skew * left.size() || all_.terms.bounds.rows > INT32_MAX)
      return all_.overlap_of(row_, column);
    return all_.overlap_of(row_, column, [&](auto visit) {
      for_each_shared_in_batches(all_.queries, left, points, right, visit);
    });
  }

  [[nodiscard]] __device__ result at(std::int64_t place) const { return {merits_[place], columns_[place]}; }

  __device__ void put(std::int64_t place, result kept) {
    if (place >= places_) return;
    merits_[place] = kept.merit;
    columns_[place] = kept.column;
  }

  __device__ void merge(int entering) {
    result own;
    std::int64_t place = 0;
    if (rank() < entering) {
      own = {entrants_.merits[rank()], entrants_.columns[rank()]};
      int better = 0;
      for (int other = 0; other < entering; ++other)
        better += result{entrants_.merits[other], entrants_.columns[other]}.precedes(own) ? 1 : 0;
      const std::int64_t passed =
          sparse::partition_point(0, count_, [&](std::int64_t old) { return at(old).precedes(own); });
      entrants_.passed[better] = static_cast<int>(passed);
      place = passed + better;
    }
    __syncthreads();
    const int unmoved = entrants_.passed[0];
    for (int end = count_; end > unmoved; end -= size) {
      const int old = end - 1 - rank();
      const result moved = old >= unmoved ? at(old) : result{};
      __syncthreads();
      if (old >= unmoved)
        put(old + sparse::partition_point(0, entering,
                                          [&](std::int64_t one) { return entrants_.passed[one] <= old; }),
            moved);
    }
    if (rank() < entering) put(place, own);
    __syncthreads();
    count_ = entering < places_ - count_ ? count_ + entering : places_;
    if (count_ == places_) worst_ = at(places_ - 1);
  }

  const request& all_;
  std::int64_t row_;
  double* merits_;
  std::int32_t* columns_;
  int places_;
  entrant_memory& entrants_;
  int count_ = 0;
  result worst_{};
};

}  // namespace rowmill::spgemm::search
