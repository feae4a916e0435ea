// mpirun -n 4 petsc_hierarchy: PETSc's GAMG builds a hierarchy for a Laplacian. rowmill forms each coarse
// operator from PETSc's matrices, and again by a plan once A has changed, and PETSc compares them with its
// own.
#include <cstdio>
#include <exception>

#include "petsc_galerkin.hpp"

namespace {

using petsc::require;

bool coarsen() {
  const rowmill::mpi::communicator comm{PETSC_COMM_WORLD};
  const rowmill::cpu_executor cpu{.threads = 1};
  const petsc::hierarchy gamg{petsc::laplacian(16, 7)};
  bool all_agree = gamg.levels.size() > 1;
  for (const auto& [fine, prolongator, coarse] : gamg.levels) {
    const bool agrees = petsc::agree(petsc::galerkin(comm, cpu, fine, prolongator)->get(), coarse);

    petsc::galerkin_plan plan{comm, cpu, fine, prolongator};
    Mat shifted = nullptr;
    Mat expected = nullptr;
    require(MatDuplicate(fine, MAT_COPY_VALUES, &shifted));
    require(MatShift(shifted, 0.5));
    require(MatPtAP(shifted, prolongator, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &expected));
    const bool agrees_again = petsc::agree(plan.run(shifted, prolongator), expected);
    require(MatDestroy(&shifted));
    require(MatDestroy(&expected));

    const double entries = petsc::entries_of(coarse);
    if (comm.rank() == 0)
      std::printf("%7.0f entries: %s\n", entries, agrees && agrees_again ? "PETSc's own" : "different");
    all_agree = all_agree && agrees && agrees_again;
  }
  return all_agree;
}

}  // namespace

int main(int count, char** words) try {
  require(PetscInitialize(&count, &words, nullptr, nullptr));
  const bool is_right = coarsen();
  require(PetscFinalize());
  return is_right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
