// Refuses products that have no meaning, from options, sizes and types alone.
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/detail/function_ref.hpp>

#include <cmath>
#include <string>
#include <utility>

#include "sparse/block_operand.hpp"
#include "sparse/operand.hpp"
#include "spgemm/problem.hpp"

namespace rowmill::spgemm {
namespace {

using detail::compose;
using detail::fail;
using detail::operand_field;
using detail::option_field;
using detail::option_with_choice;
using detail::phrase;

/// A matrix's size in numbers, after op.
struct shape {
  std::int64_t rows;
  std::int64_t cols;

  explicit shape(const matrix& given, bool transposed = false)
      : rows{given.csr.rows * given.block.height}, cols{given.csr.cols * given.block.width} {
    if (transposed) std::swap(rows, cols);
  }

  [[nodiscard]] std::string text() const { return detail::join(rows, " x ", cols); }
};

void validate_operand(const any_executor& exec, const matrix& given, bool needs_values) {
  const any_csr_view& csr = given.csr;
  blaming(given.name, [&] {
    if (given.block == block_size{} || (!needs_values && csr.value_type == type_id::none))
      return sparse::require_description(csr);
    sparse::require_description({csr, given.block.height, given.block.width, csr.values, csr.value_type});
  });
  sparse::require_memory(exec, csr.memory, given.name);
  if (needs_values && csr.value_type == type_id::none) {
    fail(error_kind::invalid_type, operand_field(given.name),
         " is a graph, with no values to multiply: convert it first, or use ",
         option_with_choice("semiring", "plus_pair"), " or ", detail::choice_field("semiring", "pattern"));
  }
}

/// Names the smallest change of the transposes under which the shapes would match.
phrase hint(const matrix& a, const matrix& b, const multiply_options& options) {
  const auto would_match = [&](bool transpose_a, bool transpose_b) {
    return shape{a, transpose_a}.cols == shape{b, transpose_b}.rows;
  };
  const auto change = [](bool transposed, const char* name, const char* option) {
    return detail::field(field_kind::setting, detail::join(transposed ? "not " : "", "to transpose ", name),
                         option, transposed ? "false" : "true");
  };
  const phrase change_a = change(options.transpose_a, "A", "transpose_a");
  const phrase change_b = change(options.transpose_b, "B", "transpose_b");
  const bool a_helps = would_match(!options.transpose_a, options.transpose_b);
  const bool b_helps = would_match(options.transpose_a, !options.transpose_b);
  if (a_helps && b_helps) return compose(" (did you mean ", change_a, ", or ", change_b, "?)");
  if (a_helps || b_helps) return compose(" (did you mean ", a_helps ? change_a : change_b, "?)");
  if (would_match(!options.transpose_a, !options.transpose_b))
    return compose(" (did you mean ", change_a, " and ", change_b, "?)");
  return {};
}

std::string counted(std::int64_t count, const char* noun) {
  return detail::join(count, " ", noun, count == 1 ? "" : "s");
}

std::string_view name_of(semiring_kind semiring) {
  return choices_of<semiring_kind>[static_cast<int>(semiring)].name;
}

phrase described(semiring_kind semiring) { return option_with_choice("semiring", name_of(semiring)); }

/// Calls `visit(info, choice)` for each option that is set. `choice` is null unless the option has choices.
void for_each_set(const multiply_options& options,
                  detail::function_ref<void(const option_info&, const option_choice*)> visit) {
  for_each_option(
      [&]<class Member>(const option_info& info, const Member& member) {
        if (!is_option_set(member)) return;
        if constexpr (std::is_enum_v<Member>) {
          const int number = static_cast<int>(member);
          if (number < 0 || number >= std::ssize(info.choices))
            fail(error_kind::invalid_argument, "there is no ", info.name, " number ", number);
          visit(info, &info.choices[number]);
        } else {
          visit(info, nullptr);
        }
      },
      options);
}

[[noreturn]] void fail_unordered(const phrase& option, type_id type) {
  fail(error_kind::invalid_argument, option, " needs values that have an order, but ", name_of(type),
       " values are complex");
}

void require_needed(const option_info& info, const multiply_options& options) {
  for_each_option(
      [&](const option_info& other, const auto& member) {
        if (other.name != info.needs || is_option_set(member)) return;
        fail(error_kind::invalid_argument, option_field(info.name), " needs ",
             detail::field(field_kind::option, other.noun.empty() ? other.name : other.noun, other.name));
      },
      options);
}

/// The rules that the table of options states.
void validate_traits(const multiply_options& options, type_id type) {
  const semiring_kind semiring = options.semiring;
  for_each_set(options, [&](const option_info& info, const option_choice* /*choice*/) {
    if (info.name == "semiring" && is_complex(type)) fail_unordered(described(semiring), type);
    if (info.name == "beta" && options.beta.value() == 0.0) return;  // It asks for nothing.
    if (info.needs_plus_times && semiring != semiring_kind::plus_times) {
      fail(error_kind::invalid_argument, option_field(info.name), " needs ",
           described(semiring_kind::plus_times), ", not ",
           detail::choice_field("semiring", name_of(semiring)));
    }
    if (info.name == "add" && semiring == semiring_kind::pattern) {
      fail(error_kind::invalid_argument, option_field(info.name), " needs values to add to, but ",
           described(semiring), " gives none");
    }
    if (info.looks_at_values && semiring == semiring_kind::pattern) {
      fail(error_kind::invalid_argument, option_field(info.name), " looks at values, but ",
           described(semiring), " gives none");
    }
    if (info.needs_order && is_complex(type)) fail_unordered(option_field(info.name), type);
    if (!info.needs.empty()) require_needed(info, options);
  });
}

void validate_score(const multiply_options& options, type_id type) {
  if (options.score == score_kind::dot) return;
  const auto refuse = [](const auto&... cause) {
    fail(error_kind::invalid_argument, option_field("score"), cause...);
  };
  if (is_complex(type)) refuse(" needs real values, but ", name_of(type), " values are complex");
  if (type == type_id::int64)
    refuse(" gives fractions, which i64 values cannot hold: ", sparse::conversion_to(type_id::float64));
  const char* const reason = ": a score compares the operands' own lines";
  if (options.alpha.value() != 1.0) refuse(" cannot take ", option_field("alpha"), reason);
  if (options.add && options.beta.value() != 0.0)
    refuse(" cannot take the values of ", option_field("add"), reason, ", so set ", option_field("beta"),
           " to 0");
}

void require_weight(const char* name, const any_scalar& weight) {
  const std::complex<double> value = weight.value();
  if (value.imag() == 0 && value.real() >= 0 && std::isfinite(value.real())) return;
  fail(error_kind::invalid_argument, option_field(name),
       " must be a finite number that is not negative, not ",
       sparse::describe({.real = value.real(), .imag = value.imag()}));
}

void validate_weights(const multiply_options& options, type_id type) {
  for (const auto& [name, weight] :
       {std::pair{"tversky_alpha", options.tversky_alpha}, std::pair{"tversky_beta", options.tversky_beta}}) {
    require_weight(name, weight);
    if (is_option_set(weight) && options.score != score_kind::tversky)
      fail(error_kind::invalid_argument, option_field(name), " needs ",
           option_with_choice("score", "tversky"));
  }
  if (options.shrink) require_weight("shrink", *options.shrink);
  const char* scale = options.row_scale ? "row_scale" : options.column_scale ? "column_scale" : nullptr;
  if (scale == nullptr && shrink_of(options) == 0) return;
  if (options.score == score_kind::pearson) {
    fail(error_kind::invalid_argument, option_with_choice("score", "pearson"), " cannot take ",
         option_field(scale != nullptr ? scale : "shrink"));
  }
  if (scale == nullptr && options.score == score_kind::dot) {
    fail(error_kind::invalid_argument, option_field("shrink"), " needs a divisor: give ",
         option_field("score"), ", ", option_field("row_scale"), " or ", option_field("column_scale"));
  }
  if (scale != nullptr && type != type_id::none && !is_real(type)) {
    fail(error_kind::invalid_argument, option_field(scale), " needs f32 or f64 values, not ", name_of(type),
         is_complex(type) ? phrase{} : compose(": ", sparse::conversion_to(type_id::float64)));
  }
}

void validate_vectors(const any_executor& exec, const multiply_options& options, shape c) {
  const auto validate_one = [&](const char* name, const optional_vector_view& vector, bool holds_flags,
                                bool by_row) {
    if (!vector) return;
    if (holds_flags ? size_of(vector.type) != 1 : !is_real(vector.type)) {
      fail(error_kind::invalid_type, option_field(name), " must hold ", holds_flags ? "bool" : "f32 or f64",
           ", not ", name_of(vector.type));
    }
    if (const std::int64_t lines = by_row ? c.rows : c.cols; vector.size != lines) {
      fail(error_kind::invalid_argument, option_field(name), " has ", counted(vector.size, "element"),
           ", but the result has ", counted(lines, by_row ? "row" : "column"));
    }
    sparse::require_memory(exec, vector.memory, name);
    sparse::require_array(vector.data, vector.size, vector.type, detail::join("elements of ", name));
  };
  validate_one("allow", options.allow, true, false);
  validate_one("row_scale", options.row_scale, false, true);
  validate_one("column_scale", options.column_scale, false, false);
}

void validate_filters(const multiply_options& options) {
  if (options.threshold) {
    const std::complex<double> threshold = options.threshold->value();
    if (std::isnan(threshold.real()) || threshold.imag() != 0) {
      fail(error_kind::invalid_argument, option_field("threshold"), " must be a real number, not ",
           sparse::describe({.real = threshold.real(), .imag = threshold.imag()}));
    }
  }
  if (options.top_k && *options.top_k < 1)
    fail(error_kind::invalid_argument, option_field("top_k"), " must be at least 1, not ", *options.top_k);
}

void validate_unsigned(const multiply_options& options, type_id type) {
  if (!options.unsigned_values) return;
  if (type != type_id::int64)
    fail(error_kind::invalid_type, option_field("unsigned_values"), " needs i64 values, not ", name_of(type));
  if (options.semiring != semiring_kind::plus_times || options.threshold || options.top_k) {
    fail(error_kind::invalid_argument, option_field("unsigned_values"), " needs ",
         described(semiring_kind::plus_times), ", with no ", option_field("threshold"), " or ",
         option_field("top_k"));
  }
}

void validate_added_operand(const any_executor& exec, matrix added, const char* name, const matrix& c) {
  added.name = name;
  validate_operand(exec, added, false);
  if (shape{added}.rows != shape{c}.rows || shape{added}.cols != shape{c}.cols) {
    fail(error_kind::invalid_argument, operand_field(name), " is ", shape{added}.text(),
         ", but the product is ", shape{c}.text());
  }
  if (added.block == c.block) return;
  fail(error_kind::invalid_argument, operand_field(name), " has blocks of ", added.block.height, " x ",
       added.block.width, ", but the product's are ", c.block.height, " x ", c.block.width,
       ": convert it to such blocks first");
}

void validate_formula(const multiply_options& options, type_id type) {
  if (type == type_id::none) return;
  sparse::factor_of(options.alpha, type, "alpha");
  const bool reads_d = !sparse::factor_of(options.beta, type, "beta").is_zero;
  if (options.add && reads_d && options.add->value_type != type) {
    fail(error_kind::invalid_type, "the product has ", name_of(type), " values and ", operand_field("D"),
         " has ", name_of(options.add->value_type), ": convert them to one type first");
  }
}

void validate_factors(const matrix& a, const matrix& b, const multiply_options& options, bool is_triple) {
  const type_id a_type = a.csr.value_type;
  const type_id b_type = b.csr.value_type;
  if (reads_values(options.semiring) && a_type != b_type) {
    fail(error_kind::invalid_type, operand_field(a.name), " has ", name_of(a_type), " values and ",
         operand_field(b.name), " has ", name_of(b_type), ": convert both to ",
         name_of(promote(a_type, b_type)), " first");
  }
  const shape left{a, options.transpose_a};
  const shape right{b, options.transpose_b};
  if (left.cols == right.rows) return;
  const auto has = [](bool transposed) { return transposed ? " transposed has " : " has "; };
  fail(error_kind::invalid_argument, "cannot multiply ", left.text(), " by ", right.text(), ": ",
       operand_field(a.name), has(options.transpose_a), counted(left.cols, "column"), ", ",
       operand_field(b.name), has(options.transpose_b), counted(right.rows, "row"),
       is_triple ? phrase{} : hint(a, b, options));
}

void validate_triple_options(const multiply_options& options) {
  for_each_set(options, [](const option_info& info, const option_choice* choice) {
    if (!info.two_factors_only && (choice == nullptr || !choice->two_factors_only)) return;
    fail(error_kind::invalid_argument, "the triple product cannot take ",
         info.two_factors_only ? option_field(info.name) : option_with_choice(info.name, choice->name),
         ": call multiply twice");
  });
  require_rows_suffice(options, "the triple product", "call multiply twice");
}

void validate_triple(const factors& given, const multiply_options& options) {
  if (given.r) {
    validate_factors(*given.r, given.a, options, true);
  } else if (const shape a{given.a}; a.rows != a.cols) {
    fail(error_kind::invalid_argument, "without R, a triple product needs a square A, not ", a.text());
  }
}

void validate_plan(const multiply_options& options, type_id type) {
  if (const option_info* info = first_option_with(&option_info::looks_at_values, options)) {
    fail(error_kind::invalid_argument, "a plan cannot take ", option_field(info->name),
         ": its pattern is fixed before any value is known");
  }
  for_each_set(options, [](const option_info& info, const option_choice* /*choice*/) {
    if (info.type != option_type::vector) return;
    fail(error_kind::invalid_argument, "a plan cannot take ", option_field(info.name), ": call multiply");
  });
  if (const option_info* info = first_option_with(&option_info::per_run, options)) {
    fail(error_kind::invalid_argument, "a plan takes ", option_field(info->name),
         " at each run, not when it is made");
  }
  if (options.semiring == semiring_kind::pattern) {
    fail(error_kind::invalid_argument, "a plan cannot take ", described(options.semiring),
         ", which leaves nothing to run");
  }
  sparse::require_value_type(type);
  if (type == type_id::none) fail(error_kind::invalid_type, "a plan needs a type for its values");
  if (options.semiring == semiring_kind::plus_pair && type != type_id::int64)
    fail(error_kind::invalid_type, described(options.semiring), " gives i64 values, not ", name_of(type));
}

}  // namespace

void validate(const any_executor& exec, factors& given, const multiply_options& options, goal wanted) {
  if (exec.cpu() != nullptr) thread_count(*exec.cpu());
  given.a.name = "A";
  given.b.name = given.is_triple ? "P" : "B";
  if (given.r) given.r->name = "R";
  if (wanted == goal::plan) validate_plan(options, given.a.csr.value_type);
  if (given.is_triple) validate_triple_options(options);
  const bool needs_values =
      (wanted == goal::result || wanted == goal::plan) && reads_values(options.semiring);
  validate_operand(exec, given.a, needs_values);
  validate_operand(exec, given.b, needs_values);
  if (given.r) validate_operand(exec, *given.r, needs_values);
  validate_factors(given.a, given.b, options, given.is_triple);
  matrix c = product_shape(given.a, given.b, options);
  if (given.is_triple) {
    validate_triple(given, options);
    c = product_shape(given.r.value_or(given.b), c, {.transpose_a = !given.r});
  }

  const type_id type = c.csr.value_type;
  validate_traits(options, type);
  validate_score(options, type);
  validate_weights(options, type);
  validate_vectors(exec, options, shape{c});
  validate_filters(options);
  validate_unsigned(options, type);
  if (options.add) validate_added_operand(exec, {*options.add, given.d_block}, "D", c);
  if (options.mask) validate_added_operand(exec, *options.mask, "the mask", c);
  validate_formula(options, type);
  sparse::require_repeats(options.repeats, reads_values(options.semiring) ? type : type_id::none);
}

void require_rows_suffice(const multiply_options& options, const char* call, const char* advice) {
  for_each_set(options, [&](const option_info& info, const option_choice* choice) {
    const bool is_axis = info.name == "per";
    if (!info.needs_whole_columns || (is_axis && !goes_by_columns(options))) return;
    fail(error_kind::invalid_argument, call, " cannot take ",
         is_axis ? option_with_choice(info.name, choice->name) : option_field(info.name),
         ", which needs whole columns: ", advice);
  });
}

}  // namespace rowmill::spgemm
