// Top-k of a window's rows, for any k, in one pass over their values. The filters are applied on the way.
//
// A thread ranks a short row's entries against each other. For a longer row a warp or a block keeps the
// leading digit of each entry's key in shared memory, and finds the k-th by radix selection: each round
// spreads the digits that are still open over a histogram. Only entries that tie with the k-th are read
// again, for their next digit.
#pragma once

#include "spgemm/gpu/entry_batch.cuh"
#include "spgemm/gpu/loads.cuh"
#include "spgemm/gpu/overlap.cuh"
#include "spgemm/gpu/rough_score.cuh"

namespace rowmill::spgemm::gpu {

/// Each row has room for k entries, or for all of its own if they are fewer.
struct selected_rows {
  const std::int64_t* offsets;
  sparse::entry_writer arrays;
  std::uint8_t* is_present;  ///< Null if no filter drops an entry, so that all the room is used.

  /// All threads of a team mark that a row got `count` entries.
  __device__ void mark(int row, int count, int thread, int threads) const {
    if (is_present == nullptr) return;
    const auto room = static_cast<int>(offsets[row + 1] - offsets[row]);
    for (int at = thread; at < room; at += threads) is_present[offsets[row] + at] = at < count ? 1 : 0;
  }
};

/// The rows that teams take: those for warps from the front of the list, and those for blocks from its back.
struct long_rows {
  struct counters {
    int for_warps;
    int for_blocks;
    int taken_by_blocks;
  };

  int* list;
  counters* counts;
};

/// Loads the entries at those of some positions that are not negative, and applies some of the filters.
template <class Value, class Index, int Size>
__device__ __forceinline__ auto filtered_entries(const filter_pass& pass, stage_set some, bool with_columns,
                                                 int row, std::int64_t first, const int (&positions)[Size]) {
  entry_batch<Value, Index, Size> batch;
  // No load waits for another, or for a branch.
  const auto load = [&](const auto* from, auto& to) {
#pragma unroll
    for (int at = 0; at < Size; ++at) to[at] = (from + first)[max(positions[at], 0)];
  };
  load(pass.values<Value>(), batch.values);
  if (with_columns) load(pass.columns<Index>(), batch.columns);
  std::uint8_t is_present[Size]{};
  if (pass.is_present != nullptr) load(pass.is_present, is_present);
#pragma unroll
  for (int at = 0; at < Size; ++at)
    batch.live |= positions[at] >= 0 && (pass.is_present == nullptr || is_present[at] != 0) ? 1U << at : 0;
  batch.filter(pass.stages, some, [&](int /*at*/) { return pass.rows.rows.first + row; });
  return batch;
}

/// It also lists the rows that are too long for it.
template <class Value, class Index>
__global__ void __launch_bounds__(tuning::short_selection_threads)
    select_short_rows_kernel(const __grid_constant__ filter_pass pass, selected_rows out, long_rows others) {
  constexpr int most = tuning::max_thread_selected_entries;
  constexpr int steps = tuning::steps_in_flight;
  __shared__ Value all_values[most][tuning::short_selection_threads];
  const auto rows = static_cast<int>(pass.rows.rows.size());
  const int row = thread_in_grid();
  const std::int64_t first = pass.rows.offsets[min(row, rows)];
  const std::int64_t length = pass.rows.offsets[min(row + 1, rows)] - first;
  append_where(length > most && length <= tuning::max_warp_selected_entries, row, others.list,
               &others.counts->for_warps);
  if (length > tuning::max_warp_selected_entries)
    others.list[rows - 1 - atomicAdd(&others.counts->for_blocks, 1)] = row;
  if (length == 0 || length > most) return;

  const auto value_at = [&](int at) -> Value& { return all_values[at][threadIdx.x]; };
  unsigned live = 0;
  for (int done = 0; done < length; done += steps) {
    int positions[steps];
#pragma unroll
    for (int step = 0; step < steps; ++step) positions[step] = done + step < length ? done + step : -1;
    const auto batch =
        filtered_entries<Value, Index>(pass, pass.stages.active, pass.reads_columns, row, first, positions);
#pragma unroll
    for (int step = 0; step < steps; ++step) value_at(done + step) = batch.values[step];
    live |= batch.live << done;
  }

  // It takes out the best k, or the worst of the rest if they are fewer.
  const auto k = static_cast<int>(min(pass.stages.top_k.k, std::int64_t{__popc(live)}));
  const bool takes_best = 2 * k <= __popc(live);
  unsigned open = live;
  for (int left = takes_best ? k : __popc(live) - k; left > 0; --left) {
    int chosen = -1;
    std::int64_t extreme = 0;
    for (unsigned rest = open; rest != 0; rest &= rest - 1) {
      const int at = __ffs(static_cast<int>(rest)) - 1;
      const std::int64_t key = pass.stages.top_k.order.key(value_at(at));
      if (chosen >= 0 && (key > extreme) != takes_best) continue;
      chosen = at;
      extreme = key;
    }
    open ^= 1U << chosen;
  }
  std::int64_t place = out.offsets[row];
  for (unsigned kept = takes_best ? live ^ open : open; kept != 0; kept &= kept - 1, ++place) {
    const int at = __ffs(static_cast<int>(kept)) - 1;
    static_cast<Index*>(out.arrays.columns)[place] = pass.columns<Index>()[first + at];
    static_cast<Value*>(out.arrays.values)[place] = value_at(at);
  }
  out.mark(row, k, 0, 1);
}

/// Selects from one row. All threads of the block call every function.
template <class Value, class Index, int Threads>
class row_selector {
  static constexpr int bins = 256;
  static constexpr int warps = Threads / warp_size;
  static constexpr int quad = 4;
  static constexpr int digit_bits = 30;

