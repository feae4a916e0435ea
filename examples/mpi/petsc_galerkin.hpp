// PᵀAP from PETSc's matrices into one, once or by a plan; and a hierarchy of PETSc's own to try it on.
#pragma once

#include <petscksp.h>

#include <rowmill/mpi/multiply.hpp>
#include <rowmill/mpi/plan.hpp>

#include <cstdlib>
#include <memory>
#include <vector>

#include "petsc_matrices.hpp"

namespace petsc {

inline std::unique_ptr<result> galerkin(const mpi::communicator& comm, const rowmill::cpu_executor& cpu,
                                        Mat fine, Mat prolongator) {
  const mpi::joined_parts a{comm, cpu, parts_of(fine)};
  const mpi::joined_parts p{comm, cpu, parts_of(prolongator)};
  const mpi::any_distributed_csr coarse = mpi::triple_product(cpu, a, p, p.column_partition());
  const mpi::split_parts parts{cpu, coarse, p.column_partition()};
  return std::make_unique<result>(PETSC_COMM_WORLD, parts);
}

/// What `MAT_REUSE_MATRIX` is to `MatPtAP`.
class galerkin_plan {
 public:
  galerkin_plan(const mpi::communicator& comm, const rowmill::cpu_executor& cpu, Mat fine, Mat prolongator)
      : a_{comm, cpu, parts_of(fine)},
        p_{comm, cpu, parts_of(prolongator)},
        plan_{cpu, a_, p_, rowmill::type_id_of<PetscScalar>, {}, p_.column_partition()},
        coarse_{plan_.make_result()},
        parts_{cpu, coarse_, p_.column_partition()},
        result_{PETSC_COMM_WORLD, parts_} {}

  Mat run(Mat fine, Mat prolongator) {
    const rowmill::any_values a = values_of(fine, a_);
    const rowmill::any_values p = values_of(prolongator, p_);
    plan_.run(a, p, coarse_.local_values());
    result_.refill(parts_);
    return result_.get();
  }

 private:
  mpi::joined_parts a_;
  mpi::joined_parts p_;
  mpi::any_triple_product_plan plan_;
  mpi::any_distributed_csr coarse_;
  mpi::split_parts parts_;
  result result_;
};

/// The Laplacian on a cube of `side`³ points, with a stencil of 7 points or of 27.
inline Mat laplacian(PetscInt side, int points) {
  Mat a = nullptr;
  const PetscInt rows = side * side * side;
  require(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, rows, rows, points, nullptr, points,
                       nullptr, &a));
  PetscInt first = 0;
  PetscInt end = 0;
  require(MatGetOwnershipRange(a, &first, &end));
  for (PetscInt row = first; row < end; ++row) {
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      PetscInt column = 0;
      int distance = 0;
      bool is_inside = true;
      for (PetscInt stride = 1, digits = neighbour; stride < rows; stride *= side, digits /= 3) {
        const PetscInt step = (digits % 3) - 1;
        const PetscInt place = (row / stride % side) + step;
        is_inside = is_inside && place >= 0 && place < side;
        column += place * stride;
        distance += step != 0 ? 1 : 0;
      }
      if (is_inside && (points == 27 || distance <= 1))
        require(MatSetValue(a, row, column, distance == 0 ? points - 1 : -1, INSERT_VALUES));
    }
  }
  require(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  require(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
  return a;
}

struct level {
  Mat fine = nullptr;
  Mat prolongator = nullptr;
  Mat coarse = nullptr;  ///< PETSc's PᵀAP.
};

/// GAMG's smoothed aggregation, from the finest level down. It destroys the matrix with itself.
class hierarchy {
 public:
  explicit hierarchy(Mat a) {
    require(PCCreate(PETSC_COMM_WORLD, &multigrid_));
    require(PCSetType(multigrid_, PCGAMG));
    require(PCSetOperators(multigrid_, a, a));
    require(MatDestroy(&a));
    require(PCSetUp(multigrid_));
    PetscInt count = 0;
    require(PCMGGetLevels(multigrid_, &count));
    for (PetscInt at = count - 1; at > 0; --at) {
      level& found = levels.emplace_back(level{operator_of(at), nullptr, operator_of(at - 1)});
      require(PCMGGetInterpolation(multigrid_, at, &found.prolongator));
    }
  }
  hierarchy(const hierarchy&) = delete;
  hierarchy& operator=(const hierarchy&) = delete;
  ~hierarchy() { PCDestroy(&multigrid_); }

  std::vector<level> levels;

 private:
  [[nodiscard]] Mat operator_of(PetscInt at) const {
    KSP smoother = nullptr;
    Mat matrix = nullptr;
    require(PCMGGetSmoother(multigrid_, at, &smoother));
    require(KSPGetOperators(smoother, nullptr, &matrix));
    return matrix;
  }

  PC multigrid_ = nullptr;
};

inline double entries_of(Mat matrix) {
  MatInfo info;
  require(MatGetInfo(matrix, MAT_GLOBAL_SUM, &info));
  return info.nz_used;
}

/// Whether two matrices have one pattern, and values that differ only by the order of their sums.
inline bool agree(Mat ours, Mat theirs) {
  Mat difference = nullptr;
  PetscReal error = 0;
  PetscReal size = 0;
  require(MatDuplicate(theirs, MAT_COPY_VALUES, &difference));
  require(MatAXPY(difference, -1, ours, DIFFERENT_NONZERO_PATTERN));
  require(MatNorm(difference, NORM_FROBENIUS, &error));
  require(MatNorm(theirs, NORM_FROBENIUS, &size));
  const bool has_same_pattern =
      entries_of(ours) == entries_of(theirs) && entries_of(difference) == entries_of(theirs);
  require(MatDestroy(&difference));
  return has_same_pattern && error <= 1e-13 * size;
}

}  // namespace petsc
