// The small kernels that stand between cuSPARSE's arrays and ours. kernel_definitions.hpp writes them once,
// for both executors.
#pragma once

#include <cstdint>

#include "core/dispatch.hpp"
#include "sparse/factor.hpp"
#include "sparse/raw_arrays.hpp"

namespace rowmill::compat {

template <class Executor>
struct kernels {
  const Executor& exec;

  /// Copies indices into another width, and adds `shift` to each. What does not fit wraps.
  void shift(sparse::index_reader from, std::int64_t count, std::int64_t shift, void* to,
             type_id to_type) const;

  [[nodiscard]] bool all_positive(sparse::index_reader indices, std::int64_t count) const;

  /// Whether `shift` would make the second of the first.
  [[nodiscard]] bool match(sparse::index_reader from, std::int64_t count, std::int64_t shift,
                           sparse::index_reader to) const;

  /// The terms of A·B.
  [[nodiscard]] std::int64_t count_products(const any_csr_view& a, const any_csr_view& b) const;

  /// values = α·sums + β·values. If β is 0, `values` is not read, and may be `sums`.
  void combine(const sparse::factor& alpha, const void* sums, const sparse::factor& beta, void* values,
               type_id type, std::int64_t count) const;

  /// The same with factors in the executor's memory, which are read when the kernel runs.
  void combine_by_pointers(const void* alpha, const void* sums, const void* beta, void* values, type_id type,
                           std::int64_t count) const;
};

template <class Function>
decltype(auto) with_kernels(const any_executor& exec, Function function) {
  return dispatch_executor(
      exec, [&]<class Executor>(const Executor& held) { return function(kernels<Executor>{held}); });
}

}  // namespace rowmill::compat
