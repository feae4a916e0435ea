// A product must tell C's descriptor its number of entries, and no call of cuSPARSE sets that. So a new real
// descriptor stands in for C's, in every call that takes one, until C's is destroyed.
#pragma once

#include <cusparse.h>

#include <cstdint>
#include <optional>

namespace rowmill::preload {

/// An argument as cuSPARSE is to get it: a matrix's stand-in if it has one, and all else as it is.
cusparseSpMatDescr_t current(cusparseSpMatDescr_t matrix) noexcept;
cusparseConstSpMatDescr_t current(cusparseConstSpMatDescr_t matrix) noexcept;
template <class Other>
Other current(Other argument) noexcept {
  return argument;
}

/// What a descriptor holds.
struct csr_fields {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  const void* offsets = nullptr;
  const void* columns = nullptr;
  const void* values = nullptr;
  cusparseIndexType_t offset_type{};
  cusparseIndexType_t column_type{};
  cusparseIndexBase_t base{};
  cudaDataType value_type{};

  /// A new descriptor, from either library's `cusparseCreateCsr`.
  template <class Create>
  cusparseStatus_t describe(const Create& create, cusparseSpMatDescr_t* made) const {
    return create(made, rows, cols, nnz, const_cast<void*>(offsets), const_cast<void*>(columns),
                  const_cast<void*>(values), offset_type, column_type, base, value_type);
  }
};

/// Of a program's descriptor. Nothing, unless that is of a single CSR matrix.
std::optional<csr_fields> fields_of(cusparseConstSpMatDescr_t matrix);

/// Gives a program's descriptor of such a matrix another number of entries.
void set_nnz(cusparseSpMatDescr_t matrix, std::int64_t nnz);

}  // namespace rowmill::preload
