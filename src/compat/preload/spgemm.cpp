// cuSPARSE's SpGEMM calls, on its own handles and descriptors. Each goes to the library whose product it is.
#include <new>

#include "compat/preload/real_library.hpp"
#include "compat/preload/stand_ins.hpp"
#include "compat/preload/takeover.hpp"

namespace rowmill::preload {
namespace {

template <class Work>
cusparseStatus_t guarded(const Work& work) noexcept {
  try {
    return work();
  } catch (const failed_call& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return CUSPARSE_STATUS_ALLOC_FAILED;
  }
}

product_call with_stand_ins(const product_call& given) {
  return {given.handle, current(given.a), current(given.b), current(given.c), given.product};
}

/// `call(function, arguments, size, buffer)` makes a call that estimates work. cuSPARSE always answers for
/// the buffer's size, and so checks the arguments: the product may yet be its own.
template <class Entry, class Call>
cusparseStatus_t start(Entry real, Entry ours, const product_call& given, const void* beta, std::size_t* size,
                       void* buffer, const Call& call) noexcept {
  return guarded([&] {
    const product_call theirs = with_stand_ins(given);
    if (buffer == nullptr || size == nullptr || !knows_every_call()) return call(real, theirs, size, buffer);
    taken_product::forget(given.product);
    std::size_t unused = 0;
    check(call(real, theirs, &unused, nullptr));
    const auto start_ours = [&](const product_call& own) { return call(ours, own, size, buffer); };
    return taken_product::try_to_start(given, beta, start_ours) ? CUSPARSE_STATUS_SUCCESS
                                                                : call(real, theirs, size, buffer);
  });
}

/// `call(function, arguments)` makes any later call. Like cuSPARSE, rowmill prints why one fails.
template <class Entry, class Call>
cusparseStatus_t go_on(const char* name, Entry real, Entry ours, const product_call& given, phase kind,
                       const Call& call) noexcept {
  return guarded([&] {
    taken_product* const taken = taken_product::behind(given.product);
    if (taken == nullptr) return call(real, with_stand_ins(given));
    const cusparseStatus_t status =
        taken->run(given, kind, [&](const product_call& own) { return call(ours, own); });
    if (status != CUSPARSE_STATUS_SUCCESS) say(std::string{name} + ": " + engine_error());
    return status;
  });
}

}  // namespace
}  // namespace rowmill::preload

using namespace rowmill::preload;

#define ROWMILL_BOTH(name) ROWMILL_REAL(name), ROWMILL_OURS(name)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cusparseStatus_t cusparseSpGEMM_destroyDescr(cusparseSpGEMMDescr_t product) {
  taken_product::forget(product);
  return ROWMILL_REAL(cusparseSpGEMM_destroyDescr)(product);
}

cusparseStatus_t cusparseSpGEMM_getNumProducts(cusparseSpGEMMDescr_t product, int64_t* count) {
  const taken_product* const taken = taken_product::behind(product);
  return taken != nullptr ? ROWMILL_OURS(cusparseSpGEMM_getNumProducts)(taken->descriptor(), count)
                          : ROWMILL_REAL(cusparseSpGEMM_getNumProducts)(product, count);
}

cusparseStatus_t cusparseSpGEMM_workEstimation(cusparseHandle_t handle, cusparseOperation_t op_a,
                                               cusparseOperation_t op_b, const void* alpha,
                                               cusparseConstSpMatDescr_t a, cusparseConstSpMatDescr_t b,
                                               const void* beta, cusparseSpMatDescr_t c, cudaDataType type,
                                               cusparseSpGEMMAlg_t algorithm, cusparseSpGEMMDescr_t product,
                                               size_t* buffer_size, void* buffer) {
  return start(ROWMILL_BOTH(cusparseSpGEMM_workEstimation), {handle, a, b, c, product}, beta, buffer_size,
               buffer, [&](auto function, const product_call& on, size_t* size, void* room) {
                 return function(on.handle, op_a, op_b, alpha, on.a, on.b, beta, on.c, type, algorithm,
                                 on.product, size, room);
               });
}

cusparseStatus_t cusparseSpGEMM_estimateMemory(cusparseHandle_t handle, cusparseOperation_t op_a,
                                               cusparseOperation_t op_b, const void* alpha,
                                               cusparseConstSpMatDescr_t a, cusparseConstSpMatDescr_t b,
                                               const void* beta, cusparseSpMatDescr_t c, cudaDataType type,
                                               cusparseSpGEMMAlg_t algorithm, cusparseSpGEMMDescr_t product,
                                               float chunk_fraction, size_t* buffer_size, void* buffer,
                                               size_t* compute_buffer_size) {
  return go_on(__func__, ROWMILL_BOTH(cusparseSpGEMM_estimateMemory), {handle, a, b, c, product},
               phase::sizes, [&](auto function, const product_call& on) {
                 return function(on.handle, op_a, op_b, alpha, on.a, on.b, beta, on.c, type, algorithm,
                                 on.product, chunk_fraction, buffer_size, buffer, compute_buffer_size);
               });
}

