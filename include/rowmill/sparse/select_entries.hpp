// A product's options on one matrix.
#pragma once

#include <rowmill/sparse/multiply.hpp>

namespace rowmill {

/// The entries that the mask, the triangle, the threshold, `drop_zeros` and top-k keep, by the rules and in
/// the order that they have in a product. Options that speak of factors, of a formula or of a score are
/// refused.
[[nodiscard]] any_csr select_entries(const any_executor& exec, const any_csr_view& matrix,
                                     const multiply_options& options);

template <executor Executor, csr_on<Executor> Matrix>
[[nodiscard]] auto select_entries(const Executor& exec, const Matrix& matrix,
                                  const multiply_options& options) {
  return owner_like<Matrix>{select_entries(any_executor{exec}, matrix.erased(), options)};
}

}  // namespace rowmill
