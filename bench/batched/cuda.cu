// Batched GEMM beside cuBLAS, and the line solver beside cuSPARSE's gtsv, on a GPU. Prints Markdown tables.
#include <cublas_v2.h>
#include <cusparse.h>

#include <rowmill/core/devices.hpp>

#include <cstdio>
#include <exception>

#include "batched/races.hpp"

namespace {

using namespace rowmill;
using namespace rowmill::bench;

constexpr std::int64_t operand_elements = 1 << 27;
constexpr std::int64_t line_count = 65536;

void require_success(int status) {
  if (status != 0) throw std::runtime_error{"a peer's call failed with status " + std::to_string(status)};
}

void race_cublas(const gemm_operands<cuda_executor>& operands, double copy_rate) {
  cublasHandle_t handle = nullptr;
  require_success(cublasCreate(&handle));
  std::vector<int> sizes(31);
  std::iota(sizes.begin(), sizes.end(), 2);
  race_gemm(operands, copy_rate, sizes, "cuBLAS", [&](int n) {
    return [&, n] {
      const double one = 1;
      const double zero = 0;
      // It is column-major, so it takes the operands in the other order.
      require_success(cublasDgemmStridedBatched(
          handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, operands.b.data(), n, n * n, operands.a.data(), n,
          n * n, &zero, operands.c.data(), n, n * n, static_cast<int>(operands.count(n))));
    };
  });
  cublasDestroy(handle);
}

/// Scalar lines lie one after the other, as `gtsv2StridedBatch` takes them. This parts them, and makes their
/// diagonals heavy.
struct shape_lines {
  double* lower;
  double* diagonal;
  double* upper;
  std::int64_t length;

  ROWMILL_FUNCTION void operator()(std::int64_t row) const {
    diagonal[row] += 4;
    if (row % length == 0) lower[row] = 0;
    if (row % length == length - 1) upper[row] = 0;
  }
};

struct scalar_residual {
  const double* lower;
  const double* diagonal;
  const double* upper;
  const double* rhs;
  const double* solution;

  ROWMILL_FUNCTION double operator()(std::int64_t row) const {
    return rhs[row] - (diagonal[row] * solution[row]) -
           (lower[row] == 0 ? 0 : lower[row] * solution[row - 1]) -
           (upper[row] == 0 ? 0 : upper[row] * solution[row + 1]);
  }
};

/// Both factor and solve in place. The copy that restores the right-hand side is timed apart, and taken off.
void race_gtsv(const cuda_executor& exec, int length) {
  const auto count = static_cast<int>(line_count * line_length / length);
  const std::int64_t rows = std::int64_t{count} * length;
  const doubles_on<cuda_executor, 2> storage{exec, 5, rows};
  fill_randomly(exec, storage.data(), storage.size(), 5);
  const auto part = [&](int index) { return subview(storage.view(), index, rowmill::all); };
  const auto solution = part(4);
  const shape_lines lines{part(0).data(), part(1).data(), part(2).data(), length};
  parallel_for(range_policy{exec, rows}, lines);
  const scalar_residual residual{lines.lower, lines.diagonal, lines.upper, part(3).data(), solution.data()};
  const double restoring = seconds_on(exec, [&] { deep_copy(exec, solution, part(3)); });
  const auto report = [&](const auto& call) {
    const double seconds = seconds_on(exec, [&] {
      deep_copy(exec, solution, part(3));
      call();
    });
    require_small(exec, rows, residual);
    std::printf(" %.3f |", 1e3 * (seconds - restoring));
  };

  std::printf("| %d | %d |", count, length);
  report([&] { batched::solve_tridiagonal(exec, length, part(0), part(1), part(2), solution, solution); });
  cusparseHandle_t handle = nullptr;
  require_success(cusparseCreate(&handle));
  std::size_t bytes = 0;
  require_success(cusparseDgtsv2StridedBatch_bufferSizeExt(
      handle, length, lines.lower, lines.diagonal, lines.upper, solution.data(), count, length, &bytes));
  const buffer scratch{exec, static_cast<std::int64_t>(bytes), 1};
  report([&] {
    require_success(cusparseDgtsv2StridedBatch(handle, length, lines.lower, lines.diagonal, lines.upper,
                                               solution.data(), count, length, scratch.data()));
  });
  std::printf("\n");
  cusparseDestroy(handle);
}

}  // namespace

int main() try {
  const cuda_executor exec{};
  const gemm_operands operands{exec, operand_elements};
  const double copy_rate = 2.0 * sizeof(double) * operand_elements /
                           seconds_on(exec, [&] { deep_copy(exec, operands.c, operands.a); });
  std::printf("%s. A copy moves %.0f GB/s.\n", find_gpus().usable.at(0).name.c_str(), copy_rate / 1e9);
  race_cublas(operands, copy_rate);
  race_lines(exec, copy_rate, line_count, {1, 3, 5, 8, 10, 16, 20, 32});
  race_lines(exec, copy_rate, line_count, {1, 5}, first_pivots::beside_it);
  std::printf(
      "\n| scalar lines | rows | `solve_tridiagonal`, ms | `gtsv2StridedBatch`, ms |\n| --: | --: | --: | "
      "--: |\n");
  for (const int length : {16, 64, 100, 256, 1024, 8192}) race_gtsv(exec, length);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
