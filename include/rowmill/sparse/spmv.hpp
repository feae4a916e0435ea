// A sparse matrix times one or several dense vectors.
#pragma once

#include <rowmill/core/any_scalar.hpp>
#include <rowmill/sparse/any_csr.hpp>
#include <rowmill/sparse/bsr.hpp>
#include <rowmill/sparse/csr.hpp>
#include <rowmill/sparse/dense.hpp>

namespace rowmill {

/// y = α·A·x + β·y, for each column of x and y. β = 0 never reads y, and a factor of 1 is not applied. x and
/// y share no element. An executor gives the same bits on each run, but a CPU and a GPU may round
/// differently. With a checked matrix, a GPU call does not wait, unless the values are integers. Those are
/// exact: elements of y that would not fit keep their old values, and the call ends with an `overflow` error.
void spmv(const any_executor& exec, const any_scalar& alpha, const any_csr_view& a, const any_dense_view& x,
          const any_scalar& beta, const any_mutable_dense_view& y);

/// The same for a block matrix. x and y count numbers, not blocks.
void spmv(const any_executor& exec, const any_scalar& alpha, const any_bsr_view& a, const any_dense_view& x,
          const any_scalar& beta, const any_mutable_dense_view& y);

template <executor Executor, class A, detail::dense_on<Executor> X, detail::dense_on<Executor> Y>
  requires(csr_on<A, Executor> || bsr_on<A, Executor>)
void spmv(const Executor& exec, const any_scalar& alpha, const A& a, const X& x, const any_scalar& beta,
          const Y& y) {
  spmv(any_executor{exec}, alpha, a.erased(), detail::erase_dense<const void>(x), beta,
       detail::erase_dense<void>(y));
}

}  // namespace rowmill
