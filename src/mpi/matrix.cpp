// Making distributed matrices, and the calls that only move their entries.
#include <rowmill/mpi/repartition.hpp>
#include <rowmill/mpi/transpose.hpp>

#include <algorithm>
#include <array>
#include <utility>

#include "mpi/matrix_part.hpp"
#include "mpi/rows.hpp"
#include "sparse/operand.hpp"
#include "spgemm/problem.hpp"

namespace rowmill::mpi {
namespace {

/// The sizes and types of each rank's rows.
std::vector<any_csr_view> summaries_of(team& ranks, const any_csr_view& own) {
  constexpr std::size_t words = 6;
  const std::vector<std::int64_t> all =
      ranks.collect({own.rows, own.cols, own.nnz, static_cast<std::int64_t>(own.column_type),
                     static_cast<std::int64_t>(own.value_type), static_cast<std::int64_t>(own.known)});
  std::vector<any_csr_view> summaries;
  for (std::size_t at = 0; at < all.size(); at += words) {
    summaries.push_back({.rows = all[at],
                         .cols = all[at + 1],
                         .nnz = all[at + 2],
                         .column_type = static_cast<type_id>(all[at + 3]),
                         .value_type = static_cast<type_id>(all[at + 4]),
                         .known = static_cast<structure>(all[at + 5])});
  }
  return summaries;
}

void require_one_matrix(const char* name, const any_csr_view& first, const any_csr_view& other, int rank) {
  if (other.cols != first.cols) {
    detail::fail(error_kind::invalid_argument, name, " has ", first.cols, " columns on rank 0, but ",
                 other.cols, " on rank ", rank, ": each rank's rows have all the columns");
  }
  if (other.column_type != first.column_type || other.value_type != first.value_type) {
    detail::fail(error_kind::invalid_type, name, " has ", name_of(first.value_type), " values and ",
                 name_of(first.column_type), " columns on rank 0, but ", name_of(other.value_type), " and ",
                 name_of(other.column_type), " on rank ", rank);
  }
}

void require_root(team& ranks, int root) {
  ranks.require_same({{"root", root}});
  if (root < 0 || root >= ranks.size()) {
    detail::fail(error_kind::invalid_argument, "the root cannot be rank ", root, " of ", ranks.size());
  }
}

/// The first summed repeat that any rank remembers, in the whole matrix's rows.
summed_repeat first_summed(team& ranks, const summed_repeat& own, const row_partition& partition) {
  const std::vector<std::int64_t> all = ranks.collect({own.row, own.column});
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const summed_repeat found{all[2 * static_cast<std::size_t>(rank)],
                              all[(2 * static_cast<std::size_t>(rank)) + 1]};
    if (found) return {partition.first_row(rank) + found.row, found.column};
  }
  return {};
}

/// The rank that now has that row remembers it.
any_csr remembering(const team& ranks, any_csr rows, const summed_repeat& summed,
                    const row_partition& partition) {
  const auto [first, end] = own_range(ranks, partition);
  if (summed.row < first || summed.row >= end) return rows;
  const structure known = rows.view().known;
  any_csr_arrays arrays = std::move(rows).release();
  arrays.summed = {summed.row - first, summed.column};
  return {std::move(arrays), known};
}

any_csr move_matrix(team& ranks, const any_executor& exec, const any_csr_view& own_rows,
                    const row_partition& from, const row_partition& to) {
  const summed_repeat summed = first_summed(ranks, own_rows.summed, from);
  return remembering(ranks, move_rows(ranks, exec, own_rows, from, to), summed, to);
}

}  // namespace

any_csr_view matrix_part::shape() const {
  any_csr_view whole = local;
  whole.rows = partition.rows();
  whole.nnz = nnz;
  whole.offsets = whole.columns = whole.values = &spgemm::unread_array;
  whole.known = structure::sorted;
  return whole;
}

std::int64_t matrix_part::identity() const {
  return fingerprint(std::array{fingerprint(partition.starts()), local.cols, nnz,
                                static_cast<std::int64_t>(local.column_type),
                                static_cast<std::int64_t>(local.value_type)});
}

matrix_part join_rows(team& ranks, const any_executor& exec, const any_csr_view& own_rows, const char* name) {
  any_csr_view local = spgemm::checked_as(name, exec, own_rows);
  const std::vector<any_csr_view> all = summaries_of(ranks, local);
  std::vector<std::int64_t> starts{0};
  std::int64_t nnz = 0;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    require_one_matrix(name, all.front(), all[rank], rank);
    starts.push_back(starts.back() + all[rank].rows);
    nnz += all[rank].nnz;
    local.known = std::min(local.known, all[rank].known);
  }
  return {row_partition{std::move(starts)}, local, nnz};
}

