// GEMM on a whole batch of small matrices, compiled into the library. See docs/batched.md.
#pragma once

#include <rowmill/batched/any_batch.hpp>
#include <rowmill/core/any_scalar.hpp>

namespace rowmill::batched {

/// C = α·op(A)·op(B) + β·C for each matrix of the batch. β = 0 never reads C, and α = 0 never reads A or B. C
/// shares no element with A or B. An A or a B of one matrix serves the whole batch. A GPU call does not wait.
void gemm(const any_executor& exec, op op_a, op op_b, const any_scalar& alpha, const any_batch_view& a,
          const any_batch_view& b, const any_scalar& beta, const any_mutable_batch_view& c);

namespace detail {
void gemm_on_grids(const any_executor& exec, op op_a, op op_b, const any_scalar& alpha,
                   batch_grid<const void> a, batch_grid<const void> b, const any_scalar& beta,
                   batch_grid<void> c);
}

/// In a view of rank 4 the first two indices count the batch, and broadcast as in NumPy's `matmul`.
template <executor Executor, detail::batch_on<Executor, 4> A, detail::batch_on<Executor, 4> B,
          detail::batch_on<Executor, 4> C>
void gemm(const Executor& exec, op op_a, op op_b, const any_scalar& alpha, const A& a, const B& b,
          const any_scalar& beta, const C& c) {
  if constexpr (detail::batch_on<A, Executor> && detail::batch_on<B, Executor> &&
                detail::batch_on<C, Executor>) {
    gemm(any_executor{exec}, op_a, op_b, alpha, detail::erase_batch<const void>(a),
         detail::erase_batch<const void>(b), beta, detail::erase_batch<void>(c));
  } else {
    detail::gemm_on_grids(exec, op_a, op_b, alpha, detail::erase_grid<const void>(a),
                          detail::erase_grid<const void>(b), beta, detail::erase_grid<void>(c));
  }
}

}  // namespace rowmill::batched
