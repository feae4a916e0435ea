#include "sparse/output_csr.hpp"

#include <algorithm>
#include <array>

#include "sparse/operand.hpp"

namespace rowmill::sparse {
namespace {

struct byte_range {
  std::uintptr_t first;
  std::uintptr_t end;

  byte_range(const void* data, std::int64_t count, type_id type)
      : first{reinterpret_cast<std::uintptr_t>(data)},
        end{first + (data != nullptr ? count * size_of(type) : 0)} {}

  [[nodiscard]] bool meets(const byte_range& other) const {
    return std::max(first, other.first) < std::min(end, other.end);
  }
};

std::array<byte_range, 3> written_bytes(const output_csr& c, const result_shape& shape) {
  return {{{c.offsets.data, shape.rows + 1, c.offsets.type},
           {c.columns.data, shape.nnz, c.columns.type},
           {c.values.data, shape.values(), shape.value_type}}};
}

void require_room(const any_executor& exec, const output_array& array, std::int64_t count, const char* what) {
  if (array.size < count) {
    detail::fail(error_kind::invalid_argument, "the array of the result's ", what, " has room for ",
                 array.size, ", but needs room for ", count);
  }
  require_memory(exec, array.memory, detail::join("the array of ", what));
  require_array(array.data, count, array.type, what);
}

}  // namespace

void require_output_indices(const any_executor& exec, const output_array& array, std::int64_t count,
                            std::int64_t greatest, const char* what) {
  if (count == 0) return;
  require_room(exec, array, count, what);
  require_index_type(array.type, what);
  if (array.type == type_id::int32 && greatest > INT32_MAX) {
    detail::fail(error_kind::overflow, "the result's ", what, " go up to ", greatest,
                 ", which i32 cannot hold: give an array of i64");
  }
}

void require_output_values(const any_executor& exec, const output_array& array, std::int64_t count,
                           type_id type, const char* what) {
  if (count == 0) return;
  require_room(exec, array, count, what);
  if (array.type != type) {
    detail::fail(error_kind::invalid_type, "the result has ", name_of(type), " ", what,
                 ", but their array is of ", name_of(array.type));
  }
}

void require_output(const any_executor& exec, const output_csr& c, const result_shape& shape) {
  const int base = c.layout.base;
  if (base != 0 && base != 1)
    detail::fail(error_kind::invalid_argument, "the base must be 0 or 1, not ", base);
  require_output_indices(exec, c.offsets, shape.rows + 1, shape.nnz + base, "offsets");
  require_output_indices(exec, c.columns, shape.nnz, shape.cols, "column indices");
  require_output_values(exec, c.values, shape.values(), shape.value_type, "values");
  const auto [offsets, columns, values] = written_bytes(c, shape);
  if (offsets.meets(columns) || offsets.meets(values) || columns.meets(values))
    detail::fail(error_kind::invalid_argument, "the result's arrays overlap each other");
}

}  // namespace rowmill::sparse

void rowmill::detail::require_apart(const output_csr& c, const result_shape& shape,
                                    const any_csr_view& operand, std::int64_t numbers, const char* name) {
  for (const sparse::byte_range& written : sparse::written_bytes(c, shape)) {
    if (written.meets({operand.offsets, operand.rows + 1, operand.offset_type}) ||
        written.meets({operand.columns, operand.nnz, operand.column_type}) ||
        written.meets({operand.values, operand.nnz * numbers, operand.value_type})) {
      detail::fail(error_kind::invalid_argument, "the result's arrays overlap those of ",
                   detail::operand_field(name), ": write it elsewhere");
    }
  }
}
