// The sum of two sparse matrices.
#pragma once

#include <rowmill/core/any_scalar.hpp>
#include <rowmill/sparse/any_csr.hpp>
#include <rowmill/sparse/bsr.hpp>
#include <rowmill/sparse/csr.hpp>

#include <concepts>
#include <type_traits>

namespace rowmill {

/// α·A + β·B, with sorted rows. Its pattern is the union of theirs, whatever the values: an entry that
/// cancels stays. A factor of 1 is not applied, and one of 0 skips its matrix's values. The operands have one
/// shape and one value type; the result's columns are int64 if an operand's are. An integer entry is exact,
/// or an `overflow` error.
[[nodiscard]] any_csr add(const any_executor& exec, const any_scalar& alpha, const any_csr_view& a,
                          const any_scalar& beta, const any_csr_view& b);

template <executor Executor, csr_on<Executor> A, csr_on<Executor> B>
  requires std::same_as<typename A::value_type, typename B::value_type>
[[nodiscard]] auto add(const Executor& exec, const any_scalar& alpha, const A& a, const any_scalar& beta,
                       const B& b) {
  using index = std::common_type_t<typename A::column_type, typename B::column_type>;
  return csr_matrix<typename A::value_type, index, typename Executor::memory_space>{
      add(any_executor{exec}, alpha, a.erased(), beta, b.erased())};
}

/// The same for block matrices with one block size. The pattern is the union of their blocks.
[[nodiscard]] any_bsr add(const any_executor& exec, const any_scalar& alpha, const any_bsr_view& a,
                          const any_scalar& beta, const any_bsr_view& b);

template <executor Executor, bsr_on<Executor> A, bsr_on<Executor> B>
  requires std::same_as<typename A::value_type, typename B::value_type>
[[nodiscard]] auto add(const Executor& exec, const any_scalar& alpha, const A& a, const any_scalar& beta,
                       const B& b) {
  using index = std::common_type_t<typename A::column_type, typename B::column_type>;
  return bsr_matrix<typename A::value_type, index, typename Executor::memory_space>{
      add(any_executor{exec}, alpha, a.erased(), beta, b.erased())};
}

}  // namespace rowmill
