#include "spgemm/cpu/short_rows.hpp"

#include "spgemm/cpu/sorting_networks.hpp"

namespace rowmill::spgemm::cpu {
namespace {

using tuning::short_row_bits;
using tuning::short_row_products;

/// Rows move between lists and lanes four keys at a time, which every level shuffles cheaply.
using quad = baseline_level::keys;
constexpr int quad_lanes = baseline_level::lanes;

/// Where each lane's row begins in the list; the last element is where all end.
using row_starts = std::array<std::uint32_t, most_lanes + 1>;

/// Transposes the 4 x 4 blocks of four vectors.
template <class Keys, std::size_t... Lane>
ROWMILL_LEAF void transpose_quads(Keys* keys, std::index_sequence<Lane...> /*lanes*/) {
  constexpr std::size_t lanes = sizeof...(Lane);
  Keys pairs[quad_lanes];
  for (int half = 0; half < quad_lanes; half += 2) {
    const Keys& even = keys[half];
    const Keys& odd = keys[half + 1];
    pairs[half] = __builtin_shufflevector(even, odd, (Lane / 4 * 4 + Lane % 4 / 2 + Lane % 2 * lanes)...);
    pairs[half + 1] =
        __builtin_shufflevector(even, odd, (Lane / 4 * 4 + 2 + Lane % 4 / 2 + Lane % 2 * lanes)...);
  }
  for (std::ptrdiff_t half = 0; half < 2; ++half) {
    const Keys& low = pairs[half];
    const Keys& high = pairs[half + 2];
    keys[2 * half] = __builtin_shufflevector(low, high, (Lane / 4 * 4 + Lane % 2 + Lane % 4 / 2 * lanes)...);
    keys[2 * half + 1] =
        __builtin_shufflevector(low, high, (Lane / 4 * 4 + 2 + Lane % 2 + Lane % 4 / 2 * lanes)...);
  }
}

/// Lists the columns of as many rows as are short, and returns the most products that one of them has.
template <int Lanes, class Index>
ROWMILL_LEAF int list_rows(const window_patterns& window, std::int64_t row, std::int64_t end_row,
                           segment* segments, const product_list& list, row_starts& starts, short_run& run) {
  const right_pattern b = window.b;
  const std::int64_t* offsets = window.a.offsets + row;
  const auto rows = static_cast<int>(std::min<std::int64_t>(Lanes, end_row - row));
  const Index* named = static_cast<const Index*>(window.a.columns) + offsets[0];
  const std::int64_t entries = std::min(offsets[rows] - offsets[0], tuning::batch_entries);
  const std::int64_t room = std::min<std::int64_t>(list.capacity, std::int64_t{Lanes} * short_row_products);
  std::int32_t* columns = list.columns;

  std::array<std::uint32_t, tuning::batch_entries + 1> before;  // The products before each entry.
  before[0] = 0;
  std::int64_t listed = 0;
  for (std::int64_t products = 0; listed < entries; ++listed) {
    const segment found = whole_row(b, named[listed]);
    if (products + found.length > room) break;
    list_columns(b, found, columns + products);
    segments[listed] = found;
    products += found.length;
    before[listed + 1] = static_cast<std::uint32_t>(products);
  }

  std::uint32_t longest = 0;
  std::uint32_t start = 0;
  int lane = 0;
  for (; lane < rows && offsets[lane + 1] - offsets[0] <= listed; ++lane) {
    const std::uint32_t end = before[offsets[lane + 1] - offsets[0]];
    if (end - start > short_row_products) break;
    longest = std::max(longest, end - start);
    starts[lane] = std::exchange(start, end);
  }
  run.rows = lane;
  run.products = static_cast<int>(start);
  for (; lane <= Lanes; ++lane) starts[lane] = start;
  return static_cast<int>(longest);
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

/// Writes the lanes back as one list. A row's padding lands on later rows, at positions no later than its
/// own, so going backwards through the positions and forwards through the rows overwrites all of it.
template <class Level>
ROWMILL_LEAF void store_lanes(const typename Level::keys* keys, const row_starts& starts, int longest,
                              std::uint32_t* order) {
  for (int first = (longest - 1) & -quad_lanes; first >= 0; first -= quad_lanes) {
    typename Level::keys block[quad_lanes];
    for (int index = 0; index < quad_lanes; ++index) block[index] = keys[first + index];
    transpose_quads(block, std::make_index_sequence<Level::lanes>{});
#pragma GCC unroll 16
    for (int lane = 0; lane < Level::lanes; ++lane) {
      const auto& from = block[lane % quad_lanes];
      const int at = lane / quad_lanes * quad_lanes;
      const quad part{from[at], from[at + 1], from[at + 2], from[at + 3]};
      std::memcpy(order + first + starts[lane], &part, sizeof part);
    }
  }
}

template <class Level>
ROWMILL_LEAF void sort_short_rows(const window_patterns& window, std::int64_t row, std::int64_t end_row,
                                  segment* segments, const product_list& list, bool ordered, short_run& run) {
  using vector = typename Level::keys;
  row_starts starts;
  const int longest =
      window.a.wide_columns
          ? list_rows<Level::lanes, std::int64_t>(window, row, end_row, segments, list, starts, run)
          : list_rows<Level::lanes, std::int32_t>(window, row, end_row, segments, list, starts, run);
  vector start;
  vector end;
  std::memcpy(&start, starts.data(), sizeof start);
  std::memcpy(&end, starts.data() + 1, sizeof end);

  vector keys[short_row_products];
  load_lanes<Level>(list.columns, starts, end - start, longest, keys);
  sort_lanes<Level>(keys, longest);

  // The padding counts as one more column, in the rows that have any.
  vector lengths = vector(end - start < static_cast<std::uint32_t>(longest));
  vector previous = vector{} + padding_key;
  for (int position = 0; position < longest; ++position) {
    const vector column = keys[position] >> short_row_bits;
    const vector is_new = vector(column == previous) + 1;
    keys[position] = (start + (keys[position] & (short_row_products - 1))) * 2 + is_new;
    lengths += is_new;
    previous = column;
  }
  std::memcpy(run.lengths.data(), &lengths, sizeof lengths);
  if (ordered) store_lanes<Level>(keys, starts, longest, list.order);
}

}  // namespace

short_row_sorter short_row_sorter_for(vector_level level) {
  return dispatch_level(level, []<class Level>(Level) -> short_row_sorter {
    return Level::template compiled<sort_short_rows<Level>>;
  });
}

}  // namespace rowmill::spgemm::cpu
