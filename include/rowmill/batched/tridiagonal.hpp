// A batch of plain block-tridiagonal systems, factored and solved in one call. See docs/line-solver.md.
#pragma once

#include <rowmill/batched/any_batch.hpp>

#include <cstdint>

namespace rowmill::batched {

/// Every batch holds one block for each block row, line after line, and every line has `length` rows. Row i
/// of a line says lower[i]·solution[i − 1] + diagonal[i]·solution[i] + upper[i]·solution[i + 1] = rhs[i], so
/// a line's first lower block and last upper block are never read. `rhs` and `solution` have a column for
/// each right-hand side, and may be the very same. Lines that need it are solved with pivoting between
/// their rows. One that is singular to working precision is an error that names it, and leaves `solution`
/// alone. A batch of one block serves every row.
void solve_tridiagonal(const any_executor& exec, std::int64_t length, const any_batch_view& lower,
                       const any_batch_view& diagonal, const any_batch_view& upper, const any_batch_view& rhs,
                       const any_mutable_batch_view& solution);

template <executor Executor, detail::batch_on<Executor> Lower, detail::batch_on<Executor> Diagonal,
          detail::batch_on<Executor> Upper, detail::batch_on<Executor> Rhs,
          detail::batch_on<Executor> Solution>
void solve_tridiagonal(const Executor& exec, std::int64_t length, const Lower& lower,
                       const Diagonal& diagonal, const Upper& upper, const Rhs& rhs,
                       const Solution& solution) {
  solve_tridiagonal(any_executor{exec}, length, detail::erase_batch<const void>(lower),
                    detail::erase_batch<const void>(diagonal), detail::erase_batch<const void>(upper),
                    detail::erase_batch<const void>(rhs), detail::erase_batch<void>(solution));
}

}  // namespace rowmill::batched
