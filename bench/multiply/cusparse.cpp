// Times cuSPARSE's three SpGEMM algorithms, its SpGEMMreuse and its transpose, with 32-bit indices and all
// memory from a warm pool. With ROWMILL_COMPAT, it times rowmill's answers to the same calls.
#ifdef ROWMILL_COMPAT
#include <rowmill/compat/cusparse.h>
#else
#include <cusparse.h>
#endif

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <stdexcept>

#include "multiply/harness.hpp"
#include "support/cuda_check.hpp"
#include "support/timer.hpp"

namespace rowmill::bench {
namespace {

/// The share of the products that the third algorithm holds at once.
constexpr float chunk_fraction = 0.2F;

using bench::check;

void check(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  cudaGetLastError();
  throw std::runtime_error{cusparseGetErrorString(status)};
}

/// The bytes that are allocated now, and their peak.
struct ledger {
  std::size_t held = 0;
  std::size_t peak = 0;
};

using block = std::shared_ptr<void>;

block allocate(ledger& memory, std::size_t bytes) {
  void* data = nullptr;
  check(cudaMallocAsync(&data, std::max<std::size_t>(bytes, 1), nullptr));
  memory.held += bytes;
  memory.peak = std::max(memory.peak, memory.held);
  return {data, [&memory, bytes](void* freed) {
            cudaFreeAsync(freed, nullptr);
            memory.held -= bytes;
          }};
}

struct matrix {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  block offsets{};
  block columns{};
  block values{};
  std::shared_ptr<cusparseSpMatDescr> descriptor{};

  void describe() {
    cusparseSpMatDescr_t made = nullptr;
    check(cusparseCreateCsr(&made, rows, cols, nnz, offsets.get(), columns.get(), values.get(),
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    descriptor.reset(made, cusparseDestroySpMat);
  }
};

matrix upload(ledger& memory, const csr_file& file) {
  const auto copy = [&](const auto& items) {
    const std::size_t bytes = items.size() * sizeof(items[0]);
    block data = allocate(memory, bytes);
    check(cudaMemcpy(data.get(), items.data(), bytes, cudaMemcpyHostToDevice));
    return data;
  };
  matrix result{file.rows,          file.cols,        file.nnz(), copy(narrow_offsets(file)),
                copy(file.columns), copy(file.values)};
  result.describe();
  return result;
}

/// Starts cuSPARSE, and has the pool keep what is freed.
cusparseHandle_t start() {
  cudaMemPool_t pool = nullptr;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  std::uint64_t keep_everything = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything));
  cusparseHandle_t handle = nullptr;
  check(cusparseCreate(&handle));
  return handle;
}

matrix empty_result(ledger& memory, const matrix& a, const matrix& b) {
  matrix c{.rows = a.rows, .cols = b.cols, .offsets = allocate(memory, (a.rows + 1) * sizeof(std::int32_t))};
  c.describe();
  return c;
}

/// Gives `c` room for the entries that cuSPARSE has counted.
void allocate_entries(ledger& memory, matrix& c) {
  check(cusparseSpMatGetSize(c.descriptor.get(), &c.rows, &c.cols, &c.nnz));
  c.columns = allocate(memory, c.nnz * sizeof(std::int32_t));
  c.values = allocate(memory, c.nnz * sizeof(double));
  check(cusparseCsrSetPointers(c.descriptor.get(), c.offsets.get(), c.columns.get(), c.values.get()));
}

std::shared_ptr<cusparseSpGEMMDescr> make_state() {
  cusparseSpGEMMDescr_t state = nullptr;
  check(cusparseSpGEMM_createDescr(&state));
  return {state, cusparseSpGEMM_destroyDescr};
}

result_arrays arrays_of(const matrix& c) {
  return {.offsets = {c.offsets.get(), c.rows + 1, sizeof(std::int32_t)},
          .columns = {c.columns.get(), c.nnz, sizeof(std::int32_t)},
          .values = {c.values.get(), c.nnz, sizeof(double)},
          .on_gpu = true};
}

matrix multiply(cusparseHandle_t handle, cusparseSpGEMMAlg_t algorithm, ledger& memory, const matrix& a,
                const matrix& b) {
  matrix c = empty_result(memory, a, b);
  const auto state = make_state();
  const double alpha = 1;
  const double beta = 0;
  const auto step = [&](auto function, auto... rest) {
    check(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha,
                   a.descriptor.get(), b.descriptor.get(), &beta, c.descriptor.get(), CUDA_R_64F, algorithm,
                   state.get(), rest...));
  };

  std::size_t analysis_bytes = 0;
  step(cusparseSpGEMM_workEstimation, &analysis_bytes, nullptr);
  const block analysis = allocate(memory, analysis_bytes);
  step(cusparseSpGEMM_workEstimation, &analysis_bytes, analysis.get());

  std::size_t work_bytes = 0;
  if (algorithm == CUSPARSE_SPGEMM_ALG1) {
    step(cusparseSpGEMM_compute, &work_bytes, nullptr);
  } else {
    std::size_t estimate_bytes = 0;
    step(cusparseSpGEMM_estimateMemory, chunk_fraction, &estimate_bytes, nullptr, nullptr);
    const block estimate = allocate(memory, estimate_bytes);
    step(cusparseSpGEMM_estimateMemory, chunk_fraction, &estimate_bytes, estimate.get(), &work_bytes);
  }
  const block work = allocate(memory, work_bytes);
  step(cusparseSpGEMM_compute, &work_bytes, work.get());

