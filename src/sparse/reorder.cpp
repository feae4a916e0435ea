// Sorting, transposing and building from triplets: each puts entries in order, stably, and then merges
// repeats.
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/transpose.hpp>
#include <rowmill/sparse/triplets.hpp>

#include <algorithm>
#include <utility>

#include "sparse/factor.hpp"
#include "sparse/operand.hpp"
#include "sparse/ordering.hpp"
#include "sparse/scratch.hpp"
#include "sparse/structure_kernels.hpp"

namespace rowmill {
namespace {

using sparse::structure_kernels;
using sparse::with_kernels;

bool is_sorted(const any_executor& exec, const any_csr_arrays& matrix) {
  return sparse::inspect(exec, matrix.view()).column_descents == 0;
}

/// Takes rows whose columns never fall.
any_csr without_repeats(const any_executor& exec, any_csr_arrays matrix, repeats_kind repeats,
                        sparse::origin rows) {
  if (is_sorted(exec, matrix)) return {std::move(matrix), structure::sorted};
  sparse::repeat_findings found;
  any_csr_arrays merged = with_kernels<structure_kernels>(
      exec, [&](auto kernels, auto& on) { return kernels.merge_repeats(on, matrix.view(), repeats, found); });
  if (found.first_overflow != sparse::nowhere) {
    summed_repeat at{rows.first_row + sparse::fetch_row(exec, matrix.view(), found.first_overflow),
                     sparse::fetch(exec, sparse::columns_of(matrix.view()), found.first_overflow)};
    if (rows.is_transposed) at = at.transposed();
    detail::fail(error_kind::overflow, "the sum of the repeats at ",
                 detail::position_field("", at.row, at.column),
                 " does not fit i64: ", sparse::conversion_to(type_id::float64, " hold it"));
  }
  if (repeats == repeats_kind::unspecified && !merged.summed) merged.summed = found.position;
  return {std::move(merged), structure::sorted};
}

std::size_t bytes_of_entries(const any_csr_view& matrix) {
  return static_cast<std::size_t>(matrix.nnz) * sparse::entry_bytes(matrix);
}

/// Adding repeats holds the matrix that has them, and two bits for each of its entries.
std::size_t summing_bytes(any_csr_view matrix) {
  matrix.offset_type = type_id::int64;
  return bytes_of(matrix) + (static_cast<std::size_t>(matrix.nnz) / 4);
}

/// Small blocks, and what a scan on the GPU posts for its tiles.
std::size_t sundry_bytes(const any_csr_view& matrix) {
  const auto count = static_cast<std::size_t>(matrix.rows) + static_cast<std::size_t>(matrix.nnz);
  constexpr std::size_t small_blocks = std::size_t{512} << 10;
  return small_blocks + (count / 128);
}

any_csr_view transposed_shape(any_csr_view matrix) {
  std::swap(matrix.rows, matrix.cols);
  matrix.column_type = sparse::column_type_for(matrix.cols, matrix.column_type);
  return matrix;
}

any_csr turned_over(const any_executor& exec, const any_csr_view& matrix, repeats_kind repeats,
                    sparse::origin rows) {
  const any_csr_view from = sparse::checked(exec, matrix);
  const summed_repeat summed = sparse::require_repeats(repeats, from.value_type, from.summed);
  const any_csr_view shape = transposed_shape(from);
  any_csr_arrays result = sparse::allocate_csr(exec, "the transpose", shape.rows, shape.cols, shape.nnz,
                                               shape.column_type, shape.value_type);
  result.summed = summed.transposed();
  const sparse::keyed_entries entries{.count = from.nnz,
                                      .keys = sparse::columns_of(from),
                                      .source_rows = sparse::bounds_of(from),
                                      .values = from.values};
  dispatch_executor(exec,
                    [&](auto& on) { sparse::group_by_key(on, entries, bytes_of_entries(from), result); });
  if (from.known == structure::sorted) return {std::move(result), structure::sorted};
  return without_repeats(exec, std::move(result), repeats, rows);
}

void require_in_range(const any_executor& exec, const any_triplets_view& triplets,
                      const sparse::findings& found) {
  const std::int64_t bad = std::min(found.first_bad_row, found.first_bad_column);
  if (bad == sparse::nowhere) return;
  detail::fail(error_kind::invalid_matrix, "triplet ", bad, " (row ",
               sparse::fetch(exec, {triplets.row_indices, triplets.index_type}, bad), ", column ",
               sparse::fetch(exec, {triplets.column_indices, triplets.index_type}, bad), ") is outside ",
               sparse::describe(triplets.rows, triplets.cols));
}

}  // namespace

any_csr sparse::sorted_in_place(const any_executor& exec, any_csr_arrays matrix, repeats_kind repeats,
                                origin rows) {
  dispatch_executor(exec, [&](auto& on) { sparse::sort_each_row(on, matrix); });
  return without_repeats(exec, std::move(matrix), repeats, rows);
}

any_csr sort_rows(const any_executor& exec, const any_csr_view& matrix, repeats_kind repeats) {
  any_csr_view from = sparse::checked(exec, matrix);
  from.summed = sparse::require_repeats(repeats, from.value_type, from.summed);
  any_csr_arrays copy = sparse::duplicate(exec, from);
  if (from.known == structure::sorted) return {std::move(copy), structure::sorted};
  return sparse::sorted_in_place(exec, std::move(copy), repeats);
}

std::size_t sort_rows_scratch_bytes(const any_executor& /*exec*/, const any_csr_view& matrix) {
  return matrix.known == structure::sorted ? 0 : summing_bytes(matrix) + sundry_bytes(matrix);
}

any_csr transpose(const any_executor& exec, const any_csr_view& matrix, repeats_kind repeats) {
  return turned_over(exec, matrix, repeats, {.is_transposed = true});
}

any_csr sparse::from_csc(const any_executor& exec, const any_csr_view& columns, repeats_kind repeats) {
  return turned_over(exec, columns, repeats, {});
}

std::size_t transpose_scratch_bytes(const any_executor& exec, const any_csr_view& matrix) {
  const any_csr_view shape = transposed_shape(matrix);
  // A small grouping takes no more than a counter for each thread and row, or a few words for each entry.
  constexpr std::size_t bytes_per_sorted_entry = 20;
  const std::size_t unlimited = exec.cpu() != nullptr
                                    ? std::min(static_cast<std::size_t>(shape.rows), std::size_t{1} << 40) *
                                          sizeof(std::int64_t) *
                                          static_cast<std::size_t>(thread_count(*exec.cpu()) - 1)
                                    : static_cast<std::size_t>(shape.nnz) * bytes_per_sorted_entry;
  const std::size_t for_cub = exec.cpu() != nullptr ? 0 : static_cast<std::size_t>(shape.nnz) / 2;
  const std::size_t grouping =
      std::min(unlimited, std::max(bytes_of_entries(matrix), sparse::min_grouping_bytes) + for_cub);
  return std::max(grouping, matrix.known == structure::sorted ? 0 : summing_bytes(shape)) +
         sundry_bytes(shape);
}

any_csr from_triplets(const any_executor& exec, const any_triplets_view& triplets, repeats_kind repeats) {
  sparse::require_counts(triplets.rows, triplets.cols, triplets.count);
  sparse::require_index_type(triplets.index_type, "indices");
  sparse::require_value_type(triplets.value_type);
  sparse::require_repeats(repeats, triplets.value_type);
  sparse::require_array(triplets.row_indices, triplets.count, triplets.index_type, "row indices");
  sparse::require_array(triplets.column_indices, triplets.count, triplets.index_type, "column indices");
  sparse::require_array(triplets.values, triplets.count, triplets.value_type, "values");
  sparse::require_memory(exec, triplets.memory, "the list of triplets");
  const sparse::findings found = sparse::inspect(exec, triplets);
  require_in_range(exec, triplets, found);

  any_csr_arrays result = sparse::allocate_csr(exec, "the result", triplets.rows, triplets.cols,
                                               triplets.count, triplets.index_type, triplets.value_type);
  const sparse::keyed_entries entries{.count = triplets.count,
                                      .keys = {triplets.row_indices, triplets.index_type},
                                      .columns = {triplets.column_indices, triplets.index_type},
                                      .values = triplets.values};
  const bool in_row_order = found.row_descents == 0;
  if (in_row_order) {
    with_kernels<structure_kernels>(exec, [&](auto kernels, auto& on) {
      kernels.compress_rows(on, entries.keys, entries.count, result.rows, sparse::offsets_of(result));
    });
    const memory_kind memory = exec.memory();
    copy_bytes(exec, result.columns.data(), memory, triplets.column_indices, memory, result.columns.bytes());
    copy_bytes(exec, result.values.data(), memory, triplets.values, memory, result.values.bytes());
  } else {
    dispatch_executor(
        exec, [&](auto& on) { sparse::group_by_key(on, entries, bytes_of_entries(result.view()), result); });
  }
  if (in_row_order ? found.column_descents == 0 : is_sorted(exec, result)) {
    return {std::move(result), structure::sorted};
  }
  return sparse::sorted_in_place(exec, std::move(result), repeats);
}

}  // namespace rowmill
