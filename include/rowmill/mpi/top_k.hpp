// Each row's best entries of a distributed product, ranked.
#pragma once

#include <rowmill/mpi/distributed_csr.hpp>
#include <rowmill/sparse/top_k.hpp>

#include <cstdint>
#include <utility>

namespace rowmill::mpi {

template <class Ranking>
struct distributed_ranking {
  row_partition partition;
  Ranking local;  ///< This rank's rows, with global columns.
};
using any_distributed_top_k = distributed_ranking<any_top_k_result>;

/// What `rowmill::top_k` gives for the whole matrices, with options as `mpi::multiply` takes them, and split
/// as its result is.
[[nodiscard]] any_distributed_top_k top_k(const any_executor& exec, const any_distributed_view& a,
                                          const any_distributed_view& b, std::int64_t k,
                                          const multiply_options& options = {});

template <class Value, class IndexA, class IndexB, class Space>
[[nodiscard]] auto top_k(const any_executor& exec, const distributed_csr<Value, IndexA, Space>& a,
                         const distributed_csr<Value, IndexB, Space>& b, std::int64_t k,
                         const multiply_options& options = {}) {
  const any_distributed_view& erased = a;
  auto [partition, local] = top_k(exec, erased, b, k, options);
  detail::require_values_of_type(type_id_of<Value>, options.semiring);
  using ranking = top_k_result<Value, Space>;
  return distributed_ranking<ranking>{std::move(partition), ranking{std::move(local)}};
}

}  // namespace rowmill::mpi
