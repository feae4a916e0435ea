// Turns the sum s of a row x and a column y, which is in double, into their score:
//
//   cosine    s / (√(Σx²·Σy²) + shrink)
//   Tversky   s / (α·Σx² + β·Σy² + shrink − (α + β − 1)·s); Jaccard's has α = β = 1, and Dice's ½
//   Pearson   (n·s − Σx·Σy) / √((n·Σx² − (Σx)²)·(n·Σy² − (Σy)²))
//
// For whole numbers only the root and the quotient round, so a score such as 4/5 is the nearest double to it.
// The row and the column may change places.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "spgemm/kernels.hpp"
#include "spgemm/operand/lines.hpp"

namespace rowmill::spgemm {

/// Says whether a row of A and a column of B store a position in common, or D stores their entry.
struct shared_positions {
  sparse::sorted_rows a{any_csr_view{}};
  sparse::sorted_rows b{any_csr_view{}};
  sparse::sorted_rows b_columns{any_csr_view{}};  ///< The transpose of B, or nothing.
  sparse::sorted_rows d{any_csr_view{}};          ///< Or nothing.

  /// `line` is the column's number in B as prepared.
  [[nodiscard]] ROWMILL_FUNCTION bool operator()(std::int64_t row, std::int64_t column,
                                                 std::int64_t line) const {
    if (d.bounds.rows > 0 && d.find(row, column).found) return true;
    const auto length = [](const sparse::sorted_rows& rows, std::int64_t at) {
      return rows.bounds[at + 1] - rows.bounds[at];
    };
    const bool by_column = b_columns.bounds.rows > 0 && length(b_columns, line) < length(a, row);
    const sparse::sorted_rows& walked = by_column ? b_columns : a;
    const std::int64_t own = by_column ? line : row;
    for (std::int64_t entry = walked.bounds[own]; entry < walked.bounds[own + 1]; ++entry) {
      if ((by_column ? a.find(row, walked.columns[entry]) : b.find(walked.columns[entry], line)).found)
        return true;
    }
    return false;
  }
};

/// The numbers in a score's formula.
struct score_parameters {
  double shrink = 0;
  double alpha = 1;
  double beta = 1;
  double excess = 1;          ///< α + β − 1.
  double lowest = -HUGE_VAL;  ///< Of its range, where rounding could leave that.
  bool is_at_most_one = true;
  bool has_positive_divisor = true;
};

struct score_stage {
  score_kind kind = score_kind::dot;  ///< Its formula, so `jaccard` for Dice's and Tversky's too.
  score_parameters parameters{};
  double length = 0;      ///< n.
  bool in_float = false;  ///< Scores are rounded to float, and still held in double.
  bool has_fill = false;  ///< Some sums are of pairs that share a position only since a line was filled.
  bool may_drop = false;  ///< That, or some are of lines with no score.
  bool is_panel = false;  ///< An exact 0 may push out an entry of another panel.
  line_statistics rows{};
  line_statistics columns{};
  column_labels labels{};
  shared_positions share{};

  // The three formulas, for lines that were not scaled apart. Of all but Jaccard's divisor, the root is still
  // to be taken.
  template <score_kind Kind>
  [[nodiscard]] ROWMILL_FUNCTION double dividend(double sum, double row_sum, std::int64_t line) const {
    return Kind == score_kind::pearson ? (length * sum) - (row_sum * columns.sums[line]) : sum;
  }
  template <score_kind Kind>
  [[nodiscard]] ROWMILL_FUNCTION double divisor(double sum, double row_squares, std::int64_t line) const {
    return Kind == score_kind::jaccard
               ? (parameters.alpha * row_squares) + (parameters.beta * columns.squares[line]) +
                     parameters.shrink - (parameters.excess * sum)
               : row_squares * columns.squares[line];
  }
  template <score_kind Kind>
  [[nodiscard]] ROWMILL_FUNCTION double formula(double sum, double row_squares, double row_sum,
                                                std::int64_t line) const {
    const double below = divisor<Kind>(sum, row_squares, line);
    return dividend<Kind>(sum, row_sum, line) /
           (Kind == score_kind::jaccard ? below : sqrt(below) + parameters.shrink);
  }

  /// Whether every sum has a score, which `formula` gives.
  [[nodiscard]] ROWMILL_FUNCTION bool is_plain() const {
    return !may_drop && labels.count == 0 && follows_formula();
  }

  /// Whether `formula` gives the scores that there are.
  [[nodiscard]] ROWMILL_FUNCTION bool follows_formula() const {
    return !has_exponents() && parameters.has_positive_divisor;
  }

