// Integers never wrap. The kernels compute modulo 2^64, which is exact wherever the result fits, so a bound
// from the largest magnitudes clears nearly every product. The entries of the others are computed again in
// 192 bits: that finds those that do not fit, and mends those where a wrapped term won under min or max.
#pragma once

#include <rowmill/sparse/multiply_options.hpp>

#include <cstdint>

#include "sparse/factor.hpp"
#include "sparse/operators.hpp"
#include "spgemm/kernels.hpp"

namespace rowmill::spgemm {

/// A bound on the magnitudes of each operand's values, less than twice the largest.
struct magnitudes {
  std::uint64_t a = 0;
  std::uint64_t b = 0;
  std::uint64_t d = 0;
};

/// The int64 product α·A·B + β·D, whose entries may be blocks.
struct exact_product {
  semiring_operators operators{};
  bool has_terms = false;
  bool is_unsigned = false;
  bool is_transposed = false;  ///< Errors speak of its transpose.
  bool is_inner = false;       ///< They speak of A·P.
  std::int64_t alpha = 1;
  std::int64_t beta = 0;
  double max_terms = 0;  ///< Of one number of the result.

  labelled_rows a{};
  labelled_rows b{};
  labelled_rows d{};
  const std::int64_t* a_values = nullptr;  ///< Null under plus-pair.
  const std::int64_t* b_values = nullptr;
  const std::int64_t* d_values = nullptr;  ///< Null if β is 0.
  column_labels c_labels{};                ///< What the result's columns stand for.

  std::int64_t height = 1;
  std::int64_t inner = 1;
  std::int64_t width = 1;

  magnitudes* largest = nullptr;  ///< In the executor's memory.

  /// If set, a value that does not fit becomes the nearest that does. That is no fault where the stages that
  /// follow drop its position, nor on a side where they may drop its value.
  bool saturates = false;
  bool tolerates_low = false;
  bool tolerates_high = false;

  /// Whether every entry fits an int64, if the magnitudes in a row of A add up to `a_total` at most.
  [[nodiscard]] ROWMILL_FUNCTION bool surely_fits(const magnitudes& of, double a_total) const {
    const auto size = [](std::uint64_t bits) { return static_cast<double>(bits) + 1; };
    const auto absolute = [](std::int64_t factor) {
      return factor < 0 ? -static_cast<double>(factor) : factor;
    };
    if (is_unsigned && (alpha < 0 || beta < 0)) return false;
    const bool multiplies = operators.multiplication == multiplication_kind::times;
    const double term =
        sparse::multiplied(operators.multiplication == multiplication_kind::min ? multiplication_kind::max
                                                                                : operators.multiplication,
                           size(of.a), size(of.b));
    const double sum = operators.addition != addition_kind::plus ? term
                       : multiplies                              ? a_total * size(of.b)
                                                                 : max_terms * term;
    constexpr double below_int64_max = 0x1.ffp62;
    return (absolute(alpha) * sum) + (absolute(beta) * size(of.d)) < below_int64_max;
  }

  [[nodiscard]] ROWMILL_FUNCTION bool surely_fits(const magnitudes& of) const {
    return surely_fits(of, max_terms * (static_cast<double>(of.a) + 1));
  }
};

/// Of plain numbers, with no bound on its terms yet. A has no entries if the product has no terms.
exact_product exact_product_of(const multiply_options& options, const sparse::factor& alpha,
                               const sparse::factor& beta, const any_csr_view& a, const labelled_rows& b,
                               const void* b_values, const any_csr_view& d);

/// Fills `product.largest` from the values that the product reads, which have these patterns. It allocates
/// nothing and waits for nothing.
void find_magnitudes(const any_executor& exec, const exact_product& product, const any_csr_view& a,
                     const any_csr_view& b, const any_csr_view& d);

/// Names the entry at a position of some rows, whose first is the result's `first_row`.
[[noreturn]] void fail_overflow(const any_executor& exec, sparse::sorted_rows rows, std::int64_t first_row,
                                std::int64_t position, const exact_product& product);

}  // namespace rowmill::spgemm
