#include "spgemm/validate.hpp"

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/sparse/check.hpp>

#include <string>

#include "sparse/operand.hpp"
#include "spgemm/operands.hpp"

namespace rowmill::spgemm {
namespace {

using detail::fail;

/// Calls `test`, and puts the operand's name before a fault that it finds.
template <class Test>
void blaming(const char* name, Test test) {
  try {
    test();
  } catch (const error& failure) {
    if (failure.kind() != error_kind::invalid_matrix && failure.kind() != error_kind::invalid_type) throw;
    fail(failure.kind(), name, ": ", failure.what());
  }
}

void validate_operand(const any_executor& exec, const any_csr_view& matrix, const char* name, bool forming) {
  blaming(name, [&] { sparse::require_description(matrix); });
  sparse::require_memory(exec, matrix.memory, name);
  if (forming && matrix.value_type == type_id::none) {
    fail(error_kind::invalid_type, name, " is a graph, with no values to multiply: convert it first");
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

void check_operand(const any_executor& exec, any_csr_view& matrix, const char* name) {
  if (matrix.known != structure::sorted) blaming(name, [&] { matrix.known = check(exec, matrix); });
}

}  // namespace

void validate(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
              const multiply_options& options, bool forming) {
  if (exec.cpu() != nullptr) thread_count(*exec.cpu());
  if (options.conjugate_a || options.conjugate_b || options.alpha.value() != 1.0 ||
      options.beta.value() != 1.0 || options.add || options.mask || options.complement_mask ||
      options.semiring != semiring_kind::plus_times || options.drop_diagonal || options.threshold ||
      options.drop_zeros || options.top_k) {
    fail(error_kind::invalid_argument, "options other than transposes are not yet supported");
  }
  validate_operand(exec, a, "A", forming);
  validate_operand(exec, b, "B", forming);
  if (a.value_type != b.value_type) {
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
}

void check_operands(const any_executor& exec, any_csr_view& a, any_csr_view& b) {
  check_operand(exec, a, "A");
  if (same_pattern_arrays(a, b)) {
    b.known = a.known;
  } else {
    check_operand(exec, b, "B");
  }
}

}  // namespace rowmill::spgemm
