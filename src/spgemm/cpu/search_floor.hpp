// A bar before anything is verified. A cell bounds its pair's sum from below too, and so its merit; the k-th
// greatest of those bounds is a merit that k points are sure to reach.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "spgemm/cpu/scratch_array.hpp"
#include "spgemm/cpu/select_best.hpp"
#include "spgemm/search/search.hpp"

namespace rowmill::spgemm::search {

/// The inverse of `request::demand_of`. Every merit, or a Euclidean distance's square, is a ratio of two
/// linear forms.
class merit_bound {
 public:
  merit_bound() = default;

  merit_bound(const request& all, std::int64_t row) {
    constexpr double margin = 0x1p-18;
    const query_plan& plan = all.plans[row];
    const double unit = 1 / plan.scale;
    if (!is_distance(all.kind)) {
      const double scale = all.stages.weights.rows[all.rows.first + row];
      const score_parameters& given = all.stages.score.parameters;
      const double squares =
          all.kind == measure::sum ? 0 : all.stages.score.rows.squares[all.rows.first + row];
      above_ = {unit * all.alpha * scale * (1 - margin)};
      if (all.kind == measure::sum) below_ = {0, all.stages.weights.shrink * scale, 1};
      if (all.kind == measure::cosine_score) below_ = {0, given.shrink, std::sqrt(squares)};
      if (all.kind == measure::tversky_score)
        below_ = {-given.excess * unit, given.beta * (1 + margin),
                  ((given.alpha * squares) + given.shrink) * (1 + margin)};
    } else if (is_angular(all.kind)) {
      above_ = {unit, -plan.shape.key, -1 - margin};
    } else {
      above_ = {2 * unit, -1 - margin, (-plan.shape.size * (1 + margin)) - min_trusted_size};
      if (is_binary(all.kind)) below_ = {all.kind == measure::jaccard ? -unit : 0, 1, plan.shape.size};
    }
  }

  /// For a point with this key whose cell is truly worth so many units, or more.
  [[nodiscard]] double at(double units, double key) const {
    return above_.at(units, key) / below_.at(units, key);
  }

  /// What such a bound says of the merit.
  static double merit_of(measure kind, double bound) {
    if (!is_distance(kind)) return bound - 0x1p-140;  // A float may underflow.
    return kind == measure::euclidean ? -std::sqrt(-bound) : bound;
  }

 private:
  struct linear_form {
    double per_unit = 0;
    double per_key = 0;
    double constant = 0;

    [[nodiscard]] double at(double units, double key) const {
      return (per_unit * units) + (per_key * key) + constant;
    }
  };

  linear_form above_{};
  linear_form below_{.constant = 1};
};

/// A number that k of those added reach. They are kept as their leading 32 bits, and a few are selected from
/// at once, by vectors, which costs far less than a heap's mispredicted branches.
class kth_greatest {
 public:
  kth_greatest(const cpu_executor& exec, std::int64_t k)
      : k_{k},
        capacity_{capacity_for(k)},
        numbers_{exec, 2 * (capacity_ + cpu::overrun)},
        select_{cpu::dispatch_level(vector_level_of(exec), []<class Level>(Level) {
          return cpu::compiled<Level, cpu::list_candidates<Level>>;
        })} {}

  static std::size_t bytes_for(std::int64_t k) {
    return 2 * (capacity_for(k) + cpu::overrun) * sizeof(std::int32_t);
  }

  void clear() {
    count_ = 0;
    least_ = INT32_MIN;
  }

  /// Returns whether it is time to `settle`.
  bool add(double number) {
    const auto bits = static_cast<std::int32_t>(std::bit_cast<std::uint64_t>(number) >> 32U);
    numbers_[count_] = bits < 0 ? bits ^ INT32_MAX : bits;
    count_ += numbers_[count_] > least_ ? 1 : 0;
    return count_ == capacity_;
  }

  /// −∞ while there are fewer than k.
  double settle() {
    if (count_ < k_) return -HUGE_VAL;
    cpu::digit_range range;
    for (const std::int32_t digit : numbers_.first(count_))
      range = {std::min(range.low, digit), std::max(range.high, digit)};
    std::int32_t* positions = numbers_.data() + capacity_ + cpu::overrun;
    const std::int64_t reaching = select_(numbers_.data(), count_, k_, &range, positions);
    least_ = range.low;
    // Those that tie with the k-th are all alike, so they fill the places that the greater ones leave.
    count_ = 0;
    for (std::int64_t at = 0; at < reaching; ++at) {
      numbers_[count_] = numbers_[positions[at]];
      count_ += numbers_[count_] > least_ ? 1 : 0;
    }
    std::fill(numbers_.data() + std::min(count_, k_), numbers_.data() + k_, least_);
    count_ = k_;
    const std::uint64_t bits =
        least_ < 0 ? (std::uint64_t{static_cast<std::uint32_t>(least_ ^ INT32_MAX)} << 32U) | UINT32_MAX
                   : static_cast<std::uint64_t>(least_) << 32U;
    return std::bit_cast<double>(bits);
  }

 private:
  static std::int64_t capacity_for(std::int64_t k) { return k + (k / 2) + 12; }

  std::int64_t k_;
  std::int64_t capacity_;
  cpu::scratch_array<std::int32_t> numbers_;  // And then room for their positions.
  decltype(&cpu::list_candidates<cpu::baseline_level>) select_;
  std::int64_t count_ = 0;
  std::int32_t least_ = INT32_MIN;
};

}  // namespace rowmill::spgemm::search
