// Top-k of a row whose sums lie side by side, by vectors. A first pass finds the greatest sum in each of 32
// lanes; at least k sums reach the k-th of those, and few others do. A second pass collects them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>

#include "spgemm/cpu/ranking.hpp"
#include "spgemm/cpu/vector_levels.hpp"

namespace rowmill::spgemm::cpu {

inline constexpr int scan_lanes = 32;

/// If it finds that k sums, at most `scan_lanes`, are greater than `zero`, it offers those that matter to the
/// empty `best`, sets all to `zero` and returns true. Otherwise it changes nothing. `columns` is a multiple
/// of `scan_lanes`.
template <class Level, class Value>
ROWMILL_LEAF bool scan_largest(Value* sums, std::int64_t columns, Value zero, ranking<Value>& best) {
  using number = decltype(comparable(zero));
  using numbers [[gnu::vector_size(sizeof(typename Level::keys))]] = number;
  constexpr int width = sizeof(numbers) / sizeof(number);
  constexpr int vectors = scan_lanes / width;
  const numbers zeros = comparable(zero) - numbers{};

  numbers peaks[vectors];
  for (numbers& peak : peaks) peak = zeros;
  for (std::int64_t first = 0; first < columns; first += scan_lanes) {
    for (int part = 0; part < vectors; ++part) {
      numbers some;
      std::memcpy(&some, sums + first + part * width, sizeof some);
      peaks[part] = some > peaks[part] ? some : peaks[part];
    }
  }
  std::array<number, scan_lanes> lanes;
  std::memcpy(lanes.data(), peaks, sizeof lanes);
  const auto kth = lanes.begin() + (best.capacity() - 1);
  std::nth_element(lanes.begin(), kth, lanes.end(), std::greater{});
  if (*kth == comparable(zero)) return false;

  // Columns rise, so a tie with the worst of k never enters.
  number bar = *kth - 1;
  if constexpr (std::is_floating_point_v<number>) bar = std::nextafter(*kth, zero);
  for (std::int64_t first = 0; first < columns; first += scan_lanes) {
    typename Level::keys above{};
    for (int part = 0; part < vectors; ++part) {
      numbers some;
      std::memcpy(&some, sums + first + part * width, sizeof some);
      above |= typename Level::keys(some > bar);
    }
    if (!Level::is_zero(above)) [[unlikely]] {
      for (std::int64_t column = first; column < first + scan_lanes; ++column) {
        if (!(comparable(sums[column]) > bar)) continue;
        best.offer({sums[column], static_cast<std::int32_t>(column)});
        if (best.is_full()) bar = comparable(best.worst().value);
      }
    }
    for (int part = 0; part < vectors; ++part) std::memcpy(sums + first + part * width, &zeros, sizeof zeros);
  }
  return true;
}

template <class Value>
auto scan_largest_for([[maybe_unused]] vector_level level) {
#ifdef __x86_64__
  if (level != vector_level::baseline) return compiled<avx2_level, scan_largest<avx2_level, Value>>;
#endif
  return compiled<baseline_level, scan_largest<baseline_level, Value>>;
}

}  // namespace rowmill::spgemm::cpu
