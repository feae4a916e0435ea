#include "compat/preload/stand_ins.hpp"

#include "compat/preload/address_map.hpp"
#include "compat/preload/real_library.hpp"

namespace rowmill::preload {
namespace {

struct destroy_real {
  void operator()(cusparseSpMatDescr_t matrix) const { ROWMILL_REAL(cusparseDestroySpMat)(matrix); }
};
using stand_in = std::unique_ptr<cusparseSpMatDescr, destroy_real>;
using stand_ins = address_map<stand_in>;

}  // namespace

cusparseConstSpMatDescr_t current(cusparseConstSpMatDescr_t matrix) noexcept {
  const cusparseConstSpMatDescr_t found = stand_ins::instance().find(matrix);
  return found != nullptr ? found : matrix;
}

cusparseSpMatDescr_t current(cusparseSpMatDescr_t matrix) noexcept {
  return const_cast<cusparseSpMatDescr_t>(current(cusparseConstSpMatDescr_t{matrix}));
}

std::optional<csr_fields> fields_of(cusparseConstSpMatDescr_t matrix) {
  if (matrix == nullptr) return std::nullopt;
  matrix = current(matrix);
  cusparseFormat_t format{};
  check(ROWMILL_REAL(cusparseSpMatGetFormat)(matrix, &format));
  if (format != CUSPARSE_FORMAT_CSR) return std::nullopt;
  int batch = 0;
  check(ROWMILL_REAL(cusparseSpMatGetStridedBatch)(matrix, &batch));
  if (batch > 1) return std::nullopt;
  csr_fields found;
  check(ROWMILL_REAL(cusparseConstCsrGet)(matrix, &found.rows, &found.cols, &found.nnz, &found.offsets,
                                          &found.columns, &found.values, &found.offset_type,
                                          &found.column_type, &found.base, &found.value_type));
  return found;
}

void set_nnz(cusparseSpMatDescr_t matrix, std::int64_t nnz) {
  std::optional<csr_fields> fields = fields_of(matrix);
  if (!fields || fields->nnz == nnz) return;
  fields->nnz = nnz;
  cusparseSpMatDescr_t made = nullptr;
  check(fields->describe(ROWMILL_REAL(cusparseCreateCsr), &made));
  // There are no attributes to copy: cuSPARSE refuses a product whose C has any.
  stand_ins::instance().assign(matrix, stand_in{made});
}

}  // namespace rowmill::preload

using rowmill::preload::current;

#include "wrappers.inc"

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) {
  rowmill::preload::stand_ins::instance().erase(matrix);
  return ROWMILL_REAL(cusparseDestroySpMat)(matrix);
}
