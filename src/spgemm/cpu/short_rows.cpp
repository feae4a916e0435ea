// Expand-sort-compress across SIMD lanes, for rows with few flops. Loops over so few products would
// mispredict all the time, so neighbouring rows are expanded in one flat loop and sorted together, one row in
// each lane of a sorting network.
#include <array>
#include <utility>

#include "spgemm/cpu/accumulators.hpp"
#include "spgemm/cpu/sorting_networks.hpp"

namespace rowmill::spgemm::cpu {
namespace {

using tuning::short_row_bits;
using tuning::short_row_products;

/// Rows move between lists and lanes four keys at a time, which every level shuffles cheaply.
using quad = baseline_level::keys;
constexpr int quad_lanes = baseline_level::lanes;

/// Where each lane's row begins in the list; the last element is where all end.
using row_starts = std::array<std::uint32_t, max_lanes + 1>;

/// Transposes the 4 x 4 blocks of four vectors.
template <class Keys, std::size_t... Lane>
ROWMILL_LEAF void transpose_quads(Keys* keys, std::index_sequence<Lane...> /*lanes*/) {
  constexpr std::size_t lanes = sizeof...(Lane);
  Keys pairs[quad_lanes];
  for (int half = 0; half < quad_lanes; half += 2) {
    const Keys& even = keys[half];
    const Keys& odd = keys[half + 1];
    shuffle<(Lane / 4 * 4 + Lane % 4 / 2 + Lane % 2 * lanes)...>(pairs[half], even, odd);
    shuffle<(Lane / 4 * 4 + 2 + Lane % 4 / 2 + Lane % 2 * lanes)...>(pairs[half + 1], even, odd);
  }
  for (std::ptrdiff_t half = 0; half < 2; ++half) {
    const Keys& low = pairs[half];
    const Keys& high = pairs[half + 2];
    shuffle<(Lane / 4 * 4 + Lane % 2 + Lane % 4 / 2 * lanes)...>(keys[2 * half], low, high);
    shuffle<(Lane / 4 * 4 + 2 + Lane % 2 + Lane % 4 / 2 * lanes)...>(keys[2 * half + 1], low, high);
  }
}

/// Neighbouring short rows.
struct short_run {
  int rows = 0;
  int longest = 0;  ///< In products.
  row_starts starts;
};

/// Takes rows until one is long, or has entries that were not listed.
ROWMILL_LEAF void find_run(const std::int64_t* offsets, std::int64_t rows, std::int64_t listed,
                           const entry_starts& entries, int lanes, short_run& run) {
  const std::int64_t first_entry = offsets[0];
  std::uint32_t longest = 0;
  std::uint32_t start = 0;
  int lane = 0;
  for (; lane < rows && offsets[lane + 1] - first_entry <= listed; ++lane) {
    const std::uint32_t end = entries[offsets[lane + 1] - first_entry];
    if (end - start > short_row_products) break;
    longest = std::max(longest, end - start);
    run.starts[lane] = std::exchange(start, end);
  }
  run.rows = lane;
  run.longest = static_cast<int>(longest);
  run.starts[lanes] = start;
  for (; lane < lanes; ++lane) run.starts[lane] = start;
}

/// Puts each row's keys in its lane: the column, and below it the product's position in the row.
template <class Level>
ROWMILL_LEAF void load_lanes(const std::int32_t* columns, const row_starts& starts,
                             const typename Level::keys& products, int longest, typename Level::keys* keys) {
  using vector = typename Level::keys;
  vector position{};
  int first = 0;
  for (; first < longest; first += quad_lanes) {
    vector block[quad_lanes];
    for (int index = 0; index < quad_lanes; ++index) {
      Level::load_quads(block[index], columns + first, starts.data() + index);
    }
    transpose_quads(block, std::make_index_sequence<Level::lanes>{});
    for (int index = 0; index < quad_lanes; ++index, position += 1) {
      keys[first + index] = block[index] << short_row_bits | position | vector(position >= products);
    }
  }
  for (; first < padded_length(longest); ++first) keys[first] = vector{} + padding_key;
}

template <std::size_t First, class Keys>
ROWMILL_LEAF void store_quad(const Keys& keys, std::uint32_t* to) {
  quad part;
  shuffle<First, First + 1, First + 2, First + 3>(part, keys, keys);
  std::memcpy(to, &part, sizeof part);
}

template <class Keys, std::size_t... Lane>
ROWMILL_LEAF void store_quads(const Keys* block, const row_starts& starts, std::uint32_t* order,
                              std::index_sequence<Lane...> /*lanes*/) {
  (store_quad<Lane / quad_lanes * quad_lanes>(block[Lane % quad_lanes], order + starts[Lane]), ...);
}

/// Writes the lanes back as one list. A row's padding lands on later rows, at positions no later than its
/// own, so going backwards through the positions and forwards through the rows overwrites all of it.
template <class Level>
ROWMILL_LEAF void store_lanes(const typename Level::keys* keys, const row_starts& starts, int longest,
                              std::uint32_t* order) {
  for (int first = (longest - 1) & -quad_lanes; first >= 0; first -= quad_lanes) {
    typename Level::keys block[quad_lanes];
    for (int index = 0; index < quad_lanes; ++index) block[index] = keys[first + index];
    transpose_quads(block, std::make_index_sequence<Level::lanes>{});
    store_quads(block, starts, order + first, std::make_index_sequence<Level::lanes>{});
  }
}

/// Finds the length of each row of C, and writes the list's order if `ordered`.
template <class Level>
ROWMILL_LEAF void sort_run(const short_run& run, const product_list& list, bool ordered,
                           typename Level::keys& row_lengths) {
  using vector = typename Level::keys;
  const row_starts& starts = run.starts;
  const int longest = run.longest;
  vector start;
  vector end;
  std::memcpy(&start, starts.data(), sizeof start);
  std::memcpy(&end, starts.data() + 1, sizeof end);

  vector keys[short_row_products];
  load_lanes<Level>(list.columns, starts, end - start, longest, keys);
  sort_lanes<Level>(keys, longest);

  // The padding counts as one more column, in the rows that have any. g++ 11 crashes on a comparison here.
  vector lengths = -((end - start - static_cast<std::uint32_t>(longest)) >> 31);
  vector previous = vector{} + padding_key;
  for (int position = 0; position < longest; ++position) {
    const vector column = keys[position] >> short_row_bits;
    const vector is_new = vector(column == previous) + 1;
    keys[position] = (start + (keys[position] & (short_row_products - 1))) * 2 + is_new;
    lengths += is_new;
    previous = column;
  }
  row_lengths = lengths;
  if (ordered) store_lanes<Level>(keys, starts, longest, list.order);
}

template <class Level>
ROWMILL_LEAF std::int64_t compute_run(task& work, std::int64_t row, std::int64_t limit) {
  const product_list& list = work.space.list;
  const bool counts = work.kind == phase::count;
  const row_run rows{row, std::min<std::int64_t>(Level::lanes, limit - row),
                     std::min<std::int64_t>(list.capacity, Level::lanes * short_row_products),
                     work.a_jumps_about};
  entry_starts entries;
  const std::int64_t listed = work.sums.list_rows(work.window, work.values, rows, list, entries);
  short_run run;
  find_run(work.window.a.offsets + row, rows.count, listed, entries, Level::lanes, run);
  typename Level::keys lengths;
  sort_run<Level>(run, list, !counts, lengths);

  std::int64_t slot = work.slot;
  if (counts) {
    std::int64_t* ends = work.counted_offsets + row + 1;
    for (int lane = 0; lane < run.rows; ++lane) ends[lane] = slot += lengths[lane];
  } else {
    const slot_range slots{slot, work.c.offsets[row + run.rows] - work.c.offsets[row]};
    work.add_in_order(run.starts[Level::lanes], slots);
    slot += slots.count;
  }
  work.slot = slot;
  return run.rows;
}

}  // namespace

std::int64_t short_rows(task& work, std::int64_t row, std::int64_t limit) {
  return dispatch_level(
      work.level, [&]<class Level>(Level) { return compiled<Level, compute_run<Level>>(work, row, limit); });
}

}  // namespace rowmill::spgemm::cpu
