// The calls that take a dense operand. The plain product of floating-point values has a kernel of its own.
// Any other goes to the driver, with the dense operand as a sparse one that stores every element.
#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/dense_operands.hpp>
#include <rowmill/sparse/prepared_matrix.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <memory>
#include <utility>

#include "sparse/algebra_kernels.hpp"
#include "sparse/dense_operand.hpp"
#include "sparse/operand.hpp"
#include "spgemm/calls/product.hpp"
#include "spgemm/methods/dense_operands.hpp"
#include "spgemm/operand/cache.hpp"

namespace rowmill {
namespace {

/// Enough of `to_full_csr(dense)` to judge options, shapes and types by.
any_csr_view full_shape(const any_executor& exec, const any_dense_view& dense, const char* name) {
  sparse::require_dense(exec, dense, name);
  return {.rows = dense.rows,
          .cols = dense.cols,
          .nnz = dense.rows * dense.cols,
          .offsets = &spgemm::unread_array,
          .columns = &spgemm::unread_array,
          .values = &spgemm::unread_array,
          .value_type = dense.value_type,
          .memory = dense.memory};
}

/// The matrix itself, or a copy in `storage` if the kernels cannot take its strides.
any_dense_view by_rows(const any_executor& exec, const any_dense_view& dense, buffer& storage) {
  const bool is_near = std::abs(dense.row_stride) <=
                       spgemm::max_row_pitch / static_cast<std::int64_t>(size_of(dense.value_type));
  if (is_near && (dense.cols == 1 || dense.column_stride == 1)) return dense;
  storage = {exec, dense.rows * dense.cols, size_of(dense.value_type)};
  const any_mutable_dense_view packed{dense.rows, dense.cols,       storage.data(), dense.cols,
                                      1,          dense.value_type, dense.memory};
  sparse::copy_dense(exec, packed, dense);
  return sparse::read_only(packed);
}

/// Whether the kernels can number the rows and columns of the sparse matrix, and a dense row of that length.
bool is_in_range(const any_csr_view& matrix, std::int64_t length, type_id type) {
  return std::max(matrix.rows, matrix.cols) <= INT32_MAX &&
         length <= spgemm::max_row_pitch / static_cast<std::int64_t>(size_of(type));
}

/// Whether every option that is set is one that the kernel takes.
bool is_plain(const multiply_options& options, type_id type) {
  bool plain = type != type_id::int64;
  for_each_option(
      [&](const option_info& info, const auto& member) {
        const bool is_taken = info.name == "transpose_a" || info.name == "transpose_b" ||
                              info.name == "alpha" || info.name == "repeats" ||
                              (info.name.starts_with("conjugate_") && !spgemm::is_complex(type));
        plain = plain && (is_taken || !is_option_set(member));
      },
      options);
  return plain;
}

/// op(matrix), sorted. A prepared matrix keeps its transpose.
class oriented_operand {
 public:
  oriented_operand(const any_executor& exec, const any_csr_view& matrix, bool transposed,
                   repeats_kind repeats) {
    const detail::matrix_cache* cache = detail::matrix_cache::of(matrix);
    sparse::require_repeats(repeats, matrix.value_type, matrix.summed);
    if (transposed && cache != nullptr) {
      view_ = *cache->get<any_prepared_matrix>(0, [&](const any_executor& own) {
        return std::make_shared<any_prepared_matrix>(own, transpose(own, cache->matrix()));
      });
    } else if (transposed) {
      view_ = transpose_.emplace(transpose(exec, matrix, repeats));
    } else {
      view_ = sorted_.emplace(exec, matrix, repeats).view();
    }
  }

  [[nodiscard]] const any_csr_view& view() const { return view_; }

