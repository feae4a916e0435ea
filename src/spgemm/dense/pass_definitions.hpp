// The bodies of dense/passes.hpp, which each back end compiles with its sums.
#pragma once

#include <rowmill/parallel/range.hpp>

#include "spgemm/dense/passes.hpp"
#include "spgemm/dense/sums.hpp"

namespace rowmill::spgemm {

/// Calls `body(row, column)` for each element. An iteration takes a few rows of one column, so that whole
/// cache lines are used both of the matrix and of its transpose.
template <class Executor, class Body>
void for_each_element(const Executor& exec, std::int64_t rows, std::int64_t cols, Body body) {
  static constexpr std::int64_t height = 8;
  parallel_for(
      range_policy{exec, (rows + height - 1) / height * cols}, ROWMILL_LAMBDA(std::int64_t at) {
        const std::int64_t first = at / cols * height;
        for (std::int64_t row = first; row < first + height && row < rows; ++row) body(row, at % cols);
      });
}

template <class Value>
struct mirror_element {
  Value* values;
  std::int64_t stride;

  ROWMILL_FUNCTION void operator()(std::int64_t row, std::int64_t column) const {
    if (column < row) values[(row * stride) + column] = values[(column * stride) + row];
  }
};

template <class Value>
struct finish_element {
  Value* values;
  std::int64_t stride;
  element_rules rules;
  sparse::typed_factor<Value> alpha;

  ROWMILL_FUNCTION void operator()(std::int64_t row, std::int64_t column) const {
    Value& element = values[(row * stride) + column];
    if (rules.drop_diagonal && column == rules.diagonal + row) {
      element = {};
    } else if constexpr (std::is_integral_v<Value>) {
      element = rules.ones ? Value{element != 0} : alpha(element);
    } else if constexpr (std::is_floating_point_v<Value>) {
      element = marking_plus_times<Value>::has_terms(element) ? scored(alpha(element), row, column) : 0;
      if (rules.drop_zeros && element == 0) element = 0;
    }
  }

  [[nodiscard]] ROWMILL_FUNCTION Value scored(Value sum, std::int64_t row, std::int64_t column) const {
    const score_inputs& score = rules.score;
    if (score.formula.kind == score_kind::dot) return sum;
    return score.formula.apply(sum, score.rows[row], score.columns[column]) ? sum : 0;
  }
};

template <class Executor>
void dense_passes<Executor>::mirror(const any_mutable_dense_view& c) const {
  dispatch_value(c.value_type, [&]<class Value>(std::type_identity<Value>) {
    for_each_element(exec, c.rows, c.cols,
                     mirror_element<Value>{static_cast<Value*>(c.values), c.row_stride});
  });
}

template <class Executor>
void dense_passes<Executor>::apply(const element_rules& rules, const any_mutable_dense_view& c) const {
  if (rules.change_nothing()) return;
  dispatch_value(c.value_type, [&]<class Value>(std::type_identity<Value>) {
    for_each_element(
        exec, c.rows, c.cols,
        finish_element<Value>{static_cast<Value*>(c.values), c.row_stride, rules, rules.alpha.as<Value>()});
  });
}

}  // namespace rowmill::spgemm
