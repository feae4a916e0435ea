// The backward pass of C = A·B. Given G, the gradient with respect to C's entries, each call goes over the
// terms that the product had, and no others. Every matrix has sorted rows without repeats, and those whose
// values are read have one floating-point type. Nothing is conjugated. Sums go by rising index, so they have
// the same bits on every run and executor.
#pragma once

#include <rowmill/core/array.hpp>
#include <rowmill/sparse/csr.hpp>

namespace rowmill {

/// The values of G·Bᵀ at A's entries, with 0 where it has no term. A may be a graph.
[[nodiscard]] buffer left_gradient(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                   const any_csr_view& g);

/// The values of Aᵀ·G at B's entries, likewise. B may be a graph.
[[nodiscard]] buffer right_gradient(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                                    const any_csr_view& g);

/// The values of G at D's entries, with 0 where it stores none: the gradient for a D that was added to the
/// product. D may be a graph, and its rows need not be sorted.
[[nodiscard]] buffer values_at(const any_executor& exec, const any_csr_view& d, const any_csr_view& g);

template <executor Executor, pattern_on<Executor> A, csr_on<Executor> B, csr_on<Executor> G>
[[nodiscard]] auto left_gradient(const Executor& exec, const A& a, const B& b, const G& g) {
  return array<typename G::value_type, 1, typename Executor::memory_space>{
      left_gradient(any_executor{exec}, a.erased(), b.erased(), g.erased())};
}

template <executor Executor, csr_on<Executor> A, pattern_on<Executor> B, csr_on<Executor> G>
[[nodiscard]] auto right_gradient(const Executor& exec, const A& a, const B& b, const G& g) {
  return array<typename G::value_type, 1, typename Executor::memory_space>{
      right_gradient(any_executor{exec}, a.erased(), b.erased(), g.erased())};
}

template <executor Executor, pattern_on<Executor> D, csr_on<Executor> G>
[[nodiscard]] auto values_at(const Executor& exec, const D& d, const G& g) {
  return array<typename G::value_type, 1, typename Executor::memory_space>{
      values_at(any_executor{exec}, d.erased(), g.erased())};
}

}  // namespace rowmill
