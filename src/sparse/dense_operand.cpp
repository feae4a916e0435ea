#include "sparse/dense_operand.hpp"

#include "core/dispatch.hpp"
#include "sparse/operand.hpp"
#include "sparse/overlap.hpp"

namespace rowmill::sparse {
namespace {

strided_array elements_of(const any_dense_view& dense) {
  return {dense.values,
          dense.value_type,
          {dense.rows, dense.cols, 1, 1},
          {dense.row_stride, dense.column_stride, 1, 1}};
}

detail::untyped_view untyped(const any_dense_view& dense) {
  const auto size = static_cast<std::int64_t>(size_of(dense.value_type));
  return {dense.values,
          {dense.rows, dense.cols, 1, 1},
          {dense.row_stride * size, dense.column_stride * size, size, size},
          dense.memory};
}

}  // namespace

void require_dense(const any_executor& exec, const any_dense_view& dense, std::string_view name) {
  const std::int64_t elements = detail::count_elements(extents<2>{dense.rows, dense.cols});
  require_counts(dense.rows, dense.cols, elements);
  dispatch_value(dense.value_type, [](auto /*known type*/) {});
  require_array(dense.values, elements, dense.value_type, "dense values");
  require_memory(exec, dense.memory, name);
}

void require_dense_result(const any_executor& exec, const any_mutable_dense_view& dense,
                          std::string_view name) {
  require_dense(exec, read_only(dense), name);
  if (repeats_an_element(elements_of(read_only(dense)))) {
    detail::fail(error_kind::invalid_argument, "elements of ", name, " overlap: it is ", dense.rows, " x ",
                 dense.cols, ", with strides ", dense.row_stride, " and ", dense.column_stride);
  }
}

bool overlap(const any_dense_view& operand, const any_mutable_dense_view& result) {
  return share_an_element(elements_of(operand), elements_of(read_only(result)));
}

void require_spmv_vectors(const any_executor& exec, std::int64_t rows, std::int64_t cols, type_id type,
                          const any_dense_view& x, const any_mutable_dense_view& y) {
  require_values("multiply", type, x.value_type);
  require_values("multiply", type, y.value_type);
  require_dense(exec, x, "x");
  require_dense_result(exec, y, "y");
  if (x.rows != cols || y.rows != rows || x.cols != y.cols) {
    detail::fail(error_kind::invalid_argument, "cannot multiply ", describe(rows, cols), " by x of ", x.rows,
                 " x ", x.cols, " into y of ", y.rows, " x ", y.cols, ": x needs ", cols, " rows, y ", rows,
                 ", and both the same columns");
  }
  if (overlap(x, y)) {
    detail::fail(error_kind::invalid_argument, "x and y overlap: the product cannot be formed in place");
  }
}

void set_to_zero(const any_executor& exec, const any_mutable_dense_view& dense) {
  const number::storage zero{};
  detail::fill_elements(exec, untyped(read_only(dense)), &zero, size_of(dense.value_type));
}

void copy_dense(const any_executor& exec, const any_mutable_dense_view& to, const any_dense_view& from) {
  detail::copy_elements(exec, untyped(read_only(to)), untyped(from), size_of(from.value_type));
}

any_dense_view by_columns(const any_executor& exec, const any_dense_view& dense, buffer& storage) {
  if (dense.row_stride == 1) return dense;
  storage = buffer{exec, dense.rows * dense.cols, size_of(dense.value_type)};
  const any_mutable_dense_view packed{dense.rows, dense.cols,       storage.data(), 1,
                                      dense.rows, dense.value_type, dense.memory};
  copy_dense(exec, packed, dense);
  return read_only(packed);
}

}  // namespace rowmill::sparse
