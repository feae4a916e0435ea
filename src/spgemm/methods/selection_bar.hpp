// Fused top-k beside filters. Once a row has k entries, the worst of them is a bar, and a few multiplications
// show that most sums stay below it. Only the others go through the filters.
#pragma once

#include <cmath>
#include <cstdint>

#include "spgemm/methods/selective.hpp"

namespace rowmill::spgemm {

template <class Real, score_kind Kind>
class selection_bar {
 public:
  /// It excludes nothing until it is raised.
  ROWMILL_FUNCTION selection_bar(const epilogue& filters, std::int64_t row) : score_{filters.score} {
    if constexpr (Kind == score_kind::dot) {
      if (filters.active.has(stage::scale)) alpha_ = filters.scale.for_row<Real>(row).alpha;
    } else {
      row_squares_ = score_.rows.squares[row];
      row_sum_ = score_.sum_of_row(row);
    }
  }

  ROWMILL_FUNCTION void raise_to(Real worst) {
    if constexpr (Kind == score_kind::dot) {
      bar_ = worst;
    } else if (worst == 1 && score_.parameters.is_at_most_one) {
      bar_ = HUGE_VAL;
    } else {
      // A score near 1 may be made 1. The margins cover the roundings, and keep the square from underflowing.
      const double low = (worst > score_stage::near_one ? score_stage::near_one : worst) -
                         (fabs(worst) * 0x1p-40) - 0x1p-300;
      bar_ = Kind == score_kind::jaccard ? low : low * fabs(low);
      shrunk_ = low * score_.parameters.shrink;
    }
  }

  /// Whether an entry that is to the right of all those kept is sure to be turned away.
  [[nodiscard]] ROWMILL_FUNCTION bool excludes(Real sum, std::int64_t line) const {
    if constexpr (Kind == score_kind::dot) {
      return alpha_ * sum <= bar_;
    } else {
      double above = score_.dividend<Kind>(sum, row_sum_, line);
      if constexpr (Kind == score_kind::cosine) above -= shrunk_;
      return (Kind == score_kind::jaccard ? above : above * fabs(above)) <
             bar_ * score_.divisor<Kind>(sum, row_squares_, line);
    }
  }

 private:
  const score_stage& score_;
  Real alpha_ = 1;
  Real bar_ = NAN;
  double shrunk_ = 0;  // The part of a cosine's dividend that `shrink` takes at the bar.
  double row_squares_ = 0;
  double row_sum_ = 0;
};

/// Calls `function<Real, Kind>()` for a request that has filters.
template <class Function>
void dispatch_bar(const epilogue& filters, type_id type, Function function) {
  if (filters.active.has(stage::score)) {
    const score_kind kind = filters.score.kind;
    if (kind == score_kind::cosine) return function.template operator()<double, score_kind::cosine>();
    if (kind == score_kind::jaccard) return function.template operator()<double, score_kind::jaccard>();
    function.template operator()<double, score_kind::pearson>();
  } else if (type == type_id::float64) {
    function.template operator()<double, score_kind::dot>();
  } else {
    function.template operator()<float, score_kind::dot>();
  }
}

}  // namespace rowmill::spgemm
