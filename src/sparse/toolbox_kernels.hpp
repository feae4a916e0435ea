// The kernels of the sparse toolbox. They are written once, under kernels/, and instantiated by
// toolbox_cpu.cpp and toolbox_gpu.cu. Their callers have checked the arguments.
#pragma once

#include <rowmill/sparse/any_csr.hpp>
#include <rowmill/sparse/dense.hpp>

#include <cstdint>

#include "sparse/factor.hpp"
#include "sparse/structure_kernels.hpp"

namespace rowmill::sparse {

struct random_request {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  double density = 0;
  std::uint64_t seed = 0;
  type_id value_type = type_id::none;
  type_id column_type = type_id::int32;
};

template <class Executor>
struct toolbox_kernels {
  static any_csr_arrays drop_zeros(const Executor& exec, const any_csr_view& matrix);
  /// The entries with column − row in [lowest, highest].
  static any_csr_arrays band(const Executor& exec, const any_csr_view& matrix, std::int64_t lowest,
                             std::int64_t highest);
  /// Takes sorted rows, and values that are zero.
  static void copy_diagonal(const Executor& exec, const any_csr_view& matrix, std::int64_t count,
                            void* values);

  static any_csr_arrays from_dense(const Executor& exec, const any_dense_view& dense, type_id column_type);
  /// Takes sorted rows, and a dense matrix of zeros.
  static void scatter(const Executor& exec, const any_csr_view& matrix, const any_mutable_dense_view& dense);

  static any_csr_arrays random(const Executor& exec, const random_request& request);

  /// Takes an x whose columns are contiguous.
  static void spmv(const Executor& exec, const factor& alpha, const any_csr_view& a, const any_dense_view& x,
                   const factor& beta, const any_mutable_dense_view& y);
};

}  // namespace rowmill::sparse
