#include "mpi/rows.hpp"

#include <rowmill/core/memory_checks.hpp>

#include <algorithm>
#include <utility>

#include "mpi/transfer.hpp"
#include "sparse/operand.hpp"
#include "sparse/ordering.hpp"

namespace rowmill::mpi {
namespace {

/// Where each rank's rows begin among those of `range`.
std::vector<std::int64_t> starts_within(index_range range, const row_partition& partition) {
  std::vector<std::int64_t> starts;
  for (const std::int64_t start : partition.starts()) {
    starts.push_back(std::clamp(start, range.first, range.end) - range.first);
  }
  return starts;
}

/// Gives a matrix that has its offsets room for its entries.
any_csr_arrays with_offsets(const any_executor& exec, number_array offsets, std::int64_t nnz,
                            const any_csr_view& like) {
  auto entries = allocate_together(exec, "a rank's rows",
                                   {{nnz, size_of(like.column_type)}, {nnz, size_of(like.value_type)}});
  return {offsets.size() - 1,
          like.cols,
          nnz,
          std::move(offsets).release(),
          std::move(entries[0]),
          std::move(entries[1]),
          like.column_type,
          like.value_type,
          exec.memory()};
}

any_csr exchange_rows(team& ranks, const any_executor& exec, const routes& rows, const any_csr_view& matrix) {
  number_array offsets{exec, rows.received.back() + 1};
  routes entries;
  {
    const number_array lengths{exec, matrix.rows + 1};
    with_kernels(exec, [&](auto run) { run.measure_rows(matrix, {.size = matrix.rows}, lengths.data()); });
    exchange(ranks, exec, rows, lengths.data(), offsets.data(), sizeof(std::int64_t));
    lengths_to_offsets(exec, lengths);
    lengths_to_offsets(exec, offsets);
    entries = {numbers_at(exec, lengths, rows.sent), numbers_at(exec, offsets, rows.received)};
  }
  any_csr_arrays arrived = with_offsets(exec, std::move(offsets), entries.received.back(), matrix);
  exchange(ranks, exec, entries, matrix.columns, arrived.columns.data(), size_of(matrix.column_type));
  exchange(ranks, exec, entries, matrix.values, arrived.values.data(), size_of(matrix.value_type));
  return {std::move(arrived), matrix.known};
}

/// A matrix with a row for each key. Its other sizes and its types are those of `like`.
any_csr_arrays grouped(const any_executor& exec, const sparse::keyed_entries& entries, std::int64_t keys,
                       const any_csr_view& like) {
  any_csr_arrays result = sparse::allocate_csr(exec, "a rank's rows", keys, like.cols, entries.count,
                                               like.column_type, like.value_type);
  dispatch_executor(exec,
                    [&](auto& on) { sparse::group_by_key(on, entries, bytes_of(result.view()), result); });
  return result;
}

/// Row i is the pieces that have key i, one after another.
any_csr joined(const any_executor& exec, const any_csr_view& pieces, sparse::index_reader keys,
               std::int64_t rows) {
  const any_csr_arrays groups =
      grouped(exec, {pieces.rows, keys, {counting_from(exec, 0, pieces.rows).data()}}, rows,
              {.cols = pieces.rows, .column_type = type_id::int64});
  const row_list order{static_cast<const std::int64_t*>(groups.columns.data()), pieces.rows};
  const number_array piece_offsets = offsets_of_rows(exec, pieces, order);
  const any_dense_view column{piece_offsets.size(), 1, piece_offsets.data(), 1, 1, type_id::int64,
                              exec.memory()};
  any_csr_arrays result = with_offsets(exec, {exec, rows + 1}, pieces.nnz, pieces);
  with_kernels(exec, [&](auto run) {
    run.copy_blocks(column, {sparse::offsets_of(groups), rows + 1}, 1, result.offsets.data());
    run.copy_rows(pieces, order, piece_offsets.data(), {0, pieces.nnz}, sparse::entries_of(result));
  });
  return {std::move(result), pieces.known};
}

}  // namespace

row_partition all_on(const team& ranks, int owner, std::int64_t rows) {
  std::vector<std::int64_t> starts(ranks.size() + 1, rows);
  std::fill_n(starts.begin(), owner + 1, 0);
  return row_partition{std::move(starts)};
}

any_csr move_rows(team& ranks, const any_executor& exec, const any_csr_view& own_rows,
                  const row_partition& from, const row_partition& to) {
  return exchange_rows(ranks, exec,
                       {starts_within(own_range(ranks, from), to), starts_within(own_range(ranks, to), from)},
                       own_rows);
}

any_csr replicate_rows(team& ranks, const any_executor& exec, const any_csr_view& own_rows,
                       const row_partition& partition) {
  const std::vector<std::int64_t> entries = ranks.starts_of(own_rows.nnz);
  number_array offsets{exec, partition.rows() + 1};
  {
    const number_array lengths{exec, own_rows.rows};
    with_kernels(exec,
                 [&](auto run) { run.measure_rows(own_rows, {.size = own_rows.rows}, lengths.data()); });
    share_with_all(ranks, exec, partition.starts(), lengths.data(), offsets.data(), sizeof(std::int64_t));
  }
  lengths_to_offsets(exec, offsets);
  any_csr_arrays whole = with_offsets(exec, std::move(offsets), entries.back(), own_rows);
  share_with_all(ranks, exec, entries, own_rows.columns, whole.columns.data(), size_of(own_rows.column_type));
  share_with_all(ranks, exec, entries, own_rows.values, whole.values.data(), size_of(own_rows.value_type));
  return {std::move(whole), own_rows.known};
}

owned_rows transpose_rows(team& ranks, const any_executor& exec, const matrix_part& matrix,
                          const row_partition& partition, empty_rows wanted) {
  const any_csr_view& own = matrix.local;
  numbering columns{exec, own, own_range(ranks, partition), type_id::int32};
  const std::int64_t cols = matrix.partition.rows();
  any_csr_arrays pieces = grouped(exec,
                                  {.count = own.nnz,
                                   .keys = columns.reader(),
                                   .source_rows = sparse::bounds_of(own),
                                   .values = own.values},
                                  columns.count,
                                  {.cols = cols,
                                   .column_type = sparse::column_type_for(cols, own.column_type),
                                   .value_type = own.value_type});
  columns.ranks = {};
  with_kernels(exec, [&](auto run) { run.shift_columns(pieces, own_range(ranks, matrix.partition).first); });
  return assemble_rows(ranks, exec, {{std::move(pieces), own.known}, std::move(columns.labels)}, partition,
                       wanted);
}

row_pieces pieces_of(const any_executor& exec, const any_triplets_view& triplets, type_id column_type) {
  numbering rows{exec, {{triplets.row_indices, triplets.index_type}, triplets.count}, {}, type_id::int32};
  any_csr_arrays pieces = grouped(
      exec,
      {.count = triplets.count,
       .keys = rows.reader(),
       .columns = {triplets.column_indices, triplets.index_type},
       .values = triplets.values},
      rows.count, {.cols = triplets.cols, .column_type = column_type, .value_type = triplets.value_type});
  return {{std::move(pieces), structure::valid}, std::move(rows.labels)};
}

owned_rows assemble_rows(team& ranks, const any_executor& exec, row_pieces pieces,
                         const row_partition& partition, empty_rows wanted) {
  const routes shares =
      announce(ranks, counts_below(exec, pieces.labels.list(), partition.starts()), own_share::copied);
  const number_array labels{exec, shares.received.back()};
  exchange(ranks, exec, shares, pieces.labels.data(), labels.data(), sizeof(std::int64_t));
  pieces.labels = {};
  pieces.rows = exchange_rows(ranks, exec, shares, pieces.rows);

  constexpr std::int64_t max_rows_per_piece = 4;
  const index_range own = own_range(ranks, partition);
  if (wanted == empty_rows::may_drop && own.size() > max_rows_per_piece * labels.size()) {
    numbering used{exec, labels.list(), {}, type_id::int32};
    return {joined(exec, pieces.rows, used.reader(), used.count + 1), true, std::move(used.labels)};
  }
  add_to_each(exec, labels.data(), labels.size(), -own.first);
  return {joined(exec, pieces.rows, {labels.data()}, own.size())};
}

}  // namespace rowmill::mpi
