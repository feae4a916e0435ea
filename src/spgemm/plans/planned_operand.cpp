#include "spgemm/plans/planned_operand.hpp"

#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <array>

#include "sparse/operand.hpp"
#include "sparse/scratch.hpp"
#include "spgemm/plans/arguments.hpp"
#include "spgemm/validate.hpp"

namespace rowmill::spgemm {
namespace {

/// A graph with a row for each given entry, whose one column is the entry's place among the sorted ones.
any_csr_view places_shape(const any_csr_view& given, std::int64_t sorted_entries) {
  return {.rows = given.nnz,
          .cols = sorted_entries,
          .nnz = given.nnz,
          .column_type = type_id::int64,
          .memory = given.memory,
          .known = structure::sorted};
}

/// The transpose of that graph lists each sorted entry's repeats in stored order.
any_csr group_entries(const any_executor& exec, const any_csr_view& given, const any_csr_view& sorted) {
  const buffer offsets{exec, given.nnz + 1, sizeof(std::int64_t)};
  const buffer columns{exec, given.nnz, sizeof(std::int64_t)};
  with_plan_kernels(exec, [&](auto run) {
    run.count_up(numbers_in(offsets), given.nnz + 1);
    run.locate(given, {sorted}, numbers_in(columns));
  });
  any_csr_view places = places_shape(given, sorted.nnz);
  places.offsets = offsets.data();
  places.columns = columns.data();
  return transpose(exec, places);
}

}  // namespace

stored_pattern::stored_pattern(const any_executor& exec, const any_csr_view& matrix)
    : given_{sparse::duplicate(exec, without_values(matrix)), matrix.known} {
  if (matrix.known == structure::sorted) return;
  const any_csr_view sorted = sorted_.emplace(sort_rows(exec, given_));
  groups_ = group_entries(exec, given_, sorted);
}

std::size_t stored_pattern::most_bytes(const any_executor& exec, const any_csr_view& matrix) {
  if (matrix.known == structure::sorted) return pattern_bytes(matrix);
  const any_csr_view places = places_shape(matrix, matrix.nnz);
  return (2 * pattern_bytes(matrix)) +
         std::max(sort_rows_scratch_bytes(exec, without_values(matrix)),
                  (2 * pattern_bytes(places)) + transpose_scratch_bytes(exec, places));
}

value_map stored_pattern::map() const {
  if (!groups_) return {.count = sorted().nnz};
  const any_csr_view groups = *groups_;
  return {.count = groups.rows,
          .group_offsets = offsets_of(groups),
          .group_entries = static_cast<const std::int64_t*>(groups.columns)};
}

value_stage::value_stage(const any_executor& exec, const value_map& map, type_id type)
    : map_{map}, type_{type} {
  const bool conjugates = map.conjugate && is_complex(type);
  if (conjugates || map.sorted_at != nullptr || map.group_offsets != nullptr) {
    values_ = {exec, map.count, size_of(type)};
  }
}

const void* value_stage::prepared(const any_executor& exec, const void* given) const {
  if (values_.data() == nullptr) return given;
  with_plan_kernels(exec, [&](auto run) { run.gather_values(map_, type_, given, values_.data()); });
  return values_.data();
}

std::size_t pattern_bytes(const any_csr_view& matrix) {
  return bytes_of_numbers(matrix.rows + 1) + (matrix.nnz * size_of(matrix.column_type));
}

any_csr distinct_columns(const any_executor& exec, sparse::index_reader columns, std::int64_t count,
                         std::int64_t cols) {
  const std::array<std::int64_t, 2> bounds{0, count};
  const buffer offsets{exec, 2, sizeof(std::int64_t)};
  copy_bytes(exec, offsets.data(), exec.memory(), bounds.data(), memory_kind::host, offsets.bytes());
  return sort_rows(exec, any_csr_view{.rows = 1,
                                      .cols = cols,
                                      .nnz = count,
                                      .offsets = offsets.data(),
                                      .columns = columns.data,
                                      .column_type = columns.type,
                                      .memory = exec.memory(),
                                      .known = structure::valid});
}

}  // namespace rowmill::spgemm
