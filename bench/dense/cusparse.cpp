// Times cuSPARSE's SpMM, SpMV and SDDMM with 32-bit indices: the best of its algorithms for CSR, each with
// its buffer and its preprocessing off the clock.
#include <cusparse.h>

#include <cmath>
#include <memory>

#include "dense/cases.hpp"
#include "support/cuda_check.hpp"
#include "support/timer.hpp"

namespace rowmill::bench {
namespace {

using device_array = std::shared_ptr<void>;
constexpr cusparseOperation_t as_it_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr double one = 1;
constexpr double zero = 0;

void require(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error{cusparseGetErrorString(status)};
}

void copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}

device_array allocate(std::size_t bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes));
  return {data, cudaFree};
}

template <class T>
device_array upload(const std::vector<T>& numbers) {
  device_array there = allocate(numbers.size() * sizeof(T));
  copy(there.get(), numbers.data(), numbers.size() * sizeof(T));
  return there;
}

auto dense_matrix(const device_array& values, std::int64_t rows, std::int64_t cols) {
  cusparseDnMatDescr_t made = nullptr;
  require(cusparseCreateDnMat(&made, rows, cols, cols, values.get(), CUDA_R_64F, CUSPARSE_ORDER_ROW));
  return std::shared_ptr<cusparseDnMatDescr>{made, cusparseDestroyDnMat};
}

auto dense_vector(const device_array& values, std::int64_t size) {
  cusparseDnVecDescr_t made = nullptr;
  require(cusparseCreateDnVec(&made, size, values.get(), CUDA_R_64F));
  return std::shared_ptr<cusparseDnVecDescr>{made, cusparseDestroyDnVec};
}

class with_cusparse {
 public:
  with_cusparse(const dense_settings& settings, const csr_file& file, std::int64_t widest)
      : repeats_{settings.repeats},
        file_{file},
        offsets_{upload(narrow_offsets(file))},
        columns_{upload(file.columns)},
        values_{upload(file.values)},
        samples_{upload(file.values)},
        x_{allocate(file.cols * widest * sizeof(double))},
        y_{allocate(file.rows * widest * sizeof(double))} {
    cusparseHandle_t made = nullptr;
    require(cusparseCreate(&made));
    handle_.reset(made, cusparseDestroy);
    fill_operand(static_cast<double*>(x_.get()), file.cols * widest, copy);
  }

  template <class Report>
  void measure(std::int64_t width, Report report) {
    const auto x = dense_matrix(x_, file_.cols, width);
    const auto y = dense_matrix(y_, file_.rows, width);
    const auto x_vector = dense_vector(x_, file_.cols);
    const auto y_vector = dense_vector(y_, file_.rows);
    double best = HUGE_VAL;
    for (const auto algorithm : {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG3, CUSPARSE_SPMM_CSR_ALG2}) {
      const auto a = matrix_with(values_);
      const auto step = [&](auto call, auto last) {
        return call(handle_.get(), as_it_is, as_it_is, &one, a.get(), x.get(), &zero, y.get(), CUDA_R_64F,
                    algorithm, last);
      };
      best = std::min(best, seconds_of(step, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM));
    }
    for (const auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
      if (width != 1) break;
      const auto a = matrix_with(values_);
      const auto step = [&](auto call, auto last) {
        return call(handle_.get(), as_it_is, &one, a.get(), x_vector.get(), &zero, y_vector.get(), CUDA_R_64F,
                    algorithm, last);
      };
      best = std::min(best, seconds_of(step, cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV));
    }
    report("spmm", best, checksum(static_cast<double*>(y_.get()), file_.rows * width, copy));

    const auto c = matrix_with(samples_);
    const auto step = [&](auto call, auto last) {
      return call(handle_.get(), as_it_is, CUSPARSE_OPERATION_TRANSPOSE, &one, y.get(), x.get(), &zero,
                  c.get(), CUDA_R_64F, CUSPARSE_SDDMM_ALG_DEFAULT, last);
    };
    best = seconds_of(step, cusparseSDDMM_bufferSize, cusparseSDDMM_preprocess, cusparseSDDMM);
    report("sampled", best, checksum(static_cast<double*>(samples_.get()), file_.nnz(), copy));
  }

 private:
  [[nodiscard]] std::shared_ptr<cusparseSpMatDescr> matrix_with(const device_array& values) const {
    cusparseSpMatDescr_t made = nullptr;
    require(cusparseCreateCsr(&made, file_.rows, file_.cols, file_.nnz(), offsets_.get(), columns_.get(),
                              values.get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                              CUDA_R_64F));
    return {made, cusparseDestroySpMat};
  }

  /// Infinite, if the algorithm does not take the problem.
  [[nodiscard]] double seconds_of(const auto& step, auto size_of_buffer, auto preprocess,
                                  auto compute) const {
    std::size_t bytes = 0;
    if (step(size_of_buffer, &bytes) != CUSPARSE_STATUS_SUCCESS) return HUGE_VAL;
    const device_array buffer = allocate(bytes);
    if (step(preprocess, buffer.get()) != CUSPARSE_STATUS_SUCCESS) return HUGE_VAL;
    bool works = true;
    const double seconds = best_seconds(repeats_, [&] {
      works = step(compute, buffer.get()) == CUSPARSE_STATUS_SUCCESS;
      check(cudaDeviceSynchronize());
    });
    return works ? seconds : HUGE_VAL;
  }

  int repeats_;
  const csr_file& file_;
  std::shared_ptr<cusparseContext> handle_;
  device_array offsets_;
  device_array columns_;
  device_array values_;
  device_array samples_;
  device_array x_;
  device_array y_;
};

}  // namespace
}  // namespace rowmill::bench

int main(int argc, char** argv) {
  return rowmill::bench::run_dense_cases<rowmill::bench::with_cusparse>(argc, argv);
}
