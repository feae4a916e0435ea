// The ranks that work together. Link rowmill::mpi; docs/mpi.md is its manual.
//
// Every call of rowmill::mpi that takes an executor or a communicator is collective: all ranks make it, in
// one order, from one thread at a time. If it fails on any rank, it throws the same `error` on every rank,
// and the communicator can be used again.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <mpi.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace rowmill::mpi {

class team;

/// New options are added at the end: name those that you set, in this order.
struct communicator_options {
  /// Longer messages are cut. It is the same on every rank, and less than 2^31.
  std::size_t largest_message_bytes = std::size_t{1} << 30;

  /// Passes a GPU's buffers through the host. If false, they go straight to an Open MPI that says it takes
  /// them.
  bool through_host = true;
};

/// Owns a duplicate of a communicator, so its messages never meet the caller's. Copies share it.
class communicator {
 public:
  /// MPI must be running: the library neither initialises nor finalises it.
  explicit communicator(MPI_Comm ranks, const communicator_options& options = {});

  [[nodiscard]] int rank() const noexcept;
  [[nodiscard]] int size() const noexcept;

  /// The bytes of matrices, vectors and requests that this rank has sent to others so far.
  [[nodiscard]] std::int64_t bytes_sent() const noexcept;

  /// Runs `step`, which may make collective calls on this communicator. If it throws on any rank, every rank
  /// gets the same `error`; an exception of another type becomes a `cancelled` one.
  void together(const std::function<void()>& step) const;

  /// Borrows a lambda, since a copy of it could run out of memory before the ranks can agree on that.
  template <std::invocable Step>
  void together(Step&& step) const {
    const std::function<void()> borrowed{std::ref(step)};
    together(borrowed);
  }

  /// Runs `step` on rank 0 alone, where it makes no collective call. Every rank gets its error, as it is.
  void on_first_rank(const std::function<void()>& step) const;

  /// Of every rank's number.
  [[nodiscard]] std::int64_t sum(std::int64_t number) const;
  [[nodiscard]] std::int64_t max(std::int64_t number) const;

 private:
  friend team& team_of(const communicator& comm) noexcept;

  std::shared_ptr<team> team_;
};

}  // namespace rowmill::mpi