  // An entry's mark is its digit plus one while it is open, or else one of these.
  static constexpr int dropped = 0;
  static constexpr int chosen = INT_MAX;

 public:
  struct storage {
    alignas(16) int histogram[bins];
    int4 of_warps[warps];
    int3 found;
  };

  /// `marks` has room for the row's length, rounded up to a multiple of four.
  __device__ row_selector(const filter_pass& pass, storage& shared, int row, int* marks)
      : pass_{pass},
        shared_{shared},
        row_{row},
        first_{pass.rows.offsets[row]},
        length_{static_cast<int>(pass.rows.offsets[row + 1] - first_)},
        marks_{marks},
        wanted_{static_cast<int>(min(pass.stages.top_k.k, std::int64_t{length_}))} {}

  __device__ __forceinline__ void run(const selected_rows& out) {
    const bool only_scores = std::is_same_v<Value, double> && pass_.is_present == nullptr &&
                             pass_.stages.active.has(stage::score) &&
                             (pass_.stages.active - stage::top_k).within(stage::score) &&
                             has_rough_scores(pass_.stages.score);
    const int open = only_scores                                          ? mark_scores()
                     : pass_.reads_columns || pass_.is_present != nullptr ? mark_entries(64 - digit_bits)
                     : pass_.stages.active.within(stage::top_k)           ? mark_values<false>()
                                                                          : mark_values<true>();
    const int count = min(wanted_, open);
    bool has_ties = open > wanted_ && narrow();
    for (int shift = 64 - digit_bits; has_ties && shift > 0; has_ties = narrow())
      mark_entries(shift = max(shift - digit_bits, 0));
    if (!has_ties) {
      high_ = open > count ? low_ - 1 : dropped;
      wanted_ = 0;
    }
    write(out, count);
  }

 private:
  struct digit_summary {
    int count = 0;
    int least = INT_MAX;
    int greatest = 0;
  };

  [[nodiscard]] __device__ int quads() const { return (length_ + quad - 1) / quad; }

  /// Asks for a later round's entries, so that memory is busy while this one's are judged. `own` is the
  /// thread's first.
  __device__ __forceinline__ void fetch_ahead(int own, int steps) const {
    const auto thread = static_cast<int>(threadIdx.x);
    const int later = own - thread + (steps * (Threads + thread));
    if (later >= length_) return;
    prefetch(pass_.values<Value>() + first_ + later);
    if (pass_.reads_columns) prefetch(pass_.columns<Index>() + first_ + later);
  }

  __device__ int mark_of(Value value, int shift, digit_summary& own) const {
    const auto key = static_cast<tally>(pass_.stages.top_k.order.key(value)) ^ (tally{1} << 63);
    const int mark = static_cast<int>((key >> shift) % (1U << digit_bits)) + 1;
    own = {own.count + 1, min(own.least, mark), max(own.greatest, mark)};
    return mark;
  }

