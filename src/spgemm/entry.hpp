// The entry's internal forms, which take a `call_context`. Those `_within` bounds force windows smaller, for
// tests: any cut must give the same bits.
#pragma once

#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/multiply_dense.hpp>
#include <rowmill/sparse/top_k.hpp>

#include "spgemm/call_context.hpp"
#include "spgemm/cut.hpp"

namespace rowmill::spgemm {

any_csr multiply_within(const window_bounds& bounds, const any_executor& exec, const any_csr_view& a,
                        const any_csr_view& b, const multiply_options& options = {},
                        product_size* size = nullptr, const call_context& context = {});

product_size estimate_within(const window_bounds& bounds, const any_executor& exec, const any_csr_view& a,
                             const any_csr_view& b, const multiply_options& options = {},
                             const call_context& context = {});

product_size multiply_in_blocks_within(const window_bounds& bounds, const any_executor& exec,
                                       const any_csr_view& a, const any_csr_view& b,
                                       const block_receiver& receive, const multiply_options& options = {},
                                       const call_context& context = {});

any_top_k_result top_k_of(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                          std::int64_t k, const multiply_options& options, const call_context& context);

product_size dense_product_of(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                              const detail::dense_provider& provide, const multiply_options& options,
                              const call_context& context);

/// The graph of what `multiply` would return. It reads no values, and takes no option that looks at them.
any_csr pattern_of(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                   const multiply_options& options, product_size* size = nullptr,
                   const call_context& context = {});

}  // namespace rowmill::spgemm
