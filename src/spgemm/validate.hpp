// Refuses products that have no meaning, before any work is done.
#pragma once

#include <rowmill/sparse/multiply.hpp>

namespace rowmill::spgemm {

inline bool is_complex(type_id type) { return type == type_id::complex64 || type == type_id::complex128; }

inline bool reads_values(semiring_kind semiring) {
  return semiring != semiring_kind::plus_pair && semiring != semiring_kind::pattern;
}

inline type_id result_type(semiring_kind semiring, type_id operand_type) {
  if (reads_values(semiring)) return operand_type;
  return semiring == semiring_kind::plus_pair ? type_id::int64 : type_id::none;
}

inline bool drops_by_place(const multiply_options& options) {
  return options.mask || options.triangle != triangle_kind::both || options.drop_diagonal;
}

/// Top-k looks at values too, but its size can be counted without them.
inline bool values_decide_the_size(const multiply_options& options) {
  return options.score != score_kind::dot || options.threshold || options.drop_zeros;
}

inline bool goes_by_columns(const multiply_options& options) {
  return options.per == axis_kind::column && (options.top_k || options.relative_to != measure_kind::none);
}

/// Refuses the options that need whole columns of B or of the result, in a call that does not hold them.
void require_rows_suffice(const multiply_options& options, const char* call, const char* advice);

/// Calls `test`, and puts the operand's name before a fault that it finds.
template <class Test>
auto blaming(const char* name, Test test) {
  try {
    return test();
  } catch (const error& failure) {
    if (failure.kind() != error_kind::invalid_matrix && failure.kind() != error_kind::invalid_type) throw;
    detail::fail(failure.kind(), name, ": ", failure.what());
  }
}

/// Looks at options, sizes, types and memory, but at no array. If `forming`, values are needed too.
void validate(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
              const multiply_options& options, bool forming);

/// The matrix, known to be valid and in the executor's memory. Errors begin with its name.
any_csr_view checked_as(const char* name, const any_executor& exec, const any_csr_view& matrix);

/// Checks each operand that is not known to be sorted, and notes in it what was found.
void check_operands(const any_executor& exec, any_csr_view& a, any_csr_view& b);

/// The same for D and the mask.
void check_added_operands(const any_executor& exec, multiply_options& options);

}  // namespace rowmill::spgemm
