#include "compat/calls.hpp"

#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <cstring>
#include <optional>
#include <tuple>

#include "compat/kernels.hpp"
#include "sparse/number.hpp"

namespace rowmill::compat {
namespace {

struct shape {
  std::int64_t rows;
  std::int64_t cols;
};

shape shape_of(const descriptor& matrix, cusparseOperation_t operation) {
  if (static_cast<unsigned>(operation) > CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE) {
    detail::fail(error_kind::invalid_argument, "there is no operation number ", static_cast<int>(operation));
  }
  if (operation == CUSPARSE_OPERATION_NON_TRANSPOSE) return {matrix.rows, matrix.cols};
  return {matrix.cols, matrix.rows};
}

auto form_of(const descriptor& matrix) {
  return std::tuple{matrix.rows,        matrix.cols, matrix.offset_type,
                    matrix.column_type, matrix.base, matrix.value_type};
}

auto form_of(const statement& prob) {
  return std::tuple{prob.op_a, prob.op_b, form_of(prob.a), form_of(prob.b), form_of(prob.c)};
}

int device_of(const stream_context& work) {
  return work.exec().cuda() != nullptr ? work.exec().cuda()->device : -1;
}

std::int64_t count_products(const stream_context& work, const statement& prob) {
  const any_executor& exec = work.exec();
  const operands given{work, prob.a, prob.b, prob.c.base, reading::pattern};
  if (given.a().nnz == 0 || given.b().nnz == 0) return 0;
  std::optional<any_csr> a_copy;
  std::optional<any_csr> b_copy;
  const auto applied = [&](cusparseOperation_t operation, const any_csr_view& pattern,
                           std::optional<any_csr>& copy) -> any_csr_view {
    if (operation != CUSPARSE_OPERATION_NON_TRANSPOSE) return copy.emplace(transpose(exec, pattern));
    return pattern.known == structure::sorted ? pattern : copy.emplace(sort_rows(exec, pattern)).view();
  };
  const any_csr_view a = applied(prob.op_a, given.a(), a_copy);
  const any_csr_view b = applied(prob.op_b, given.b(), b_copy);
  return with_kernels(exec, [&](auto run) { return run.count_products(a, b); });
}

}  // namespace

multiply_options statement::options() const {
  return {.transpose_a = op_a != CUSPARSE_OPERATION_NON_TRANSPOSE,
          .transpose_b = op_b != CUSPARSE_OPERATION_NON_TRANSPOSE,
          .conjugate_a = op_a == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE,
          .conjugate_b = op_b == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE};
}

call::call(cusparseHandle_t given_handle, cusparseOperation_t op_a, cusparseOperation_t op_b,
           cusparseConstSpMatDescr_t a, cusparseConstSpMatDescr_t b, cusparseSpMatDescr_t given_c,
           cusparseSpGEMMAlg_t algorithm, cusparseSpGEMMDescr_t given_product)
    : handle{required(given_handle, "the handle")},
      product{required(given_product, "the SpGEMM descriptor")},
      c{required(given_c, "C")},
      prob{op_a, op_b, required(a, "A"), required(b, "B"), c} {
  if (static_cast<unsigned>(algorithm) > CUSPARSE_SPGEMM_ALG3) {
    detail::fail(error_kind::invalid_argument, "there is no algorithm number ", static_cast<int>(algorithm));
  }
  const shape left = shape_of(*a, op_a);
  const shape right = shape_of(*b, op_b);
  if (left.cols != right.rows || c.rows != left.rows || c.cols != right.cols) {
    detail::fail(error_kind::invalid_argument, "cannot multiply ", left.rows, " x ", left.cols, " by ",
                 right.rows, " x ", right.cols, " into ", c.rows, " x ", c.cols);
  }
  if (a->value_type != c.value_type || b->value_type != c.value_type) {
    detail::fail(error_kind::invalid_type, "A, B and C must have one type of values, not ",
                 name_of(type_of(a->value_type)), ", ", name_of(type_of(b->value_type)), " and ",
                 name_of(type_of(c.value_type)));
  }
}

call::call(cusparseHandle_t given_handle, cusparseOperation_t op_a, cusparseOperation_t op_b,
           const void* alpha, cusparseConstSpMatDescr_t a, cusparseConstSpMatDescr_t b, const void* beta,
           cusparseSpMatDescr_t given_c, cudaDataType compute_type, cusparseSpGEMMAlg_t algorithm,
           cusparseSpGEMMDescr_t given_product)
    : call{given_handle, op_a, op_b, a, b, given_c, algorithm, given_product} {
  if (alpha == nullptr || beta == nullptr)
    detail::fail(error_kind::invalid_argument, "alpha or beta is null");
  if (compute_type != c.value_type) {
    detail::fail(error_kind::invalid_type, "the compute type is ", name_of(type_of(compute_type)),
                 ", but the values are ", name_of(type_of(c.value_type)));
  }
}

void call::start(bool for_reuse) const {
  product.stage = started{for_reuse};
  product.stream_context = handle.stream_context;
  product.prob = prob;
  const splice order = enter();  // Counting its products takes no handle, and so knows no stream.
}

void call::require_after(bool in_order, const char* earlier_call) const {
  if (!in_order) detail::fail(error_kind::invalid_argument, "call ", earlier_call, " first, with a buffer");
  if (form_of(prob) != form_of(product.prob)) {
    detail::fail(error_kind::invalid_argument, "the shapes, types, bases or operations are not those that ",
                 earlier_call, " was given");
  }
  if (device_of(*handle.stream_context) != device_of(*product.stream_context)) {
    detail::fail(error_kind::invalid_argument, "the product was started with a handle of another GPU");
  }
}

sparse::factor call::read_factor(const void* scalar, const char* name) const {
  const stream_context& work = *product.stream_context;
  const type_id type = type_of(c.value_type);
  sparse::number::storage stored{};
  if (handle.pointer_mode == CUSPARSE_POINTER_MODE_HOST) {
    work.require_on_host(scalar, name);
    std::memcpy(&stored, scalar, size_of(type));
  } else {
    work.require_reachable(scalar, name);
    copy_bytes(work.exec(), &stored, memory_kind::host, scalar, work.exec().memory(), size_of(type));
  }
  const sparse::number value = sparse::number::load(&stored, type, 0);
  return {stored, value.is_one(), value.is_zero()};
}

bool has_buffer(std::size_t* size, const void* buffer) {
  std::size_t& bytes = required(size, "the place for a buffer's size");
  if (buffer == nullptr) bytes = buffer_bytes;
  return buffer != nullptr;
}

}  // namespace rowmill::compat

using namespace rowmill;
using namespace rowmill::compat;

cusparseStatus_t cusparseSpGEMM_createDescr(cusparseSpGEMMDescr_t* product) {
  return answer([&] {
    cusparseSpGEMMDescr_t& made = c::cleared(product, "the place for the SpGEMM descriptor");
    made = new cusparseSpGEMMDescr;
  });
}

cusparseStatus_t cusparseSpGEMM_destroyDescr(cusparseSpGEMMDescr_t product) {
  return answer([&] { delete product; });
}

cusparseStatus_t cusparseSpGEMM_getNumProducts(cusparseSpGEMMDescr_t product, int64_t* count) {
  return answer([&] {
    const auto& [work, prob, stage] = required(product, "the SpGEMM descriptor");
    std::int64_t& products = required(count, "the place for the count");
    if (const auto* known = std::get_if<held_product>(&stage)) {
      products = known->products();
    } else if (const auto* kept = std::get_if<planned>(&stage)) {
      products = kept->plan.size().products;
    } else if (std::holds_alternative<started>(stage)) {
      products = count_products(*work, prob);
    } else {
      detail::fail(error_kind::invalid_argument, "call cusparseSpGEMM_workEstimation first, with a buffer");
    }
  });
}
