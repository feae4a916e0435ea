// Taking a dense matrix, or some vectors, in.
#pragma once

#include <rowmill/sparse/dense.hpp>

#include <string_view>

namespace rowmill::sparse {

inline any_dense_view read_only(const any_mutable_dense_view& dense) {
  return {dense.rows,          dense.cols,       dense.values, dense.row_stride,
          dense.column_stride, dense.value_type, dense.memory};
}

/// Checks all that can be known without reading it.
void require_dense(const any_executor& exec, const any_dense_view& dense, std::string_view name);

/// The same, and refuses strides under which two elements are one.
void require_dense_result(const any_executor& exec, const any_mutable_dense_view& dense,
                          std::string_view name);

/// Both have one value type.
bool overlap(const any_dense_view& operand, const any_mutable_dense_view& result);

/// Checks x and y for y = A·x, where A has this shape and type.
void require_spmv_vectors(const any_executor& exec, std::int64_t rows, std::int64_t cols, type_id type,
                          const any_dense_view& x, const any_mutable_dense_view& y);

void set_to_zero(const any_executor& exec, const any_mutable_dense_view& dense);

/// Both have one shape and value type.
void copy_dense(const any_executor& exec, const any_mutable_dense_view& to, const any_dense_view& from);

/// `dense`, or a copy in `storage` if its columns are not contiguous.
any_dense_view by_columns(const any_executor& exec, const any_dense_view& dense, buffer& storage);

}  // namespace rowmill::sparse
