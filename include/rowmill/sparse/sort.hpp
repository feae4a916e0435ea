// Brings a matrix into its canonical form.
#pragma once

#include <rowmill/sparse/any_csr.hpp>
#include <rowmill/sparse/csr.hpp>

namespace rowmill {

/// A copy with sorted rows. Entries that repeat a column become one: the first value, plus the others in
/// stored order.
any_csr sort_rows(const any_executor& exec, const any_csr_view& matrix);

template <executor Executor, pattern_on<Executor> Matrix>
auto sort_rows(const Executor& exec, const Matrix& matrix) {
  return owner_like<Matrix>{sort_rows(any_executor{exec}, matrix.erased())};
}

}  // namespace rowmill
