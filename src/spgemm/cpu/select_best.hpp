// The k best of a run of values, of equal ones the earlier. The k-th's leading digit is found by bisection,
// each step of which only counts, by vectors. Few values share that digit, and only those are compared whole.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "spgemm/cpu/bit_lists.hpp"
#include "spgemm/cpu/tuning.hpp"
#include "spgemm/stages/top_k.hpp"

namespace rowmill::spgemm::cpu {

/// One thread's, for runs of at most `capacity` values.
struct selection_scratch {
  std::int64_t capacity = 0;
  std::int32_t* digits = nullptr;
  std::int32_t* positions = nullptr;

  /// A longer row goes in runs, whose best meet in a further round.
  static std::int64_t capacity_for(std::int64_t k, std::int64_t longest_row) {
    return k >= longest_row ? 0 : std::min(longest_row, std::max(tuning::selected_run_entries, 2 * k));
  }
  static std::size_t bytes_for(std::int64_t capacity) {
    return capacity == 0 ? 0 : whole_lines(2 * (capacity + overrun) * sizeof(std::int32_t));
  }
  static selection_scratch in(void* memory, std::int64_t capacity) {
    auto* numbers = static_cast<std::int32_t*>(memory);
    return {capacity, numbers, capacity == 0 ? nullptr : numbers + capacity + overrun};
  }
};

/// At least k digits reach `low`, and fewer pass `high`.
struct digit_range {
  std::int32_t low = INT32_MAX;
  std::int32_t high = INT32_MIN;
};

/// Narrows the range, and lists the positions that reach it. `digits` has room to the end of its last word.
template <class Level>
ROWMILL_LEAF std::int64_t list_candidates(std::int32_t* digits, std::int64_t count, std::int64_t k,
                                          digit_range* range, std::int32_t* positions) {
  constexpr int max_steps = 32;
  constexpr int lanes = 16;
  auto [low, high] = *range;
  std::fill_n(digits + count, word_bits, INT32_MIN);
  std::int64_t reaching = count;
  std::uint32_t scrambled = 0;
  for (int step = 0; reaching > k && low < high && step < max_steps; ++step) {
    // A digit that is still open makes the best pivot, since outliers and ties do not mislead it.
    const std::int32_t sample = digits[std::uint64_t{scrambled += 2654435769U} * count >> 32U];
    const auto middle = static_cast<std::int32_t>((std::int64_t{low} + high + 1) >> 1);
    const std::int32_t pivot = sample >= low && sample <= high ? std::max(sample, low + 1) : middle;
    std::int32_t found = 0;
#pragma omp simd reduction(+ : found)
    for (std::int64_t at = 0; at < (count + lanes - 1) / lanes * lanes; ++at)
      found += digits[at] >= pivot ? 1 : 0;
    const bool is_enough = found >= k;
    reaching = is_enough ? found : reaching;
    low = is_enough ? pivot : low;
    high = is_enough ? high : pivot - 1;
  }
  *range = {low, high};

  std::int32_t* next = positions;
  for (std::int64_t first = 0; first < count; first += word_bits) {
    alignas(cache_line) std::uint8_t flags[word_bits];
    for (int at = 0; at < word_bits; ++at) flags[at] = digits[first + at] >= low ? raised_flag : 0;
    next += list_few_bits<Level, 2>(Level::pack_flags(flags), static_cast<std::int32_t>(first), next);
  }
  return reaching;
}

template <class Value>
ROWMILL_LEAF digit_range write_digits(const Value* values, std::int64_t count, rank_order order,
                                      std::int32_t* digits) {
  std::int32_t low = INT32_MAX;
  std::int32_t high = INT32_MIN;
#pragma omp simd reduction(min : low) reduction(max : high)
  for (std::int64_t at = 0; at < count; ++at) {
    digits[at] = order.digit(values[at]);
    low = std::min(low, digits[at]);
    high = std::max(high, digits[at]);
  }
  return {low, high};
}

/// The positions of the best, rising. There are more than k values.
template <class Value>
std::span<const std::int32_t> select_best(std::span<const Value> values, const top_k_stage& top_k,
                                          vector_level level, const selection_scratch& scratch) {
  const auto count = std::ssize(values);
  const auto rank_at = [&](std::int32_t at) { return entry_rank{top_k.order.key(values[at]), at}; };
  std::int32_t* const first = scratch.positions;
  if (top_k.k == 1 && count <= tuning::max_scalar_selected_entries) {
    entry_rank best = rank_at(0);
    for (int at = 1; at < count; ++at) {
      const entry_rank next = rank_at(at);
      best = {std::max(best.key, next.key), next.key > best.key ? at : best.index};
    }
    *first = static_cast<std::int32_t>(best.index);
    return {first, 1};
  }

  digit_range range;
  const std::span<std::int32_t> candidates{
      first, static_cast<std::size_t>(dispatch_level(level, [&]<class Level>(Level) {
        range = compiled<Level, write_digits<Value>>(values.data(), count, top_k.order, scratch.digits);
        return compiled<Level, list_candidates<Level>>(scratch.digits, count, top_k.k, &range, first);
      }))};
  if (std::ssize(candidates) == top_k.k) return candidates;

  // The open ones take the place of the digits that have been read.
  std::int32_t* const open = scratch.digits;
  std::int32_t* end = open;
  for (const std::int32_t at : candidates) {
    const bool is_open = scratch.digits[at] <= range.high;
    *end = at;
    end += is_open ? 1 : 0;
  }
  std::int32_t* const kth = end - 1 - (std::ssize(candidates) - top_k.k);
  if (std::any_of(open, end,
                  [&, key = rank_at(*open).key](std::int32_t at) { return rank_at(at).key != key; }))
    std::nth_element(open, kth, end, [&](std::int32_t at, std::int32_t other) {
      return rank_at(at).precedes(rank_at(other));
    });
  const entry_rank last = rank_at(*kth);
  std::int32_t* kept = first;
  for (const std::int32_t at : candidates) {
    *kept = at;
    kept += last.precedes(rank_at(at)) ? 0 : 1;
  }
  return {first, kept};
}

}  // namespace rowmill::spgemm::cpu
