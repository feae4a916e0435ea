// Count, then fill the caller's arrays.
#include <rowmill/sparse/caller_arrays.hpp>

#include <memory>
#include <optional>
#include <type_traits>

#include "c/arguments.hpp"

using namespace rowmill;
using namespace rowmill::c;

struct rowmill_counted {
  explicit rowmill_counted(any_executor on) : exec{std::move(on)} {}

  any_executor exec;
  arguments given{exec};
  std::optional<counted_product> product;
};

rowmill_csr c::described(const result_shape& shape, bool with_blocks, memory_kind memory) {
  const type_id index_type = shape.nnz < INT32_MAX ? column_type_for(shape.cols) : type_id::int64;
  rowmill_csr result = described(any_csr_view{.rows = shape.rows,
                                              .cols = shape.cols,
                                              .nnz = shape.nnz,
                                              .offset_type = index_type,
                                              .column_type = index_type,
                                              .value_type = shape.value_type,
                                              .memory = memory,
                                              .known = structure::sorted});
  result.block_height = with_blocks ? shape.block_height : 0;
  result.block_width = with_blocks ? shape.block_width : 0;
  return result;
}

output_csr c::output_of(const rowmill_csr* given, const result_shape& shape) {
  const rowmill_csr to = read_struct(given, "the result");
  if (to.rows != shape.rows || to.cols != shape.cols || to.nnz < shape.nnz) {
    detail::fail(error_kind::invalid_argument, "the result is ", shape.rows, " x ", shape.cols, " with nnz ",
                 shape.nnz, ", but its arrays are for ", to.rows, " x ", to.cols, " with nnz ", to.nnz);
  }
  const std::int64_t height = has_blocks(given, "the result") ? to.block_height : 1;
  const std::int64_t width = has_blocks(given, "the result") ? to.block_width : 1;
  if (height != shape.block_height || width != shape.block_width) {
    detail::fail(error_kind::invalid_argument, "the result has blocks of ", shape.block_height, " x ",
                 shape.block_width, ", but its arrays are for ", height, " x ", width);
  }
  const auto writable = [&](const void* array, std::int64_t count, rowmill_type type) {
    return any_mutable_values{const_cast<void*>(array), count, type_of(type), memory_of(to.memory)};
  };
  return {writable(to.offsets, to.rows + 1, to.offset_type),
          writable(to.columns, to.nnz, to.column_type),
          writable(to.values, shape.values(), to.value_type),
          {to.base, to.column_major != 0}};
}

namespace {

rowmill_status count_factors(const rowmill_executor* executor, const factors& matrices,
                             const rowmill_multiply_options* options, rowmill_counted** counted,
                             rowmill_csr* result) {
  return guarded([&] {
    rowmill_counted*& made = cleared(counted, "the place for the counted product");
    stated_size(result, "the result");
    auto handle = std::make_unique<rowmill_counted>(executor_of(executor));
    const any_executor& exec = handle->exec;
    handle->given.in_their_format(
        matrices, options, [&]<class View>(const factor_views<View>& views, const auto& requested) {
          constexpr bool with_blocks = std::is_same_v<View, any_bsr_view>;
          std::conditional_t<with_blocks, optional_bsr_view, optional_csr_view> r;
          if (views.r) r = *views.r;
          const counted_product& product = handle->product.emplace(
              matrices.is_triple ? count_triple_product(exec, r, views.a, views.b, requested)
                                 : count_product(exec, views.a, views.b, requested));
          write_struct(result, "the result", described(product.shape(), with_blocks, exec.memory()));
        });
    made = handle.release();
  });
}

}  // namespace

rowmill_status rowmill_count(const rowmill_executor* executor, const rowmill_csr* a, const rowmill_csr* b,
                             const rowmill_multiply_options* options, rowmill_counted** counted,
                             rowmill_csr* c) {
  return count_factors(executor, {a, b}, options, counted, c);
}

rowmill_status rowmill_count_triple(const rowmill_executor* executor, const rowmill_csr* r,
                                    const rowmill_csr* a, const rowmill_csr* p,
                                    const rowmill_multiply_options* options, rowmill_counted** counted,
                                    rowmill_csr* c) {
  return count_factors(executor, {a, p, true, r}, options, counted, c);
}

rowmill_status rowmill_fill(rowmill_counted* counted, rowmill_csr* c) {
  return guarded([&] {
    counted_product& product = required(counted, "the counted product").product.value();
    const output_csr arrays = output_of(c, product.shape());
    counted->given.require_apart(arrays, product.shape());
    product.fill(arrays);
    c->nnz = product.shape().nnz;
  });
}

void rowmill_counted_destroy(rowmill_counted* counted) { delete counted; }
