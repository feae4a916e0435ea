// The stages that follow a product's sums, as one run-time struct that host and device code both take.
//
// A stage that judges or maps each entry by itself is a *filter*. Its `for_row<Value>(row)` gives a functor
// that takes the row's entries by rising column, may change a value, and returns whether the entry stays.
#pragma once

#include <cstdint>

#include "spgemm/stage_set.hpp"
#include "spgemm/stages/allow.hpp"
#include "spgemm/stages/band.hpp"
#include "spgemm/stages/mask.hpp"
#include "spgemm/stages/scale.hpp"
#include "spgemm/stages/score.hpp"
#include "spgemm/stages/threshold.hpp"
#include "spgemm/stages/top_k.hpp"
#include "spgemm/stages/weights.hpp"

namespace rowmill::spgemm {

struct add_stage {
  any_csr_view d{};  ///< Sorted, and without values if β is 0.
  sparse::factor beta{};
  addition_kind addition = addition_kind::plus;
};

struct epilogue {
  stage_set active{};
  scale_stage scale{};
  add_stage add{};
  mask_stage mask{};
  allow_stage allow{};
  band_stage band{};
  score_stage score{};
  weights_stage weights{};
  threshold_stage threshold{};
  column_threshold_stage per_column{};
  top_k_stage top_k{};

  [[nodiscard]] epilogue only(stage_set some) const {
    epilogue fewer = *this;
    fewer.active = some;
    return fewer;
  }

  /// Calls `visit` with each filter among `some`, in their order.
  template <class Visit>
  ROWMILL_FUNCTION void for_each_filter(stage_set some, Visit visit) const {
    if (some.has(stage::scale)) visit(scale);
    if (some.has(stage::mask)) visit(mask);
    if (some.has(stage::allow)) visit(allow);
    if (some.has(stage::band)) visit(band);
    if (some.has(stage::score)) visit(score);
    if (some.has(stage::weights)) visit(weights);
    if (some.has(stage::threshold)) visit(threshold);
    if (some.has(stage::drop_zeros)) visit(drop_zeros_stage{});
    if (some.has(stage::per_column)) visit(per_column);
    if (some.has(stage::padding)) visit(padding_stage{});
  }

  /// Puts one entry through those filters.
  template <class Value>
  ROWMILL_FUNCTION bool keeps(stage_set some, std::int64_t row, std::int64_t column, Value& value) const {
    bool is_kept = true;
    for_each_filter(some, [&](const auto& filter) {
      is_kept = is_kept && filter.template for_row<Value>(row)(column, value);
    });
    return is_kept;
  }
};

/// The filters that read an entry's row or column, and those that change its value.
inline constexpr stage_set positional_filters =
    position_stages | stage_set{stage::score, stage::weights, stage::per_column};
inline constexpr stage_set mapping_filters{stage::scale, stage::score, stage::weights};

}  // namespace rowmill::spgemm
