// The sum, the least or the greatest value of each row or column.
#pragma once

#include <rowmill/core/array.hpp>
#include <rowmill/sparse/csr.hpp>
#include <rowmill/sparse/multiply_options.hpp>

namespace rowmill {

struct line_reduction {
  addition_kind addition = addition_kind::plus;
  axis_kind per = axis_kind::row;

  /// Min and max leave out the zeros that a line does not store. An empty line still gives 0.
  bool stored_only = false;
};

/// One value for each row or column, of the matrix's type. A sum starts at +0 and goes by rising index, so it
/// has the same bits on every executor. An integer sum is exact, or an `overflow` error.
[[nodiscard]] buffer reduce_lines(const any_executor& exec, const any_csr_view& matrix,
                                  const line_reduction& options = {});

template <executor Executor, csr_on<Executor> Matrix>
[[nodiscard]] auto reduce_lines(const Executor& exec, const Matrix& matrix,
                                const line_reduction& options = {}) {
  return array<typename Matrix::value_type, 1, typename Executor::memory_space>{
      reduce_lines(any_executor{exec}, matrix.erased(), options)};
}

}  // namespace rowmill
