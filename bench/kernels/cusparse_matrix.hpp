// cuSPARSE's SpMV and transpose, set up as its best case: 32-bit offsets, with buffers and analysis made
// ahead.
#pragma once

#include <rowmill/sparse/csr.hpp>

#include <functional>
#include <vector>

namespace rowmill::bench {

using gpu_matrix = csr_matrix<double, int, device_memory>;

/// A call for each of its CSR algorithms, with and without preprocessing, that sets y = A·x.
std::vector<std::function<void()>> cusparse_spmv_calls(const gpu_matrix& a, const double* x, double* y);

/// A call that leaves the transpose's values in `values`.
std::function<void()> cusparse_transpose_call(const gpu_matrix& a, double* values);

}  // namespace rowmill::bench
