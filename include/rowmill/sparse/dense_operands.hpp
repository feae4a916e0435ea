// Products with a dense operand. It acts as a sparse one that stores every element, zeros too, so each result
// takes its terms in the contract's order and has the same bits on every executor. Dense matrices have any
// strides, and lie in the executor's memory.
#pragma once

#include <rowmill/sparse/multiply_dense.hpp>
#include <rowmill/sparse/top_k.hpp>

#include <cstdint>

namespace rowmill {

/// Sets every element of `c`, as the product of sparse matrices does, under any of its options.
void multiply_dense(const any_executor& exec, const any_csr_view& a, const any_dense_view& b,
                    const any_mutable_dense_view& c, const multiply_options& options = {});
void multiply_dense(const any_executor& exec, const any_dense_view& a, const any_csr_view& b,
                    const any_mutable_dense_view& c, const multiply_options& options = {});

[[nodiscard]] any_top_k_result top_k(const any_executor& exec, const any_csr_view& a, const any_dense_view& b,
                                     std::int64_t k, const multiply_options& options = {});

/// The sampled product, or SDDMM: x·y at the positions that `pattern` stores, with sorted rows.
[[nodiscard]] any_csr sampled(const any_executor& exec, const any_dense_view& x, const any_dense_view& y,
                              const any_csr_view& pattern);

/// A matrix that stores every element, for the calls that take no dense operand.
[[nodiscard]] any_csr to_full_csr(const any_executor& exec, const any_dense_view& dense);

namespace detail {

template <class Void>
basic_dense_view<Void> transposed(const basic_dense_view<Void>& dense) {
  return {dense.cols,       dense.rows,       dense.values, dense.column_stride,
          dense.row_stride, dense.value_type, dense.memory};
}

}  // namespace detail

/// Returns an array of b's rank. A vector is a column, transposed or not.
template <executor Executor, csr_on<Executor> A, detail::dense_on<Executor> B>
[[nodiscard]] auto multiply(const Executor& exec, const A& a, const B& b, multiply_options options = {}) {
  constexpr int rank = detail::view_type_of<B>::rank;
  using result = array<typename A::value_type, rank, typename Executor::memory_space>;
  const any_dense_view x = detail::erase_dense<const void>(b);
  const std::int64_t rows = options.transpose_a ? a.cols() : a.rows();
  result c;
  if constexpr (rank == 1) {
    options.transpose_b = false;
    c = result{exec, uninitialized, rows};
  } else {
    c = result{exec, uninitialized, rows, options.transpose_b ? x.rows : x.cols};
  }
  multiply_dense(any_executor{exec}, a.erased(), x, detail::erase_dense<void>(c), options);
  return c;
}

/// Returns a column-major array of a's rank. A vector is a row, transposed or not.
template <executor Executor, detail::dense_on<Executor> A, csr_on<Executor> B>
[[nodiscard]] auto multiply(const Executor& exec, const A& a, const B& b, multiply_options options = {}) {
  using value = typename B::value_type;
  using space = typename Executor::memory_space;
  const any_dense_view x = detail::erase_dense<const void>(a);
  const std::int64_t cols = options.transpose_b ? b.rows() : b.cols();
  if constexpr (detail::view_type_of<A>::rank == 1) {
    options.transpose_a = true;
    array<value, 1, space> c{exec, uninitialized, cols};
    multiply_dense(any_executor{exec}, x, b.erased(), detail::transposed(detail::erase_dense<void>(c)),
                   options);
    return c;
  } else {
    array<value, 2, space, column_major> c{exec, uninitialized, options.transpose_a ? x.cols : x.rows, cols};
    multiply_dense(any_executor{exec}, x, b.erased(), detail::erase_dense<void>(c), options);
    return c;
  }
}

template <executor Executor, csr_on<Executor> A, detail::dense_on<Executor> B>
[[nodiscard]] auto top_k(const Executor& exec, const A& a, const B& b, std::int64_t k,
                         const multiply_options& options = {}) {
  detail::require_values_of_type(type_id_of<typename A::value_type>, options.semiring);
  return top_k_result<typename A::value_type, typename Executor::memory_space>{
      top_k(any_executor{exec}, a.erased(), detail::erase_dense<const void>(b), k, options)};
}

template <executor Executor, detail::dense_on<Executor> X, detail::dense_on<Executor> Y,
          pattern_on<Executor> Pattern>
[[nodiscard]] auto sampled(const Executor& exec, const X& x, const Y& y, const Pattern& pattern) {
  return csr_matrix<typename detail::view_type_of<X>::value_type, typename Pattern::column_type,
                    typename Executor::memory_space>{
      sampled(any_executor{exec}, detail::erase_dense<const void>(x), detail::erase_dense<const void>(y),
              pattern.erased())};
}

}  // namespace rowmill
