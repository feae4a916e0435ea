// cusparseSpGEMM's calls. Estimating only notes the product, computing counts it, and copying forms it in the
// caller's arrays.
#include <utility>

#include "compat/calls.hpp"
#include "compat/kernels.hpp"
#include "compat/results.hpp"
#include "spgemm/passes/passes.hpp"

namespace rowmill::compat {
namespace {

void require_estimated(const call& made) {
  const auto* begun = std::get_if<started>(&made.product.stage);
  made.require_after(
      (begun != nullptr && !begun->for_reuse) || std::holds_alternative<counted>(made.product.stage),
      "cusparseSpGEMM_workEstimation");
}

void compute(const call& made) {
  made.product.stage = started{.for_reuse = false};  // Frees an earlier count, and stands if this one fails.
  made.product.asked = made.asked;
  const splice order = made.enter();
  auto waiting = std::make_unique<counted_product>(*made.product.lane, made.asked);
  const spgemm::window_size size = waiting->steps.size();
  announce_entries(made.c, size.nnz);
  made.product.stage = counted{size, std::move(waiting)};
}

bool same_arrays(const descriptor& one, const descriptor& other) {
  return one.offsets == other.offsets && one.columns == other.columns && one.values == other.values;
}

/// The count that waits, or a new one if that has been copied before.
std::unique_ptr<counted_product> take_count(const call& made, counted& known) {
  if (known.waiting) return std::move(known.waiting);
  auto again = std::make_unique<counted_product>(*made.product.lane, made.product.asked);
  if (again->steps.size().nnz != known.size.nnz) {
    detail::fail(error_kind::invalid_argument, "the patterns have changed since cusparseSpGEMM_compute");
  }
  return again;
}

void copy(const call& made, const void* alpha, const void* beta) {
  auto* known = std::get_if<counted>(&made.product.stage);
  made.require_after(known != nullptr, "cusparseSpGEMM_compute");
  const statement& computed = made.product.asked;
  if (!same_arrays(made.asked.a, computed.a) || !same_arrays(made.asked.b, computed.b)) {
    detail::fail(error_kind::invalid_argument,
                 "A or B has other arrays than cusparseSpGEMM_compute was given");
  }
  const splice order = made.enter();
  const lane& work = *made.product.lane;
  const any_executor& exec = work.exec();
  const descriptor& c = made.c;
  const std::int64_t nnz = known->size.nnz;
  require_pattern_room(work, c, nnz);
  require_value_room(work, c, nnz);
  const sparse::factor scale = made.read_factor(alpha, "alpha");
  const sparse::factor weight = made.read_factor(beta, "beta");
  const auto product = take_count(made, *known);

  // C's arrays are written last if they are still to be read: as the term β·C, or as an operand's.
  const bool direct =
      weight.is_zero && !overwrites(c, nnz, product->given.a()) && !overwrites(c, nnz, product->given.b());
  const type_id column_type = type_of(c.column_type);
  const type_id value_type = type_of(c.value_type);
  const buffer columns{exec, direct ? 0 : nnz, size_of(column_type)};
  const buffer sums{exec, direct ? 0 : nnz, size_of(value_type)};
  void* const values = direct ? c.values : sums.data();
  const any_csr_view formed = product->steps.fill(direct ? c.columns : columns.data(), column_type, values);
  spgemm::with_passes(exec, [&](auto run) { run.scale(values, value_type, nnz, scale); });

  if (weight.is_zero) {
    copy_bytes(exec, c.values, exec.memory(), sums.data(), exec.memory(), sums.bytes());
  } else {
    const bool had_entries = computed.c.nnz > 0 && computed.c.columns != nullptr;
    if (had_entries && c.offsets != nullptr && !has_pattern(exec, formed, c)) {
      detail::fail(error_kind::invalid_argument, "beta is not 0, so C must have the pattern of the product");
    }
    with_kernels(exec, [&](auto run) { run.accumulate(sums.data(), weight, c.values, value_type, nnz); });
  }
  copy_bytes(exec, c.columns, exec.memory(), columns.data(), exec.memory(), columns.bytes());
  write_offsets(exec, formed, c);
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
