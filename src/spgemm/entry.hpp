// `multiply` and `estimate` with the windows forced smaller, for tests: any cut must give the same bits.
#pragma once

#include <rowmill/sparse/multiply.hpp>

#include "spgemm/cut.hpp"

namespace rowmill::spgemm {

any_csr multiply_within(const window_bounds& bounds, const any_executor& exec, const any_csr_view& a,
                        const any_csr_view& b, const multiply_options& options = {},
                        product_size* size = nullptr);

product_size estimate_within(const window_bounds& bounds, const any_executor& exec, const any_csr_view& a,
                             const any_csr_view& b, const multiply_options& options = {});

}  // namespace rowmill::spgemm
