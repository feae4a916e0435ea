// Sorts a short row with AVX-512. The row lies in a few vectors, so one comparison of each counts the columns
// below an entry's, and only one loop depends on the row's length.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace rowmill::sparse {

inline constexpr int sorted_lanes = 16;

/// The row has at most `Vectors * sorted_lanes` entries. If a column repeats, it changes nothing and returns
/// false.
template <int Vectors, class Value>
[[gnu::target("avx512f,bmi2,popcnt")]] bool sort_in_vectors(std::int32_t* columns, Value* values,
                                                            int length) {
  constexpr int most = Vectors * sorted_lanes;
  constexpr int parts = sizeof(Value) / sizeof(std::int32_t);  // Of a value.
  const auto lanes_of = [](int count, int vector) {
    const int left = count - (vector * sorted_lanes);
    return static_cast<__mmask16>(left >= sorted_lanes ? 0xffff : left <= 0 ? 0 : (1 << left) - 1);
  };
  __m512i keys[Vectors];
  alignas(__m512i) std::int32_t own[most];
  unsigned falls = 0;
  for (int vector = 0; vector < Vectors; ++vector) {
    const std::int32_t* first = columns + (vector * sorted_lanes);
    keys[vector] = _mm512_mask_loadu_epi32(_mm512_set1_epi32(INT32_MAX), lanes_of(length, vector), first);
    _mm512_store_epi32(own + (vector * sorted_lanes), keys[vector]);
    const __mmask16 with_next = lanes_of(length - 1, vector);
    falls |=
        _mm512_mask_cmpgt_epi32_mask(with_next, keys[vector], _mm512_maskz_loadu_epi32(with_next, first + 1));
  }
  if (falls == 0) return true;
  alignas(__m512i) Value held[most];
  for (int vector = 0; values != nullptr && vector < parts * Vectors; ++vector) {
    _mm512_store_epi32(
        reinterpret_cast<__m512i*>(held) + vector,
        _mm512_maskz_loadu_epi32(lanes_of(parts * length, vector),
                                 reinterpret_cast<std::int32_t*>(values) + (vector * sorted_lanes)));
  }

  int all_ranks = 0;
  for (int entry = 0; entry < length; ++entry) {
    const __m512i column = _mm512_set1_epi32(own[entry]);
    int rank = 0;
    for (const __m512i& some : keys) rank += std::popcount(unsigned{_mm512_cmplt_epi32_mask(some, column)});
    all_ranks += rank;
    columns[rank] = own[entry];
    if (values != nullptr) values[rank] = held[entry];
  }
  if (2 * all_ranks == length * (length - 1)) return true;  // Equal columns share the lower rank.
  std::copy_n(own, length, columns);
  if (values != nullptr) std::copy_n(held, length, values);
  return false;
}

/// The same for any row; false if it is too long.
template <class Value>
bool sort_in_vectors(std::int32_t* columns, Value* values, std::int64_t length) {
  const auto count = static_cast<int>(length);
  if (length <= sorted_lanes) return sort_in_vectors<1>(columns, values, count);
  if (length <= 2 * sorted_lanes) return sort_in_vectors<2>(columns, values, count);
  if (length <= 4 * sorted_lanes) return sort_in_vectors<4>(columns, values, count);
  if (length <= 6 * sorted_lanes) return sort_in_vectors<6>(columns, values, count);
  return length <= 10 * sorted_lanes && sort_in_vectors<10>(columns, values, count);
}

}  // namespace rowmill::sparse
