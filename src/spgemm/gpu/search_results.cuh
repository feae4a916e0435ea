// One query's results, which a block keeps where they are to be written. Under top-k they are in order, best
// first, and each round's entrants are merged in from the end.
#pragma once

#include "spgemm/gpu/warp.cuh"
#include "spgemm/search/search.hpp"

namespace rowmill::spgemm::search {

inline constexpr int search_threads = 256;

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
    const result found =
        column >= 0 ? weigh(all_, row_, column, all_.overlap_of(row_, column), own) : result{};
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

 private:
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
