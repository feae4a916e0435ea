#include "spgemm/validate.hpp"

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/sparse/check.hpp>

#include <cmath>
#include <string>

#include "sparse/factor.hpp"
#include "sparse/operand.hpp"
#include "spgemm/operands.hpp"

namespace rowmill::spgemm {
namespace {

using detail::fail;

void validate_operand(const any_executor& exec, const any_csr_view& matrix, const char* name, bool forming) {
  blaming(name, [&] { sparse::require_description(matrix); });
  sparse::require_memory(exec, matrix.memory, name);
  if (forming && matrix.value_type == type_id::none) {
    fail(error_kind::invalid_type, name,
         " is a graph, with no values to multiply: convert it first, or use semiring plus_pair or pattern");
  }
}

/// The length that op(A) brings to the inner dimension, and op(B).
std::int64_t inner_of_a(const any_csr_view& a, bool transposed) { return transposed ? a.rows : a.cols; }
std::int64_t inner_of_b(const any_csr_view& b, bool transposed) { return transposed ? b.cols : b.rows; }

/// Names the smallest change of the transposes under which the shapes would match.
std::string hint(const any_csr_view& a, const any_csr_view& b, const multiply_options& options) {
  const auto would_match = [&](bool transpose_a, bool transpose_b) {
    return inner_of_a(a, transpose_a) == inner_of_b(b, transpose_b);
  };
  const auto change = [](bool transposed, const char* name) {
    return detail::join(transposed ? "not to transpose " : "to transpose ", name);
  };
  const std::string change_a = change(options.transpose_a, "A");
  const std::string change_b = change(options.transpose_b, "B");
  const bool a_helps = would_match(!options.transpose_a, options.transpose_b);
  const bool b_helps = would_match(options.transpose_a, !options.transpose_b);
  if (a_helps && b_helps) return " (did you mean " + change_a + ", or " + change_b + "?)";
  if (a_helps || b_helps) return " (did you mean " + (a_helps ? change_a : change_b) + "?)";
  if (would_match(!options.transpose_a, !options.transpose_b)) {
    return " (did you mean " + change_a + " and " + change_b + "?)";
  }
  return "";
}

std::string shape_of(const any_csr_view& matrix, bool transposed) {
  return transposed ? detail::join(matrix.cols, " x ", matrix.rows)
                    : detail::join(matrix.rows, " x ", matrix.cols);
}

std::string counted(std::int64_t count, const char* noun) {
  return detail::join(count, " ", noun, count == 1 ? "" : "s");
}

const char* name_of(semiring_kind semiring) {
  switch (semiring) {
    case semiring_kind::plus_times: return "plus_times";
    case semiring_kind::min_plus: return "min_plus";
    case semiring_kind::max_times: return "max_times";
    case semiring_kind::plus_pair: return "plus_pair";
    case semiring_kind::pattern: return "pattern";
  }
  fail(error_kind::invalid_argument, "there is no semiring number ", static_cast<int>(semiring));
}

void require_order(type_id type, const std::string& option) {
  if (is_complex(type)) {
    fail(error_kind::invalid_argument, option, " needs values that have an order, but ", name_of(type),
         " values are complex");
  }
}

void validate_semiring(const multiply_options& options, type_id type) {
  if (options.semiring == semiring_kind::plus_times) return;
  const std::string name = name_of(options.semiring);
  require_order(type, "semiring " + name);
  const auto refuse = [&](bool given, const char* option) {
    if (given) fail(error_kind::invalid_argument, option, " needs semiring plus_times, not ", name);
  };
  refuse(options.alpha.value() != 1.0, "alpha");
  refuse(static_cast<bool>(options.add), "add");
  refuse(options.score != score_kind::dot, "score");
  refuse(options.beta.value() != 1.0 && options.beta.value() != 0.0, "beta");
}

void validate_score(const multiply_options& options, type_id type) {
  if (options.score == score_kind::dot) return;
  if (is_complex(type))
    fail(error_kind::invalid_argument, "score needs real values, but ", name_of(type), " values are complex");
  if (type == type_id::int64) {
    fail(error_kind::invalid_argument,
         "score gives fractions, which i64 values cannot hold: convert the matrices to a type that can");
  }
}

void validate_thinning(const multiply_options& options, type_id type) {
  if (options.complement_mask && !options.mask)
    fail(error_kind::invalid_argument, "complement_mask needs a mask");
  const auto require_values = [&](const char* option) {
    if (options.semiring == semiring_kind::pattern) {
      fail(error_kind::invalid_argument, option, " looks at values, but semiring pattern gives none");
    }
  };
  if (options.threshold) {
    require_values("threshold");
    require_order(type, "threshold");
    const std::complex<double> threshold = options.threshold->value();
    if (std::isnan(threshold.real()) || threshold.imag() != 0) {
      fail(error_kind::invalid_argument, "threshold must be a real number, not ",
           sparse::describe({.real = threshold.real(), .imag = threshold.imag()}));
    }
  }
  if (options.relative_to != measure_kind::none && !options.threshold)
    fail(error_kind::invalid_argument, "relative_to needs a threshold");
  if (options.drop_zeros) require_values("drop_zeros");
  if (options.top_k) {
    require_values("top_k");
    require_order(type, "top_k");
    if (*options.top_k < 1)
      fail(error_kind::invalid_argument, "top_k must be at least 1, not ", *options.top_k);
  }
}

void validate_added_operand(const any_executor& exec, const any_csr_view& matrix, const char* name,
                            std::int64_t rows, std::int64_t cols) {
  validate_operand(exec, matrix, name, false);
  if (matrix.rows != rows || matrix.cols != cols) {
    fail(error_kind::invalid_argument, name, " is ", shape_of(matrix, false), ", but the product is ", rows,
         " x ", cols);
  }
}

void validate_formula(const multiply_options& options, type_id type) {
  const std::complex<double> beta = options.beta.value();
  if (!options.add && beta != 1.0 && beta != 0.0)
    fail(error_kind::invalid_argument, "beta needs a matrix to add");
  if (type == type_id::none) return;
  sparse::factor_of(options.alpha, type, "alpha");
  const bool reads_d = !sparse::factor_of(options.beta, type, "beta").is_zero;
  if (options.add && reads_d && options.add->value_type != type) {
    fail(error_kind::invalid_type, "the product has ", name_of(type), " values and D has ",
         name_of(options.add->value_type), ": convert them to one type first");
  }
}

void check_operand(const any_executor& exec, any_csr_view& matrix, const char* name) {
  if (matrix.known != structure::sorted) blaming(name, [&] { matrix.known = check(exec, matrix); });
}

}  // namespace

void validate(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
              const multiply_options& options, bool forming) {
  if (exec.cpu() != nullptr) thread_count(*exec.cpu());
  const bool valued = reads_values(options.semiring);
  validate_operand(exec, a, "A", forming && valued);
  validate_operand(exec, b, "B", forming && valued);
  if (valued && a.value_type != b.value_type) {
    fail(error_kind::invalid_type, "A has ", name_of(a.value_type), " values and B has ",
         name_of(b.value_type), ": convert both to ", name_of(promote(a.value_type, b.value_type)), " first");
  }
  const std::int64_t a_cols = inner_of_a(a, options.transpose_a);
  const std::int64_t b_rows = inner_of_b(b, options.transpose_b);
  if (a_cols != b_rows) {
    fail(error_kind::invalid_argument, "cannot multiply ", shape_of(a, options.transpose_a), " by ",
         shape_of(b, options.transpose_b), options.transpose_a ? ": A transposed has " : ": A has ",
         counted(a_cols, "column"), options.transpose_b ? ", B transposed has " : ", B has ",
         counted(b_rows, "row"), hint(a, b, options));
  }

  const type_id type = result_type(options.semiring, a.value_type);
  validate_semiring(options, type);
  validate_score(options, type);
  validate_thinning(options, type);
  const std::int64_t rows = options.transpose_a ? a.cols : a.rows;
  const std::int64_t cols = options.transpose_b ? b.rows : b.cols;
  if (options.add) validate_added_operand(exec, *options.add, "D", rows, cols);
  if (options.mask) validate_added_operand(exec, *options.mask, "the mask", rows, cols);
  validate_formula(options, type);
}

void require_rows_suffice(const multiply_options& options, const char* call, const char* advice) {
  if (options.score == score_kind::dot && !goes_by_columns(options)) return;
  fail(error_kind::invalid_argument, call, " cannot take ", goes_by_columns(options) ? "per column" : "score",
       ", which needs whole columns: ", advice);
}

any_csr_view checked_as(const char* name, const any_executor& exec, const any_csr_view& matrix) {
  sparse::require_memory(exec, matrix.memory, name);
  return blaming(name, [&] {
    any_csr_view result = sparse::checked(exec, matrix);
    if (matrix.known == structure::valid) result.known = check(exec, matrix);  // It may be sorted.
    return result;
  });
}

void check_operands(const any_executor& exec, any_csr_view& a, any_csr_view& b) {
  check_operand(exec, a, "A");
  if (same_pattern_arrays(a, b)) {
    b.known = a.known;
  } else {
    check_operand(exec, b, "B");
  }
}

void check_added_operands(const any_executor& exec, multiply_options& options) {
  const auto check_given = [&](optional_csr_view& given, const char* name) {
    if (!given) return;
    any_csr_view matrix = *given;
    check_operand(exec, matrix, name);
    given = matrix;
  };
  check_given(options.add, "D");
  check_given(options.mask, "the mask");
}

}  // namespace rowmill::spgemm
