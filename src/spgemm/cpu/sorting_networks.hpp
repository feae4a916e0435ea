// Sorting without branches. Keys lie in an array of vectors, and each lane of that array is one list, so a
// comparison is one minimum and one maximum for all lists at once. Merging the lanes then sorts one long
// list.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <utility>

#include "spgemm/cpu/vector_levels.hpp"

namespace rowmill::spgemm::cpu {

/// Sorts after every key. Lists are padded with it.
inline constexpr std::uint32_t padding_key = UINT32_MAX;

namespace networks {

/// Networks are unrolled for every multiple of `step` up to `largest`; longer lists are merged from those.
inline constexpr int step = 4;
inline constexpr int largest = 32;
/// The vectors that the last steps of a merge hold in registers.
inline constexpr int held = 8;

struct network {
  std::array<std::array<int, 2>, largest * largest / 4> pairs{};
  std::size_t size = 0;
};

/// Batcher's odd-even merge of `length` keys, `stride` apart, without the pairs that reach `keys` or beyond.
constexpr void add_merge(network& result, int keys, int first, int length, int stride) {
  const auto add = [&](int low) {
    if (low + stride < keys) result.pairs[result.size++] = {low, low + stride};
  };
  if (2 * stride >= length) return add(first);
  add_merge(result, keys, first, length, 2 * stride);
  add_merge(result, keys, first + stride, length, 2 * stride);
  for (int low = first + stride; low + stride < first + length; low += 2 * stride) add(low);
}

/// Depth first, so that few keys are live at a time.
constexpr void add_sort(network& result, int keys, int first, int length) {
  if (length == 1 || first >= keys) return;
  add_sort(result, keys, first, length / 2);
  add_sort(result, keys, first + length / 2, length / 2);
  if (first + length / 2 < keys) add_merge(result, keys, first, length, 1);
}

template <int Keys>
inline constexpr network network_for = [] {
  network result;
  add_sort(result, Keys, 0, largest);
  return result;
}();

template <class Keys>
ROWMILL_LEAF void order(Keys& low, Keys& high) {
  const Keys left = low;
  const Keys right = high;
  low = left < right ? left : right;
  high = left < right ? right : left;
}

template <class Level, int Length, std::size_t... Pair>
ROWMILL_LEAF void apply_pairs(typename Level::keys* keys, std::index_sequence<Pair...> /*pairs*/) {
  constexpr const network& chosen = network_for<Length>;
  (order(keys[chosen.pairs[Pair][0]], keys[chosen.pairs[Pair][1]]), ...);
}

template <class Level, int Length = step>
ROWMILL_LEAF void apply_network(typename Level::keys* keys, int length) {
  if (length <= Length) {
    apply_pairs<Level, Length>(keys, std::make_index_sequence<network_for<Length>.size>{});
  } else if constexpr (Length < largest) {
    apply_network<Level, Length + step>(keys, length);
  }
}

/// The steps of a bitonic merge among `Count` vectors that lie `stride` apart.
template <int Count, class Keys>
ROWMILL_LEAF void merge_in_registers(Keys* keys, std::ptrdiff_t stride) {
  Keys loaded[Count];
#pragma GCC unroll 8
  for (int index = 0; index < Count; ++index) loaded[index] = keys[index * stride];
#pragma GCC unroll 3
  for (int level = std::countr_zero(unsigned{Count}) - 1; level >= 0; --level) {
#pragma GCC unroll 8
    for (int index = 0; index < Count; ++index) {
      if ((index >> level & 1) == 0) order(loaded[index], loaded[index | 1 << level]);
    }
  }
#pragma GCC unroll 8
  for (int index = 0; index < Count; ++index) keys[index * stride] = loaded[index];
}

template <int Count, class Keys>
ROWMILL_LEAF void merge_pass(Keys* keys, int length, int& run) {
  const int stride = run / Count;
  for (int first = 0; first < length; first += run) {
    for (int index = first; index < first + stride; ++index) merge_in_registers<Count>(keys + index, stride);
  }
  run = stride;
}

/// Sorts each bitonic run of `run` vectors, a power of two.
template <class Level>
ROWMILL_LEAF void sort_bitonic(typename Level::keys* keys, int length, int run) {
  while (run >= held) merge_pass<held>(keys, length, run);
  if (run == 4) merge_pass<4>(keys, length, run);
  if (run == 2) merge_pass<2>(keys, length, run);
}

/// Orders each lane of `low` with the lane of `high` whose number differs by the bits `Flip`.
template <int Flip, class Keys, std::size_t... Lane>
ROWMILL_LEAF void order_across(Keys& low, Keys& high, std::index_sequence<Lane...> /*lanes*/) {
  constexpr std::size_t upper = std::bit_floor(unsigned{Flip});
  constexpr std::size_t lanes = sizeof...(Lane);
  Keys smaller = low;
  Keys larger;
  shuffle<(Lane ^ Flip)...>(larger, high, high);
  order(smaller, larger);
  shuffle<((Lane ^ Flip) + ((Lane & upper) != 0 ? lanes : 0))...>(high, smaller, larger);
  shuffle<(Lane + ((Lane & upper) != 0 ? lanes : 0))...>(low, smaller, larger);
}

template <class Level, int Distance>
ROWMILL_LEAF void order_within(typename Level::keys& keys) {
  if constexpr (Distance > 0) {
    typename Level::keys copy = keys;
    order_across<Distance>(keys, copy, std::make_index_sequence<Level::lanes>{});
    order_within<Level, Distance / 2>(keys);
  }
}

}  // namespace networks

/// The vectors that `sort_lanes` needs for lists of `length` keys.
constexpr int padded_length(int length) {
  return length <= networks::largest ? (length + networks::step - 1) / networks::step * networks::step
                                     : static_cast<int>(std::bit_ceil(static_cast<unsigned>(length)));
}

/// Sorts each lane of `length` vectors, which are followed by padding up to `padded_length(length)`.
template <class Level>
ROWMILL_LEAF void sort_lanes(typename Level::keys* keys, int length) {
  using namespace networks;
  for (int first = 0; first < length; first += largest) {
    compiled<Level, apply_network<Level>>(keys + first, std::min(largest, length - first));
  }
  const int padded = padded_length(length);
  for (int run = 2 * largest; run <= padded; run *= 2) {
    for (int first = 0; first < padded; first += run) {
      for (int low = first, high = first + run - 1; low < high; ++low, --high) order(keys[low], keys[high]);
    }
    compiled<Level, sort_bitonic<Level>>(keys, padded, run / 2);
  }
}

/// Merges sorted lanes into one list, which runs down the first lane, then the second, and so on.
/// `length` is a power of two, and at least 2.
template <class Level, int Merged = 2>
ROWMILL_LEAF void merge_lanes(typename Level::keys* keys, int length) {
  using namespace networks;
  for (int low = 0, high = length - 1; low < high; ++low, --high) {
    typename Level::keys front = keys[low];
    typename Level::keys back = keys[high];
    order_across<Merged - 1>(front, back, std::make_index_sequence<Level::lanes>{});
    order_within<Level, Merged / 4>(front);
    order_within<Level, Merged / 4>(back);
    keys[low] = front;
    keys[high] = back;
  }
  compiled<Level, sort_bitonic<Level>>(keys, length, length);
  if constexpr (Merged < Level::lanes) merge_lanes<Level, 2 * Merged>(keys, length);
}

}  // namespace rowmill::spgemm::cpu
