// The product of distributed matrices, with the bits of the one-process product at any number of ranks.
//
// Every rank gives the same options, but for these: D and the mask are the rank's own rows of them, such as
// `mask.local()`, split in any way; and the progress callback is the rank's own, and hears of its own rows.
// `allow` and the scales are whole vectors, on every rank. A memory limit holds on each rank, and covers the
// rows of B that it fetches and serves; under a score, those are all of B. Sizes are those of the whole
// result. Unless a `partition` of its rows is given, it is split as A is, or evenly if A is transposed.
#pragma once

#include <rowmill/mpi/distributed_csr.hpp>
#include <rowmill/sparse/multiply.hpp>

#include <type_traits>

namespace rowmill::mpi {

[[nodiscard]] any_distributed_csr multiply(const any_executor& exec, const any_distributed_view& a,
                                           const any_distributed_view& b,
                                           const multiply_options& options = {},
                                           product_size* size = nullptr);
[[nodiscard]] any_distributed_csr multiply(const any_executor& exec, const any_distributed_view& a,
                                           const any_distributed_view& b, const row_partition& partition,
                                           const multiply_options& options = {},
                                           product_size* size = nullptr);

product_size estimate(const any_executor& exec, const any_distributed_view& a, const any_distributed_view& b,
                      const multiply_options& options = {});

/// Each rank's receiver takes that rank's rows, with their global numbers. It makes no collective call.
product_size multiply_in_blocks(const any_executor& exec, const any_distributed_view& a,
                                const any_distributed_view& b, const block_receiver& receive,
                                const multiply_options& options = {});

/// R·(A·P), as `rowmill::triple_product` gives it. Each rank holds its rows of A·P whole, within the limit.
[[nodiscard]] any_distributed_csr triple_product(const any_executor& exec, const any_distributed_view& r,
                                                 const any_distributed_view& a, const any_distributed_view& p,
                                                 const multiply_options& options = {},
                                                 product_size* size = nullptr);
[[nodiscard]] any_distributed_csr triple_product(const any_executor& exec, const any_distributed_view& r,
                                                 const any_distributed_view& a, const any_distributed_view& p,
                                                 const row_partition& partition,
                                                 const multiply_options& options = {},
                                                 product_size* size = nullptr);

/// The same with R = Pᵀ, which is formed first. A solver gives the partition of P's columns.
[[nodiscard]] any_distributed_csr triple_product(const any_executor& exec, const any_distributed_view& a,
                                                 const any_distributed_view& p,
                                                 const row_partition& partition,
                                                 const multiply_options& options = {},
                                                 product_size* size = nullptr);
[[nodiscard]] any_distributed_csr triple_product(const any_executor& exec, const any_distributed_view& a,
                                                 const any_distributed_view& p,
                                                 const multiply_options& options = {},
                                                 product_size* size = nullptr);

template <class Value, class IndexA, class IndexB, class Space>
[[nodiscard]] auto multiply(const any_executor& exec, const distributed_csr<Value, IndexA, Space>& a,
                            const distributed_csr<Value, IndexB, Space>& b,
                            const multiply_options& options = {}, product_size* size = nullptr) {
  const any_distributed_view& erased = a;
  return distributed_csr<Value, std::common_type_t<IndexA, IndexB>, Space>{
      multiply(exec, erased, b, options, size)};
}

template <class Value, class IndexR, class IndexA, class IndexP, class Space>
[[nodiscard]] auto triple_product(const any_executor& exec, const distributed_csr<Value, IndexR, Space>& r,
                                  const distributed_csr<Value, IndexA, Space>& a,
                                  const distributed_csr<Value, IndexP, Space>& p,
                                  const multiply_options& options = {}, product_size* size = nullptr) {
  const any_distributed_view& erased = r;
  return distributed_csr<Value, std::common_type_t<IndexR, IndexA, IndexP>, Space>{
      triple_product(exec, erased, a, p, options, size)};
}

template <class Value, class IndexA, class IndexP, class Space>
[[nodiscard]] auto triple_product(const any_executor& exec, const distributed_csr<Value, IndexA, Space>& a,
                                  const distributed_csr<Value, IndexP, Space>& p,
                                  const multiply_options& options = {}, product_size* size = nullptr) {
  const any_distributed_view& erased = a;
  return distributed_csr<Value, std::common_type_t<IndexA, IndexP>, Space>{
      triple_product(exec, erased, p, options, size)};
}

template <class Value, class IndexA, class IndexB, class Space>
[[nodiscard]] auto multiply(const any_executor& exec, const distributed_csr<Value, IndexA, Space>& a,
                            const distributed_csr<Value, IndexB, Space>& b, const row_partition& partition,
                            const multiply_options& options = {}, product_size* size = nullptr) {
  const any_distributed_view& erased = a;
  return distributed_csr<Value, std::common_type_t<IndexA, IndexB>, Space>{
      multiply(exec, erased, b, partition, options, size)};
}

template <class Value, class IndexR, class IndexA, class IndexP, class Space>
[[nodiscard]] auto triple_product(const any_executor& exec, const distributed_csr<Value, IndexR, Space>& r,
                                  const distributed_csr<Value, IndexA, Space>& a,
                                  const distributed_csr<Value, IndexP, Space>& p,
                                  const row_partition& partition, const multiply_options& options = {},
                                  product_size* size = nullptr) {
  const any_distributed_view& erased = r;
  return distributed_csr<Value, std::common_type_t<IndexR, IndexA, IndexP>, Space>{
      triple_product(exec, erased, a, p, partition, options, size)};
}

template <class Value, class IndexA, class IndexP, class Space>
[[nodiscard]] auto triple_product(const any_executor& exec, const distributed_csr<Value, IndexA, Space>& a,
                                  const distributed_csr<Value, IndexP, Space>& p,
                                  const row_partition& partition, const multiply_options& options = {},
                                  product_size* size = nullptr) {
  const any_distributed_view& erased = a;
  return distributed_csr<Value, std::common_type_t<IndexA, IndexP>, Space>{
      triple_product(exec, erased, p, partition, options, size)};
}

}  // namespace rowmill::mpi
