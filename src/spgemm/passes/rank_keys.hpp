// The order of top-k as an order of integers, which serves every type of value, and the CPU's way to select
// by it.
#pragma once

#include <rowmill/core/macros.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace rowmill::spgemm {

/// NaN is the least, and the two zeros are equal.
ROWMILL_FUNCTION inline std::int64_t rank_key(std::int64_t value) { return value; }
ROWMILL_FUNCTION inline std::int64_t rank_key(double value) {
  std::int64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  const std::int64_t size = bits & INT64_MAX;
  constexpr std::int64_t infinity = std::int64_t{0x7ff} << 52;
  const std::int64_t sign = bits >> 63;
  return size > infinity ? INT64_MIN : (size ^ sign) - sign;
}
ROWMILL_FUNCTION inline std::int64_t rank_key(float value) { return rank_key(double{value}); }

/// Where an entry stands among those of its row or its column.
struct entry_rank {
  std::int64_t key;
  std::int64_t index;

  [[nodiscard]] ROWMILL_FUNCTION bool precedes(entry_rank other) const {
    // One comparison, since a branch on keys would be mispredicted.
    return static_cast<int>(key > other.key) + static_cast<int>(key >= other.key) +
               static_cast<int>(index < other.index) >
           1;
  }
};

/// The rank of the key that is the `wanted`-th from 1, with its position for an index. `side` has room for as
/// many keys. It is a quickselect in which no loop over the keys branches on them.
inline entry_rank select_key(std::span<const std::int64_t> keys, std::int64_t wanted, std::int64_t* side) {
  std::uint64_t scrambled = 0;
  for (std::span<const std::int64_t> open = keys;;) {
    const auto sample = [&] {
      scrambled += 0x9e3779b97f4a7c15U;
      return open[(scrambled >> 32U) * open.size() >> 32U];
    };
    const auto [low, high] = std::minmax({sample(), sample()});
    const std::int64_t pivot =
        5 * wanted < std::ssize(open) ? std::max(high, sample()) : std::clamp(sample(), low, high);
    std::int64_t greater = 0;
    for (const std::int64_t key : open) greater += key > pivot ? 1 : 0;
    std::int64_t equal = 0;
    if (wanted > greater) {
      for (const std::int64_t key : open) equal += key == pivot ? 1 : 0;
    }
    if (wanted > greater && wanted <= greater + equal) {
      std::int64_t position = 0;
      for (wanted -= greater; wanted > 0; ++position) wanted -= keys[position] == pivot ? 1 : 0;
      return {pivot, position - 1};
    }
    // A key's complement turns the order round.
    const std::int64_t flip = wanted <= greater ? 0 : -1;
    if (flip != 0) wanted -= greater + equal;
    std::int64_t* next = side;
    for (const std::int64_t key : open) {
      *next = key;
      next += (key ^ flip) > (pivot ^ flip) ? 1 : 0;
    }
    open = {side, next};
  }
}

}  // namespace rowmill::spgemm
