// Counter-based random numbers (Philox-4x32 with ten rounds). A stream is a pure function of a seed and an
// index, so a kernel makes one where it needs it, and gets the same numbers on every executor. Floating-point
// results use only operations that IEEE 754 fixes, with each fused multiply-add written out.
#pragma once

#include <rowmill/core/macros.hpp>

#include <array>
#include <cmath>
#include <cstdint>

namespace rowmill {
namespace detail {

using philox_block = std::array<std::uint32_t, 4>;

ROWMILL_FUNCTION inline philox_block philox(philox_block block, std::uint64_t key) {
  auto low_key = static_cast<std::uint32_t>(key);
  auto high_key = static_cast<std::uint32_t>(key >> 32);
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * block[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * block[2];
    block = {
        static_cast<std::uint32_t>(second >> 32) ^ block[1] ^ low_key, static_cast<std::uint32_t>(second),
        static_cast<std::uint32_t>(first >> 32) ^ block[3] ^ high_key, static_cast<std::uint32_t>(first)};
    low_key += 0x9E3779B9;
    high_key += 0xBB67AE85;
  }
  return block;
}

/// The natural logarithm of a positive number, within a few units in the last place. The CPU's and the GPU's
/// own differ in their last bit.
ROWMILL_FUNCTION inline double portable_log(double number) {
  int exponent = 0;
  double fraction = std::frexp(number, &exponent);
  if (fraction < 0.7071067811865476) {
    fraction *= 2;
    --exponent;
  }
  const double ratio = (fraction - 1) / (fraction + 1);  // The logarithm is twice its atanh.
  const double square = ratio * ratio;
  double series = 0;
  for (const double coefficient : {2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9,
                                   2.0 / 7, 2.0 / 5, 2.0 / 3, 2.0}) {
    series = std::fma(series, square, coefficient);
  }
  return std::fma(static_cast<double>(exponent), 0.6931471805599453, ratio * series);
}

}  // namespace detail

class random_stream {
 public:
  /// Streams with different seeds or indices are independent.
  ROWMILL_FUNCTION random_stream(std::uint64_t seed, std::int64_t index)
      : seed_{seed}, index_{static_cast<std::uint64_t>(index)} {}

  ROWMILL_FUNCTION std::uint32_t urand() {
    if (drawn_ % 4 == 0) {
      const std::uint64_t counter = drawn_ / 4;
      block_ = detail::philox({static_cast<std::uint32_t>(counter), static_cast<std::uint32_t>(counter >> 32),
                               static_cast<std::uint32_t>(index_), static_cast<std::uint32_t>(index_ >> 32)},
                              seed_);
    }
    ++drawn_;
    const std::uint32_t word = block_[0];
    block_ = {block_[1], block_[2], block_[3], 0};  // An index that varied would keep it out of registers.
    return word;
  }

  ROWMILL_FUNCTION std::uint64_t urand64() {
    const std::uint64_t low = urand();
    return low | (std::uint64_t{urand()} << 32);
  }

  /// Uniform in [0, bound), without bias. A bound of 0 stands for 2^64.
  ROWMILL_FUNCTION std::uint64_t urand64(std::uint64_t bound) {
    if (bound == 0) return urand64();
    const std::uint64_t uneven = (~bound + 1) % bound;
    std::uint64_t drawn = urand64();
    while (drawn < uneven) drawn = urand64();
    return drawn % bound;
  }

  /// Uniform in [0, 1).
  ROWMILL_FUNCTION float frand() { return static_cast<float>(urand() >> 8) * 0x1p-24F; }
  ROWMILL_FUNCTION double drand() { return static_cast<double>(urand64() >> 11) * 0x1p-53; }

  /// Uniform in [low, high).
  ROWMILL_FUNCTION float frand(float low, float high) { return stretch(frand(), low, high); }
  ROWMILL_FUNCTION double drand(double low, double high) { return stretch(drand(), low, high); }

  /// Normally distributed, by the polar method.
  ROWMILL_FUNCTION double normal(double mean = 0, double deviation = 1) {
    while (true) {
      const double x = drand(-1, 1);
      const double y = drand(-1, 1);
      const double square = std::fma(x, x, y * y);
      if (square > 0 && square < 1) {
        return std::fma(x * std::sqrt(-2 * detail::portable_log(square) / square), deviation, mean);
      }
    }
  }

 private:
  template <class Real>
  ROWMILL_FUNCTION static Real stretch(Real unit, Real low, Real high) {
    const Real result = std::fma(unit, high, std::fma(-unit, low, low));
    return low <= result && result < high ? result : low;  // Rounding can reach either end.
  }

  std::uint64_t seed_;
  std::uint64_t index_;
  std::uint64_t drawn_ = 0;
  detail::philox_block block_{};
};

}  // namespace rowmill
