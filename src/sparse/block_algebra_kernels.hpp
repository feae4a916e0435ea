// The kernels of SpMV, sums and transposes of block matrices. kernels/block_algebra.hpp writes them once, for
// both executors. Their callers have checked the arguments.
#pragma once

#include <rowmill/sparse/any_bsr.hpp>
#include <rowmill/sparse/dense.hpp>

#include <cstdint>

#include "sparse/factor.hpp"

namespace rowmill::sparse {

/// Where the blocks of a result come from.
struct block_source {
  const void* blocks;
  const std::int64_t* numbers;  ///< For each of the result's: one of `blocks`, counted from 1, or 0 for none.
};

template <class Executor>
struct block_algebra_kernels {
  /// Takes values that are not integers, and an x whose columns are contiguous.
  static void spmv(const Executor& exec, const factor& alpha, const any_bsr_view& a, const any_dense_view& x,
                   const factor& beta, const any_mutable_dense_view& y);

  /// Both write the values of a result that has this form. `add` takes no integers.
  static void add(const Executor& exec, const factor& alpha, block_source a, const factor& beta,
                  block_source b, const any_bsr_view& result, void* values);
  static void transpose(const Executor& exec, block_source from, const any_bsr_view& result, void* values);

  /// Writes 1, 2, ..., count.
  static void number(const Executor& exec, std::int64_t count, std::int64_t* numbers);
};

}  // namespace rowmill::sparse
