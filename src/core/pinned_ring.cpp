// The bus reaches only pinned memory. Pinning the caller's arrays would take longer than copying them, and
// CUDA's own staging is one thread's memcpy. So threads share out the chunks of a copy, and each passes its
// chunks through a lane of two pinned slots: it fills or empties one while the other is on the bus.
#include <cuda_runtime_api.h>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include <rowmill/core/detail/threads.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "core/gpu_runtime.hpp"
#include "core/transfers.hpp"

namespace rowmill::gpu {
namespace {

/// One thread copies 5 to 10 GB/s, so this many fill PCIe 5.
constexpr int max_lanes = 16;

/// CUDA's calls for a chunk take some 20 µs under one lock, which is a megabyte's time on the bus. So a copy
/// has no more chunks than lanes until they fill the slots.
constexpr std::size_t slot_bytes = std::size_t{2} << 20;
constexpr std::size_t min_chunk_bytes = std::size_t{512} << 10;

/// Goes round the caches, from which the bus reads more slowly than from memory.
void fill_slot(char* slot, const void* from, std::size_t bytes) {
  std::size_t done = 0;
#ifdef __x86_64__
  // NOLINTBEGIN(portability-simd-intrinsics)
  for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i)) {
    _mm_stream_si128(
        reinterpret_cast<__m128i*>(slot + done),
        _mm_loadu_si128(reinterpret_cast<const __m128i*>(static_cast<const char*>(from) + done)));
  }
  _mm_sfence();
  // NOLINTEND(portability-simd-intrinsics)
#endif
  std::memcpy(slot + done, static_cast<const char*>(from) + done, bytes - done);
}

/// Made on first use, and never destroyed: at exit the CUDA runtime may be gone first.
struct lane {
  std::atomic<bool> is_taken{false};
  char* slots = nullptr;
  std::array<cudaStream_t, 2> streams{};

  /// False if the system will not pin so much.
  bool set_up() {
    for (cudaStream_t& stream : streams) {
      if (stream == nullptr)
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
    }
    void* pinned = slots;
    if (slots == nullptr && cudaHostAlloc(&pinned, 2 * slot_bytes, cudaHostAllocDefault) != cudaSuccess) {
      forget_last_error();
      return false;
    }
    slots = static_cast<char*>(pinned);
    return true;
  }
};

using ring = std::array<lane, max_lanes>;

ring& ring_of(int device) {
  static std::mutex mutex;
  static auto* const rings = new std::map<int, ring>;
  const std::scoped_lock lock{mutex};
  return (*rings)[device];
}

/// The chunks of one direction, which threads take in turn.
class chunk_queue {
 public:
  void add(const transfer& whole, std::size_t chunk_bytes) {
    for (std::size_t first = 0; first < whole.bytes; first += chunk_bytes) {
      chunks_.push_back({static_cast<char*>(whole.to) + first, static_cast<const char*>(whole.from) + first,
                         std::min(chunk_bytes, whole.bytes - first)});
    }
  }

  /// Null once all are taken.
  const transfer* take() {
    const std::size_t at = next_++;
    return at < chunks_.size() ? &chunks_[at] : nullptr;
  }

  [[nodiscard]] bool is_empty() const { return next_ >= chunks_.size(); }
  [[nodiscard]] std::size_t size() const { return chunks_.size(); }

 private:
  std::vector<transfer> chunks_;
  std::atomic<std::size_t> next_{0};
};

/// One thread's use of a lane, if one was free.
class lane_user {
 public:
  explicit lane_user(ring& lanes) {
    const auto found = std::ranges::find_if(lanes, [](lane& one) { return !one.is_taken.exchange(true); });
    if (found != lanes.end()) lane_ = &*found;
  }
  lane_user(const lane_user&) = delete;
  lane_user& operator=(const lane_user&) = delete;

  ~lane_user() {
    if (lane_ == nullptr) return;
    for (std::size_t slot = 0; slot < 2; ++slot) {
      if (is_busy_[slot]) cudaStreamSynchronize(lane_->streams[slot]);  // After an error.
    }
    lane_->is_taken = false;
  }

