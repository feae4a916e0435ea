// Reads up to eight digits as one 64-bit word. A loop over digits would mispredict its end at most numbers,
// since the indices in a file vary in length.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace rowmill::io {

struct digit_run {
  static constexpr int longest = sizeof(std::uint64_t);

  int length = 0;
  std::int64_t value = 0;

  /// `longest` bytes must be readable.
  [[gnu::always_inline]] static digit_run starting_at(const char* text) {
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    std::uint64_t word = 0;
    std::memcpy(&word, text, sizeof(word));
    if constexpr (std::endian::native == std::endian::big) word = __builtin_bswap64(word);
    word ^= each_byte * '0';
    // A byte above 9 reaches the high half when 6 is added. Its carry can spoil only later bytes.
    const int length = std::countr_zero((word | (word + each_byte * 6)) & (each_byte * 0xf0)) / 8;
    if (length == 0) return {};
    word <<= 8 * (longest - length);  // What follows the digits drops out, and leading zeros come in.
    const std::uint64_t pairs = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    const std::uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
    return {length, static_cast<std::uint32_t>(fours * 10'000 + (fours >> 32))};
  }
};

}  // namespace rowmill::io
