#include "sparse/operand.hpp"

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/check.hpp>
#include <rowmill/sparse/sort.hpp>

#include <array>
#include <charconv>
#include <utility>
#include <vector>

namespace rowmill::sparse {

using detail::fail;

std::string describe(std::int64_t rows, std::int64_t cols) {
  return detail::join("a ", rows, " x ", cols, " matrix");
}

std::string describe(const number& value) {
  const auto text = [](double part) {
    std::array<char, 32> digits{};
    return std::string{digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), part).ptr};
  };
  if (value.is_integer) return std::to_string(value.integer);
  return value.imag == 0 ? text(value.real)
                         : detail::join("(", text(value.real), ", ", text(value.imag), ")");
}

void require_counts(std::int64_t rows, std::int64_t cols, std::int64_t entries) {
  if (rows < 0 || cols < 0 || entries < 0) {
    fail(error_kind::invalid_matrix, "a matrix cannot have ", rows, " rows, ", cols, " columns and ", entries,
         " entries");
  }
  // Past any memory, and low enough that sums of counts and sizes in bytes cannot wrap.
  constexpr std::int64_t most = std::int64_t{1} << 56;
  if (rows > most || entries > most) {
    fail(error_kind::out_of_memory, describe(rows, cols), " with ", entries,
         " entries is larger than any memory");
  }
}

void require_index_type(type_id type, std::string_view what) {
  if (type != type_id::int32 && type != type_id::int64) {
    fail(error_kind::invalid_type, what, " must be i32 or i64, not ", name_of(type));
  }
}

void require_value_type(type_id type) {
  const bool is_real = type == type_id::float32 || type == type_id::float64;
  const bool is_complex = type == type_id::complex64 || type == type_id::complex128;
  if (!is_real && !is_complex && type != type_id::int64 && type != type_id::none) {
    fail(error_kind::invalid_type, "values must be f32, f64, c64, c128 or i64, not ",
         size_of(type) == 0 ? "an unknown type" : name_of(type));
  }
}

void require_values(std::string_view action, type_id first, type_id second) {
  if (first == type_id::none || second == type_id::none) {
    fail(error_kind::invalid_type, "cannot ", action, " a graph: it has no values");
  }
  if (first != second) {
    fail(error_kind::invalid_type, "cannot ", action, " ", name_of(first), " and ", name_of(second),
         " values: convert one of them");
  }
}

void require_memory(const any_executor& exec, memory_kind memory, std::string_view what) {
  if (memory == exec.memory()) return;
  fail(error_kind::invalid_argument, what,
       memory == memory_kind::host ? " is in host memory, but the executor is a GPU's"
                                   : " is in GPU memory, but the executor is the CPU's");
}

void require_array(const void* data, std::int64_t count, type_id type, std::string_view what) {
  if (count == 0 || type == type_id::none) return;
  if (data == nullptr) fail(error_kind::invalid_matrix, "the pointer to ", count, " ", what, " is null");
  const bool complex = type == type_id::complex64 || type == type_id::complex128;
  const std::size_t alignment = complex ? size_of(type) / 2 : size_of(type);
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    fail(error_kind::invalid_matrix, "the ", name_of(type), " ", what, " are not aligned to ", alignment,
         " bytes");
  }
}

void require_assigned(const any_csr_view& matrix, std::string_view name) {
  if (matrix.rows == 0 && matrix.cols == 0 && matrix.offsets == nullptr) {
    fail(error_kind::invalid_matrix, name, " has no arrays: assign one to it first");
  }
}

void require_description(const any_csr_view& matrix) {
  if (matrix.rows == -1) {
    fail(error_kind::invalid_matrix, "a matrix cannot have -1 rows: it has one more offset than rows");
  }
  require_assigned(matrix);
  require_counts(matrix.rows, matrix.cols, matrix.nnz);
  require_index_type(matrix.offset_type, "offsets");
  require_index_type(matrix.column_type, "columns");
  require_value_type(matrix.value_type);
  require_array(matrix.offsets, matrix.rows + 1, matrix.offset_type, "offsets");
  require_array(matrix.columns, matrix.nnz, matrix.column_type, "columns");
  require_array(matrix.values, matrix.nnz, matrix.value_type, "values");
}

