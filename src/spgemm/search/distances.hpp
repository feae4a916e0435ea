// The distance of two lines x and y from their sizes X and Y, and from s, a sum over the positions that they
// share:
//
//   Euclidean     √(X + Y − 2s)           s = Σxy
//   Manhattan     X + Y − 2s              s = Σ min(|x|, |y|), where the signs agree
//   cosine        1 − s / √(XY)
//   correlation   1 − s / √(XY) + the product of their keys
//   Jaccard       (X + Y − 2s) / (X + Y − s)
//   Dice          (X + Y − 2s) / (X + Y)
//
// Each falls as s rises. Where a formula cancels, the distance is summed from the differences instead.
#pragma once

#include "spgemm/search/lines.hpp"

namespace rowmill::spgemm::search {

/// Squares below this may have underflowed.
inline constexpr double min_trusted_size = 0x1p-800;

/// The distance at s = 0, from the query's shape and the point's key. No pair with s ≤ 0 is nearer.
ROWMILL_FUNCTION inline double distance_apart(measure kind, const line_shape& query, double key) {
  if (kind == measure::manhattan) return query.size + key;
  if (kind == measure::euclidean) return query.size + key < min_trusted_size ? 0 : sqrt(query.size + key);
  return kind == measure::correlation ? fmin(fmax(1 + (query.key * key), 0.0), 2.0) : 1;
}

/// One term of s.
ROWMILL_FUNCTION inline double shared_term(measure kind, double x, double x_unit, double y, double y_unit) {
  if (is_binary(kind)) return static_cast<double>(x != 0 && y != 0);
  if (kind == measure::manhattan) return (x > 0) == (y > 0) ? fmin(fabs(x), fabs(y)) : 0;
  return (x * x_unit) * (y * y_unit);
}

struct line_pair {
  const real_rows& queries;
  index_range left;
  const line_shape& query;
  const real_rows& points;
  index_range right;
  const line_shape& point;
  double length;

  /// Whether they are equal, and their distance is not defined.
  [[nodiscard]] ROWMILL_FUNCTION bool are_equal_without_distance(measure kind) const {
    return kind >= measure::cosine && query.size == 0 && point.size == 0 && query.pivot == point.pivot &&
           query.unit == point.unit;
  }

  [[nodiscard]] ROWMILL_FUNCTION double distance(measure kind, double sum) const {
    const double sizes = query.size + point.size;
    if (kind == measure::euclidean && sizes < min_trusted_size) return by_differences(kind);
    if (are_equal_without_distance(kind)) return 0;
    const double apart = distance_apart(kind, query, point.key);
    if (sum == 0) return apart;
    const double unshared = sizes - (2 * sum);
    if (is_binary(kind)) return unshared / (kind == measure::dice ? sizes : sizes - sum);
    if (is_angular(kind)) return sum > 0 ? fmin(angle(sum), 2.0) : fmin(fmax(angle(sum), apart), 2.0);
    // Sums of m terms are off by m·2^-53 of the sizes, which must stay below 10^-10 of what is left.
    const double cancels_below = fmax(0x1p-6, static_cast<double>(left.size() + right.size()) * 0x1p-18);
    if (sum > 0 && unshared < sizes * cancels_below) return by_differences(kind);
    return kind == measure::euclidean ? sqrt(unshared) : unshared;
  }

 private:
  [[nodiscard]] ROWMILL_FUNCTION double by_differences(measure kind) const {
    constexpr double magnifier = 0x1p600;
    double sum = 0;
    double magnified = 0;
    for_each_stored(queries, left, points, right, [&](double x, double y) {
      sum += kind == measure::manhattan ? fabs(x - y) : (x - y) * (x - y);
      magnified += ((x - y) * magnifier) * ((x - y) * magnifier);
    });
    if (kind == measure::manhattan) return sum;
    return sum < min_trusted_size ? sqrt(magnified) / magnifier : sqrt(sum);
  }

  /// 1 − cos θ is also half the squared distance of the two unit vectors.
  [[nodiscard]] ROWMILL_FUNCTION double angle(double sum) const {
    constexpr double cancels_below = 0x1p-20;
    constexpr double max_offset = 16;
    constexpr double rounding_noise = 0x1p-90;  // What is left of parallel lines.
    const double offset = query.key * point.key;
    const double found = 1 + offset - (sum / sqrt(query.size * point.size));
    if (found >= cancels_below && fabs(offset) <= max_offset) return found;
    const auto squared = [&](double x, double y) {
      const double difference = query.standardised(x) - point.standardised(y);
      return difference * difference;
    };
    double squares = 0;
    const std::int64_t stored =
        for_each_stored(queries, left, points, right, [&](double x, double y) { squares += squared(x, y); });
    squares += (length - static_cast<double>(stored)) * squared(0, 0);
    return squares < rounding_noise ? 0 : squares / 2;
  }
};

}  // namespace rowmill::spgemm::search
