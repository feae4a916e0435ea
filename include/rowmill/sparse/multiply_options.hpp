// What a product can be asked for. docs/contract.md gives the order in which options apply, and their rules.
#pragma once

#include <rowmill/core/any_scalar.hpp>
#include <rowmill/sparse/any_csr.hpp>
#include <rowmill/sparse/option_info.hpp>
#include <rowmill/sparse/semiring.hpp>
#include <rowmill/sparse/vector_view.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

namespace rowmill {

/// Borrows a matrix or a graph of any type, or nothing.
class optional_csr_view {
 public:
  optional_csr_view() = default;
  optional_csr_view(std::nullopt_t /*nothing*/) {}
  optional_csr_view(const any_csr_view& matrix) : view_{matrix}, given_{true} {}
  optional_csr_view(const any_csr& matrix) : optional_csr_view{matrix.view()} {}

  template <class Matrix>
    requires requires(const Matrix& matrix) {
      { matrix.erased() } -> std::same_as<any_csr_view>;
    }
  optional_csr_view(const Matrix& matrix) : optional_csr_view{matrix.erased()} {}

  explicit operator bool() const { return given_; }
  const any_csr_view& operator*() const { return view_; }
  const any_csr_view* operator->() const { return &view_; }

 private:
  any_csr_view view_{};
  bool given_ = false;
};

/// A half of the result. Either has the diagonal.
enum class triangle_kind { both, upper, lower };

/// What an entry becomes, given its row of op(A) and its column of op(B).
enum class score_kind {
  dot,      ///< It stays.
  cosine,   ///< Divided by their norms.
  jaccard,  ///< Divided by the sum of their squared norms less itself.
  pearson,  ///< Their correlation, with the zeros that they do not store.
  dice,     ///< Divided by the mean of their squared norms.
  tversky,  ///< As Jaccard's, with a weight for what the row has alone, and one for the column.
};

/// A measure of a finished row or column.
enum class measure_kind { none, max, sum };

enum class axis_kind { row, column };

/// C = α·op(A)·op(B) + β·D, thinned. New options are added at the end, and in `for_each_option`. Name
/// those that you set, in this order.
struct multiply_options {
  bool transpose_a = false;
  bool transpose_b = false;

  /// With or without a transpose. Real values stay as they are.
  bool conjugate_a = false;
  bool conjugate_b = false;

  /// Rounded to the values' type. A fraction for int64, or an imaginary part for real values, is an error.
  any_scalar alpha = 1;
  any_scalar beta = 1;

  /// D, with the result's shape and value type. It always adds its pattern, and its values by the semiring's
  /// addition; β = 0 skips those.
  optional_csr_view add{};

  /// Keeps the entries where the mask stores one, whatever its value; or, if complemented, the others.
  optional_csr_view mask{};
  bool complement_mask = false;

  semiring_kind semiring = semiring_kind::plus_times;

  bool drop_diagonal = false;

  /// Keeps the values that are greater. It is compared exactly, but rounded as the scores that it judges are.
  std::optional<any_scalar> threshold{};

  bool drop_zeros = false;

  /// Keeps each row's k largest values. A tie goes to the lower column, and NaN ranks last.
  std::optional<std::int64_t> top_k{};

  /// The most bytes that the call may hold besides its operands and the result that it returns; 0 for no
  /// limit.
  std::size_t memory_limit = 0;

  /// Called on the caller's thread with the share of the work that is done, from 0 to 1. Returning false
  /// stops the product with a `cancelled` error.
  std::function<bool(double)> progress{};

  triangle_kind triangle = triangle_kind::both;

  /// Alone, it scores the entries of the product's pattern. A dense result, `top_k` and `threshold` take in
  /// all pairs. A zero norm or variance gives no entry. It takes no α, nor D's values.
  score_kind score = score_kind::dot;

  /// Multiplies the threshold by this measure of each row, or column.
  measure_kind relative_to = measure_kind::none;

  /// What top-k and a relative threshold go by.
  axis_kind per = axis_kind::row;

