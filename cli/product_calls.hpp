// The library's calls for each kind of product.
#pragma once

#include <rowmill/sparse/offload.hpp>

#include "operands.hpp"

namespace rowmill::cli {

struct product_calls {
  any_csr (*whole)(const any_executor&, const operands&, const multiply_options&, product_size*);
  product_size (*in_blocks)(const any_executor&, const operands&, const block_receiver&,
                            const multiply_options&);                                       ///< May be null.
  product_size (*estimate)(const any_executor&, const operands&, const multiply_options&);  ///< May be null.

  /// If it is null, sparse blocks are written as dense ones.
  product_size (*dense)(const any_executor&, const operands&, const dense_block_receiver&,
                        const multiply_options&) = nullptr;
  bool triple = false;

  /// The first two, for operands that stay on the host.
  any_csr (*offloaded_whole)(const offload_executor&, const operands&, const multiply_options&,
                             product_size*) = nullptr;
  product_size (*offloaded_blocks)(const offload_executor&, const operands&, const block_receiver&,
                                   const multiply_options&) = nullptr;
};

extern const product_calls two_factors;
extern const product_calls triple_with_r;
extern const product_calls triple_without_r;

}  // namespace rowmill::cli
