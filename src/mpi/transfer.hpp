// Sends each rank its share of an array. This is the one place where messages pass between pairs of ranks.
#pragma once

#include <rowmill/core/buffer.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "mpi/team.hpp"

namespace rowmill::mpi {

/// Where each rank's share begins in the array that is sent and in the one that is received, in elements; and
/// then their lengths. A rank's own share is copied if both have it, and is else a gap in one of them.
struct routes {
  std::vector<std::int64_t> sent;
  std::vector<std::int64_t> received;

  [[nodiscard]] routes reversed() const { return {received, sent}; }
};

enum class own_share { copied, left_out };

/// Tells every rank how much it will receive.
routes announce(team& ranks, std::vector<std::int64_t> sent, own_share own);

/// Holds all that moving one array takes, so that a run allocates nothing.
class transfer {
 public:
  /// Borrows the team. It is not collective.
  transfer(team& ranks, any_executor exec, const routes& shares, std::size_t element_bytes);

  /// Both arrays lie in the executor's memory. `meanwhile` runs while the messages are under way.
  void run(const void* from, void* to, const std::function<void()>& meanwhile = {});

 private:
  /// The bytes of one of the two arrays, and their stand-in on the host, which has no own share.
  struct side {
    std::vector<std::int64_t> starts;
    buffer staged{};
  };

  [[nodiscard]] std::int64_t own_bytes(const side& array) const;
  void stage(const side& array, std::byte* on_device, bool outward) const;

  template <class Post>
  void post(const side& array, std::byte* data, Post post_message);

  team* ranks_;
  any_executor exec_;
  side sent_;
  side received_;
  std::vector<MPI_Request> requests_;
};

/// A transfer that runs once.
void exchange(team& ranks, const any_executor& exec, const routes& shares, const void* from, void* to,
              std::size_t element_bytes);

/// Puts every rank's array into `to` on every rank, each at its place in `starts`.
void share_with_all(team& ranks, const any_executor& exec, std::span<const std::int64_t> starts,
                    const void* from, void* to, std::size_t element_bytes);

}  // namespace rowmill::mpi
