// The back ends' kernels for a dense operand (SpMM) and for the sampled product (SDDMM). Neither has a
// pattern to find, or needs workspace that grows with its result. Values are floating-point, and every sum
// takes its terms in the contract's order.
#pragma once

#include <rowmill/sparse/dense.hpp>

#include <bit>
#include <cstdint>
#include <cstring>

#include "sparse/factor.hpp"
#include "sparse/raw_arrays.hpp"

namespace rowmill::spgemm {

/// The kernels take dense rows that lie at most so many bytes apart, and are no longer.
inline constexpr std::int64_t max_row_pitch = INT32_MAX;

/// Reads int32 or int64 columns that fit int32, with no branch.
struct narrow_columns {
  const void* data;
  int shift;

  explicit narrow_columns(const any_csr_view& matrix)
      : data{matrix.columns}, shift{matrix.column_type == type_id::int64 ? 1 : 0} {}

  ROWMILL_FUNCTION std::int32_t operator[](std::int64_t entry) const { return from(entry).near(0); }

  /// The columns from an entry on.
  [[nodiscard]] ROWMILL_FUNCTION narrow_columns from(std::int64_t entry) const {
    narrow_columns rest = *this;
    rest.data = static_cast<const std::int32_t*>(data) + (entry << shift);
    return rest;
  }

  /// For an entry below 2^30, in 32-bit arithmetic.
  [[nodiscard]] ROWMILL_FUNCTION std::int32_t near(int entry) const {
    const int low_half = std::endian::native == std::endian::big ? shift : 0;
    const std::int32_t* const place = static_cast<const std::int32_t*>(data) + ((entry << shift) + low_half);
#ifdef __CUDA_ARCH__
    return __ldg(place);
#else
    std::int32_t column = 0;
    std::memcpy(&column, place, sizeof column);
    return column;
#endif
  }
};

/// Y = α·A·X. A is sorted, with at most INT32_MAX columns. X and Y have a column stride of 1.
struct spmm_operands {
  any_csr_view a;
  any_dense_view x;
  any_mutable_dense_view y;
  sparse::factor alpha;  ///< A row with no terms stays +0.
};

void spmm(const cpu_executor& exec, const spmm_operands& given);
void spmm(const cuda_executor& exec, const spmm_operands& given);

/// Entry (i, j) of the pattern gets the dot product of row i of X and row j of Y. Both have a column stride
/// of 1, and at most INT32_MAX rows.
struct sddmm_operands {
  any_csr_view pattern;
  any_dense_view x;
  any_dense_view y;
  void* values;
};

void sddmm(const cpu_executor& exec, const sddmm_operands& given);
void sddmm(const cuda_executor& exec, const sddmm_operands& given);

}  // namespace rowmill::spgemm
