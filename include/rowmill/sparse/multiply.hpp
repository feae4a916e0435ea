// The sparse product. docs/contract.md says what it promises.
#pragma once

#include <rowmill/core/executor.hpp>
#include <rowmill/sparse/any_csr.hpp>
#include <rowmill/sparse/csr.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

namespace rowmill {

/// New options are added at the end: name those that you set, in this order.
struct multiply_options {
  bool transpose_a = false;
  bool transpose_b = false;

  /// The most bytes that the call may hold besides its operands and its result; 0 for no limit.
  std::size_t memory_limit = 0;

  /// Called on the caller's thread with the share of the work that is done, from 0 to 1. Returning false
  /// stops the product with a `cancelled` error.
  std::function<bool(double)> progress{};
};

/// The size of a product.
struct product_size {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  std::int64_t products = 0;  ///< Scalar multiplications.
  std::size_t bytes = 0;      ///< Of the result's three arrays.
};

/// op(A)·op(B), with sorted rows. The operands have one value type and lie in the executor's memory. The
/// result's columns are int64 if an operand's are, or if their number needs it. Fills `size`, if given.
any_csr multiply(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                 const multiply_options& options = {}, product_size* size = nullptr);

/// The exact size of what `multiply` would return, without forming it.
product_size estimate(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                      const multiply_options& options = {});

template <executor Executor, csr_on<Executor> A, csr_on<Executor> B>
  requires std::same_as<typename A::value_type, typename B::value_type>
auto multiply(const Executor& exec, const A& a, const B& b, const multiply_options& options = {},
              product_size* size = nullptr) {
  using index = std::common_type_t<typename A::column_type, typename B::column_type>;
  return csr_matrix<typename A::value_type, index, typename Executor::memory_space>{
      multiply(any_executor{exec}, a.erased(), b.erased(), options, size)};
}

template <executor Executor, csr_on<Executor> A, csr_on<Executor> B>
product_size estimate(const Executor& exec, const A& a, const B& b, const multiply_options& options = {}) {
  return estimate(any_executor{exec}, a.erased(), b.erased(), options);
}

}  // namespace rowmill
