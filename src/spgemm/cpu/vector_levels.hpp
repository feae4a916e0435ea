// One type for each level of vector instructions. A leaf is written once, as an inline template, and
// `compiled<Level, leaf>` is that leaf built with the level's instructions. Only what portable vectors cannot
// say is written for each level.
#pragma once

#include <rowmill/core/executor.hpp>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

/// Goes before a leaf and all that it calls, which take on the instructions of the function they end up in.
#define ROWMILL_LEAF [[gnu::always_inline]] inline

namespace rowmill::spgemm::cpu {

/// Sets each lane of `to` from the lanes of `low` and then of `high`, numbered through both. `to` may be
/// either.
template <std::size_t... Lane, class To, class From>
ROWMILL_LEAF void shuffle(To& to, const From& low, const From& high) {
#if __has_builtin(__builtin_shufflevector)
  to = __builtin_shufflevector(low, high, Lane...);
#else  // g++ 11, whose shuffle keeps the number of lanes.
  constexpr std::size_t lanes = sizeof low / sizeof low[0];
  if constexpr (sizeof(To) == sizeof(From))
    to = __builtin_shuffle(low, high, From{Lane...});
  else
    to = To{(Lane < lanes ? low[Lane % lanes] : high[Lane % lanes])...};
#endif
}

/// Columns in a word of a bitmap.
inline constexpr int word_bits = 64;
/// The most keys in any level's vector.
inline constexpr int max_lanes = 16;
/// Leaves write whole vectors, so their lists have room for this many elements past the last.
inline constexpr std::int64_t overrun = 128;

struct baseline_level {
  static constexpr int lanes = 4;
  using keys [[gnu::vector_size(16)]] = std::uint32_t;

  template <auto Leaf, class Result, class... Arguments>
  [[gnu::flatten, gnu::noinline]] static Result call(Arguments... arguments) {
    return Leaf(arguments...);
  }

  /// Fills each four lanes from `columns`, at every fourth of `starts`.
  static void load_quads(keys& to, const std::int32_t* columns, const std::uint32_t* starts) {
    std::memcpy(&to, columns + starts[0], sizeof to);
  }

  static bool is_zero(const keys& all) { return (all[0] | all[1] | all[2] | all[3]) == 0; }

  /// Fills the lanes from 16-bit numbers, with their signs.
  static void load_shorts(keys& to, const std::int16_t* numbers) {
    for (int lane = 0; lane < lanes; ++lane) to[lane] = static_cast<std::uint32_t>(numbers[lane]);
  }

  /// One bit for each lane that, as a signed number, is above the bound.
  static unsigned lanes_above(const keys& all, std::int32_t bound) {
    unsigned bits = 0;
    for (int lane = 0; lane < lanes; ++lane)
      bits |= (static_cast<std::int32_t>(all[lane]) > bound ? 1U : 0U) << lane;
    return bits;
  }

  /// One bit for each of 64 flags, which are 0 or 255.
  static std::uint64_t pack_flags(const std::uint8_t* flags) {
    std::uint64_t packed = 0;
    for (int first = 0; first < word_bits; first += 8) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, flags + first, 8);
      if constexpr (std::endian::native == std::endian::big) eight = __builtin_bswap64(eight);
      packed |= ((eight & 0x8040201008040201) * 0x0101010101010101 >> 56) << first;
    }
    return packed;
  }

  /// One bit for each of 64 words, set unless the word is 0.
  static std::uint64_t pack_nonzero(const std::uint64_t* words) {
    std::uint64_t packed = 0;
    for (int index = word_bits - 1; index >= 0; --index) packed = packed * 2 + (words[index] != 0 ? 1 : 0);
    return packed;
  }

  /// Lists the positions of the set bits, counted from `first`. It may write up to 64 numbers.
  static void list_bits(std::uint64_t bits, std::int32_t first, std::int32_t* list) {
    for (; bits != 0; bits &= bits - 1) *list++ = first + std::countr_zero(bits);
  }
};

#ifdef __x86_64__
#define ROWMILL_AVX2 gnu::target("avx2,bmi,bmi2,popcnt")
#define ROWMILL_AVX512 gnu::target("avx2,bmi,bmi2,popcnt,avx512f,avx512vl,avx512bw,avx512dq,avx512cd")

/// For each byte, the positions of its set bits.
inline constexpr auto bits_of_bytes = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned bits = byte, listed = 0; bits != 0; bits &= bits - 1) {
      table[byte][listed++] = static_cast<std::uint8_t>(std::countr_zero(bits));
    }
  }
  return table;
}();

struct avx2_level {
  static constexpr int lanes = 8;
  using keys [[gnu::vector_size(32), gnu::aligned(32)]] = std::uint32_t;

  template <auto Leaf, class Result, class... Arguments>
  [[ROWMILL_AVX2, gnu::flatten, gnu::noinline]] static Result call(Arguments... arguments) {
    return Leaf(arguments...);
  }

