// `row_scale` and `column_scale`: an entry v becomes v·r·c. Without a score, 1 / (r·c) is the divisor that
// `shrink` is added to, so it becomes v / (1 / (r·c) + shrink).
#pragma once

#include <rowmill/sparse/vector_view.hpp>

#include <cstdint>
#include <type_traits>

#include "sparse/raw_arrays.hpp"

namespace rowmill::spgemm {

/// A vector of float or double. One that is not given is all ones.
struct line_weights {
  const void* data = nullptr;
  bool is_double = false;

  line_weights() = default;
  explicit line_weights(const optional_vector_view& given)
      : data{given.data}, is_double{given.type == type_id::float64} {}

  ROWMILL_FUNCTION double operator[](std::int64_t line) const {
    if (data == nullptr) return 1;
    return is_double ? static_cast<const double*>(data)[line] : static_cast<const float*>(data)[line];
  }
};

struct weights_stage {
  line_weights rows{};
  line_weights columns{};
  double shrink = 0;
  bool in_float = false;  ///< Scores are rounded to float, and still held in double.

  struct in_row {
    const weights_stage& all;
    double row_weight;

    template <class Value>
    ROWMILL_FUNCTION bool operator()(std::int64_t column, Value& value) const {
      if constexpr (std::is_floating_point_v<Value>) {
        const double weight = row_weight * all.columns[column];
        const double weighted = all.shrink == 0 ? value * weight : value / ((1 / weight) + all.shrink);
        // −0 is reserved for the pairs that share no position.
        value = static_cast<Value>(all.in_float ? static_cast<float>(weighted) : weighted) + Value{0};
      }
      return true;
    }
  };

  template <class Value>
  [[nodiscard]] ROWMILL_FUNCTION in_row for_row(std::int64_t row) const {
    return {*this, rows[row]};
  }
};

}  // namespace rowmill::spgemm
