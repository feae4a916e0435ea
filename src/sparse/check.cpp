#include <rowmill/core/detail/fail.hpp>
#include <rowmill/sparse/check.hpp>

#include <string>
#include <utility>

#include "sparse/longest_row.hpp"
#include "sparse/operand.hpp"
#include "sparse/structure_kernels.hpp"

namespace rowmill {
namespace {

/// Says what is wrong with a matrix, as its caller would.
struct fault_words {
  const any_executor& exec;
  const any_csr_view& matrix;
  detail::held_as held;

  [[nodiscard]] const char* outer() const { return held.by_columns ? "column " : "row "; }

  /// Wraps back where subtracting the base wrapped.
  [[nodiscard]] std::int64_t as_given(sparse::index_reader indices, std::int64_t position) const {
    const auto sum = static_cast<std::uint64_t>(sparse::fetch(exec, indices, position)) + held.base;
    return indices.type == type_id::int32 ? static_cast<std::int32_t>(sum) : static_cast<std::int64_t>(sum);
  }

  [[nodiscard]] std::string of_offset(std::int64_t position) const {
    const sparse::index_reader offsets = sparse::bounds_of(matrix).offsets;
    const int base = held.base;
    const std::int64_t offset = as_given(offsets, position);
    if (position == 0 && offset != base) {
      return detail::join("the first offset is ", offset, ", not ", base,
                          offset == 1 - base ? detail::join(" (are they base ", offset, "?)") : "");
    }
    const std::int64_t previous = position > 0 ? as_given(offsets, position - 1) : base;
    const std::string line = detail::join(outer(), position - 1 + base);
    if (offset < previous)
      return detail::join("the offsets of ", line, " fall from ", previous, " to ", offset);
    return detail::join(position == matrix.rows ? "the last offset is " : line + " ends at offset ", offset,
                        ", but there are ", matrix.nnz, " entries",
                        base != 0 ? detail::join(", which end at offset ", matrix.nnz + base) : "");
  }

  [[nodiscard]] std::string of_entry(std::int64_t entry) const {
    std::int64_t row = sparse::fetch_row(exec, matrix, entry) + held.base;
    std::int64_t column = as_given(sparse::columns_of(matrix), entry);
    if (held.by_columns) std::swap(row, column);
    return detail::join("entry ", entry + held.base, " (row ", row, ", column ", column, ") is outside the ",
                        matrix.cols, held.by_columns ? " rows" : " columns",
                        held.base != 0 ? ", counted from 1" : "");
  }
};

}  // namespace

void check_description(const any_csr_view& matrix) { sparse::require_description(matrix); }

std::int64_t max_row_length(const any_executor& exec, const any_csr_view& matrix) {
  return sparse::longest_row(exec, matrix);
}

structure check(const any_executor& exec, const any_csr_view& matrix) {
  return detail::check_as(exec, matrix, {});
}

structure detail::check_as(const any_executor& exec, const any_csr_view& matrix, held_as held) {
  sparse::require_description(matrix);
  sparse::require_memory(exec, matrix.memory, "the matrix");
  const sparse::findings found = sparse::inspect(exec, matrix);
  if (found.first_bad_row != sparse::nowhere || found.first_bad_column != sparse::nowhere) {
    const fault_words words{exec, matrix, held};
    fail(error_kind::invalid_matrix, "in ",
         held.by_columns ? sparse::describe(matrix.cols, matrix.rows)
                         : sparse::describe(matrix.rows, matrix.cols),
         ", ",
         found.first_bad_row != sparse::nowhere ? words.of_offset(found.first_bad_row)
                                                : words.of_entry(found.first_bad_column));
  }
  return found.column_descents == 0 ? structure::sorted : structure::valid;
}

}  // namespace rowmill
