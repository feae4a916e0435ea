// Indices in a range that is short for their number are marked in a table, and a scan of it ranks them. Only
// the others are sorted, so the cost never follows the size of the whole matrix.
#include "mpi/numbering.hpp"

#include <algorithm>
#include <optional>

#include "sparse/operand.hpp"
#include "sparse/scratch.hpp"
#include "spgemm/kernels.hpp"

namespace rowmill::mpi {
namespace {

/// Beyond this, clearing and scanning the table costs more than sorting.
constexpr std::int64_t max_marks_per_index = 3;

/// With more of a matrix's entries outside a rank's own columns, listing those costs more than marking all.
constexpr std::int64_t min_entries_per_outsider = 8;

index_range range_to_mark(index_range span, index_range owned, std::int64_t indices) {
  const index_range owned_span{std::max(span.first, owned.first), std::min(span.end, owned.end)};
  for (const index_range range : {span, owned_span}) {
    if (range.size() > 0 && range.size() <= max_marks_per_index * indices) return range;
  }
  return {};
}

number_array sorted_outside(const any_executor& exec, index_list indices, index_range range,
                            std::int64_t outside) {
  if (outside == 0) return {};
  const number_array list{exec, outside};
  const number_array count{exec, 1};
  zero_bytes(exec, count.data(), sizeof(std::int64_t));
  with_kernels(exec, [&](auto run) { run.list_outside(indices, range, list.data(), count.data()); });
  const std::int64_t end = with_kernels(exec, [&](auto run) { return run.span_of(list.list()).end; });
  return number_array{spgemm::distinct_columns(exec, {list.data()}, outside, end).release().columns};
}

void copy_numbers(const any_executor& exec, std::int64_t* to, const std::int64_t* from, std::int64_t count) {
  copy_bytes(exec, to, exec.memory(), from, exec.memory(), spgemm::bytes_of_numbers(count));
}

number_array uploaded(const any_executor& exec, std::span<const std::int64_t> numbers) {
  number_array copy{exec, std::ssize(numbers)};
  copy_bytes(exec, copy.data(), exec.memory(), numbers.data(), memory_kind::host, numbers.size_bytes());
  return copy;
}

std::vector<std::int64_t> downloaded(const any_executor& exec, const number_array& numbers) {
  std::vector<std::int64_t> copy(numbers.size());
  copy_bytes(exec, copy.data(), memory_kind::host, numbers.data(), exec.memory(),
             spgemm::bytes_of_numbers(numbers.size()));
  return copy;
}

}  // namespace

number_array copy_of(const any_executor& exec, const number_array& numbers) {
  number_array copy{exec, numbers.size()};
  copy_numbers(exec, copy.data(), numbers.data(), numbers.size());
  return copy;
}

number_array counting_from(const any_executor& exec, std::int64_t first, std::int64_t count) {
  number_array numbers{exec, count};
  spgemm::with_kernels(exec, [&](auto run) { run.iota(numbers.data(), count); });
  add_to_each(exec, numbers.data(), count, first);
  return numbers;
}

void add_to_each(const any_executor& exec, std::int64_t* numbers, std::int64_t count, std::int64_t constant) {
  if (constant != 0)
    spgemm::with_kernels(exec,
                         [&](auto run) { run.shift({numbers}, count, constant, numbers, type_id::int64); });
}

void lengths_to_offsets(const any_executor& exec, const number_array& lengths) {
  zero_bytes(exec, lengths.data() + lengths.size() - 1, sizeof(std::int64_t));
  spgemm::with_kernels(exec, [&](auto run) { run.exclusive_scan(lengths.data(), lengths.size()); });
}

number_array offsets_of_rows(const any_executor& exec, const any_csr_view& matrix, row_list rows) {
  number_array offsets{exec, rows.size + 1};
  with_kernels(exec, [&](auto run) { run.measure_rows(matrix, rows, offsets.data()); });
  lengths_to_offsets(exec, offsets);
  return offsets;
}

std::vector<std::int64_t> numbers_at(const any_executor& exec, const number_array& numbers,
                                     std::span<const std::int64_t> positions) {
  const number_array places = uploaded(exec, positions);
  const number_array found{exec, places.size()};
  const any_dense_view column{numbers.size(), 1, numbers.data(), 1, 1, type_id::int64, exec.memory()};
  with_kernels(exec, [&](auto run) { run.copy_blocks(column, places.rows(), 1, found.data()); });
  return downloaded(exec, found);
}

std::vector<std::int64_t> counts_below(const any_executor& exec, index_list numbers,
                                       std::span<const std::int64_t> keys) {
  const number_array found = uploaded(exec, keys);
  with_kernels(exec, [&](auto run) { run.find(numbers, found.data(), found.size(), false); });
  return downloaded(exec, found);
}

number_array labels_outside(const any_executor& exec, index_list indices, index_range range) {
  return sorted_outside(exec, indices, range,
                        with_kernels(exec, [&](auto run) { return run.mark(indices, range, nullptr); }));
}

numbering::numbering(const any_executor& exec, index_list indices, index_range owned, type_id rank_type) {
  const index_range span = with_kernels(exec, [&](auto run) { return run.span_of(indices); });
  const index_range near = range_to_mark(span, owned, indices.size);
  const number_array marks{exec, near.size() + 1};
  zero_bytes(exec, marks.data(), spgemm::bytes_of_numbers(marks.size()));
  const number_array far =
      sorted_outside(exec, indices, near,
                     with_kernels(exec, [&](auto run) { return run.mark(indices, near, marks.data()); }));
  lengths_to_offsets(exec, marks);

  const std::int64_t marked = sparse::fetch(exec, {marks.data()}, near.size());
  const std::int64_t below = far.size() > 0 ? counts_below(exec, far.list(), {&near.first, 1}).front() : 0;
  count = marked + far.size();
  labels = {exec, count};
  copy_numbers(exec, labels.data(), far.data(), below);
  copy_numbers(exec, labels.data() + below + marked, far.data() + below, far.size() - below);

  type = sparse::column_type_for(count, rank_type);
  ranks = buffer{exec, indices.size, size_of(type)};
  with_kernels(exec, [&](auto run) {
    run.list_marked(near, marks.data(), labels.data() + below);
    run.rank_indices(indices, near, marks.data(), below, labels.list(),
                     {.columns = ranks.data(), .column_type = type});
  });
}

numbering::numbering(const any_executor& exec, const any_csr_view& matrix, index_range owned,
                     type_id rank_type) {
  std::optional<outside_entries> outside;
  if (matrix.nnz > 0 && std::max(matrix.rows, owned.size()) <= matrix.nnz)
    outside.emplace(exec, matrix, owned);
  if (!outside ||
      outside->count > std::min(matrix.nnz / min_entries_per_outsider, matrix.nnz - owned.size())) {
    outside.reset();
    *this = {exec, columns_in(matrix), owned, rank_type};
    return;
  }
  const numbering far = outside->locate(exec, matrix);
  const std::int64_t below =
      far.count > 0 ? counts_below(exec, far.labels.list(), {&owned.first, 1}).front() : 0;
  count = far.count + owned.size();
  labels = counting_from(exec, owned.first - below, count);
  copy_numbers(exec, labels.data(), far.labels.data(), below);
  copy_numbers(exec, labels.data() + below + owned.size(), far.labels.data() + below, far.count - below);

  type = sparse::column_type_for(count, rank_type);
  ranks = buffer{exec, matrix.nnz, size_of(type)};
  const sparse::entry_writer out{.columns = ranks.data(), .column_type = type};
  with_kernels(exec, [&](auto run) {
    run.move_columns({.entries = matrix.nnz}, direction::join, sparse::columns_of(matrix),
                     below - owned.first, out);
    run.rank_outside(outside->places.list(), far.reader(), below, owned.size(), out);
  });
}

outside_entries::outside_entries(const any_executor& exec, const any_csr_view& matrix, index_range columns)
    : inside{columns}, offsets{exec, matrix.rows + 1} {
  with_kernels(exec, [&](auto run) { run.count_outside(matrix, inside, offsets.data()); });
  lengths_to_offsets(exec, offsets);
  count = sparse::fetch(exec, {offsets.data()}, matrix.rows);
}

numbering outside_entries::locate(const any_executor& exec, const any_csr_view& matrix) {
  places = {exec, count};
  const number_array columns{exec, count};
  with_kernels(exec, [&](auto run) {
    run.locate_outside(matrix, inside, offsets.data(), places.data(), columns.data());
  });
  return {exec, columns.list(), {}, type_id::int32};
}

std::size_t numbering::max_bytes(const any_executor& exec, std::int64_t indices) {
  const any_csr_view list{
      .rows = 1, .nnz = indices, .column_type = type_id::int64, .known = structure::valid};
  // Beside the marks: a list, its sorted copy and the scratch for that; or later the labels and the ranks.
  return spgemm::bytes_of_numbers((max_marks_per_index + 2) * indices) + sort_rows_scratch_bytes(exec, list) +
         spgemm::kernel_scratch_bytes(max_marks_per_index * indices);
}

any_csr_view numbering::applied_to(any_csr_view matrix) const {
  matrix.cols = count;
  matrix.columns = ranks.data();
  matrix.column_type = type;
  return matrix;
}

}  // namespace rowmill::mpi
