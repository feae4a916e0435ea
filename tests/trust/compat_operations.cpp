#include <rowmill/compat/cusparse.h>

#include <rowmill/core/devices.hpp>

#include <memory>
#include <stdexcept>
#include <type_traits>

#include "trust/operations.hpp"

namespace rowmill::test {
namespace {

void require_success(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_ALLOC_FAILED) throw error{error_kind::out_of_memory, rowmill_last_error()};
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::logic_error{rowmill_last_error()};
}

template <class Handle>
using destroyed_by_call = std::unique_ptr<std::remove_const_t<Handle>, cusparseStatus_t (*)(Handle*)>;

template <class Create, class Handle, class... Arguments>
destroyed_by_call<Handle> made_by(Create create, cusparseStatus_t (*destroy)(Handle*),
                                  Arguments... arguments) {
  std::remove_const_t<Handle>* handle = nullptr;
  require_success(create(&handle, arguments...));
  return {handle, destroy};
}

auto described(const any_csr_view& matrix) {
  return made_by(cusparseCreateCsr, cusparseDestroySpMat, matrix.rows, matrix.cols, matrix.nnz,
                 const_cast<void*>(matrix.offsets), const_cast<void*>(matrix.columns),
                 const_cast<void*>(matrix.values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                 CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
}

/// The square of a sample. These calls have no executor, so their own memory fails only with the heap.
struct cusparse_square {
  explicit cusparse_square(samples& given) : s{given} {
    if (const cuda_executor* cuda = s.exec.cuda())
      require_success(cusparseSetStream(handle.get(), cuda->stream));
  }

  void step(auto call, auto... more) const {
    const double one = 1;
    const double zero = 0;
    require_success(call(handle.get(), as_is, as_is, &one, a.get(), a.get(), &zero, c.get(), CUDA_R_64F,
                         CUSPARSE_SPGEMM_DEFAULT, product.get(), more...));
  }

  void step_on_patterns(auto call, auto... more) const {
    require_success(call(handle.get(), as_is, as_is, a.get(), a.get(), c.get(), CUSPARSE_SPGEMM_DEFAULT,
                         product.get(), more...));
  }

  void give_c_its_arrays() const {
    require_success(cusparseCsrSetPointers(c.get(), offsets.data(), columns.data(), values.data()));
  }

  void keep() const {
    for (const buffer* each : {&offsets, &columns, &values}) s.out.add(*each);
  }

  static constexpr cusparseOperation_t as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;

  samples& s;
  destroyed_by_call<cusparseContext> handle = made_by(cusparseCreate, cusparseDestroy);
  destroyed_by_call<cusparseSpGEMMDescr> product =
      made_by(cusparseSpGEMM_createDescr, cusparseSpGEMM_destroyDescr);
  buffer offsets = s.zeros(samples::size);
  buffer columns = s.zeros(samples::size * samples::size);
  buffer values = s.zeros(samples::size * samples::size);
  destroyed_by_call<const cusparseSpMatDescr> a = described(s.narrow);
  decltype(a) c = described({.rows = samples::size, .cols = samples::size, .offsets = offsets.data()});
  void* room = values.data();  ///< Our calls keep nothing in their buffers.
};

void multiply_as_cusparse(samples& s) {
  const cusparse_square square{s};
  std::size_t bytes = 0;
  square.step(cusparseSpGEMM_workEstimation, &bytes, square.room);
  std::int64_t products = 0;
  require_success(cusparseSpGEMM_getNumProducts(square.product.get(), &products));
  s.out.add(products);
  square.step(cusparseSpGEMM_estimateMemory, 0.5F, &bytes, square.room, &bytes);
  square.step(cusparseSpGEMM_compute, &bytes, square.room);
  square.give_c_its_arrays();
  square.step(cusparseSpGEMM_copy);
  square.keep();
}

void reuse_as_cusparse(samples& s) {
  const cusparse_square square{s};
  std::size_t bytes = 0;
  square.step_on_patterns(cusparseSpGEMMreuse_workEstimation, &bytes, square.room);
  square.step_on_patterns(cusparseSpGEMMreuse_nnz, &bytes, square.room, &bytes, square.room, &bytes,
                          square.room);
  square.give_c_its_arrays();
  square.step_on_patterns(cusparseSpGEMMreuse_copy, &bytes, square.room);
  square.step(cusparseSpGEMMreuse_compute);
  square.keep();
}

}  // namespace

std::vector<operation> compat_operations(const any_executor& exec) {
  const bool calls_run_there = (exec.cuda() == nullptr) == find_gpus().usable.empty();
  if (!calls_run_there) return {};
  return {{"cuSPARSE's calls", multiply_as_cusparse, false},
          {"cuSPARSE's calls for reuse", reuse_as_cusparse, false}};
}

}  // namespace rowmill::test