  /// The first digits, where no filter reads a column. Returns the number of entries that pass.
  template <bool Filters>
  __device__ __forceinline__ int mark_values() {
    constexpr int steps = Threads == warp_size ? tuning::steps_in_flight : 2 * tuning::steps_in_flight;
    const Value* values = pass_.values<Value>() + first_;
    digit_summary own;
#pragma unroll 1
    for (auto first = static_cast<int>(threadIdx.x); first < length_; first += steps * Threads) {
      fetch_ahead(first, steps);
      entry_batch<Value, Index, steps, false> held{.live = (1U << steps) - 1};
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        if (step * Threads < length_ - first) held.values[step] = (values + first)[step * Threads];
      }
      if constexpr (Filters) {
        constexpr stage_set of_values{stage::scale, stage::threshold, stage::drop_zeros, stage::padding};
        held.filter(pass_.stages, pass_.stages.active & of_values,
                    [&](int /*at*/) { return pass_.rows.rows.first + row_; });
      }
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        if (step * Threads < length_ - first)
          (marks_ + first)[step * Threads] =
              held.has(step) ? mark_of(held.values[step], 64 - digit_bits, own) : dropped;
      }
    }
    return open_digits(own);
  }

  /// The first digits, where a score is the only filter.
  __device__ __forceinline__ int mark_scores() {
    digit_summary own;
    if constexpr (std::is_same_v<Value, double>) {
      constexpr int steps = tuning::steps_in_flight;
      const score_stage& score = pass_.stages.score;
      const std::int64_t row = pass_.rows.rows.first + row_;
      const double squares = score.rows.squares[row];
      const double row_sum = score.sum_of_row(row);
      const double* sums = pass_.values<double>() + first_;
      const Index* lines = pass_.columns<Index>() + first_;
      // A round's columns are read in the round before, since the lines' sums must wait for them.
      Index next[steps];
      const auto read_columns = [&](int first) {
#pragma unroll
        for (int step = 0; step < steps; ++step)
          next[step] = lines[min(first + (step * Threads), length_ - 1)];
      };
      read_columns(static_cast<int>(threadIdx.x));
#pragma unroll 1
      for (auto first = static_cast<int>(threadIdx.x); first < length_; first += steps * Threads) {
        fetch_ahead(first, 2 * steps);
        double rough[steps];
        double divisors[steps];
#pragma unroll
        for (int step = 0; step < steps; ++step)
          rough[step] = sums[min(first + (step * Threads), length_ - 1)];
        score.with_kind([&](auto kind) {
#pragma unroll
          for (int step = 0; step < steps; ++step) {
            divisors[step] = score.divisor<decltype(kind)::value>(rough[step], squares, next[step]);
            rough[step] = score.dividend<decltype(kind)::value>(rough[step], row_sum, next[step]);
          }
        });
        read_columns(first + (steps * Threads));
#pragma unroll
        for (int step = 0; step < steps; ++step)
          rough[step] = rough_score<64 - digit_bits>(score, rough[step], divisors[step]);
#pragma unroll
        for (int step = 0; step < steps; ++step) {
          const int at = first + (step * Threads);
          if (at >= length_) continue;
          if (isnan(rough[step])) [[unlikely]]
            rough[step] = score_any_lines(score, row, lines[at], sums[at]).value;
          marks_[at] = mark_of(rough[step], 64 - digit_bits, own);
        }
      }
    }
    return open_digits(own);
  }

  /// The first digits of the entries that pass the filters, or the next of those that tie. Returns their
  /// number.
  __device__ __forceinline__ int mark_entries(int shift) {
    constexpr int steps = tuning::steps_in_flight;
    const bool is_first = shift == 64 - digit_bits;
    digit_summary own;
#pragma unroll 1
    for (auto first = static_cast<int>(threadIdx.x); first < length_; first += steps * Threads) {
      if (is_first) fetch_ahead(first, steps);
      int positions[steps];
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        const int at = first + (step * Threads);
        positions[step] = at < length_ && (is_first || marks_[at] == low_) ? at : -1;
        if (at < length_ && positions[step] < 0) marks_[at] = marks_[at] > low_ ? chosen : dropped;
      }
      if (!is_first && max(max(positions[0], positions[1]), max(positions[2], positions[3])) < 0) continue;
      const auto batch = filtered_entries<Value, Index>(pass_, pass_.stages.active, pass_.reads_columns, row_,
                                                        first_, positions);
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        if (positions[step] >= 0)
          marks_[positions[step]] = batch.has(step) ? mark_of(batch.values[step], shift, own) : dropped;
      }
    }
    return open_digits(own);
  }

  /// Finds the range of the digits that may be the wanted one. If few are wanted, none is below every
  /// thread's best.
  __device__ int open_digits(digit_summary own) {
    if (threadIdx.x < quad && length_ + threadIdx.x < quads() * quad) marks_[length_ + threadIdx.x] = dropped;
    int4 all{warp_sum(own.count), warp_min(own.least), warp_max(own.greatest), warp_min(own.greatest)};
    if (warps > 1 && lane() == 0) shared_.of_warps[warp_] = all;
    __syncthreads();
    if constexpr (warps > 1) {
      const int4 one = shared_.of_warps[lane() % warps];
      all = {warp_sum(lane() < warps ? one.x : 0), warp_min(one.y), warp_max(one.z), warp_min(one.w)};
      __syncthreads();
    }
    low_ = wanted_ <= Threads ? max(all.y, all.w) : all.y;
    high_ = all.z;
    return all.x;
  }

  /// Narrows the range until all its entries are wanted, or all tie. It returns whether they tie.
  __device__ bool narrow() {
    while (low_ < high_) {
      const int shift = max(0, warp_size - __clz(high_ - low_) - 8);
#pragma unroll
      for (int bin = 0; bin < bins; bin += Threads) shared_.histogram[bin + threadIdx.x] = 0;
      __syncthreads();
#pragma unroll 2
      for (auto at = static_cast<int>(threadIdx.x); at < quads(); at += Threads) {
        const int4 marks = reinterpret_cast<const int4*>(marks_)[at];
        for (const int mark : {marks.x, marks.y, marks.z, marks.w}) {
          if (static_cast<unsigned>(mark - low_) <= static_cast<unsigned>(high_ - low_))
            atomicAdd(shared_.histogram + ((mark - low_) >> shift), 1);
        }
      }
      __syncthreads();
      if (threadIdx.x < warp_size) find_bin();
      __syncthreads();
      const auto [bin, above, within] = shared_.found;
      wanted_ -= above;
      low_ += bin << shift;
      high_ = min(high_, low_ + ((1 << shift) - 1));
      if (within == wanted_) return false;
    }
    return true;
  }

  /// One warp finds the bin of the wanted digit, counting from the top.
  __device__ void find_bin() {
    constexpr int each = bins / warp_size;
    const int bottom = bins - ((lane() + 1) * each);
    const int4 low = *reinterpret_cast<const int4*>(shared_.histogram + bottom);
    const int4 high = *reinterpret_cast<const int4*>(shared_.histogram + bottom + quad);
    const int own = low.x + low.y + low.z + low.w + high.x + high.y + high.z + high.w;
    int above = warp_sum_below(own);
    if (above >= wanted_ || above + own < wanted_) return;
    int bin = bottom + each - 1;
    for (; above + shared_.histogram[bin] < wanted_; --bin) above += shared_.histogram[bin];
    shared_.found = {bin, above, shared_.histogram[bin]};
  }

  /// Of four marks, the number above the range, and that of the ties.
  [[nodiscard]] __device__ int2 count_in(int4 marks) const {
    int2 found{};
    for (const int mark : {marks.x, marks.y, marks.z, marks.w})
      found = {found.x + (mark > high_ ? 1 : 0), found.y + (mark == high_ ? 1 : 0)};
    return found;
  }

  /// Calls `place(slot, position)` for the entries above the range, and for the first `wanted_` that tie.
  template <class Place>
  __device__ __forceinline__ void for_each_kept(Place place) {
    const int share = (((quads() - 1) / Threads) + 1) * warp_size;
    const int begin = warp_ * share;
    const int end = min(begin + share, quads());
    const auto marks_at = [&](int at) {
      return at < end ? reinterpret_cast<const int4*>(marks_)[at] : int4{};
    };
    int2 before{};
    if constexpr (warps > 1) {
      for (int at = begin + lane(); at < end; at += warp_size) {
        const int2 found = count_in(marks_at(at));
        before = {before.x + found.x, before.y + found.y};
      }
      before = {warp_sum(before.x), warp_sum(before.y)};
      if (lane() == 0) shared_.of_warps[warp_] = {before.x, before.y};
      __syncthreads();
      const int4 earlier = lane() < warp_ ? shared_.of_warps[lane()] : int4{};
      before = {warp_sum(earlier.x), warp_sum(earlier.y)};
    }
    for (int at = begin + lane(); at - lane() < end; at += warp_size) {
      const int4 marks = marks_at(at);
      const int2 found = count_in(marks);
      const int both = found.x | (before.y < wanted_ ? found.y << 16 : 0);
      if (lanes_where(both != 0) == 0) continue;
      const int below = warp_sum_below(both);
      int ties = before.y + (below >> 16);
      int slot = before.x + (below & 0xffff) + min(ties, wanted_);
      int position = at * quad;
      for (const int mark : {marks.x, marks.y, marks.z, marks.w}) {
        if (mark > high_ || (mark == high_ && ties++ < wanted_)) place(slot++, position);
        ++position;
      }
      const int all = from_lane(below + both, warp_size - 1);
      before = {before.x + (all & 0xffff), before.y + (all >> 16)};
    }
  }

  /// The entries' positions wait in the room of their values, so that all threads can then fetch them side by
  /// side.
  __device__ __forceinline__ void write(const selected_rows& out, int count) {
    const std::int64_t place = out.offsets[row_];
    Value* values = static_cast<Value*>(out.arrays.values) + place;
    for_each_kept([&](int slot, int position) { *reinterpret_cast<int*>(values + slot) = position; });
    __syncthreads();
#pragma unroll 1
    for (auto slot = static_cast<int>(threadIdx.x); slot < count; slot += Threads) {
      const int position[] = {*reinterpret_cast<const int*>(values + slot)};
      const auto entry = filtered_entries<Value, Index>(pass_, pass_.mapping, true, row_, first_, position);
      static_cast<Index*>(out.arrays.columns)[place + slot] = entry.columns[0];
      values[slot] = entry.values[0];
    }
    out.mark(row_, count, static_cast<int>(threadIdx.x), Threads);
  }

  const filter_pass& pass_;
  storage& shared_;
  int row_;
  std::int64_t first_;
  int length_;
  int* marks_;
  int wanted_;  // Of the open entries.
  int warp_ = warp_in_block();
  int low_ = 0;
  int high_ = 0;
};