matrix_part part_of(team& ranks, const any_executor& exec, const any_distributed_view& matrix,
                    const char* name) {
  ranks.require_same_ranks(team_of(matrix.comm()));
  sparse::require_memory(exec, matrix.local().memory, name);
  matrix_part part{matrix.partition(), matrix.local(), matrix.nnz()};
  ranks.require_same({{"matrices", part.identity()}});
  return part;
}

void require_partition(team& ranks, const row_partition& partition, std::int64_t rows, const char* noun) {
  ranks.require_same({{"partition", fingerprint(partition.starts())}});
  if (partition.ranks() != ranks.size() || partition.rows() != rows) {
    detail::fail(error_kind::invalid_argument, "the partition splits ", partition.rows(), " ", noun, " over ",
                 partition.ranks(), " ranks, but there are ", rows, " ", noun, " and ", ranks.size(),
                 " ranks");
  }
}

any_distributed_view::any_distributed_view(const communicator& comm, const any_executor& exec,
                                           const any_csr_view& own_rows)
    : any_distributed_view{comm, team_of(comm).form_together([&] {
                             return join_rows(team_of(comm), exec, own_rows, "the matrix");
                           })} {}

any_distributed_view::any_distributed_view(communicator comm, const matrix_part& part)
    : comm_{std::move(comm)}, partition_{part.partition}, local_{part.local}, nnz_{part.nnz} {}

any_distributed_csr repartition(const any_executor& exec, const any_distributed_view& matrix,
                                const row_partition& partition) {
  team& ranks = team_of(matrix.comm());
  return {matrix.comm(), exec, ranks.form_together([&] {
            const matrix_part part = part_of(ranks, exec, matrix, "the matrix");
            require_partition(ranks, partition, matrix.rows());
            return move_matrix(ranks, exec, part.local, part.partition, partition);
          })};
}

any_distributed_csr scatter(const communicator& comm, const any_executor& exec,
                            const optional_csr_view& whole, int root) {
  team& ranks = team_of(comm);
  return {comm, exec, ranks.form_together([&] {
            require_root(ranks, root);
            const bool is_root = ranks.rank() == root;
            if (is_root && !whole) detail::fail(error_kind::invalid_argument, "the root has no matrix");
            any_csr_view own = is_root ? spgemm::checked_as("the matrix", exec, *whole) : any_csr_view{};
            const any_csr_view shape = summaries_of(ranks, own)[root];
            if (!is_root) own = without_rows(shape);
            return move_matrix(ranks, exec, own, all_on(ranks, root, shape.rows),
                               row_partition::even(shape.rows, ranks.size()));
          })};
}

any_csr gather(const any_executor& exec, const any_distributed_view& matrix, int root) {
  team& ranks = team_of(matrix.comm());
  return ranks.form_together([&] {
    const matrix_part part = part_of(ranks, exec, matrix, "the matrix");
    require_root(ranks, root);
    return move_matrix(ranks, exec, part.local, part.partition, all_on(ranks, root, matrix.rows()));
  });
}

any_distributed_csr transpose(const any_executor& exec, const any_distributed_view& matrix,
                              const std::optional<row_partition>& partition, repeats_kind repeats) {
  team& ranks = team_of(matrix.comm());
  return {matrix.comm(), exec, ranks.form_together([&] {
            const matrix_part part = part_of(ranks, exec, matrix, "the matrix");
            const row_partition split = partition.value_or(row_partition::even(matrix.cols(), ranks.size()));
            require_partition(ranks, split, matrix.cols());
            ranks.require_same({{"repeats", static_cast<std::int64_t>(repeats)}});
            const summed_repeat summed = sparse::require_repeats(
                repeats, part.local.value_type, first_summed(ranks, part.local.summed, part.partition));
            any_csr rows = transpose_rows(ranks, exec, part, split, empty_rows::keep).rows;
            if (rows.view().known != structure::sorted) {
              rows = sparse::sorted_in_place(exec, std::move(rows).release(), repeats,
                                             {split.first_row(ranks.rank()), true});
            }
            return remembering(ranks, std::move(rows), summed.transposed(), split);
          })};
}

}  // namespace rowmill::mpi
