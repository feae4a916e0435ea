#include "support/reference_scores.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <utility>

#include "support/reference_arithmetic.hpp"

namespace rowmill::test {
namespace {

using reference::times;
using line = std::map<std::int64_t, double>;

int exponent_of(const line& values) {
  double largest = 0;
  for (const double value : values | std::views::values) largest = std::max(largest, std::abs(value));
  int exponent = 0;
  std::frexp(largest, &exponent);
  return exponent;
}

/// Σx or Σx², in units of 2^−62 of that power of 2^exponent.
__int128 fixed_sum(const line& values, int exponent, int power) {
  __int128 sum = 0;
  for (const double value : values | std::views::values) {
    const double fraction = std::ldexp(value, -exponent);
    sum += static_cast<std::int64_t>(std::ldexp(power == 2 ? times(fraction, fraction) : fraction, 62));
  }
  return sum;
}

double sum_of(const line& values, int power) {
  const int exponent = exponent_of(values);
  const __int128 sum = fixed_sum(values, exponent, power);
  const double high = std::ldexp(static_cast<double>(sum >> 31), -31);
  return std::ldexp(high + std::ldexp(static_cast<double>(sum & INT32_MAX), -62), power * exponent);
}

double value_nearest_mean(const line& values, std::int64_t length) {
  const int exponent = exponent_of(values);
  const auto fixed_mean = fixed_sum(values, exponent, 1) / length;
  const double mean = std::ldexp(static_cast<double>(fixed_mean), exponent - 62);
  double below = -HUGE_VAL;
  double above = HUGE_VAL;
  for (const double value : values | std::views::values)
    value <= mean ? below = std::max(below, value) : above = std::min(above, value);
  return mean - below <= above - mean ? below : above;
}

}  // namespace

scored_line::scored_line(line given, std::int64_t length, score_kind kind) : values{std::move(given)} {
  if (!std::ranges::all_of(values, [](const auto& entry) { return std::isfinite(entry.second); })) {
    squares = NAN;
    return;
  }
  if (std::abs(exponent_of(values)) > 150) exponent = exponent_of(values);
  for (double& value : values | std::views::values) value = std::ldexp(value, -exponent);
  squares = sum_of(values, 2);
  if (kind != score_kind::pearson) return;

  const auto n = static_cast<double>(length);
  double shift = 0;
  sum = sum_of(values, 1);
  if (times(2 * sum, sum) > times(n, squares)) {
    shift = value_nearest_mean(values, length);
    for (std::int64_t at = 0; shift != 0 && at < length; ++at) values[at] -= shift;
    sum = sum_of(values, 1);
  }
  squares = times(n, sum_of(values, 2)) - times(sum, sum);
  if (squares > 0) tilt = (sum + times(n, shift)) / std::sqrt(squares);
  tilt = std::bit_cast<double>(std::bit_cast<std::uint64_t>(tilt) & ~std::uint64_t{3});
}

double reference_scorer::of_shared(const scored_line& x, const scored_line& y) const {
  const bool x_is_shorter = x.values.size() < y.values.size();
  const line& shorter = x_is_shorter ? x.values : y.values;
  const line& longer = x_is_shorter ? y.values : x.values;
  double sum = 0;
  for (const auto& [at, value] : shorter) {
    if (const auto other = longer.find(at); other != longer.end()) sum += times(value, other->second);
  }
  const score_kind kind = options.score;
  if (kind == score_kind::pearson) sum = times(static_cast<double>(length), sum) - times(x.sum, y.sum);
  const int apart = x.exponent - y.exponent;
  const double shrink = std::ldexp(options.shrink.value_or(0).value().real(), -x.exponent - y.exponent);
  const double alpha = kind == score_kind::dice ? 0.5 : options.tversky_alpha.value().real();
  const double beta = kind == score_kind::dice ? 0.5 : options.tversky_beta.value().real();
  const double below = kind == score_kind::cosine || kind == score_kind::pearson
                           ? std::sqrt(times(x.squares, y.squares)) + shrink
                           : std::ldexp(times(alpha, x.squares), apart) +
                                 std::ldexp(times(beta, y.squares), -apart) + shrink -
                                 times(alpha + beta - 1, sum);
  double score = below == 0 ? 0 : sum / below;
  const double rounding = std::ldexp(static_cast<double>(shorter.size() + 4), -52);
  if (kind == score_kind::tversky ? std::abs(score - 1) <= times(rounding, std::max(1.0, alpha + beta - 1))
                                  : std::abs(score) >= 1 - rounding)
    score = std::copysign(1.0, score);
  if (kind == score_kind::jaccard && score < -1.0 / 3) score = -1.0 / 3;
  return rounded(score) + 0.0;
}

double reference_scorer::of_unshared(const scored_line& x, const scored_line& y) const {
  if (std::isnan(x.squares) || std::isnan(y.squares)) return NAN;
  const double score = -times(x.tilt, y.tilt);
  if (std::abs(score) >= 1 - 0x1p-48) return std::copysign(1.0, score);
  return rounded(score) == 0 ? -0.0 : rounded(score);
}

}  // namespace rowmill::test
