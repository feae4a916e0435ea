// Times PᵀAP on every level of a multigrid hierarchy, on one thread: hypre's two routines, and rowmill on
// hypre's own arrays and on sorted copies. With one file, BoomerAMG builds the hierarchy; more are each
// level's A and P in turn.
#include <_hypre_parcsr_ls.h>

#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/triple.hpp>

#include <cmath>
#include <cstdio>
#include <memory>
#include <numeric>
#include <stdexcept>

#include "support/csr_file.hpp"
#include "support/timer.hpp"

namespace rowmill::bench {
namespace {

using owned_matrix = std::unique_ptr<hypre_ParCSRMatrix, decltype(&hypre_ParCSRMatrixDestroy)>;

constexpr int repeats = 3;
const any_executor serial{cpu_executor{.threads = 1}};

owned_matrix own(hypre_ParCSRMatrix* matrix) { return {matrix, hypre_ParCSRMatrixDestroy}; }

/// As hypre stores it: a square matrix has each row's diagonal first.
owned_matrix read_matrix(const char* path) {
  const csr_file file = read_csr(path);
  owned_matrix matrix =
      own(hypre_ParCSRMatrixCreate(MPI_COMM_WORLD, static_cast<int>(file.rows), static_cast<int>(file.cols),
                                   nullptr, nullptr, 0, static_cast<int>(file.nnz()), 0));
  hypre_ParCSRMatrixInitialize(matrix.get());
  hypre_CSRMatrix* local = matrix->diag;
  std::ranges::copy(narrow_offsets(file), local->i);
  std::ranges::copy(file.columns, local->j);
  std::ranges::copy(file.values, local->data);
  if (file.rows == file.cols) hypre_CSRMatrixReorder(local);
  return matrix;
}

any_csr_view view_of(const hypre_ParCSRMatrix* matrix) {
  const hypre_CSRMatrix* local = matrix->diag;
  return {.rows = local->num_rows,
          .cols = local->num_cols,
          .nnz = local->i[local->num_rows],
          .offsets = local->i,
          .columns = local->j,
          .values = local->data,
          .offset_type = type_id::int32,
          .value_type = type_id::float64};
}

void require_same(const any_csr_view& ours, const any_csr_view& given) {
  const any_csr sorted = sort_rows(serial, given);
  const any_csr_view theirs = sorted;
  const auto* columns = static_cast<const std::int32_t*>(ours.columns);
  const auto* values = static_cast<const double*>(ours.values);
  const double largest = std::transform_reduce(
      values, values + ours.nnz, 0.0, [](double one, double other) { return std::max(one, other); },
      [](double value) { return std::abs(value); });
  if (ours.nnz != theirs.nnz ||
      !std::equal(columns, columns + ours.nnz, static_cast<const std::int32_t*>(theirs.columns)) ||
      !std::equal(values, values + ours.nnz, static_cast<const double*>(theirs.values),
                  [&](double one, double other) { return std::abs(one - other) <= 1e-10 * largest; })) {
    throw std::runtime_error{"the coarse operators differ"};
  }
}

/// Prints the seconds of hypre's fused routine, of its two products, of rowmill, and of rowmill on sorted
/// rows.
void time_level(hypre_ParCSRMatrix* a, hypre_ParCSRMatrix* p) {
  const any_csr sorted_a = sort_rows(serial, view_of(a));
  const any_csr sorted_p = sort_rows(serial, view_of(p));
  const any_csr expected = triple_product(serial, sorted_a, sorted_p);
  const auto of_hypre = [&](auto call) {
    return best_seconds(repeats, call,
                        [&](const owned_matrix& coarse) { require_same(expected, view_of(coarse.get())); });
  };
  const auto of_rowmill = [&](const any_csr_view& left, const any_csr_view& right) {
    return best_seconds(
        repeats, [&] { return triple_product(serial, left, right); },
        [&](const any_csr& coarse) { require_same(expected, coarse); });
  };
  const double fused = of_hypre([&] {
    hypre_ParCSRMatrix* coarse = nullptr;
    hypre_BoomerAMGBuildCoarseOperator(p, a, p, &coarse);
    return own(coarse);
  });
  const double in_two = of_hypre([&] { return own(hypre_ParCSRMatrixRAPKT(p, a, p, 0)); });
  const double unsorted = of_rowmill(view_of(a), view_of(p));
  std::printf("%g %g %g %g\n", fused, in_two, unsorted, of_rowmill(sorted_a, sorted_p));
}

void time_boomer(const char* path) {
  const owned_matrix a = read_matrix(path);
  hypre_ParVector* vector = hypre_ParVectorCreate(MPI_COMM_WORLD, a->global_num_rows, nullptr);
  hypre_ParVectorInitialize(vector);
  auto* solver = static_cast<hypre_ParAMGData*>(hypre_BoomerAMGCreate());
  hypre_BoomerAMGSetup(solver, a.get(), vector, vector);
  for (int level = 0; level + 1 < solver->num_levels; ++level)
    time_level(solver->A_array[level], solver->P_array[level]);
  hypre_BoomerAMGDestroy(solver);
  hypre_ParVectorDestroy(vector);
}

}  // namespace
}  // namespace rowmill::bench

int main(int count, char** arguments) try {
  using namespace rowmill::bench;
  if (count != 2 && (count < 3 || count % 2 == 0))
    throw std::invalid_argument{"usage: bench_hierarchies A.csr [P.csr [A.csr P.csr]...]"};
  MPI_Init(nullptr, nullptr);
  HYPRE_Init();
  if (count == 2) time_boomer(arguments[1]);
  for (int at = 1; at + 1 < count; at += 2)
    time_level(read_matrix(arguments[at]).get(), read_matrix(arguments[at + 1]).get());
  HYPRE_Finalize();
  return MPI_Finalize();
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