cusparseStatus_t cusparseSpGEMM_compute(cusparseHandle_t handle, cusparseOperation_t op_a,
                                        cusparseOperation_t op_b, const void* alpha,
                                        cusparseConstSpMatDescr_t a, cusparseConstSpMatDescr_t b,
                                        const void* beta, cusparseSpMatDescr_t c, cudaDataType type,
                                        cusparseSpGEMMAlg_t algorithm, cusparseSpGEMMDescr_t product,
                                        size_t* buffer_size, void* buffer) {
  return go_on(__func__, ROWMILL_BOTH(cusparseSpGEMM_compute), {handle, a, b, c, product},
               buffer != nullptr ? phase::counts : phase::sizes, [&](auto function, const product_call& on) {
                 return function(on.handle, op_a, op_b, alpha, on.a, on.b, beta, on.c, type, algorithm,
                                 on.product, buffer_size, buffer);
               });
}

cusparseStatus_t cusparseSpGEMM_copy(cusparseHandle_t handle, cusparseOperation_t op_a,
                                     cusparseOperation_t op_b, const void* alpha, cusparseConstSpMatDescr_t a,
                                     cusparseConstSpMatDescr_t b, const void* beta, cusparseSpMatDescr_t c,
                                     cudaDataType type, cusparseSpGEMMAlg_t algorithm,
                                     cusparseSpGEMMDescr_t product) {
  return go_on(__func__, ROWMILL_BOTH(cusparseSpGEMM_copy), {handle, a, b, c, product}, phase::writes,
               [&](auto function, const product_call& on) {
                 return function(on.handle, op_a, op_b, alpha, on.a, on.b, beta, on.c, type, algorithm,
                                 on.product);
               });
}

cusparseStatus_t cusparseSpGEMMreuse_workEstimation(cusparseHandle_t handle, cusparseOperation_t op_a,
                                                    cusparseOperation_t op_b, cusparseConstSpMatDescr_t a,
                                                    cusparseConstSpMatDescr_t b, cusparseSpMatDescr_t c,
                                                    cusparseSpGEMMAlg_t algorithm,
                                                    cusparseSpGEMMDescr_t product, size_t* buffer_size,
                                                    void* buffer) {
  return start(ROWMILL_BOTH(cusparseSpGEMMreuse_workEstimation), {handle, a, b, c, product}, nullptr,
               buffer_size, buffer, [&](auto function, const product_call& on, size_t* size, void* room) {
                 return function(on.handle, op_a, op_b, on.a, on.b, on.c, algorithm, on.product, size, room);
               });
}

cusparseStatus_t cusparseSpGEMMreuse_nnz(cusparseHandle_t handle, cusparseOperation_t op_a,
                                         cusparseOperation_t op_b, cusparseConstSpMatDescr_t a,
                                         cusparseConstSpMatDescr_t b, cusparseSpMatDescr_t c,
                                         cusparseSpGEMMAlg_t algorithm, cusparseSpGEMMDescr_t product,
                                         size_t* buffer_size_2, void* buffer_2, size_t* buffer_size_3,
                                         void* buffer_3, size_t* buffer_size_4, void* buffer_4) {
  return go_on(__func__, ROWMILL_BOTH(cusparseSpGEMMreuse_nnz), {handle, a, b, c, product},
               buffer_2 != nullptr ? phase::counts : phase::sizes,
               [&](auto function, const product_call& on) {
                 return function(on.handle, op_a, op_b, on.a, on.b, on.c, algorithm, on.product,
                                 buffer_size_2, buffer_2, buffer_size_3, buffer_3, buffer_size_4, buffer_4);
               });
}

cusparseStatus_t cusparseSpGEMMreuse_copy(cusparseHandle_t handle, cusparseOperation_t op_a,
                                          cusparseOperation_t op_b, cusparseConstSpMatDescr_t a,
                                          cusparseConstSpMatDescr_t b, cusparseSpMatDescr_t c,
                                          cusparseSpGEMMAlg_t algorithm, cusparseSpGEMMDescr_t product,
                                          size_t* buffer_size, void* buffer) {
  return go_on(__func__, ROWMILL_BOTH(cusparseSpGEMMreuse_copy), {handle, a, b, c, product}, phase::writes,
               [&](auto function, const product_call& on) {
                 return function(on.handle, op_a, op_b, on.a, on.b, on.c, algorithm, on.product, buffer_size,
                                 buffer);
               });
}

cusparseStatus_t cusparseSpGEMMreuse_compute(cusparseHandle_t handle, cusparseOperation_t op_a,
                                             cusparseOperation_t op_b, const void* alpha,
                                             cusparseConstSpMatDescr_t a, cusparseConstSpMatDescr_t b,
                                             const void* beta, cusparseSpMatDescr_t c, cudaDataType type,
                                             cusparseSpGEMMAlg_t algorithm, cusparseSpGEMMDescr_t product) {
  return go_on(__func__, ROWMILL_BOTH(cusparseSpGEMMreuse_compute), {handle, a, b, c, product}, phase::writes,
               [&](auto function, const product_call& on) {
                 return function(on.handle, op_a, op_b, alpha, on.a, on.b, beta, on.c, type, algorithm,
                                 on.product);
               });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
