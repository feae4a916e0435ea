// The arithmetic of scores, and of the measures that a threshold is relative to. All is computed
// in double, in the order that docs/contract.md gives, so that every executor has the same bits.
#pragma once

#include <rowmill/core/macros.hpp>
#include <rowmill/sparse/multiply_options.hpp>

#include <cmath>
#include <cstdint>
#include <limits>

namespace rowmill::spgemm {

/// Of a row of op(A) or a column of op(B).
struct line_statistics {
  double size;  ///< The norm, about the mean; for Jaccard's score, its square. If it is 0 there is no score.
  double mean;  ///< 0 unless the score is Pearson's.
};

struct score_formula {
  score_kind kind = score_kind::dot;
  std::int64_t length = 0;  ///< Of a line, with the zeros that it does not store.

  /// Of the line that stores these values.
  template <class Real>
  [[nodiscard]] ROWMILL_FUNCTION line_statistics measure(const Real* values, std::int64_t count) const {
    double mean = 0;
    if (kind == score_kind::pearson) {
      // A constant line's mean may be rounded, which would leave it a variance.
      bool constant = count == length;
      for (std::int64_t at = 0; at < count; ++at) {
        mean += values[at];
        constant &= values[at] == values[0];
      }
      if (constant) return {0, 0};
      mean /= static_cast<double>(length);
    }
    double squares = 0;
    for (std::int64_t at = 0; at < count; ++at) squares += (values[at] - mean) * (values[at] - mean);
    squares += static_cast<double>(length - count) * (mean * mean);
    return {kind == score_kind::jaccard ? squares : sqrt(squares), mean};
  }

  /// The row and the column may change places.
  [[nodiscard]] ROWMILL_FUNCTION double operator()(double sum, line_statistics row,
                                                   line_statistics column) const {
    if (kind == score_kind::jaccard) return sum / (row.size + column.size - sum);
    if (kind == score_kind::pearson) sum -= static_cast<double>(length) * (row.mean * column.mean);
    return sum / (row.size * column.size);
  }

  /// Replaces a sum by its score, and returns whether it has one.
  template <class Real>
  ROWMILL_FUNCTION bool apply(Real& sum, line_statistics row, line_statistics column) const {
    sum = static_cast<Real>((*this)(sum, row, column));
    return row.size != 0 && column.size != 0;
  }
};

/// The measures of a row take its values by rising column, and leave out NaN.
struct sum_measure {
  double value = 0;

  ROWMILL_FUNCTION void add(double next) { value += std::isnan(next) ? 0 : next; }
};

struct max_measure {
  static constexpr double lowest = -std::numeric_limits<double>::infinity();
  double value = lowest;

  ROWMILL_FUNCTION void add(double next) { value = next > value ? next : value; }
};

/// Calls `use` with a measure that has taken no value yet.
template <class Use>
ROWMILL_FUNCTION double with_measure(measure_kind kind, Use use) {
  return kind == measure_kind::sum ? use(sum_measure{}) : use(max_measure{});
}

}  // namespace rowmill::spgemm