  /// How the values that an operand repeats at one position become one. Additions min and max refuse an
  /// operand with repeats, or one whose repeats were summed unasked, until this is set.
  repeats_kind repeats = repeats_kind::unspecified;

  /// int64 values are the bits of unsigned ones, and overflow only beyond 2^64 − 1 or below 0. Nothing may
  /// compare them, and no operand may have repeats.
  bool unsigned_values = false;

  /// Top-k keeps the least values, as min-plus needs. Ties still go to the lower column, and NaN ranks last.
  bool smallest = false;

  /// A bool or a byte for each column of the result. Keeps those where it is not 0.
  optional_vector_view allow{};

  /// Is added to the divisor of a score, but for Pearson's. With no score, that is 1 over the two scales.
  std::optional<any_scalar> shrink{};

  /// Under `tversky`, the weights of what the row has alone, and of what the column has.
  any_scalar tversky_alpha = 1;
  any_scalar tversky_beta = 1;

  /// A float or a double for each row, or column, of the result. They multiply real entries after any score.
  optional_vector_view row_scale{};
  optional_vector_view column_scale{};
};

template <>
inline constexpr std::array<option_choice, 22> choices_of<semiring_kind>{
    {{"plus_times"},
     {"min_plus"},
     {"max_times"},
     {.name = "plus_pair", .two_factors_only = true},
     {.name = "pattern", .two_factors_only = true},
     {"plus_plus"},
     {"plus_min"},
     {"plus_max"},
     {"plus_first"},
     {"plus_second"},
     {"min_times"},
     {"min_min"},
     {"min_max"},
     {"min_first"},
     {"min_second"},
     {"min_pair"},
     {"max_plus"},
     {"max_min"},
     {"max_max"},
     {"max_first"},
     {"max_second"},
     {"max_pair"}}};
template <>
inline constexpr std::array<option_choice, 3> choices_of<triangle_kind>{{{"both"}, {"upper"}, {"lower"}}};
template <>
inline constexpr std::array<option_choice, 6> choices_of<score_kind>{
    {{"dot"}, {"cosine"}, {"jaccard"}, {"pearson"}, {"dice"}, {"tversky"}}};
template <>
inline constexpr std::array<option_choice, 3> choices_of<measure_kind>{{{"none"}, {"max"}, {"sum"}}};
template <>
inline constexpr std::array<option_choice, 2> choices_of<axis_kind>{{{"row"}, {"column"}}};
template <>
inline constexpr std::array<option_choice, 4> choices_of<repeats_kind>{
    {{.name = "unspecified", .cpp_only = true}, {"sum"}, {"min"}, {"max"}}};

namespace detail {
template <class... Members>
void take_members(const Members&...);
}

#define ROWMILL_OPTION(member, heading, ...)                               \
  if constexpr (requires { detail::take_members(options.member...); }) {   \
    using member_type = decltype(multiply_options::member);                \
    static constexpr option_info info{.name = #member,                     \
                                      .type = option_type_of<member_type>, \
                                      .choices = choices_of<member_type>,  \
                                      .group = option_group::heading,      \
                                      __VA_ARGS__};                        \
    visit(info, options.member...);                                        \
  }

/// The table of options. Calls `visit(info, options.member...)` for each, in the order in which they apply.
/// It takes any number of structs whose members have these names, such as C's, and skips an option that one
/// of them lacks. Each `info` lasts as long as the program.
template <class Visit, class... Options>
void for_each_option(Visit&& visit, [[maybe_unused]] Options&... options) {
  ROWMILL_OPTION(repeats, running, .help = "How the values that an operand lists at one position become one")
  ROWMILL_OPTION(transpose_a, formula, .help = "Use the transpose of A", .two_factors_only = true)
  ROWMILL_OPTION(transpose_b, formula, .help = "Use the transpose of B", .two_factors_only = true)
  ROWMILL_OPTION(conjugate_a, formula, .help = "Use the conjugate of A, transposed or not",
                 .two_factors_only = true)
  ROWMILL_OPTION(conjugate_b, formula, .help = "Use the conjugate of B, transposed or not",
                 .two_factors_only = true)
  ROWMILL_OPTION(semiring, formula, .help = "The sum and the term")
  ROWMILL_OPTION(alpha, formula, .help = "Scale the product, by 2, -1.5, 1e-3 or 2+3i, say", .symbol = "X",
                 .needs_plus_times = true, .per_run = true)
  ROWMILL_OPTION(add, formula, .help = "Add a matrix", .symbol = "D", .operand = "D",
                 .noun = "a matrix to add")
  ROWMILL_OPTION(beta, formula, .help = "Scale D (default: 1)", .symbol = "X", .needs = "add",
                 .needs_plus_times = true, .per_run = true)
  ROWMILL_OPTION(mask, selection, .help = "The positions where M stores an entry", .symbol = "M",
                 .operand = "the mask", .noun = "a mask", .breaks_blocks = true)
  ROWMILL_OPTION(complement_mask, selection, .help = "The other positions instead", .needs = "mask")
  ROWMILL_OPTION(allow, selection, .help = "The columns where the vector V is not 0", .symbol = "V",
                 .breaks_blocks = true, .needs_whole_columns = true)
  ROWMILL_OPTION(triangle, selection, .help = "That half, with the diagonal; the other is not computed",
                 .breaks_blocks = true)
  ROWMILL_OPTION(drop_diagonal, selection, .help = "All but the diagonal", .breaks_blocks = true)
  ROWMILL_OPTION(score, selection,
                 .help = "This score of each entry's row of A and column of B, in place of their product",
                 .needs_plus_times = true, .looks_at_values = true, .breaks_blocks = true,
                 .needs_whole_columns = true)
  ROWMILL_OPTION(tversky_alpha, selection, .help = "Tversky's weight of the row's own part (default: 1)",
                 .symbol = "X", .needs = "score", .needs_whole_columns = true)
  ROWMILL_OPTION(tversky_beta, selection, .help = "Tversky's weight of the column's own part (default: 1)",
                 .symbol = "X", .needs = "score", .needs_whole_columns = true)
  ROWMILL_OPTION(shrink, selection, .help = "Add X to the divisor of the score, or of the scales",
                 .symbol = "X", .needs_plus_times = true, .breaks_blocks = true, .needs_whole_columns = true)
  ROWMILL_OPTION(row_scale, selection, .help = "Multiply each row by its element of the vector V",
                 .symbol = "V", .needs_plus_times = true, .breaks_blocks = true, .needs_whole_columns = true)
  ROWMILL_OPTION(column_scale, selection, .help = "Multiply each column by its element of the vector V",
                 .symbol = "V", .needs_plus_times = true, .breaks_blocks = true, .needs_whole_columns = true)
  ROWMILL_OPTION(threshold, selection, .help = "The values greater than T", .symbol = "T",
                 .noun = "a threshold", .looks_at_values = true, .needs_order = true, .breaks_blocks = true)
  ROWMILL_OPTION(relative_to, selection, .help = "Multiply T by this measure of each row",
                 .needs = "threshold")
  ROWMILL_OPTION(drop_zeros, selection, .help = "All but stored zeros", .looks_at_values = true,
                 .breaks_blocks = true)
  ROWMILL_OPTION(top_k, selection, .help = "Each row's K largest values; a tie goes to the lower column",
                 .symbol = "K", .looks_at_values = true, .needs_order = true, .breaks_blocks = true)
  ROWMILL_OPTION(smallest, selection, .help = "The K smallest values instead", .needs = "top_k")
  ROWMILL_OPTION(per, selection, .help = "What top-k and a relative threshold go by",
                 .needs_whole_columns = true)
  ROWMILL_OPTION(memory_limit, running, .help = "The most memory besides the operands, such as 512M",
                 .symbol = "SIZE")
  ROWMILL_OPTION(progress, running, .help = "Hears the share of the work that is done, and may stop it")
  ROWMILL_OPTION(unsigned_values, running, .help = "The i64 values are the bits of unsigned ones",
                 .cpp_only = true)
}

#undef ROWMILL_OPTION

}  // namespace rowmill