 private:
  std::optional<any_csr> transpose_;
  std::optional<sparse::sorted_operand> sorted_;
  any_csr_view view_;
};

/// X·B is computed as its transpose, Bᵀ·Xᵀ, which has the same bits.
void multiply_mixed(const any_executor& exec, const any_csr_view& matrix, any_dense_view x, bool is_x_left,
                    any_mutable_dense_view c, const multiply_options& options) {
  const default_fp_mode mode;
  const any_csr_view x_shape = full_shape(exec, x, is_x_left ? "A" : "B");
  spgemm::factors given{is_x_left ? x_shape : matrix, is_x_left ? matrix : x_shape};
  spgemm::validate(exec, given, options, spgemm::goal::result);
  const any_csr_view shape = spgemm::product_shape(given.a, given.b, options).csr;
  if (!is_plain(options, shape.value_type) ||
      !is_in_range(matrix, is_x_left ? shape.rows : shape.cols, x.value_type)) {
    const any_csr full = to_full_csr(exec, x);
    multiply_dense(exec, is_x_left ? full.view() : matrix, is_x_left ? matrix : full.view(), c, options);
    return;
  }
  spgemm::require_dense_target(exec, c, shape);
  spgemm::require_apart(c, matrix, is_x_left ? "B" : "A");
  if (sparse::overlap(x, c))
    detail::fail(error_kind::invalid_argument,
                 "the dense result overlaps the dense operand: write it elsewhere");
  const any_csr_view checked = spgemm::checked_as(is_x_left ? "B" : "A", exec, matrix);
  if (c.rows == 0 || c.cols == 0) return;

  const oriented_operand a{exec, checked, is_x_left ? !options.transpose_b : options.transpose_a,
                           options.repeats};
  if (is_x_left ? !options.transpose_a : options.transpose_b) x = detail::transposed(x);
  if (is_x_left) c = detail::transposed(c);
  const bool is_in_place = c.column_stride == 1 || c.cols == 1;
  const buffer rows{exec, is_in_place ? 0 : c.rows * c.cols, size_of(c.value_type)};
  const any_mutable_dense_view y =
      is_in_place ? c
                  : any_mutable_dense_view{c.rows, c.cols, rows.data(), c.cols, 1, c.value_type, c.memory};
  buffer packed;
  const spgemm::spmm_operands operands{a.view(), by_rows(exec, x, packed), y,
                                       sparse::factor_of(options.alpha, c.value_type, "alpha")};
  dispatch_executor(exec, [&](const auto& held) { spgemm::spmm(held, operands); });
  if (!is_in_place) sparse::copy_dense(exec, c, sparse::read_only(y));
}

}  // namespace

void multiply_dense(const any_executor& exec, const any_csr_view& a, const any_dense_view& b,
                    const any_mutable_dense_view& c, const multiply_options& options) {
  multiply_mixed(exec, a, b, false, c, options);
}

void multiply_dense(const any_executor& exec, const any_dense_view& a, const any_csr_view& b,
                    const any_mutable_dense_view& c, const multiply_options& options) {
  multiply_mixed(exec, b, a, true, c, options);
}

any_top_k_result top_k(const any_executor& exec, const any_csr_view& a, const any_dense_view& b,
                       std::int64_t k, const multiply_options& options) {
  return top_k(exec, a, to_full_csr(exec, b), k, options);
}

any_csr to_full_csr(const any_executor& exec, const any_dense_view& dense) {
  sparse::require_dense(exec, dense, "the dense matrix");
  any_csr_arrays full =
      sparse::allocate_csr(exec, "a copy of the dense operand", dense.rows, dense.cols,
                           dense.rows * dense.cols, column_type_for(dense.cols), dense.value_type);
  sparse::with_kernels<sparse::algebra_kernels>(
      exec, [&](auto kernels, auto& on) { kernels.write_full_pattern(on, full); });
  sparse::copy_dense(
      exec, {full.rows, full.cols, full.values.data(), full.cols, 1, full.value_type, full.memory}, dense);
  return {std::move(full), structure::sorted};
}

any_csr sampled(const any_executor& exec, const any_dense_view& x, const any_dense_view& y,
                const any_csr_view& pattern) {
  const any_csr_view positions = spgemm::without_values(pattern);
  spgemm::factors given{full_shape(exec, x, "A"), full_shape(exec, y, "B")};
  spgemm::validate(exec, given, {}, spgemm::goal::result);
  if (pattern.rows != x.rows || pattern.cols != y.cols) {
    detail::fail(error_kind::invalid_argument, "the pattern is ", pattern.rows, " x ", pattern.cols,
                 ", but the product is ", x.rows, " x ", y.cols);
  }
  const sparse::sorted_operand sorted{exec, spgemm::checked_as("the pattern", exec, positions)};
  any_csr_arrays c = sparse::with_pattern_of(exec, sorted.view(), x.value_type);
  if (c.nnz == 0 || x.cols == 0) {
    zero_bytes(exec, c.values.data(), c.values.bytes());
  } else if (x.value_type == type_id::int64 || !is_in_range(pattern, x.cols, x.value_type)) {
    c.values =
        multiply(exec, to_full_csr(exec, x), to_full_csr(exec, y), {.mask = sorted.view()}).release().values;
  } else {
    buffer x_rows;
    buffer y_columns;
    const spgemm::sddmm_operands operands{sorted.view(), by_rows(exec, x, x_rows),
                                          by_rows(exec, detail::transposed(y), y_columns), c.values.data()};
    dispatch_executor(exec, [&](const auto& held) { spgemm::sddmm(held, operands); });
  }
  return {std::move(c), structure::sorted};
}

}  // namespace rowmill
