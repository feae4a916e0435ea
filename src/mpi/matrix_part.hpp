// What one rank knows of a distributed matrix, as the compiled code passes it round.
#pragma once

#include <rowmill/mpi/distributed_csr.hpp>

#include <cstdint>

#include "mpi/kernels.hpp"
#include "mpi/team.hpp"

namespace rowmill::mpi {

struct matrix_part {
  row_partition partition;
  any_csr_view local;    ///< The rank's rows. What is `known` of them holds on every rank.
  std::int64_t nnz = 0;  ///< Of all ranks.

  /// The whole matrix's sizes and types, for checks that read no array.
  [[nodiscard]] any_csr_view shape() const;

  /// The same on all ranks if they speak of one matrix.
  [[nodiscard]] std::int64_t identity() const;
};

/// Checks each rank's rows, and that they make up one matrix. Errors begin with its name.
matrix_part join_rows(team& ranks, const any_executor& exec, const any_csr_view& own_rows, const char* name);

/// Refuses a matrix of other ranks, or in other memory than the executor's.
matrix_part part_of(team& ranks, const any_executor& exec, const any_distributed_view& matrix,
                    const char* name);

/// Refuses a partition that is not of `rows` rows over the team, or not the same on every rank.
void require_partition(team& ranks, const row_partition& partition, std::int64_t rows,
                       const char* noun = "rows");

inline index_range own_range(const team& ranks, const row_partition& partition) {
  return {partition.starts()[ranks.rank()], partition.starts()[ranks.rank() + 1]};
}

}  // namespace rowmill::mpi