  /// Calls `use` with the kind as a constant.
  template <class Use>
  ROWMILL_FUNCTION auto with_kind(Use use) const {  // NOLINT(modernize-use-nodiscard): it may return nothing.
    if (kind == score_kind::cosine) return use(std::integral_constant<score_kind, score_kind::cosine>{});
    if (kind == score_kind::jaccard) return use(std::integral_constant<score_kind, score_kind::jaccard>{});
    return use(std::integral_constant<score_kind, score_kind::pearson>{});
  }

  [[nodiscard]] ROWMILL_FUNCTION double sum_of_row(std::int64_t row) const {
    return kind == score_kind::pearson ? rows.sums[row] : 0;
  }

  static constexpr double near_one = 0.999;

  /// Brings a score into its range. What is within the sum's rounding of ±1 is ±1, as that of equal lines is.
  [[nodiscard]] ROWMILL_FUNCTION double settle(double score, std::int64_t row, std::int64_t line) const {
    if (fabs(score) > near_one) [[unlikely]] {
      const std::int64_t terms =
          rows.counts[row] < columns.counts[line] ? rows.counts[row] : columns.counts[line];
      const double rounding = static_cast<double>(terms + 4) * 0x1p-52;
      if (parameters.is_at_most_one ? fabs(score) >= 1 - rounding
                                    : fabs(score - 1) <= rounding * fmax(1.0, parameters.excess))
        score = copysign(1.0, score);
    }
    return settle_far_from_one(score);
  }

  [[nodiscard]] ROWMILL_FUNCTION double settle_far_from_one(double score) const {
    return rounded(score < parameters.lowest ? parameters.lowest : score);
  }

  [[nodiscard]] ROWMILL_FUNCTION double rounded(double score) const {
    return (in_float ? static_cast<float>(score) : score) + 0.0;
  }

  [[nodiscard]] ROWMILL_FUNCTION bool is_defined(std::int64_t row, std::int64_t line) const {
    return line >= 0 && rows.squares[row] != 0 && columns.squares[line] != 0;
  }

  [[nodiscard]] ROWMILL_FUNCTION bool has_exponents() const {
    return rows.exponents != nullptr || columns.exponents != nullptr;
  }

  /// Of a pair with no shared position: minus the product of their tilts. An exact 0 comes as −0, which no
  /// other score is, so that it can take part in selection and be dropped afterwards.
  [[nodiscard]] ROWMILL_FUNCTION double unshared(std::int64_t row, std::int64_t line) const {
    if (std::isnan(rows.squares[row]) || std::isnan(columns.squares[line])) return NAN;
    double score = kind == score_kind::pearson ? -(rows.tilts[row] * columns.tilts[line]) : 0;
    if (fabs(score) >= 1 - 0x1p-48) score = copysign(1.0, score);
    score = rounded(score);
    return score == 0 ? -0.0 : score;
  }

  struct in_row {
    const score_stage& all;
    std::int64_t row;

    template <class Value>
    ROWMILL_FUNCTION bool operator()(std::int64_t column, Value& value) const {
      if constexpr (std::is_same_v<Value, double>) {
        const std::int64_t line = all.labels.find(column);
        if (!all.is_defined(row, line) || (all.has_fill && !all.share(row, column, line))) return false;
        value = all.settle(of_sum(value, line), row, line);
      }
      return true;
    }

    [[nodiscard]] ROWMILL_FUNCTION double of_sum(double sum, std::int64_t line) const {
      const double squares = all.rows.squares[row];
      if (all.follows_formula())
        return all.with_kind([&](auto known) {
          return all.formula<decltype(known)::value>(sum, squares, all.sum_of_row(row), line);
        });
      const int of_row = all.rows.exponents != nullptr ? all.rows.exponents[row] : 0;
      const int of_column = all.columns.exponents != nullptr ? all.columns.exponents[line] : 0;
      const score_parameters& given = all.parameters;
      const double shrink = ldexp(given.shrink, -of_row - of_column);
      if (all.kind == score_kind::cosine) return sum / (sqrt(squares * all.columns.squares[line]) + shrink);
      const double below = ldexp(given.alpha * squares, of_row - of_column) +
                           ldexp(given.beta * all.columns.squares[line], of_column - of_row) + shrink -
                           (given.excess * sum);
      return below == 0 ? 0 : sum / below;
    }
  };

  template <class Value>
  [[nodiscard]] ROWMILL_FUNCTION in_row for_row(std::int64_t row) const {
    return {*this, row};
  }
};

/// Drops the pairs that `score_stage::unshared` marked.
struct padding_stage {
  template <class Value>
  ROWMILL_FUNCTION bool operator()(std::int64_t /*column*/, const Value& value) const {
    if constexpr (std::is_same_v<Value, double>) return value != 0 || !std::signbit(value);
    return true;
  }

  template <class Value>
  [[nodiscard]] ROWMILL_FUNCTION padding_stage for_row(std::int64_t /*row*/) const {
    return {};
  }
};

}  // namespace rowmill::spgemm
