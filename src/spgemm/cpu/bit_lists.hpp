// Reading a word of a bitmap back as a sorted list.
#pragma once

#include <bit>
#include <cstdint>

#include "spgemm/cpu/vector_levels.hpp"

namespace rowmill::spgemm::cpu {

/// What `pack_flags` takes for a set bit.
inline constexpr std::uint8_t raised_flag = UINT8_MAX;

/// Lists the set bits and returns how many there are. The first `Blind` are written whether they are set or
/// not, which costs less than a mispredicted branch.
template <class Level, int Blind>
ROWMILL_LEAF int list_few_bits(std::uint64_t bits, std::int32_t first, std::int32_t* list) {
  const int count = std::popcount(bits);
  if (count > Blind) {
    Level::list_bits(bits, first, list);
    return count;
  }
  for (int index = 0; index < Blind; ++index, bits &= bits - 1) {
    list[index] = static_cast<std::int32_t>(static_cast<std::uint32_t>(first) + std::countr_zero(bits));
    asm("" : "+r"(bits));  // Packing these into a vector would cost more than the stores.
  }
  return count;
}

}  // namespace rowmill::spgemm::cpu