  allocate_entries(memory, c);
  step(cusparseSpGEMM_copy);
  check(cudaDeviceSynchronize());
  return c;
}

measurement time_reuse(cusparseHandle_t handle, const matrix& a, const matrix& b, int repeats) {
  constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
  ledger result;
  ledger memory;
  matrix c = empty_result(result, a, b);
  const auto state = make_state();
  const auto step = [&](auto function, auto... rest) {
    check(function(handle, as_is, as_is, a.descriptor.get(), b.descriptor.get(), c.descriptor.get(),
                   CUSPARSE_SPGEMM_DEFAULT, state.get(), rest...));
  };

  // The five buffers of cuSPARSE's manual. Each is freed as soon as it allows.
  std::array<std::size_t, 5> bytes{};
  std::array<block, 5> buffers;
  step(cusparseSpGEMMreuse_workEstimation, bytes.data(), nullptr);
  buffers[0] = allocate(memory, bytes[0]);
  step(cusparseSpGEMMreuse_workEstimation, bytes.data(), buffers[0].get());
  step(cusparseSpGEMMreuse_nnz, &bytes[1], nullptr, &bytes[2], nullptr, &bytes[3], nullptr);
  for (const int index : {1, 2, 3}) buffers[index] = allocate(memory, bytes[index]);
  step(cusparseSpGEMMreuse_nnz, &bytes[1], buffers[1].get(), &bytes[2], buffers[2].get(), &bytes[3],
       buffers[3].get());
  buffers[0] = buffers[1] = nullptr;
  allocate_entries(result, c);
  step(cusparseSpGEMMreuse_copy, &bytes[4], nullptr);
  buffers[4] = allocate(memory, bytes[4]);
  step(cusparseSpGEMMreuse_copy, &bytes[4], buffers[4].get());
  buffers[2] = nullptr;

  const auto wipe = [&] {
    check(cudaMemset(c.values.get(), 0, c.nnz * sizeof(double)));
    check(cudaDeviceSynchronize());
  };
  const auto call = [&] {
    const double alpha = 1;
    const double beta = 0;
    check(cusparseSpGEMMreuse_compute(handle, as_is, as_is, &alpha, a.descriptor.get(), b.descriptor.get(),
                                      &beta, c.descriptor.get(), CUDA_R_64F, CUSPARSE_SPGEMM_DEFAULT,
                                      state.get()));
    check(cudaDeviceSynchronize());
    return arrays_of(c);
  };
  wipe();
  measurement found;
  found.seconds = best_seconds(repeats, call, [&](const result_arrays& arrays) {
    found.inspect(arrays);
    wipe();
  });
  found.peak_bytes = memory.held;
  return found;
}

#ifndef ROWMILL_COMPAT
matrix transpose(cusparseHandle_t handle, ledger& memory, const matrix& b) {
  matrix c{b.cols,
           b.rows,
           b.nnz,
           allocate(memory, (b.cols + 1) * sizeof(int)),
           allocate(memory, b.nnz * sizeof(int)),
           allocate(memory, b.nnz * sizeof(double))};
  const auto step = [&](auto function, auto last) {
    const auto ints = [](const block& data) { return static_cast<int*>(data.get()); };
    check(function(handle, static_cast<int>(b.rows), static_cast<int>(b.cols), static_cast<int>(b.nnz),
                   b.values.get(), ints(b.offsets), ints(b.columns), c.values.get(), ints(c.offsets),
                   ints(c.columns), CUDA_R_64F, CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO,
                   CUSPARSE_CSR2CSC_ALG1, last));
  };
  std::size_t bytes = 0;
  step(cusparseCsr2cscEx2_bufferSize, &bytes);
  step(cusparseCsr2cscEx2, allocate(memory, bytes).get());
  check(cudaDeviceSynchronize());
  return c;
}
#endif

template <cusparseSpGEMMAlg_t Algorithm>
measurement measure(const csr_file& a_file, const csr_file& b_file, const settings& options) {
  static auto* const handle = start();
  ledger operands;
  const matrix a = upload(operands, a_file);
  const matrix b = &a_file == &b_file ? a : upload(operands, b_file);
  check(cudaDeviceSynchronize());
  if (options.at("task") == "reuse") return time_reuse(handle, a, b, number(options, "repeats"));

  ledger memory;
  measurement found;
  const auto inspect = [&](const matrix& c) { found.inspect(arrays_of(c)); };
  const auto call = [&] {
#ifndef ROWMILL_COMPAT
    if (options.at("task") == "transpose") return transpose(handle, memory, b);
#endif
    return multiply(handle, Algorithm, memory, a, b);
  };
  found.seconds = best_seconds(number(options, "repeats"), call, inspect);
  found.peak_bytes = memory.peak;
  return found;
}

std::string version() {
  std::string text;
  for (const auto part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int value = 0;
    cusparseGetProperty(part, &value);
    if (!text.empty()) text += '.';
    text += std::to_string(value);
  }
  return text;
}

}  // namespace
}  // namespace rowmill::bench

int main(int argc, char** argv) {
  using namespace rowmill::bench;
  return run({.version = version(),
              .methods = {{"alg1", measure<CUSPARSE_SPGEMM_ALG1>},
                          {"alg2", measure<CUSPARSE_SPGEMM_ALG2>},
                          {"alg3", measure<CUSPARSE_SPGEMM_ALG3>},

#ifndef ROWMILL_COMPAT
                          {"csr2csc", measure<CUSPARSE_SPGEMM_DEFAULT>, "transpose"},
#endif
                          {"reuse", measure<CUSPARSE_SPGEMM_DEFAULT>, "reuse"}}},
             argc, argv);
}
