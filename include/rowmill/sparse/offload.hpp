// Products of matrices on the host, computed on a GPU that need not hold them. See docs/large.md.
#pragma once

#include <rowmill/sparse/multiply_dense.hpp>
#include <rowmill/sparse/narrow.hpp>
#include <rowmill/sparse/neighbours.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace rowmill {

/// Operands, results and blocks lie on the host, and the device computes. A goes through it in tiles of rows:
/// one is uploaded while the one before is multiplied, and the one before that downloaded. A B that does not
/// fit goes as the rows that a tile names, or in panels of columns. The bits are those of any other executor.
///
/// The option `memory_limit` covers the workspace of each tile's product. A CSR result's arrays may have
/// spare room, for up to a third as many entries again.
struct offload_executor {
  any_executor device = cuda_executor{};  ///< Tests give a CPU.
  cpu_executor host{};                    ///< Its threads copy, and its resource holds the result.
  std::size_t device_limit =
      0;  ///< The most bytes that a call holds on the device; 0 for what is free there.
};

[[nodiscard]] any_csr multiply(const offload_executor& exec, const any_csr_view& a, const any_csr_view& b,
                               const multiply_options& options = {}, product_size* size = nullptr);

product_size multiply_in_blocks(const offload_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                const block_receiver& receive, const multiply_options& options = {});

product_size multiply_dense(const offload_executor& exec, const any_csr_view& a, const any_csr_view& b,
                            const any_mutable_dense_view& c, const multiply_options& options = {});

[[nodiscard]] any_top_k_result top_k(const offload_executor& exec, const any_csr_view& a,
                                     const any_csr_view& b, std::int64_t k,
                                     const multiply_options& options = {});

/// R·(A·P), where R is Pᵀ unless it is given.
[[nodiscard]] any_csr triple_product(const offload_executor& exec, const optional_csr_view& r,
                                     const any_csr_view& a, const any_csr_view& p,
                                     const multiply_options& options = {}, product_size* size = nullptr);

product_size triple_product_in_blocks(const offload_executor& exec, const optional_csr_view& r,
                                      const any_csr_view& a, const any_csr_view& p,
                                      const block_receiver& receive, const multiply_options& options = {});

[[nodiscard]] any_top_k_result nearest(const offload_executor& exec, const optional_csr_view& queries,
                                       const any_csr_view& data, std::int64_t k,
                                       const neighbour_options& options = {});

[[nodiscard]] any_csr within(const offload_executor& exec, const optional_csr_view& queries,
                             const any_csr_view& data, double radius, const neighbour_options& options = {});

template <csr_on<cpu_executor> A, csr_on<cpu_executor> B>
  requires std::same_as<typename A::value_type, typename B::value_type>
[[nodiscard]] auto multiply(const offload_executor& exec, const A& a, const B& b,
                            const multiply_options& options = {}, product_size* size = nullptr) {
  detail::require_values_of_type(type_id_of<typename A::value_type>, options.semiring);
  return csr_matrix<typename A::value_type, detail::product_index<A, B>>{
      multiply(exec, a.erased(), b.erased(), options, size)};
}

/// Whether a product of matrices on the host is likely to end sooner on a GPU, copies included, than on these
/// threads. It goes by a sample of the operands, and neither starts CUDA nor looks for a GPU.
///
/// Until the process has started CUDA, the half second that this takes counts too. So the answer is yes only
/// once a product, or all those that were asked about so far, would have saved that much.
[[nodiscard]] bool gpu_is_faster(const cpu_executor& host, const any_csr_view& a, const any_csr_view& b,
                                 const multiply_options& options = {});

namespace detail {

/// The same for R·(A·P) too, and for a dense result.
[[nodiscard]] bool gpu_is_faster(const cpu_executor& host, const product_factors& factors,
                                 const multiply_options& options, bool is_dense);

/// The same for so many multiplications in dense rows or blocks, whose operands and result have these bytes.
[[nodiscard]] bool gpu_is_faster(const cpu_executor& host, double products, double bytes);

[[nodiscard]] any_csr_arrays multiply_narrowed(const offload_executor& exec, const product_factors& factors,
                                               type_id type, const multiply_options& options);

product_size multiply_dense_into(const offload_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                 const dense_provider& provide, const multiply_options& options);

}  // namespace detail
}  // namespace rowmill
