// The contract's scores, a pair at a time. They have the library's bits; spgemm/score_accuracy_test.cpp holds
// those to exact arithmetic.
#pragma once

#include <rowmill/sparse/multiply_options.hpp>

#include <cstdint>
#include <map>

namespace rowmill::test {

/// A row or a column of `length` numbers, scaled and shifted as the contract says.
struct scored_line {
  scored_line(std::map<std::int64_t, double> given, std::int64_t length, score_kind kind);

  std::map<std::int64_t, double> values;
  int exponent = 0;    ///< It was divided by 2^this.
  double squares = 0;  ///< 0 if it has no score.
  double sum = 0;
  double tilt = 0;
};

struct reference_scorer {
  const multiply_options& options;
  std::int64_t length;
  bool in_float;

  [[nodiscard]] double of_shared(const scored_line& x, const scored_line& y) const;

  /// Of lines with no position in common. An exact 0 is −0, which no other score is.
  [[nodiscard]] double of_unshared(const scored_line& x, const scored_line& y) const;

  [[nodiscard]] double rounded(double score) const { return in_float ? static_cast<float>(score) : score; }
};

}  // namespace rowmill::test
