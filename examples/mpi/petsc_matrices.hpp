// PETSc's AIJ matrices as rowmill's operands and results. Copy this file into a solver that uses PETSc.
#pragma once

#include <petscmat.h>

#include <rowmill/mpi/parts.hpp>

#include <memory>
#include <stdexcept>
#include <string>

namespace petsc {

namespace mpi = rowmill::mpi;

inline void require(PetscErrorCode code) {
  if (code != 0) throw std::runtime_error{"PETSc failed with code " + std::to_string(code)};
}

/// The arrays of a sequential matrix. They stay where they are until its pattern changes.
inline rowmill::any_csr_view view_of(Mat matrix) {
  PetscInt rows = 0;
  PetscInt cols = 0;
  const PetscInt* offsets = nullptr;
  const PetscInt* columns = nullptr;
  const PetscScalar* values = nullptr;
  PetscBool done = PETSC_FALSE;
  require(MatGetSize(matrix, nullptr, &cols));
  require(MatGetRowIJ(matrix, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
  if (done == PETSC_FALSE) throw std::runtime_error{"the matrix is not in AIJ format"};
  require(MatSeqAIJGetArrayRead(matrix, &values));
  constexpr rowmill::type_id index = rowmill::type_id_of<PetscInt>;
  const rowmill::any_csr_view view{rows,
                                   cols,
                                   offsets[rows],
                                   offsets,
                                   columns,
                                   values,
                                   index,
                                   index,
                                   rowmill::type_id_of<PetscScalar>,
                                   rowmill::memory_kind::host,
                                   rowmill::structure::sorted};
  require(MatSeqAIJRestoreArrayRead(matrix, &values));
  require(MatRestoreRowIJ(matrix, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
  return view;
}

inline bool is_parallel(Mat matrix) {
  PetscBool matches = PETSC_FALSE;
  require(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(matrix), MATMPIAIJ, &matches));
  return matches == PETSC_TRUE;
}

inline mpi::matrix_parts parts_of(Mat matrix) {
  if (!is_parallel(matrix)) return {view_of(matrix)};
  Mat diagonal = nullptr;
  Mat off_diagonal = nullptr;
  const PetscInt* map = nullptr;
  require(MatMPIAIJGetSeqAIJ(matrix, &diagonal, &off_diagonal, &map));
  const rowmill::any_csr_view others = view_of(off_diagonal);
  return {view_of(diagonal),
          others,
          {map, others.cols, rowmill::type_id_of<PetscInt>, rowmill::memory_kind::host}};
}

/// The values that a matrix has now, for a plan that was made from `joined`.
inline rowmill::any_values values_of(Mat matrix, mpi::joined_parts& joined) {
  const mpi::matrix_parts parts = parts_of(matrix);
  return joined.join_values(values_of(parts.diagonal),
                            parts.off_diagonal ? values_of(*parts.off_diagonal) : rowmill::any_values{});
}

/// A PETSc matrix on arrays that rowmill has filled.
class result {
 public:
  result(MPI_Comm ranks, const mpi::split_parts& parts)
      : own_{parts.diagonal()}, others_{parts.off_diagonal()} {
    const auto map = std::make_unique_for_overwrite<PetscInt[]>(others_.shape.cols);
    parts.fill(own_.arrays(), others_.arrays(), {map.get(), others_.shape.cols});

    // PETSc takes global columns, and makes the map again.
    for (std::int64_t entry = 0; entry < others_.shape.nnz; ++entry)
      others_.columns[entry] = map[others_.columns[entry]];
    const auto rows = static_cast<PetscInt>(own_.shape.rows);
    const auto cols = static_cast<PetscInt>(own_.shape.cols);
    int size = 0;
    MPI_Comm_size(ranks, &size);
    require(size == 1 ? MatCreateSeqAIJWithArrays(ranks, rows, cols, own_.offsets.get(), own_.columns.get(),
                                                  own_.values.get(), &matrix_)
                      : MatCreateMPIAIJWithSplitArrays(
                            ranks, rows, cols, PETSC_DETERMINE, PETSC_DETERMINE, own_.offsets.get(),
                            own_.columns.get(), own_.values.get(), others_.offsets.get(),
                            others_.columns.get(), others_.values.get(), &matrix_));
  }
  result(const result&) = delete;
  result& operator=(const result&) = delete;
  ~result() { MatDestroy(&matrix_); }

  [[nodiscard]] Mat get() const { return matrix_; }

  /// Takes the values of a plan's run, and tells PETSc that they have changed.
  void refill(const mpi::split_parts& parts) {
    parts.fill_values(own_.arrays().values, others_.arrays().values);
    require(MatAssemblyBegin(matrix_, MAT_FINAL_ASSEMBLY));
    require(MatAssemblyEnd(matrix_, MAT_FINAL_ASSEMBLY));
  }

 private:
  struct part {
    rowmill::result_shape shape;
    std::unique_ptr<PetscInt[]> offsets = std::make_unique_for_overwrite<PetscInt[]>(shape.rows + 1);
    std::unique_ptr<PetscInt[]> columns = std::make_unique_for_overwrite<PetscInt[]>(shape.nnz);
    std::unique_ptr<PetscScalar[]> values = std::make_unique_for_overwrite<PetscScalar[]>(shape.nnz);

    [[nodiscard]] rowmill::output_csr arrays() const {
      return {{offsets.get(), shape.rows + 1}, {columns.get(), shape.nnz}, {values.get(), shape.nnz}};
    }
  };

  part own_;
  part others_;
  Mat matrix_ = nullptr;
};

}  // namespace petsc
