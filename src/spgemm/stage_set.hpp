// The steps that may follow a product's sums, in the order of docs/contract.md.
#pragma once

#include <rowmill/core/macros.hpp>

#include <initializer_list>

namespace rowmill::spgemm {

enum class stage {
  scale,       ///< α.
  add,         ///< β·D.
  saturate,    ///< Integers that may have wrapped get their exact values, or the nearest that fit.
  mask,        ///< Plain or complemented.
  allow,       ///< Columns, by a vector.
  band,        ///< `triangle` and `drop_diagonal`.
  score,       ///< Of the sum and its two lines.
  distance,    ///< Between the two lines, for all pairs. It reads the lines, so only a search computes it.
  weights,     ///< `row_scale` and `column_scale`.
  relative,    ///< Measures each row, for a threshold that is relative to that.
  threshold,   ///< Absolute, or what `relative` made of it.
  drop_zeros,  ///< Of either sign.
  per_column,  ///< Selection by columns, whose outcome a first sweep has found.
  top_k,       ///< By rows.
  unshared,    ///< Brings in the scores of pairs with no shared position, where they count.
  padding,     ///< Drops those of them that are exactly 0.
  overflow,    ///< Refuses a kept integer that does not fit.
};

class stage_set {
 public:
  constexpr stage_set() = default;
  ROWMILL_FUNCTION constexpr stage_set(stage one) : bits_{1U << static_cast<unsigned>(one)} {}
  constexpr stage_set(std::initializer_list<stage> some) {
    for (const stage one : some) bits_ |= stage_set{of(one)}.bits_;
  }

  [[nodiscard]] ROWMILL_FUNCTION constexpr bool empty() const { return bits_ == 0; }
  [[nodiscard]] ROWMILL_FUNCTION constexpr bool has(stage one) const { return has_any(of(one)); }
  [[nodiscard]] ROWMILL_FUNCTION constexpr bool has_any(stage_set some) const {
    return (bits_ & some.bits_) != 0;
  }
  [[nodiscard]] ROWMILL_FUNCTION constexpr bool within(stage_set some) const {
    return (bits_ & ~some.bits_) == 0;
  }

  /// Those that come before a stage.
  [[nodiscard]] constexpr stage_set before(stage one) const { return of_bits(bits_ & (of(one).bits_ - 1)); }

  constexpr void set(stage one, bool active) { *this = active ? *this | one : *this - one; }

  friend constexpr stage_set operator|(stage_set one, stage_set two) {
    return of_bits(one.bits_ | two.bits_);
  }
  friend constexpr stage_set operator&(stage_set one, stage_set two) {
    return of_bits(one.bits_ & two.bits_);
  }
  friend constexpr stage_set operator-(stage_set one, stage_set two) {
    return of_bits(one.bits_ & ~two.bits_);
  }

 private:
  ROWMILL_FUNCTION static constexpr stage_set of_bits(unsigned bits) {
    stage_set made;
    made.bits_ = bits;
    return made;
  }
  ROWMILL_FUNCTION static constexpr stage_set of(stage one) {
    return of_bits(1U << static_cast<unsigned>(one));
  }

  unsigned bits_ = 0;
};

/// They drop an entry for where it is.
inline constexpr stage_set position_stages{stage::mask, stage::allow, stage::band};

/// They drop an entry for its value.
inline constexpr stage_set value_stages{stage::score,      stage::relative,   stage::threshold,
                                        stage::drop_zeros, stage::per_column, stage::top_k};

/// One pass over a window's entries applies any of these.
inline constexpr stage_set filter_stages = position_stages | (value_stages - stage::relative) |
                                           stage_set{stage::scale, stage::weights, stage::padding};

}  // namespace rowmill::spgemm