  /// Copies chunks until none is left.
  void drain(chunk_queue& uploads, chunk_queue& downloads, bool uploads_first) {
    if (lane_ == nullptr || !lane_->set_up()) return;
    for (const bool is_upload : {uploads_first, !uploads_first}) {
      while (const transfer* chunk = (is_upload ? uploads : downloads).take()) start(*chunk, is_upload);
    }
    finish(next_slot_);
    finish(1 - next_slot_);
  }

 private:
  [[nodiscard]] char* pinned(std::size_t slot) const { return lane_->slots + (slot * slot_bytes); }

  void start(const transfer& chunk, bool is_upload) {
    const std::size_t slot = std::exchange(next_slot_, 1 - next_slot_);
    finish(slot);
    if (is_upload) fill_slot(pinned(slot), chunk.from, chunk.bytes);
    check(
        is_upload
            ? cudaMemcpyAsync(chunk.to, pinned(slot), chunk.bytes, cudaMemcpyDefault, lane_->streams[slot])
            : cudaMemcpyAsync(pinned(slot), chunk.from, chunk.bytes, cudaMemcpyDefault, lane_->streams[slot]),
        "copy memory");
    is_busy_[slot] = true;
    arriving_[slot] = is_upload ? nullptr : &chunk;
  }

  void finish(std::size_t slot) {
    if (!std::exchange(is_busy_[slot], false)) return;
    check(cudaStreamSynchronize(lane_->streams[slot]), "copy memory");
    if (const transfer* chunk = arriving_[slot]) std::memcpy(chunk->to, pinned(slot), chunk->bytes);
  }

  lane* lane_ = nullptr;
  std::size_t next_slot_ = 0;
  std::array<bool, 2> is_busy_{};
  std::array<const transfer*, 2> arriving_{};
};

/// False for pinned and managed memory, which the GPU reaches as it is.
bool is_pageable(const void* host) {
  cudaPointerAttributes found{};
  if (cudaPointerGetAttributes(&found, host) == cudaSuccess) return found.type == cudaMemoryTypeUnregistered;
  forget_last_error();
  return true;
}

}  // namespace

void stage(const cuda_executor& exec, int threads, std::span<const transfer> uploads,
           std::span<const transfer> downloads, detail::function_ref<void()> meanwhile) {
  const device_scope scope{exec.device};
  std::size_t total = 0;
  for (const auto& list : {uploads, downloads}) {
    for (const transfer& one : list) total += one.bytes;
  }
  constexpr std::size_t page = 4096;
  const std::size_t chunk_bytes = std::clamp(total / max_lanes / page * page, min_chunk_bytes, slot_bytes);
  const auto copy_plainly = [&](const transfer& one) { copy(exec, one.to, one.from, one.bytes); };
  const auto share_out = [&](std::span<const transfer> list, bool is_upload, chunk_queue& queue) {
    for (const transfer& one : list) {
      if (one.bytes == 0) continue;
      const bool is_staged = total >= min_staged_bytes && is_pageable(is_upload ? one.from : one.to);
      is_staged ? queue.add(one, chunk_bytes) : copy_plainly(one);
    }
  };
  chunk_queue up;
  chunk_queue down;
  share_out(uploads, true, up);
  share_out(downloads, false, down);
  wait(exec);
  const std::size_t chunks = up.size() + down.size();
  if (chunks == 0) return meanwhile();

  ring& lanes = ring_of(exec.device);
  const auto wanted = static_cast<int>(std::min<std::size_t>(chunks + 1, max_lanes));
  detail::on_each_thread(std::min(threads, wanted), [&](int thread, int count) {
    if (thread == 0) meanwhile();
    if (up.is_empty() && down.is_empty()) return;
    const device_scope own_scope{exec.device};
    // The bus carries both directions at once.
    lane_user{lanes}.drain(up, down,
                           static_cast<std::size_t>(count - 1 - thread) * chunks < count * up.size());
  });
  // Other calls held all the lanes.
  for (chunk_queue* queue : {&up, &down}) {
    while (const transfer* chunk = queue->take()) {
      copy_plainly(*chunk);
      wait(exec);
    }
  }
}

}  // namespace rowmill::gpu