any_csr_view checked(const any_executor& exec, const any_csr_view& matrix) {
  require_description(matrix);
  require_memory(exec, matrix.memory, "the matrix");
  any_csr_view result = matrix;
  if (matrix.known == structure::unchecked) result.known = check(exec, matrix);
  return result;
}

summed_repeat require_repeats(repeats_kind repeats, type_id value_type, summed_repeat summed) {
  if (repeats < repeats_kind::unspecified || repeats > repeats_kind::max) {
    fail(error_kind::invalid_argument, "repeats cannot be ", static_cast<int>(repeats));
  }
  if (value_type == type_id::none || repeats == repeats_kind::sum) return {};
  if (repeats == repeats_kind::unspecified) return summed;
  const char* const extreme = repeats == repeats_kind::min ? "min" : "max";
  if (value_type == type_id::complex64 || value_type == type_id::complex128) {
    fail(error_kind::invalid_type, "cannot take the ", extreme, " of repeats: ", name_of(value_type),
         " values have no order");
  }
  if (summed) {
    fail(error_kind::invalid_argument, "cannot take the ", extreme, " of repeats: those at ",
         detail::position_field("", summed.row, summed.column),
         " were summed when the matrix was made, so ask for ", extreme, " there");
  }
  return {};
}

sorted_operand::sorted_operand(const any_executor& exec, const any_csr_view& matrix, repeats_kind repeats)
    : view_{checked(exec, matrix)} {
  view_.summed = require_repeats(repeats, view_.value_type, view_.summed);
  if (view_.known != structure::sorted) view_ = copy_.emplace(sort_rows(exec, view_, repeats)).view();
}

any_csr_arrays allocate_csr(const any_executor& exec, std::string_view what, std::int64_t rows,
                            std::int64_t cols, std::int64_t nnz, type_id column_type, type_id value_type) {
  require_counts(rows, cols, nnz);
  std::vector<buffer> arrays = allocate_together(
      exec, detail::join(what, ", ", describe(rows, cols), " with ", nnz, " entries,"),
      {{rows + 1, sizeof(std::int64_t)}, {nnz, size_of(column_type)}, {nnz, size_of(value_type)}});
  return {
      rows,        cols,       nnz,          std::move(arrays[0]), std::move(arrays[1]), std::move(arrays[2]),
      column_type, value_type, exec.memory()};
}

std::size_t entry_bytes(const any_csr_view& matrix) {
  return size_of(matrix.column_type) + size_of(matrix.value_type);
}

std::int64_t fetch(const any_executor& exec, index_reader indices, std::int64_t position) {
  const auto fetch_as = [&]<class Index>(Index index) -> std::int64_t {
    copy_bytes(exec, &index, memory_kind::host, static_cast<const Index*>(indices.data) + position,
               exec.memory(), sizeof(Index));
    return index;
  };
  return indices.type == type_id::int64 ? fetch_as(std::int64_t{}) : fetch_as(std::int32_t{});
}

std::int64_t fetch_row(const any_executor& exec, const any_csr_view& matrix, std::int64_t entry) {
  return partition_point(0, matrix.rows, [&](std::int64_t candidate) {
    return fetch(exec, bounds_of(matrix).offsets, candidate + 1) <= entry;
  });
}

std::string describe_entry(const any_executor& exec, const any_csr_view& matrix, std::int64_t entry) {
  return detail::join("entry ", entry, " (row ", fetch_row(exec, matrix, entry), ", column ",
                      fetch(exec, columns_of(matrix), entry), ")");
}

void fail_entry_overflow(const any_executor& exec, const any_csr_view& matrix, std::int64_t entry,
                         std::string_view what) {
  fail(error_kind::overflow, describe_entry(exec, matrix, entry), " of ", what, " does not fit i64");
}

}  // namespace rowmill::sparse
