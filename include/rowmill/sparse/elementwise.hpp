// Arithmetic on a matrix's entries. Results have sorted rows, and the same bits on every executor. An entry
// that becomes zero stays. An integer entry is exact, or an `overflow` error.
#pragma once

#include <rowmill/core/any_scalar.hpp>
#include <rowmill/sparse/dense.hpp>

#include <concepts>
#include <type_traits>

namespace rowmill {

/// `divide` takes no integers. `min` and `max` take no complex values, and pass a NaN on.
enum class binary_op { plus, minus, times, divide, min, max };

/// Of two matrices with one shape and value type. `times` gives the entries that both store. The others give
/// those that either stores, with 0 for one that is missing. But with `stored_only`, `min` and `max` keep
/// such an entry as it is, as a semiring's addition does. `divide` is refused.
[[nodiscard]] any_csr combine(const any_executor& exec, binary_op op, const any_csr_view& a,
                              const any_csr_view& b, bool stored_only = false);

/// Each stored entry of `a` with its element of `b`, which has a's value type. If `b` has one row or one
/// column, that serves for all.
[[nodiscard]] any_csr combine(const any_executor& exec, binary_op op, const any_csr_view& a,
                              const any_dense_view& b);

/// Each stored entry with a number, which is rounded to the values' type as α is.
[[nodiscard]] any_csr combine(const any_executor& exec, binary_op op, const any_csr_view& a,
                              const any_scalar& b);

[[nodiscard]] any_csr negate(const any_executor& exec, const any_csr_view& matrix);

/// Complex values give real ones.
[[nodiscard]] any_csr absolute(const any_executor& exec, const any_csr_view& matrix);

/// Rounds real values towards zero, and keeps their type.
[[nodiscard]] any_csr truncate(const any_executor& exec, const any_csr_view& matrix);

/// Raises each stored entry. Real results are within one unit in the last place. Integers take no negative
/// exponent, and complex values only whole ones.
[[nodiscard]] any_csr power(const any_executor& exec, const any_csr_view& matrix, const any_scalar& exponent);

/// Whether both have one shape, store the same positions, and have equal values there. A NaN equals a NaN.
/// They have one value type, or are both graphs.
[[nodiscard]] bool equal(const any_executor& exec, const any_csr_view& a, const any_csr_view& b);

template <executor Executor, csr_on<Executor> A, csr_on<Executor> B>
  requires std::same_as<typename A::value_type, typename B::value_type>
[[nodiscard]] auto combine(const Executor& exec, binary_op op, const A& a, const B& b,
                           bool stored_only = false) {
  using index = std::common_type_t<typename A::column_type, typename B::column_type>;
  return csr_matrix<typename A::value_type, index, typename Executor::memory_space>{
      combine(any_executor{exec}, op, a.erased(), b.erased(), stored_only)};
}

/// A `b` of rank 1 is a column, with an element for each row.
template <executor Executor, csr_on<Executor> A, detail::dense_on<Executor> Dense>
[[nodiscard]] auto combine(const Executor& exec, binary_op op, const A& a, const Dense& b) {
  return owner_like<A>{combine(any_executor{exec}, op, a.erased(), detail::erase_dense<const void>(b))};
}

template <executor Executor, csr_on<Executor> A>
[[nodiscard]] auto combine(const Executor& exec, binary_op op, const A& a, const any_scalar& b) {
  return owner_like<A>{combine(any_executor{exec}, op, a.erased(), b)};
}

template <executor Executor, csr_on<Executor> Matrix>
[[nodiscard]] auto negate(const Executor& exec, const Matrix& matrix) {
  return owner_like<Matrix>{negate(any_executor{exec}, matrix.erased())};
}

template <executor Executor, csr_on<Executor> Matrix>
[[nodiscard]] auto absolute(const Executor& exec, const Matrix& matrix) {
  using real = decltype(std::abs(typename Matrix::value_type{}));
  return csr_matrix<real, typename Matrix::column_type, typename Executor::memory_space>{
      absolute(any_executor{exec}, matrix.erased())};
}

template <executor Executor, csr_on<Executor> Matrix>
[[nodiscard]] auto truncate(const Executor& exec, const Matrix& matrix) {
  return owner_like<Matrix>{truncate(any_executor{exec}, matrix.erased())};
}

template <executor Executor, csr_on<Executor> Matrix>
[[nodiscard]] auto power(const Executor& exec, const Matrix& matrix, const any_scalar& exponent) {
  return owner_like<Matrix>{power(any_executor{exec}, matrix.erased(), exponent)};
}

template <executor Executor, pattern_on<Executor> A, pattern_on<Executor> B>
[[nodiscard]] bool equal(const Executor& exec, const A& a, const B& b) {
  return equal(any_executor{exec}, a.erased(), b.erased());
}

}  // namespace rowmill
