// cusparseSpGEMM's calls. Estimating only notes the product, computing counts or forms it, and copying writes
// it into the caller's arrays.
#include <utility>

#include "compat/calls.hpp"
#include "compat/results.hpp"

namespace rowmill::compat {
namespace {

void require_estimated(const call& made) {
  const auto* begun = std::get_if<started>(&made.product.stage);
  made.require_after(
      (begun != nullptr && !begun->for_reuse) || std::holds_alternative<held_product>(made.product.stage),
      "cusparseSpGEMM_workEstimation");
}

void compute(const call& made) {
  made.product.stage =
      started{.for_reuse = false};  // Frees an earlier product, and stands if this one fails.
  made.product.prob = made.prob;
  const splice order = made.enter();
  const stream_context& work = *made.product.stream_context;
  const statement& prob = made.prob;
  const operands given{work, prob.a, prob.b, prob.c.base, reading::values};
  held_product held{work.exec(), given.a(), given.b(), prob.options(),
                    prob.c.base == CUSPARSE_INDEX_BASE_ZERO};
  announce_entries(made.c, held.nnz());
  made.product.stage = std::move(held);
}

template <class Visit>
void for_each_block(held_product& held, const Visit& visit) {
  std::int64_t first_entry = 0;
  held.read([&](std::int64_t first_row, const any_csr_view& block) {
    visit(product_rows{block, first_row, first_entry});
    first_entry += block.nnz;
  });
}

output_csr arrays_of(const any_executor& exec, const descriptor& c, std::int64_t nnz) {
  return {any_mutable_values{c.offsets, c.rows + 1, type_of(c.offset_type), exec.memory()},
          any_mutable_values{c.columns, nnz, type_of(c.column_type), exec.memory()},
          any_mutable_values{c.values, nnz, type_of(c.value_type), exec.memory()}};
}

void copy(const call& made, const void* alpha, const void* beta) {
  auto* held = std::get_if<held_product>(&made.product.stage);
  made.require_after(held != nullptr, "cusparseSpGEMM_compute");
  const splice order = made.enter();
  const stream_context& work = *made.product.stream_context;
  const any_executor& exec = work.exec();
  const descriptor& c = made.c;
  require_pattern_room(work, c, held->nnz());
  require_value_room(work, c, held->nnz());
  const sparse::factor scale = made.read_factor(alpha, "alpha");
  const sparse::factor weight = made.read_factor(beta, "beta");

  if (weight.is_zero && c.offsets != nullptr && held->fill(arrays_of(exec, c, held->nnz()))) {
    return write_values(exec, scale, {{.nnz = held->nnz(), .values = c.values}}, weight, c);
  }

  const descriptor& at_compute = made.product.prob.c;
  if (!weight.is_zero && at_compute.nnz > 0 && at_compute.columns != nullptr && c.offsets != nullptr) {
    for_each_block(*held, [&](const product_rows& rows) {
      if (has_pattern(exec, rows, c)) return;
      detail::fail(error_kind::invalid_argument, "beta is not 0, so C must have the pattern of the product");
    });
  }
  for_each_block(*held, [&](const product_rows& rows) {
    write_values(exec, scale, rows, weight, c);
    write_pattern(exec, rows, c);
  });
}

}  // namespace
}  // namespace rowmill::compat

using namespace rowmill;
using namespace rowmill::compat;

cusparseStatus_t cusparseSpGEMM_workEstimation(cusparseHandle_t handle, cusparseOperation_t op_a,
                                               cusparseOperation_t op_b, const void* alpha,
                                               cusparseConstSpMatDescr_t a, cusparseConstSpMatDescr_t b,
                                               const void* beta, cusparseSpMatDescr_t c,
                                               cudaDataType compute_type, cusparseSpGEMMAlg_t algorithm,
                                               cusparseSpGEMMDescr_t product, size_t* buffer_size,
                                               void* buffer) {
  return answer([&] {
    const call made{handle, op_a, op_b, alpha, a, b, beta, c, compute_type, algorithm, product};
    if (has_buffer(buffer_size, buffer)) made.start(false);
  });
}

cusparseStatus_t cusparseSpGEMM_estimateMemory(
    cusparseHandle_t handle, cusparseOperation_t op_a, cusparseOperation_t op_b, const void* alpha,
    cusparseConstSpMatDescr_t a, cusparseConstSpMatDescr_t b, const void* beta, cusparseSpMatDescr_t c,
    cudaDataType compute_type, cusparseSpGEMMAlg_t algorithm, cusparseSpGEMMDescr_t product,
    float /*chunk_fraction*/, size_t* buffer_size, void* buffer, size_t* compute_buffer_size) {
  return answer([&] {
    const call made{handle, op_a, op_b, alpha, a, b, beta, c, compute_type, algorithm, product};
    require_estimated(made);
    if (has_buffer(buffer_size, buffer)) required(compute_buffer_size, "the place for a buffer's size");
    if (compute_buffer_size != nullptr) *compute_buffer_size = buffer_bytes;
  });
}

cusparseStatus_t cusparseSpGEMM_compute(cusparseHandle_t handle, cusparseOperation_t op_a,
                                        cusparseOperation_t op_b, const void* alpha,
                                        cusparseConstSpMatDescr_t a, cusparseConstSpMatDescr_t b,
                                        const void* beta, cusparseSpMatDescr_t c, cudaDataType compute_type,
                                        cusparseSpGEMMAlg_t algorithm, cusparseSpGEMMDescr_t product,
                                        size_t* buffer_size, void* buffer) {
  return answer([&] {
    const call made{handle, op_a, op_b, alpha, a, b, beta, c, compute_type, algorithm, product};
    require_estimated(made);
    if (has_buffer(buffer_size, buffer)) compute(made);
  });
}

cusparseStatus_t cusparseSpGEMM_copy(cusparseHandle_t handle, cusparseOperation_t op_a,
                                     cusparseOperation_t op_b, const void* alpha, cusparseConstSpMatDescr_t a,
                                     cusparseConstSpMatDescr_t b, const void* beta, cusparseSpMatDescr_t c,
                                     cudaDataType compute_type, cusparseSpGEMMAlg_t algorithm,
                                     cusparseSpGEMMDescr_t product) {
  return answer([&] {
    const call made{handle, op_a, op_b, alpha, a, b, beta, c, compute_type, algorithm, product};
    copy(made, alpha, beta);
  });
}
