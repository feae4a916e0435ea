// The kernels of element-wise arithmetic, reductions and stacking. They are written under kernels/, and
// instantiated by algebra_cpu.cpp and algebra_gpu.cu. Their callers have checked the arguments.
#pragma once

#include <rowmill/sparse/elementwise.hpp>
#include <rowmill/sparse/semiring.hpp>

#include <cstdint>
#include <span>

#include "sparse/factor.hpp"
#include "sparse/structure_kernels.hpp"

namespace rowmill::sparse {

/// What becomes of each stored value, given a second one.
struct value_change {
  enum class kind { combine, negate, absolute, truncate, power };

  kind what = kind::combine;
  binary_op op = binary_op::times;
  factor scalar{};                  ///< The second value, unless there are `elements`.
  any_dense_view elements{};        ///< With a stride of 0 along an axis that it is broadcast over.
  std::int64_t whole_exponent = 0;  ///< For integers and complex values.
};

/// How two matrices are joined by position.
struct join_request {
  bool is_union = true;  ///< Or else the result has only the entries that both have.
  type_id column_type = type_id::int32;
  const char* what = "the result";
  bool is_frugal = false;  ///< It counts first, and so holds little besides its result.
};

/// Matrices have sorted rows, but for those that are only moved.
template <class Executor>
struct algebra_kernels {
  static any_csr_arrays add(const Executor& exec, const factor& alpha, const any_csr_view& a,
                            const factor& beta, const any_csr_view& b, bool is_frugal = false);
  static any_csr_arrays combine(const Executor& exec, binary_op op, const any_csr_view& a,
                                const any_csr_view& b, bool stored_only);
  /// The entries of `matrix` at which `mask` stores one.
  static any_csr_arrays intersect(const Executor& exec, const any_csr_view& matrix, const any_csr_view& mask);

  /// Writes the values of `result`, which has the matrix's pattern.
  static void change_values(const Executor& exec, const any_csr_view& matrix, const value_change& change,
                            const any_csr_arrays& result);
  /// They have the same sizes.
  static bool equal(const Executor& exec, const any_csr_view& a, const any_csr_view& b);
  /// Writes the matrix's values at the pattern's entries over zeros.
  static void copy_values_at(const Executor& exec, const any_csr_view& pattern, const any_csr_view& matrix,
                             void* values);

  /// Returns the first row whose integer sum does not fit, or `nowhere`.
  static std::int64_t reduce_rows(const Executor& exec, const any_csr_view& matrix, addition_kind addition,
                                  bool stored_only, void* values);

  /// Takes so many rows from a list in the executor's memory; or, if that is null, from `first` on.
  static any_csr_arrays take_rows(const Executor& exec, const any_csr_view& matrix, const std::int64_t* list,
                                  std::int64_t first, std::int64_t count);
  static void vstack(const Executor& exec, std::span<const any_csr_view> parts, const any_csr_arrays& result);
  static void hstack(const Executor& exec, std::span<const any_csr_view> parts, const any_csr_arrays& result);
  /// Writes the offsets and columns of a matrix that stores every element.
  static void write_full_pattern(const Executor& exec, const any_csr_arrays& full);
};

/// A copy of the pattern, with room for values of a type.
any_csr_arrays with_pattern_of(const any_executor& exec, const any_csr_view& matrix, type_id value_type);

}  // namespace rowmill::sparse
