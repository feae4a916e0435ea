// How the ranks of one machine share its cores and its GPUs.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <mpi.h>

namespace rowmill::mpi {

struct place_on_machine {
  int turn = 0;     ///< Its number among the machine's ranks, for `choose_device`.
  int threads = 0;  ///< Its share of their cores and CPU quota; 0 where `OMP_NUM_THREADS` is set.
};

/// Collective.
place_on_machine find_place(MPI_Comm all);

}  // namespace rowmill::mpi
