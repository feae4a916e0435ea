// As many of a row's products as a team holds, numbered in A's order. The team lays the segments end to end
// in shared memory, and each member finds those of its own products by a binary search, so the work is even
// however long the segments are.
#pragma once

#include <type_traits>

#include "spgemm/gpu/row_half.cuh"
#include "spgemm/gpu/team.cuh"

namespace rowmill::spgemm::gpu {

inline constexpr int batch_items = tuning::sorted_products_per_thread;

template <class Team>
inline constexpr bool is_block = std::is_same_v<Team, block_team>;

/// All members call every function.
template <class Team>
class product_batch {
 public:
  /// `shared` has two ints for each product that the team holds.
  __device__ product_batch(Team& members, int* shared) : team_{members}, shared_{shared} {}

  [[nodiscard]] __device__ static int capacity() { return Team::size() * batch_items; }

  /// The products that it holds, and the entries of A that they come from.
  [[nodiscard]] __device__ int count() const { return min(seen_, capacity()); }
  [[nodiscard]] __device__ int entries() const { return entries_; }

  /// The products of those entries, if they are more.
  [[nodiscard]] __device__ int seen() const { return seen_; }
  [[nodiscard]] __device__ bool overflows() const { return seen_ > capacity(); }

  /// Takes the products within `range`, or all if it is `whole`, and calls `note(entry)` for their entries.
  /// Those count from the start. A block stops once it has too many.
  template <class Note>
  __device__ __forceinline__ void gather(const window_patterns& window, row_index index, a_entries all,
                                         column_range range, bool whole, Note note) {
    const auto wanted = static_cast<int>(min(all.end - all.begin, std::int64_t{capacity()}));
    const int longest = is_block<Team> ? wanted : warp_max(wanted);
    seen_ = 0;
    int first = 0;
    // A few lanes need many rounds, whose loads overlap.
    constexpr int rounds = is_block<Team> ? 1 : batch_items / 2;
#pragma unroll 1
    while (first < longest && !(is_block<Team> && overflows())) {
      std::int64_t named[rounds];
      segment own[rounds];
      const auto entry_in = [&](int round) { return first + (round * Team::size()) + Team::member(); };
#pragma unroll
      for (int round = 0; round < rounds; ++round)
        named[round] = entry_in(round) < wanted ? window.a.column(all.begin + entry_in(round)) : -1;
#pragma unroll
      for (int round = 0; round < rounds; ++round) {
        if (named[round] < 0) continue;
        own[round] = whole_row(window.b, named[round]);
        note(entry_in(round));
      }
#pragma unroll
      for (segment& one : own) {
        if (first >= longest) break;
        if (!whole) one = trimmed(window.b, index, one, range);
        const team_sums before = team_.scan(min(one.length(), max_seen_segment));
        start_of(entry_in(0)) = seen_ + before.below;
        shift_of(entry_in(0)) = one.begin - seen_ - before.below;
        seen_ += before.total;
        first += Team::size();
      }
    }
    entries_ = min(first, wanted);
    Team::sync();
  }

  /// A member may call it alone.
  __device__ void clear() { seen_ = entries_ = 0; }

  /// The number of the member's product in a step. A warp's are neighbours.
  [[nodiscard]] __device__ static int number(int step) {
    return ((Team::member() & -Team::lanes) * batch_items) + (step * Team::lanes) +
           (Team::member() & (Team::lanes - 1));
  }

  /// The steps in which some lane of the caller's warp has a product.
  [[nodiscard]] __device__ int steps() const {
    return warp_max((count() - number(0) + Team::lanes - 1) / Team::lanes);
  }

  /// Calls `use(step, entry, position in B)` for the member's products in the steps from `First` to before
  /// `End`. One that it lacks repeats the last of the batch, or if that is empty, is B's first entry.
  template <int First, int End, class Use>
  __device__ __forceinline__ void for_each(Use use) const {
    int numbers[End - First];
    int found[End - First]{};
#pragma unroll
    for (int step = First; step < End; ++step) numbers[step - First] = min(number(step), count() - 1);
    const int longest = is_block<Team> ? entries_ : warp_max(entries_);
#pragma unroll 1
    for (int left = longest, length = entries_; left > 1; left -= left / 2, length -= length / 2) {
#pragma unroll
      for (int at = 0; at < End - First; ++at)
        found[at] += start_of(found[at] + (length / 2)) <= numbers[at] ? length / 2 : 0;
    }
#pragma unroll
    for (int at = 0; at < End - First; ++at)
      use(First + at, found[at], is_block<Team> || seen_ > 0 ? shift_of(found[at]) + numbers[at] : 0);
  }

  /// The same for all steps that the warp needs, in two halves.
  template <class Use>
  __device__ __forceinline__ void for_each(int steps, Use use) const {
    if (steps > batch_items / 2) return for_each<0, batch_items>(use);
    if (steps > 0) for_each<0, batch_items / 2>(use);
  }

 private:
  /// Keeps the sum of a block's round within an int.
  static constexpr int max_seen_segment = 1 << 21;

  [[nodiscard]] __device__ int& start_of(int entry) const { return shared_[entry]; }
  [[nodiscard]] __device__ int& shift_of(int entry) const { return shared_[capacity() + entry]; }

  Team& team_;
  int* shared_;
  int entries_ = 0;
  int seen_ = 0;
};

/// The least range that has a row's products within `range`. A block calls it.
__device__ inline column_range tightened(const window_patterns& window, row_index index, a_entries entries,
                                         column_range range, block_team& members) {
  column_range found;
#pragma unroll 1
  for (; entries.begin < entries.end; entries.begin += members.size()) {
    const segment whole = whole_segments(window, {entries.begin + (members.member() - lane()), entries.end});
    const segment own = trimmed(window.b, index, whole, range);
    if (own.length() == 0) continue;
    found = {min(found.first, __ldg(window.b.columns + own.begin)),
             max(found.last, __ldg(window.b.columns + own.end - 1))};
  }
  return members.hull(found);
}

/// Calls `use()` with the batch holding each of some ranges of columns in turn, which together are `columns`.
/// A range that has too many products is tried again, narrower. One column must fit.
template <class Note, class Use>
__device__ __forceinline__ void for_each_range(const window_patterns& window, row_index index,
                                               a_entries entries, column_range columns, bool whole,
                                               block_team& members, product_batch<block_team>& batch,
                                               Note note, Use use) {
#pragma unroll 1
  for (int last = columns.last; columns.first <= columns.last;) {
    batch.gather(window, index, entries, {columns.first, last}, whole, note);
    whole = false;
    const bool fits = !batch.overflows();
    if (fits && batch.count() > 0) use();
    if (fits && last == columns.last) return;
    // Gaps between clusters of columns are stepped over.
    const column_range tried{columns.first, last};
    const column_range rest =
        tightened(window, index, entries, fits ? column_range{last + 1, columns.last} : tried, members);
    const column_range measured = fits ? tried : rest;
    const float growth =
        __fdividef(tuning::aimed_batch_load * batch.capacity() * batch.entries(),
                   static_cast<float>(batch.seen()) * static_cast<int>(entries.end - entries.begin));
    const int width = max(__float2int_rz((measured.last - measured.first + 1.0F) *
                                         fminf(growth, fits ? tuning::max_range_growth : 0.5F)) -
                              1,
                          0);
    columns.first = rest.first;
    last = rest.first + min(width, columns.last - rest.first);
  }
}

}  // namespace rowmill::spgemm::gpu
