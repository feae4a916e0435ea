// What calls/product.hpp does with a problem, for one that was posed on the host and is computed on a device.
#pragma once

#include <rowmill/sparse/offload.hpp>

#include "spgemm/calls/product.hpp"

namespace rowmill::spgemm {

/// Poses it on the host. The patterns of two factors are left unchecked, since the device checks them for a
/// tenth of what the host would add to their upload. What reads them on the host calls `check_factors` first.
template <class Use>
auto solve(const offload_executor& on, const factors& given, const multiply_options& options, goal wanted,
           Use use, const context& within = {}) {
  factors trusted = given;
  if (!given.is_triple) trusted.a.csr.known = trusted.b.csr.known = structure::sorted;
  const auto use_unchecked = [&](problem prob) {
    if (!given.is_triple) {
      prob.a.csr.known = given.a.csr.known;
      prob.b.csr.known = given.b.csr.known;
    }
    return use(prob);
  };
  return solve(on.host, trusted, options, wanted, use_unchecked, within);
}

any_csr_arrays form(const offload_executor& on, const problem& prob, product_size* size = nullptr);
product_size stream(const offload_executor& on, const problem& prob, const block_receiver& receive);
any_top_k_result rank(const offload_executor& on, const problem& prob, std::int64_t k);

/// The target is a matrix of the sums' type.
product_size form_dense(const offload_executor& on, const problem& prob, const dense_target& target);

}  // namespace rowmill::spgemm