/// A block has `spilled_marks` of `spilled` for a row that is too long for its shared memory.
template <class Value, class Index, int Threads, int Marks>
__global__ void __launch_bounds__(Threads, tuning::resident_warps* warp_size / Threads)
    select_long_rows_kernel(const __grid_constant__ filter_pass pass, selected_rows out, long_rows rows,
                            int* spilled, std::int64_t spilled_marks) {
  using selector = row_selector<Value, Index, Threads>;
  __shared__ typename selector::storage shared;
  __shared__ alignas(16) int marks[Marks];
  __shared__ int next;
  const overlapping_kernel overlap;
  for (auto at = static_cast<int>(blockIdx.x);; at += static_cast<int>(gridDim.x)) {
    if constexpr (Threads == warp_size) {
      if (at >= rows.counts->for_warps) return;
      selector{pass, shared, rows.list[at], marks}.run(out);
    } else {
      // These rows differ widely in length, so blocks take them as they fall idle.
      if (threadIdx.x == 0) next = atomicAdd(&rows.counts->taken_by_blocks, 1);
      __syncthreads();
      if (next >= rows.counts->for_blocks) return;
      const int row = rows.list[pass.rows.rows.size() - 1 - next];
      const bool fits = pass.rows.offsets[row + 1] - pass.rows.offsets[row] <= Marks;
      selector{pass, shared, row, fits ? marks : spilled + (blockIdx.x * spilled_marks)}.run(out);
    }
  }
}

}  // namespace rowmill::spgemm::gpu
