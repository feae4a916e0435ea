// What the tests across ranks share. Every rank builds each whole matrix, and keeps its own rows of it. A
// test must not leave early on one rank alone, so it uses EXPECT and never ASSERT.
#pragma once

#include <gmock/gmock.h>

#include <rowmill/mpi/distributed_csr.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/executors.hpp"
#include "support/host_matrix.hpp"

namespace rowmill::test {

host_matrix rows_of(const host_matrix& whole, std::int64_t first, std::int64_t count);

template <class Number>
buffer copy_onto(const any_executor& exec, const std::vector<Number>& numbers) {
  buffer copy{exec, std::ssize(numbers), sizeof(Number)};
  copy_bytes(exec, copy.data(), exec.memory(), numbers.data(), memory_kind::host, copy.bytes());
  return copy;
}

template <class Number>
std::vector<Number> on_host(const any_executor& exec, const buffer& numbers) {
  std::vector<Number> copy(numbers.bytes() / sizeof(Number));
  copy_bytes(exec, copy.data(), memory_kind::host, numbers.data(), exec.memory(), numbers.bytes());
  return copy;
}

class on_ranks : public on_each_executor {
 protected:
  /// One thread a rank, since the ranks may outnumber the cores.
  static any_executor exec() { return on_gpu() ? any_executor{cuda_executor{}} : cpu_executor{.threads = 1}; }

  [[nodiscard]] mpi::row_partition even(std::int64_t rows) const;

  /// Rank 0 has no rows, and rank 1 only one, where there are enough ranks.
  [[nodiscard]] mpi::row_partition lopsided(std::int64_t rows) const;

  [[nodiscard]] host_matrix own_rows(const host_matrix& whole, const mpi::row_partition& partition) const;

  /// Evenly, unless a partition is given.
  [[nodiscard]] mpi::any_distributed_csr split(const host_matrix& whole,
                                               const std::optional<mpi::row_partition>& partition = {}) const;

  /// A graph is taken as int64 ones.
  void expect_same_bits(const mpi::any_distributed_view& actual, const host_matrix& whole) const;

  /// What `call` threw, as "kind: message", or nothing. It must be the same on every rank.
  static std::string outcome_of(const std::function<void()>& call);

  static void expect_refusal(error_kind kind, const std::string& text, const std::function<void()>& call);

  /// The limit that the refusal of a tiny one names.
  static std::size_t limit_that_would_do(const std::function<void(std::size_t)>& call);

  /// Fails each of one rank's allocations in turn, and then none: the resource's, and then the heap's. `call`
  /// may allocate only inside collective calls. After one that has worked, `check` drops what it kept.
  void expect_each_allocation_to_fail_cleanly(
      const std::function<void(const any_executor&)>& call, const std::function<void()>& check = [] {}) const;

  static std::int64_t sum_over_ranks(std::int64_t number);

  [[nodiscard]] bool is_last_rank() const { return comm.rank() + 1 == comm.size(); }

  mpi::communicator comm{MPI_COMM_WORLD};
};

}  // namespace rowmill::test
