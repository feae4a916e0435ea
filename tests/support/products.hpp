// Holds the library's product to the reference. This header brings in all that such a test needs.
#pragma once

#include <rowmill/sparse/multiply.hpp>

#include "support/host_matrix.hpp"
#include "support/reference_product.hpp"
#include "support/same_bits.hpp"

namespace rowmill::test {

/// The reference's op(A)·op(B).
host_matrix expected_product(const host_matrix& a, const host_matrix& b,
                             const multiply_options& options = {});

/// The library's op(A)·op(B), from unchecked copies in the executor's memory.
host_matrix product_on(const any_executor& exec, const host_matrix& a, const host_matrix& b,
                       const multiply_options& options = {}, product_size* size = nullptr);

/// Compares the result's bits, and the sizes that `multiply` and `estimate` report.
void expect_product_matches_reference(const any_executor& exec, const host_matrix& a, const host_matrix& b,
                                      const multiply_options& options = {});

}  // namespace rowmill::test
