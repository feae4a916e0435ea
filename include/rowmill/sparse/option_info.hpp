// What the table in multiply_options.hpp says of each option, for checks and for other languages' bindings.
#pragma once

#include <rowmill/core/any_scalar.hpp>
#include <rowmill/sparse/vector_view.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

namespace rowmill {

enum class option_type {
  flag,      ///< `bool`.
  choice,    ///< An enumeration.
  scalar,    ///< `any_scalar`, which may be optional.
  count,     ///< An optional `int64_t`, which is at least 1.
  bytes,     ///< `size_t`.
  matrix,    ///< `optional_csr_view`.
  callback,  ///< `std::function`.
  vector,    ///< `optional_vector_view`.
};

/// The headings of a list of options.
enum class option_group { running, formula, selection };

/// A value of an enumeration. Its place in the list is its number, and the first is the default.
struct option_choice {
  std::string_view name;
  bool two_factors_only = false;  ///< A triple product refuses it.
  bool cpp_only = false;          ///< Other languages get it by leaving the option out.
};

/// Every text views a literal, and so is null-terminated.
struct option_info {
  std::string_view name;  ///< The member's.
  option_type type = option_type::flag;
  std::span<const option_choice> choices{};
  option_group group = option_group::running;
  std::string_view help = "";
  std::string_view symbol = "";   ///< Stands for the value in `help`.
  std::string_view operand = "";  ///< What errors call its matrix.
  std::string_view noun = "";     ///< What errors say is missing without it, if that is not its name.
  std::string_view needs = "";    ///< Another option, without which it has no meaning.

  // What holds once it is set.
  bool needs_plus_times = false;     ///< No other semiring takes it.
  bool looks_at_values = false;      ///< Values decide the pattern, so plans and semiring pattern refuse it.
  bool needs_order = false;          ///< Complex values refuse it.
  bool breaks_blocks = false;        ///< It may keep part of a block, so the result is CSR.
  bool needs_whole_columns = false;  ///< Triple products refuse it.
  bool two_factors_only = false;     ///< A triple product refuses it.
  bool per_run = false;              ///< A plan takes it at each run, not when it is made.
  bool cpp_only = false;             ///< Bindings may set it, but do not offer it to their users.
};

/// The choices of an enumeration that an option has.
template <class Member>
inline constexpr std::array<option_choice, 0> choices_of{};

template <class Member>
inline constexpr option_type option_type_of =
    std::is_same_v<Member, bool>                          ? option_type::flag
    : std::is_enum_v<Member>                              ? option_type::choice
    : std::is_same_v<Member, any_scalar>                  ? option_type::scalar
    : std::is_same_v<Member, std::optional<any_scalar>>   ? option_type::scalar
    : std::is_same_v<Member, std::optional<std::int64_t>> ? option_type::count
    : std::is_same_v<Member, std::size_t>                 ? option_type::bytes
    : std::is_same_v<Member, optional_vector_view>        ? option_type::vector
    : std::is_invocable_v<Member, double>                 ? option_type::callback
                                                          : option_type::matrix;

/// Whether a member of `multiply_options` differs from its default.
template <class Member>
bool is_option_set(const Member& member) {
  if constexpr (std::is_same_v<Member, any_scalar>) {
    return member.value() != 1.0;
  } else {
    return static_cast<bool>(member);
  }
}

}  // namespace rowmill
