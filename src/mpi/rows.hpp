// Sends rows, or pieces of rows, to the ranks that are to own them. A row travels as its length, its columns
// and its values. Nothing here adds repeats, so the values may stand for positions.
#pragma once

#include <rowmill/sparse/triplets.hpp>

#include <cstdint>

#include "mpi/matrix_part.hpp"
#include "mpi/numbering.hpp"

namespace rowmill::mpi {

/// The partition that gives one rank every row.
row_partition all_on(const team& ranks, int owner, std::int64_t rows);

/// What a rank with no rows gives to `move_rows`, which reads none of its arrays.
inline any_csr_view without_rows(any_csr_view like) {
  like.rows = like.nnz = 0;
  like.offsets = like.columns = like.values = nullptr;
  return like;
}

/// This rank's rows under the partition `to`. What is known of the rows must hold on every rank.
any_csr move_rows(team& ranks, const any_executor& exec, const any_csr_view& own_rows,
                  const row_partition& from, const row_partition& to);

/// The whole matrix, on every rank.
any_csr replicate_rows(team& ranks, const any_executor& exec, const any_csr_view& own_rows,
                       const row_partition& partition);

/// Rows that are only looked up need not include the empty ones, which may be 2^40.
enum class empty_rows { keep, may_drop };

struct owned_rows {
  any_csr rows;
  bool has_labels = false;  ///< If so, there is a row for each label, and then one empty row.
  number_array labels{};
};

/// This rank's rows of the transpose. Repeats lie side by side, in stored order.
owned_rows transpose_rows(team& ranks, const any_executor& exec, const matrix_part& matrix,
                          const row_partition& partition, empty_rows wanted);

/// Some of a matrix's rows, or parts of them.
struct row_pieces {
  any_csr rows;
  number_array labels;  ///< Their global numbers, rising.
};

/// Groups valid triplets by row, in their order.
row_pieces pieces_of(const any_executor& exec, const any_triplets_view& triplets, type_id column_type);

/// This rank's rows, each made of the pieces from all ranks in the ranks' order. They are called sorted if
/// the pieces are.
owned_rows assemble_rows(team& ranks, const any_executor& exec, row_pieces pieces,
                         const row_partition& partition, empty_rows wanted);

}  // namespace rowmill::mpi
