#include "mpi/transfer.hpp"

#include <algorithm>
#include <exception>
#include <numeric>
#include <optional>
#include <utility>

#include "core/gpu_runtime.hpp"

namespace rowmill::mpi {

routes announce(team& ranks, std::vector<std::int64_t> sent, own_share own) {
  std::vector<std::int64_t> counts(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) counts[rank] = sent[rank + 1] - sent[rank];
  if (own == own_share::left_out) counts[ranks.rank()] = 0;
  std::vector<std::int64_t> received = ranks.deal(counts);
  received.push_back(0);
  std::exclusive_scan(received.begin(), received.end(), received.begin(), std::int64_t{0});
  return {std::move(sent), std::move(received)};
}

transfer::transfer(team& ranks, any_executor exec, const routes& shares, std::size_t element_bytes)
    : ranks_{&ranks}, exec_{std::move(exec)}, sent_{shares.sent}, received_{shares.received} {
  std::int64_t max_messages = 0;
  for (side* array : {&sent_, &received_}) {
    for (std::int64_t& start : array->starts) start *= static_cast<std::int64_t>(element_bytes);
    const std::int64_t bytes = array->starts.back() - own_bytes(*array);
    max_messages += ranks.size() + (bytes / ranks.largest_message_bytes());
    if (exec_.cuda() != nullptr && !ranks.takes_device_buffers()) {
      array->staged = buffer{cpu_executor{}, bytes, 1};
    }
  }
  requests_.reserve(max_messages);
}

std::int64_t transfer::own_bytes(const side& array) const {
  return array.starts[ranks_->rank() + 1] - array.starts[ranks_->rank()];
}

void transfer::stage(const side& array, std::byte* on_device, bool outward) const {
  if (array.staged.bytes() == 0) return;
  auto* on_host = static_cast<std::byte*>(array.staged.data());
  const auto copy = [&](std::byte* host, std::byte* device, std::size_t bytes) {
    outward ? copy_bytes(exec_, host, memory_kind::host, device, memory_kind::device, bytes)
            : copy_bytes(exec_, device, memory_kind::device, host, memory_kind::host, bytes);
  };
  const std::int64_t before = array.starts[ranks_->rank()];
  copy(on_host, on_device, before);
  copy(on_host + before, on_device + before + own_bytes(array), array.staged.bytes() - before);
}

// Messages between two ranks arrive in order, so the pieces of a share need no tags.
template <class Post>
void transfer::post(const side& array, std::byte* data, Post post_message) {
  const bool staged = array.staged.bytes() > 0;
  if (staged) data = static_cast<std::byte*>(array.staged.data());
  // Each rank starts with its next neighbour, so that they do not all turn to rank 0 first.
  for (int step = 1; step < ranks_->size(); ++step) {
    const int peer = (ranks_->rank() + step) % ranks_->size();
    const std::int64_t gap = staged && peer > ranks_->rank() ? own_bytes(array) : 0;
    const std::int64_t end = array.starts[peer + 1];
    for (std::int64_t first = array.starts[peer]; first < end; first += ranks_->largest_message_bytes()) {
      const auto bytes = static_cast<int>(std::min(end - first, ranks_->largest_message_bytes()));
      post_message(data + first - gap, bytes, MPI_BYTE, peer, 0, ranks_->handle(), &requests_.emplace_back());
    }
  }
}

void transfer::run(const void* from, void* to, const std::function<void()>& meanwhile) {
  auto* source = const_cast<std::byte*>(static_cast<const std::byte*>(from));  // It is only read.
  auto* target = static_cast<std::byte*>(to);
  stage(sent_, source, true);
  std::optional<gpu::device_scope> current;  // MPI takes the current device for that of its buffers.
  if (exec_.cuda() != nullptr && ranks_->takes_device_buffers()) {
    current.emplace(exec_.cuda()->device);
    fence(exec_);
  }
  ranks_->meet_to_transfer();

  requests_.clear();
  post(received_, target, MPI_Irecv);
  post(sent_, source, MPI_Isend);
  std::exception_ptr failure;
  try {
    const int own = ranks_->rank();
    copy_bytes(exec_, target + received_.starts[own], exec_.memory(), source + sent_.starts[own],
               exec_.memory(), std::min(own_bytes(sent_), own_bytes(received_)));
    if (meanwhile) meanwhile();
  } catch (...) {
    failure = std::current_exception();
  }
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  ranks_->note_sent(sent_.starts.back() - own_bytes(sent_));
  if (failure) std::rethrow_exception(failure);
  stage(received_, target, false);
}

void exchange(team& ranks, const any_executor& exec, const routes& shares, const void* from, void* to,
              std::size_t element_bytes) {
  if (element_bytes > 0) transfer{ranks, exec, shares, element_bytes}.run(from, to);
}

// In each round a rank sends to one rank and hears from one, so it needs no copy for each of them.
void share_with_all(team& ranks, const any_executor& exec, std::span<const std::int64_t> starts,
                    const void* from, void* to, std::size_t element_bytes) {
  const auto with_one = [&](int peer, int owner) {
    std::vector<std::int64_t> shares(ranks.size() + 1, starts[owner + 1] - starts[owner]);
    std::fill_n(shares.begin(), peer + 1, 0);
    return shares;
  };
  for (int step = 0; step < ranks.size(); ++step) {
    const int sender = (ranks.rank() + ranks.size() - step) % ranks.size();
    exchange(ranks, exec,
             {with_one((ranks.rank() + step) % ranks.size(), ranks.rank()), with_one(sender, sender)}, from,
             static_cast<std::byte*>(to) + (starts[sender] * element_bytes), element_bytes);
  }
}

}  // namespace rowmill::mpi