  [[ROWMILL_AVX2]] static void load_quads(keys& to, const std::int32_t* columns,
                                          const std::uint32_t* starts) {
    to = keys(_mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(columns + starts[4]),
                                  reinterpret_cast<const __m128i*>(columns + starts[0])));
  }

  [[ROWMILL_AVX2]] static bool is_zero(const keys& all) {
    return _mm256_testz_si256(__m256i(all), __m256i(all)) != 0;
  }

  [[ROWMILL_AVX2]] static void load_shorts(keys& to, const std::int16_t* numbers) {
    to = keys(_mm256_cvtepi16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(numbers))));
  }

  [[ROWMILL_AVX2]] static unsigned lanes_above(const keys& all, std::int32_t bound) {
    return _mm256_movemask_ps(
        _mm256_castsi256_ps(_mm256_cmpgt_epi32(__m256i(all), _mm256_set1_epi32(bound))));
  }

  [[ROWMILL_AVX2]] static std::uint64_t pack_flags(const std::uint8_t* flags) {
    const auto* halves = reinterpret_cast<const __m256i*>(flags);
    const auto low = static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_loadu_si256(halves)));
    const auto high = static_cast<std::uint32_t>(_mm256_movemask_epi8(_mm256_loadu_si256(halves + 1)));
    return low | std::uint64_t{high} << 32;
  }

  [[ROWMILL_AVX2]] static std::uint64_t pack_nonzero(const std::uint64_t* words) {
    std::uint64_t zeros = 0;
    for (int first = 0; first < word_bits; first += 4) {
      const __m256i four = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words + first));
      const __m256i is_zero = _mm256_cmpeq_epi64(four, _mm256_setzero_si256());
      zeros |= static_cast<std::uint64_t>(_mm256_movemask_pd(_mm256_castsi256_pd(is_zero))) << first;
    }
    return ~zeros;
  }

  [[ROWMILL_AVX2]] static void list_bits(std::uint64_t bits, std::int32_t first, std::int32_t* list) {
    __m256i start = _mm256_set1_epi32(first);
    for (int shift = 0; shift < word_bits; shift += 8) {
      const auto byte = static_cast<std::uint8_t>(bits >> shift);
      const __m256i positions = _mm256_cvtepu8_epi32(_mm_loadu_si64(bits_of_bytes[byte].data()));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(list), _mm256_add_epi32(start, positions));
      start = _mm256_add_epi32(start, _mm256_set1_epi32(8));
      list += std::popcount(byte);
    }
  }
};

struct avx512_level {
  static constexpr int lanes = 16;
  using keys [[gnu::vector_size(64), gnu::aligned(64)]] = std::uint32_t;

  template <auto Leaf, class Result, class... Arguments>
  [[ROWMILL_AVX512, gnu::flatten, gnu::noinline]] static Result call(Arguments... arguments) {
    return Leaf(arguments...);
  }

  [[ROWMILL_AVX512]] static void load_quads(keys& to, const std::int32_t* columns,
                                            const std::uint32_t* starts) {
    avx2_level::keys low;
    avx2_level::keys high;
    avx2_level::load_quads(low, columns, starts);
    avx2_level::load_quads(high, columns, starts + avx2_level::lanes);
    shuffle<0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15>(to, low, high);
  }

  [[ROWMILL_AVX512]] static bool is_zero(const keys& all) {
    return _mm512_test_epi32_mask(__m512i(all), __m512i(all)) == 0;
  }

  [[ROWMILL_AVX512]] static void load_shorts(keys& to, const std::int16_t* numbers) {
    to = keys(_mm512_maskz_cvtepi16_epi32(UINT16_MAX,
                                          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(numbers))));
  }

  [[ROWMILL_AVX512]] static unsigned lanes_above(const keys& all, std::int32_t bound) {
    return _mm512_cmpgt_epi32_mask(__m512i(all), _mm512_set1_epi32(bound));
  }

  [[ROWMILL_AVX512]] static std::uint64_t pack_flags(const std::uint8_t* flags) {
    return _mm512_movepi8_mask(_mm512_loadu_si512(flags));
  }

  [[ROWMILL_AVX512]] static std::uint64_t pack_nonzero(const std::uint64_t* words) {
    std::uint64_t packed = 0;
    for (int first = 0; first < word_bits; first += 8) {
      const __m512i eight = _mm512_loadu_si512(words + first);
      packed |= std::uint64_t{_mm512_test_epi64_mask(eight, eight)} << first;
    }
    return packed;
  }

  [[ROWMILL_AVX512]] static void list_bits(std::uint64_t bits, std::int32_t first, std::int32_t* list) {
    __m512i positions = _mm512_add_epi32(
        _mm512_set1_epi32(first), _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    for (int shift = 0; shift < word_bits; shift += lanes) {
      const auto chosen = static_cast<std::uint16_t>(bits >> shift);
      _mm512_storeu_si512(list, _mm512_maskz_compress_epi32(chosen, positions));
      positions = _mm512_add_epi32(positions, _mm512_set1_epi32(lanes));
      list += std::popcount(chosen);
    }
  }
};
#endif

template <class Level, auto Leaf>
inline constexpr decltype(Leaf) compiled = Level::template call<Leaf>;

/// Calls `function(Level{})`.
template <class Function>
auto dispatch_level([[maybe_unused]] vector_level level, Function&& function) {
#ifdef __x86_64__
  if (level == vector_level::avx512) return function(avx512_level{});
  if (level == vector_level::avx2) return function(avx2_level{});
#endif
  return function(baseline_level{});
}

}  // namespace rowmill::spgemm::cpu
