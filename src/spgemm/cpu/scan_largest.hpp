// Top-k of a row whose sums lie side by side, by vectors. A first pass finds the greatest sum in each of 32
// lanes; at least k sums reach the k-th of those, and few others do. A second pass collects them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>

#include "spgemm/cpu/bit_lists.hpp"
#include "spgemm/cpu/ranking.hpp"
#include "spgemm/cpu/vector_levels.hpp"
#include "spgemm/methods/selection_bar.hpp"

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

template <class Real>
[[gnu::noinline]] void offer_filtered(const window_filters& filters, std::int64_t row,
                                      ranked_entry<Real> entry, ranking<Real>& best) {
  if (filters.keeps(row, entry.column, entry.value)) best.offer(entry);
}

/// Top-k of sums of `marking_plus_times` beside filters, in one pass that also clears them.
template <class Level, class Real, score_kind Kind>
ROWMILL_LEAF void scan_past_bar(Real* sums, std::int64_t columns, const window_filters& filters,
                                std::int64_t row, ranking<Real>& best) {
  using bits = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;
  const Real no_terms = marking_plus_times<Real>::zero();
  selection_bar<Real, Kind> bar{filters.stages, filters.first_row + row};
  const epilogue& stages = filters.stages;
  const bool reads_flags =
      stages.active.has(stage::allow) && !stages.allow.is_transposed && filters.labels.count == 0;
  for (std::int64_t first = 0; first < columns; first += word_bits) {
    std::uint64_t hopeful = 0;
    const auto mark = [&](std::uint64_t count) __attribute__((always_inline)) {
      for (std::uint64_t at = 0; at < count; ++at) {
        const Real sum = sums[first + at];
        const bool has_terms = std::bit_cast<bits>(sum) != std::bit_cast<bits>(no_terms);
        hopeful |= (std::uint64_t{has_terms} & std::uint64_t{!bar.excludes(sum, first + at)}) << at;
      }
    };
    first + word_bits <= columns ? mark(word_bits) : mark(columns - first);
    // Few allowed columns make a low bar, which many others pass.
    if (reads_flags && first + word_bits <= columns) {
      std::uint8_t raised[word_bits];
      for (int at = 0; at < word_bits; ++at)
        raised[at] = stages.allow.flags[first + at] != 0 ? raised_flag : 0;
      hopeful &= Level::pack_flags(raised);
    }
    for (; hopeful != 0; hopeful &= hopeful - 1) {
      const auto column = static_cast<std::int32_t>(first + std::countr_zero(hopeful));
      if (bar.excludes(sums[column], column)) continue;
      offer_filtered(filters, row, {sums[column], column}, best);
      if (best.is_full()) bar.raise_to(best.worst().value);
    }
    std::fill_n(sums + first, word_bits, no_terms);
  }
}

/// The same for a few columns, in any order.
template <class Real, score_kind Kind>
void offer_past_bar(Real* sums, std::span<const std::int32_t> columns, const window_filters& filters,
                    std::int64_t row, ranking<Real>& best) {
  selection_bar<Real, Kind> bar{filters.stages, filters.first_row + row};
  for (const std::int32_t column : columns) {
    const Real sum = std::exchange(sums[column], marking_plus_times<Real>::zero());
    if (bar.excludes(sum, column)) continue;
    offer_filtered(filters, row, {sum, column}, best);
    // A tie may yet come from a lower column.
    if (best.is_full() && best.worst().value > least<Real>)
      bar.raise_to(std::nextafter(best.worst().value, least<Real>));
  }
}

}  // namespace rowmill::spgemm::cpu
