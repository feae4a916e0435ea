// What a product does in place of multiplying and adding.
#pragma once

#include <rowmill/core/types.hpp>

#include <array>
#include <cstddef>

namespace rowmill {

/// Each is named for its addition and its multiplication. Only `plus_times` takes complex values. New ones
/// are added at the end.
enum class semiring_kind {
  plus_times,
  min_plus,
  max_times,
  plus_pair,  ///< Counts an entry's terms, and reads no values.
  pattern,    ///< Finds the pattern alone.
  plus_plus,
  plus_min,
  plus_max,
  plus_first,
  plus_second,
  min_times,
  min_min,
  min_max,
  min_first,
  min_second,
  min_pair,
  max_plus,
  max_min,
  max_max,
  max_first,
  max_second,
  max_pair,
};

/// Under `min` and `max` a NaN term makes its entry NaN, and of equal terms the first stays.
enum class addition_kind { plus, min, max };

/// The term of a and b: a·b, a + b, the lesser, the greater, a, b or 1. `min` and `max` pass a NaN on, and
/// their zero is +0.
enum class multiplication_kind { times, plus, min, max, first, second, pair };

struct semiring_operators {
  addition_kind addition = addition_kind::plus;
  multiplication_kind multiplication = multiplication_kind::times;
};

namespace detail {

/// A row for each addition, and a column for each multiplication.
inline constexpr auto semirings = [] {
  using enum semiring_kind;
  return std::array{std::array{plus_times, plus_plus, plus_min, plus_max, plus_first, plus_second, plus_pair},
                    std::array{min_times, min_plus, min_min, min_max, min_first, min_second, min_pair},
                    std::array{max_times, max_plus, max_min, max_max, max_first, max_second, max_pair}};
}();

}  // namespace detail

constexpr semiring_kind semiring_of(addition_kind addition, multiplication_kind multiplication) {
  return detail::semirings.at(static_cast<std::size_t>(addition))
      .at(static_cast<std::size_t>(multiplication));
}

/// `pattern` has those of `plus_pair`.
constexpr semiring_operators operators_of(semiring_kind semiring) {
  for (std::size_t row = 0; row < detail::semirings.size(); ++row) {
    for (std::size_t column = 0; column < detail::semirings[row].size(); ++column) {
      if (detail::semirings[row][column] == semiring)
        return {static_cast<addition_kind>(row), static_cast<multiplication_kind>(column)};
    }
  }
  return {addition_kind::plus, multiplication_kind::pair};
}

/// The semiring under which Bᵀ·Aᵀ is the transpose of A·B: first and second change places.
constexpr semiring_kind commuted(semiring_kind semiring) {
  using enum multiplication_kind;
  const auto [addition, multiplication] = operators_of(semiring);
  if (multiplication != first && multiplication != second) return semiring;
  return semiring_of(addition, multiplication == first ? second : first);
}

constexpr bool reads_values(semiring_kind semiring) {
  return semiring != semiring_kind::plus_pair && semiring != semiring_kind::pattern;
}

/// The type of a product's values, given that of its operands'.
constexpr type_id product_value_type(semiring_kind semiring, type_id operand_type) {
  if (reads_values(semiring)) return operand_type;
  return semiring == semiring_kind::plus_pair ? type_id::int64 : type_id::none;
}

}  // namespace rowmill
