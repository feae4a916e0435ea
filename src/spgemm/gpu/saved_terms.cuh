// The kernels of methods/saved_terms.hpp. Terms are listed in A's order and sorted, stably, by their entry of
// C. A run then streams through the list: a warp fetches some hundred terms, and each lane adds up an
// entry's.
#pragma once

#include "spgemm/gpu/ordered_add.cuh"

namespace rowmill::spgemm::gpu {

/// The positions of a term's factors. A's counts from the window's first.
struct alignas(8) saved_term {
  static constexpr unsigned begins_entry = 1U << 31U;

  unsigned in_a;  ///< With that flag.
  unsigned in_b;
};

/// Where an entry of C begins. Both count from the window's first.
struct term_mark {
  int term;
  int entry;
};

struct term_listing {
  window_patterns window;
  const std::int64_t* c_offsets;
  const int* c_columns;
  std::int64_t* terms_before;  ///< Each entry of A, and their end.

  [[nodiscard]] __device__ std::int64_t terms_before_row(std::int64_t row) const {
    return terms_before[window.a.offsets[row] - window.a.offsets[0]];
  }
};

/// Leaves the segments' lengths, to be summed.
__global__ void measure_terms_kernel(term_listing listing) {
  const window_patterns& window = listing.window;
  const int entry = thread_in_grid();
  if (entry > window.a.nnz) return;
  listing.terms_before[entry] =
      entry < window.a.nnz ? whole_row(window.b, window.a.column(window.a.offsets[0] + entry)).length() : 0;
}

/// A batch begins with the first row from a multiple of `batch_terms` on.
__global__ void cut_terms_kernel(term_listing listing, int batch_terms, int count, term_mark* cuts) {
  if (thread_in_grid() >= count) return;
  const int row = first_where(static_cast<int>(listing.window.a.rows), [&](int at) {
    return listing.terms_before_row(at) >= std::int64_t{batch_terms} * thread_in_grid();
  });
  cuts[thread_in_grid()] = {static_cast<int>(listing.terms_before_row(row)),
                            static_cast<int>(listing.c_offsets[row] - listing.c_offsets[0])};
}

/// `entries` gets each term's entry of C, from the batch's first.
__global__ void list_terms_kernel(term_listing listing, term_mark first, int count, unsigned* entries,
                                  saved_term* terms) {
  if (thread_in_grid() >= count) return;
  const window_patterns& window = listing.window;
  const int number = first.term + thread_in_grid();
  const int row = first_where(static_cast<int>(window.a.rows),
                              [&](int at) { return listing.terms_before_row(at + 1) > number; });
  const a_entries of_row = entries_of(window.a, row);
  const auto row_first = static_cast<int>(of_row.begin - window.a.offsets[0]);
  const int in_a = row_first + first_where(static_cast<int>(of_row.end - of_row.begin), [&](int at) {
                     return listing.terms_before[row_first + at + 1] > number;
                   });
  const int in_b = offset_of(window.b, window.a.column(window.a.offsets[0] + in_a)) +
                   static_cast<int>(number - listing.terms_before[in_a]);
  const std::int64_t in_c = listing.c_offsets[row];
  const int slot = last_at_most(listing.c_columns + in_c, static_cast<int>(listing.c_offsets[row + 1] - in_c),
                                window.b.columns[in_b]);
  entries[thread_in_grid()] = static_cast<unsigned>(in_c - listing.c_offsets[0] - first.entry + slot);
  terms[thread_in_grid()] = {static_cast<unsigned>(in_a), static_cast<unsigned>(in_b)};
}

/// Moves a sorted batch into the list. A warp's share begins with the first entry from a multiple of
/// `share_terms` on.
__global__ void mark_terms_kernel(term_mark first, term_mark end, const unsigned* entries,
                                  const saved_term* sorted, saved_term* list, int share_terms,
                                  term_mark* shares) {
  const int at = thread_in_grid();
  const int count = end.term - first.term;
  if (at >= count) return;
  saved_term term = sorted[at];
  const bool begins = at == 0 || entries[at - 1] != entries[at];
  term.in_a |= begins ? saved_term::begins_entry : 0;
  list[first.term + at] = term;
  if ((first.term + at) % share_terms != 0) return;
  const int rest =
      begins ? 0 : first_where(count - at, [&](int ahead) { return entries[at + ahead] != entries[at]; });
  shares[(first.term + at) / share_terms] = {first.term + at + rest,
                                             first.entry + static_cast<int>(entries[at]) + (begins ? 0 : 1)};
}

/// A warp for each share.
template <class Semiring>
__global__ void __launch_bounds__(tuning::saved_term_warps* warp_size)
    add_saved_terms_kernel(const saved_term* list, int terms, const term_mark* shares, int share_count,
                           const std::int64_t* a_offsets, window_values values, window_storage c) {
  using value = typename Semiring::value_type;
  constexpr int steps = tuning::saved_terms_in_flight;
  constexpr int round = steps * warp_size;
  __shared__ struct {
    value terms[round];
    std::uint16_t ends[round + 1];  // Of the entry that the last round left open, and of those that begin.
  } storage[tuning::saved_term_warps];
  auto& staged = storage[warp_in_block()];
  if (warp_in_grid() >= share_count) return;
  const term_mark own = shares[warp_in_grid()];
  const int end = warp_in_grid() + 1 < share_count ? shares[warp_in_grid() + 1].term : terms;
  if (own.term == end) return;
  const value* scales = Semiring::reads_values ? static_cast<const value*>(values.a) + a_offsets[0] : nullptr;
  value* open_sum = static_cast<value*>(c.values) + c.offsets[0] + own.entry - 1;
  value open = Semiring::zero();

  uint2 next[steps];
  const auto fetch = [&](int first) {
#pragma unroll
    for (int step = 0; step < steps; ++step)
      next[step] =
          __ldcs(reinterpret_cast<const uint2*>(list) + min(first + (step * warp_size) + lane(), end - 1));
  };
  fetch(own.term);
  for (int first = own.term; first < end; first += round) {
    const int count = min(round, end - first);
    value products[steps];
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      products[step] =
          Semiring::multiply(read_value<Semiring>(scales, next[step].x & ~saved_term::begins_entry),
                             read_value<Semiring>(static_cast<const value*>(values.b), next[step].y));
    }
    __syncwarp();
    int begun = 0;
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      const int at = (step * warp_size) + lane();
      const bool begins = at < count && (next[step].x & saved_term::begins_entry) != 0;
      const unsigned beginners = lanes_where(begins);
      if (begins) staged.ends[begun + __popc(beginners & lanes_below())] = static_cast<std::uint16_t>(at);
      begun += __popc(beginners);
    }
    if (count < end - first) fetch(first + round);
#pragma unroll
    for (int step = 0; step < steps; ++step) staged.terms[(step * warp_size) + lane()] = products[step];
    if (lane() == 0) staged.ends[begun] = static_cast<std::uint16_t>(count);
    __syncwarp();

    value sum = open;
    for (int entry = lane(); entry <= begun; entry += warp_size) {
      if (entry > 0) sum = Semiring::zero();
#pragma unroll 4
      for (int at = entry > 0 ? staged.ends[entry - 1] : 0, last = staged.ends[entry]; at < last; ++at)
        sum = Semiring::add(sum, staged.terms[at]);
      if (entry < begun && (entry > 0 || first > own.term)) open_sum[entry] = sum;
    }
    open = from_lane(sum, begun % warp_size);
    open_sum += begun;
  }
  if (lane() == 0) *open_sum = open;
}

}  // namespace rowmill::spgemm::gpu
