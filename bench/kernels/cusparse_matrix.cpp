#include "kernels/cusparse_matrix.hpp"

#include <cusparse.h>

#include <rowmill/sparse/convert.hpp>

#include <memory>
#include <stdexcept>
#include <string>

namespace rowmill::bench {
namespace {

void require(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw std::runtime_error{std::string{"cuSPARSE: "} + cusparseGetErrorString(status)};
}

/// What one call keeps alive.
struct prepared {
  explicit prepared(const gpu_matrix& a) : offsets{convert_offsets<int>(gpu, a)} {
    require(cusparseCreate(&handle));
  }
  prepared(const prepared&) = delete;
  prepared& operator=(const prepared&) = delete;
  ~prepared() {
    if (matrix != nullptr) cusparseDestroySpMat(matrix);
    if (x != nullptr) cusparseDestroyDnVec(x);
    if (y != nullptr) cusparseDestroyDnVec(y);
    cusparseDestroy(handle);
  }

  void* keep(std::size_t bytes) {
    return buffers.emplace_back(gpu, static_cast<std::int64_t>(bytes) + 1, 1).data();
  }

  cuda_executor gpu;
  array<int, 1, device_memory> offsets;
  std::vector<buffer> buffers;
  cusparseHandle_t handle = nullptr;
  cusparseConstSpMatDescr_t matrix = nullptr;
  cusparseConstDnVecDescr_t x = nullptr;
  cusparseDnVecDescr_t y = nullptr;
};

std::function<void()> spmv_call(const gpu_matrix& a, const double* x, double* y, cusparseSpMVAlg_t algorithm,
                                bool preprocess) {
  const auto state = std::make_shared<prepared>(a);
  require(cusparseCreateConstCsr(&state->matrix, a.rows(), a.cols(), a.nnz(), state->offsets.data(),
                                 a.graph().columns().data(), a.values().data(), CUSPARSE_INDEX_32I,
                                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  require(cusparseCreateConstDnVec(&state->x, a.cols(), x, CUDA_R_64F));
  require(cusparseCreateDnVec(&state->y, a.rows(), y, CUDA_R_64F));
  const auto apply = [state, algorithm](auto function, auto last) {
    const double one = 1;
    const double zero = 0;
    require(function(state->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, state->matrix, state->x, &zero,
                     state->y, CUDA_R_64F, algorithm, last));
  };
  std::size_t bytes = 0;
  apply(cusparseSpMV_bufferSize, &bytes);
  void* const scratch = state->keep(bytes);
  if (preprocess) apply(cusparseSpMV_preprocess, scratch);
  return [apply, scratch] { apply(cusparseSpMV, scratch); };
}

}  // namespace

std::vector<std::function<void()>> cusparse_spmv_calls(const gpu_matrix& a, const double* x, double* y) {
  std::vector<std::function<void()>> calls;
  for (const cusparseSpMVAlg_t algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    for (const bool preprocess : {false, true}) calls.push_back(spmv_call(a, x, y, algorithm, preprocess));
  }
  return calls;
}

std::function<void()> cusparse_transpose_call(const gpu_matrix& a, double* values) {
  const auto state = std::make_shared<prepared>(a);
  auto* const offsets = static_cast<int*>(state->keep(sizeof(int) * static_cast<std::size_t>(a.cols() + 1)));
  auto* const columns = static_cast<int*>(state->keep(sizeof(int) * static_cast<std::size_t>(a.nnz())));
  const auto apply = [=, &a](auto function, auto last) {
    require(function(state->handle, static_cast<int>(a.rows()), static_cast<int>(a.cols()),
                     static_cast<int>(a.nnz()), a.values().data(), state->offsets.data(),
                     a.graph().columns().data(), values, offsets, columns, CUDA_R_64F,
                     CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last));
  };
  std::size_t bytes = 0;
  apply(cusparseCsr2cscEx2_bufferSize, &bytes);
  return [apply, scratch = state->keep(bytes)] { apply(cusparseCsr2cscEx2, scratch); };
}

}  // namespace rowmill::bench
