// Times PᵀAP over a whole hierarchy of PETSc's GAMG, on one thread a rank: MatPtAP by each algorithm, and
// rowmill from PETSc's matrices into one. Methods take turns. It prints a line for each: its name, and the
// seconds for the product and for new values.
#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "petsc_galerkin.hpp"

namespace {

using petsc::require;

struct best_times {
  double product = std::numeric_limits<double>::infinity();
  double reuse = std::numeric_limits<double>::infinity();
};

/// Notes the slowest rank's time.
template <class Call>
void time_into(double& best, Call call) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  call();
  double taken = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  best = std::min(best, taken);
}

void require_agreement(Mat found, Mat expected) {
  if (!petsc::agree(found, expected)) throw std::runtime_error{"the coarse operators differ"};
}

void time_petsc(const petsc::level& level, const std::string& algorithm, best_times& best) {
  require(algorithm == "default" ? PetscOptionsClearValue(nullptr, "-matptap_via")
                                 : PetscOptionsSetValue(nullptr, "-matptap_via", algorithm.c_str()));
  Mat coarse = nullptr;
  const auto form = [&](MatReuse reuse) {
    require(MatPtAP(level.fine, level.prolongator, reuse, PETSC_DEFAULT, &coarse));
  };
  time_into(best.product, [&] { form(MAT_INITIAL_MATRIX); });
  time_into(best.reuse, [&] { form(MAT_REUSE_MATRIX); });
  require(MatDestroy(&coarse));
}

/// An algorithm that took over twice as long as the default, both times, is not repeated.
bool is_out_of_the_race(const std::string& algorithm, const std::map<std::string, best_times>& best) {
  const auto usual = best.find("default");
  const best_times& own = best.at(algorithm);
  return usual != best.end() && own.product > 2 * usual->second.product &&
         own.reuse > 2 * usual->second.reuse;
}

void time_hierarchy(int points, PetscInt side, int repeats, const std::vector<std::string>& algorithms) {
  const rowmill::mpi::communicator comm{PETSC_COMM_WORLD};
  const rowmill::cpu_executor cpu{.threads = 1};
  const petsc::hierarchy gamg{petsc::laplacian(side, points)};
  std::map<std::string, best_times> totals;
  for (const petsc::level& level : gamg.levels) {
    std::map<std::string, best_times> best;
    petsc::galerkin_plan plan{comm, cpu, level.fine, level.prolongator};
    require_agreement(plan.run(level.fine, level.prolongator), level.coarse);
    for (int run = 0; run <= repeats; ++run) {
      for (const std::string& algorithm : algorithms) {
        if (run == 0 || !is_out_of_the_race(algorithm, best)) time_petsc(level, algorithm, best[algorithm]);
      }
      std::unique_ptr<petsc::result> coarse;
      time_into(best["rowmill"].product,
                [&] { coarse = petsc::galerkin(comm, cpu, level.fine, level.prolongator); });
      time_into(best["rowmill"].reuse, [&] { plan.run(level.fine, level.prolongator); });
      if (run == 0) require_agreement(coarse->get(), level.coarse);
    }
    for (const auto& [method, times] : best) {
      best_times& total = totals.try_emplace(method, best_times{0, 0}).first->second;
      total = {total.product + times.product, total.reuse + times.reuse};
    }
  }
  if (comm.rank() != 0) return;
  for (const auto& [method, total] : totals)
    std::printf("%s %g %g\n", method.c_str(), total.product, total.reuse);
}

}  // namespace

int main(int count, char** words) try {
  if (count < 4) throw std::invalid_argument{"usage: bench_ranks_galerkin 7|27 SIDE REPEATS [ALGORITHM...]"};
  // PETSc's malloc keeps freed pages, as rowmill's pool does.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  require(PetscInitializeNoArguments());
  time_hierarchy(std::stoi(words[1]), std::stoi(words[2]), std::stoi(words[3]), {words + 4, words + count});
  require(PetscOptionsClearValue(nullptr, "-matptap_via"));
  return PetscFinalize();
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
