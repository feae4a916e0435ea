// LU with partial pivoting, and its solves, on a whole batch of small matrices, compiled into the library.
// Pivots are int32, a column for each matrix. Both calls wait for a GPU. See docs/batched.md.
#pragma once

#include <rowmill/batched/any_batch.hpp>

namespace rowmill::batched {

/// Overwrites each m x n matrix with L and U of P·A = L·U. Step k swapped row k with the row that pivot k
/// names, counted from 0; there are min(m, n) steps. All are factored, and then the first that is singular
/// to working precision is an error.
void lu(const any_executor& exec, const any_mutable_batch_view& a, const any_mutable_batch_view& pivots);

template <executor Executor, detail::batch_on<Executor> A, detail::batch_on<Executor> Pivots>
void lu(const Executor& exec, const A& a, const Pivots& pivots) {
  lu(any_executor{exec}, detail::erase_batch<void>(a), detail::erase_batch<void>(pivots));
}

/// Overwrites each B with op(A)⁻¹·B, given what `lu` left of a square A. Factors that cannot be divided by
/// and pivots out of range leave their B as it was, and the first of them is an error. One A serves any
/// number of B.
void lu_solve(const any_executor& exec, op op_a, const any_batch_view& factors, const any_batch_view& pivots,
              const any_mutable_batch_view& b);

template <executor Executor, detail::batch_on<Executor> Factors, detail::batch_on<Executor> Pivots,
          detail::batch_on<Executor> B>
void lu_solve(const Executor& exec, op op_a, const Factors& factors, const Pivots& pivots, const B& b) {
  lu_solve(any_executor{exec}, op_a, detail::erase_batch<const void>(factors),
           detail::erase_batch<const void>(pivots), detail::erase_batch<void>(b));
}

}  // namespace rowmill::batched
