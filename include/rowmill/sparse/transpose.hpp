// The transpose, which also turns CSC into CSR and back.
#pragma once

#include <rowmill/sparse/any_csr.hpp>
#include <rowmill/sparse/bsr.hpp>
#include <rowmill/sparse/csr.hpp>

namespace rowmill {

/// The transpose, with sorted rows; repeats become one, as `repeats` says. Its columns are int64 if the
/// matrix's are, or if their number needs it.
[[nodiscard]] any_csr transpose(const any_executor& exec, const any_csr_view& matrix,
                                repeats_kind repeats = repeats_kind::unspecified);

template <executor Executor, pattern_on<Executor> Matrix>
[[nodiscard]] auto transpose(const Executor& exec, const Matrix& matrix,
                             repeats_kind repeats = repeats_kind::unspecified) {
  return owner_like<Matrix>{transpose(any_executor{exec}, matrix.erased(), repeats)};
}

/// The same for a block matrix. Each block is transposed too.
[[nodiscard]] any_bsr transpose(const any_executor& exec, const any_bsr_view& matrix,
                                repeats_kind repeats = repeats_kind::unspecified);

template <executor Executor, bsr_on<Executor> Matrix>
[[nodiscard]] auto transpose(const Executor& exec, const Matrix& matrix,
                             repeats_kind repeats = repeats_kind::unspecified) {
  return bsr_matrix<typename Matrix::value_type, typename Matrix::column_type,
                    typename Executor::memory_space>{transpose(any_executor{exec}, matrix.erased(), repeats)};
}

}  // namespace rowmill
