// The lines that a search compares, and what it knows of each: a query is a row of A, and a point a column of
// B.
#pragma once

#include <cmath>
#include <cstdint>

#include "spgemm/operand/line_sums.hpp"

namespace rowmill::spgemm::search {

/// What is ranked: a product's entries, and then the distances in the order of `metric_kind`.
enum class measure {
  sum,
  cosine_score,
  tversky_score,
  euclidean,
  manhattan,
  cosine,
  correlation,
  jaccard,
  dice
};

ROWMILL_FUNCTION inline bool is_distance(measure kind) { return kind >= measure::euclidean; }
ROWMILL_FUNCTION inline bool is_binary(measure kind) { return kind >= measure::jaccard; }
ROWMILL_FUNCTION inline bool is_angular(measure kind) {
  return kind == measure::cosine || kind == measure::correlation;
}

/// A sorted matrix of float or double.
struct real_rows {
  sparse::row_bounds bounds{};
  sparse::index_reader columns{};
  lines::real_reader values{};

  real_rows() = default;
  explicit real_rows(const any_csr_view& matrix)
      : bounds{sparse::bounds_of(matrix)},
        columns{sparse::columns_of(matrix)},
        values{matrix.values, matrix.value_type == type_id::float64} {}

  ROWMILL_FUNCTION index_range operator[](std::int64_t row) const { return {bounds[row], bounds[row + 1]}; }
};

/// Calls `visit(entry of a, entry of b)` for each position that two rows share, in rising order.
template <class Visit>
ROWMILL_FUNCTION void for_each_shared(const real_rows& a, index_range left, const real_rows& b,
                                      index_range right, Visit visit) {
  constexpr std::int64_t max_merged_skew = 8;
  const auto look_up = [](const real_rows& few, index_range wanted, const real_rows& many, index_range among,
                          auto found) {
    for (std::int64_t entry = wanted.first; entry < wanted.end; ++entry) {
      const std::int64_t column = few.columns[entry];
      among.first = sparse::partition_point(among.first, among.end,
                                            [&](std::int64_t at) { return many.columns[at] < column; });
      if (among.first < among.end && many.columns[among.first] == column) found(entry, among.first);
    }
  };
  if (right.size() > max_merged_skew * left.size()) return look_up(a, left, b, right, visit);
  if (left.size() > max_merged_skew * right.size())
    return look_up(b, right, a, left, [&](std::int64_t of_b, std::int64_t of_a) { visit(of_a, of_b); });
  while (left.size() > 0 && right.size() > 0) {
    const std::int64_t one = a.columns[left.first];
    const std::int64_t other = b.columns[right.first];
    if (one == other) visit(left.first, right.first);
    left.first += one <= other ? 1 : 0;
    right.first += other <= one ? 1 : 0;
  }
}

/// Calls `visit(x, y)` for each position that either of two rows stores, and returns how many there are.
template <class Visit>
ROWMILL_FUNCTION std::int64_t for_each_stored(const real_rows& a, index_range left, const real_rows& b,
                                              index_range right, Visit visit) {
  std::int64_t count = 0;
  for (; left.size() > 0 || right.size() > 0; ++count) {
    const std::int64_t one = left.size() > 0 ? a.columns[left.first] : INT64_MAX;
    const std::int64_t other = right.size() > 0 ? b.columns[right.first] : INT64_MAX;
    const double x = one <= other ? a.values[left.first++] : 0;
    visit(x, other <= one ? b.values[right.first++] : 0);
  }
  return count;
}

struct line_shape {
  /// Σx², Σ|x| or the number of nonzeros; for a correlation Σ(x − x̄)². 0 if the line has no angle or no set.
  double size = 0;
  double unit = 1;    ///< A power of two that keeps the squares of an angle's values in range.
  double factor = 1;  ///< Turns those into what the index sums: it normalises, or applies a scale.
  double key = 0;     ///< A point must share more with a query the greater this is, or the less.

  // For a correlation, x̄ in two parts. That of a full line begins with its first value.
  double pivot = 0;
  double mean = 0;

  [[nodiscard]] ROWMILL_FUNCTION double indexed(measure kind, double value) const {
    return is_binary(kind) ? static_cast<double>(value != 0) : value * unit * factor;
  }

  /// Of the line once it is centred and normalised.
  [[nodiscard]] ROWMILL_FUNCTION double standardised(double value) const {
    return ((value * unit) - pivot - mean) * factor;
  }
};

/// Clears two bits, as `group_by_tilt` needs of what it orders.
ROWMILL_FUNCTION inline double as_key(double number) {
  return detail::same_bits_as<double>(detail::same_bits_as<std::uint64_t>(number) >> 2U << 2U) + 0.0;
}

/// For a cosine or a correlation of lines with `length` numbers. The key of the latter is x̄·√n / √size.
ROWMILL_FUNCTION inline line_shape angular_shape(bool centres, const real_rows& rows, index_range line,
                                                 double length) {
  const auto sum_of = [&](auto term) {
    double sum = 0;
    for (std::int64_t entry = line.first; entry < line.end; ++entry) sum += term(rows.values[entry]);
    return sum;
  };
  double largest = 0;
  for (std::int64_t entry = line.first; entry < line.end; ++entry)
    largest = fmax(largest, fabs(rows.values[entry]));
  line_shape shape{.factor = 0};
  if (largest == 0) return shape;
  constexpr int max_power = 1000;
  const int power = lines::exponent_bias - lines::exponent_of(largest);
  shape.unit = lines::times_power(1, power > max_power ? max_power : power);
  const double unstored = length - static_cast<double>(line.size());
  if (centres && unstored == 0) shape.pivot = rows.values[line.first] * shape.unit;
  const auto shifted = [&](double value) { return (value * shape.unit) - shape.pivot; };
  shape.size = sum_of([&](double value) { return shifted(value) * shifted(value); });
  if (centres) {
    const double sum = sum_of(shifted);
    shape.mean = sum / length;
    const auto deviation = [&](double value) {
      return (shifted(value) - shape.mean) * (shifted(value) - shape.mean);
    };
    // The first form is exact for whole numbers up to the division, which keeps their ties. It may cancel.
    shape.size = 2 * sum * sum <= length * shape.size
                     ? ((length * shape.size) - (sum * sum)) / length
                     : sum_of(deviation) + (unstored * shape.mean * shape.mean);
  }
  if (shape.size == 0) return shape;
  shape.factor = 1 / sqrt(shape.size);
  shape.key = as_key((shape.pivot + shape.mean) * sqrt(length) * shape.factor);
  return shape;
}

ROWMILL_FUNCTION inline line_shape distance_shape(measure kind, const real_rows& rows, std::int64_t row,
                                                  double length) {
  const index_range line = rows[row];
  if (is_angular(kind)) return angular_shape(kind == measure::correlation, rows, line, length);
  double size = 0;
  for (std::int64_t entry = line.first; entry < line.end; ++entry) {
    const double value = rows.values[entry];
    size += is_binary(kind)              ? static_cast<double>(value != 0)
            : kind == measure::manhattan ? fabs(value)
                                         : value * value;
  }
  return {.size = as_key(size), .key = as_key(size)};
}

}  // namespace rowmill::spgemm::search
