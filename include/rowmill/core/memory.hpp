// Memory spaces, and the resources that every allocation goes through.
#pragma once

#include <rowmill/core/detail/language.hpp>

#include <atomic>
#include <cstddef>
#include <limits>
#include <memory>
#include <utility>

struct CUstream_st;

namespace rowmill {

/// The same type as `cudaStream_t`, without CUDA's headers. Null is CUDA's default stream.
using cuda_stream = CUstream_st*;

enum class memory_kind { host, device };

/// Tags that keep host and device data apart at compile time.
struct host_memory {
  static constexpr memory_kind kind = memory_kind::host;
};
struct device_memory {
  static constexpr memory_kind kind = memory_kind::device;
};

/// A source of memory. Derive from `host_resource` or `device_resource`; calls may come from any thread.
class memory_resource {
 public:
  memory_resource() = default;
  memory_resource(const memory_resource&) = delete;
  memory_resource& operator=(const memory_resource&) = delete;
  virtual ~memory_resource() = default;

  /// Returns `bytes` (never 0) of uninitialised memory, aligned to at least 16, for use in the order of
  /// `stream`, which is null on the host. Throws an `out_of_memory` error if there is not enough.
  virtual void* allocate(std::size_t bytes, cuda_stream stream) = 0;

  /// Takes back what `allocate(bytes, stream)` returned. Work queued on `stream` may still be using it.
  virtual void deallocate(void* data, std::size_t bytes, cuda_stream stream) noexcept = 0;

  /// How many more bytes could be allocated now, as far as is known.
  [[nodiscard]] virtual std::size_t available() const { return std::numeric_limits<std::size_t>::max(); }

  /// Hands memory that is cached but not in use back to the system.
  virtual void trim() {}
};

template <class Space>
class resource_in : public memory_resource {};

using host_resource = resource_in<host_memory>;
using device_resource = resource_in<device_memory>;

/// Puts large blocks on huge pages, and refuses those that the machine or its control group cannot back.
std::shared_ptr<host_resource> default_host_resource();

/// A stream-ordered pool on one GPU. It keeps freed memory for the next call, until `trim`. On a GPU without
/// memory pools it is `cudaMalloc`.
std::shared_ptr<device_resource> default_device_resource(int device = 0);

/// Passes requests on to another resource, and counts the bytes in use and their peak.
template <class Space>
class tracking_resource final : public resource_in<Space> {
 public:
  explicit tracking_resource(std::shared_ptr<resource_in<Space>> upstream) : upstream_{std::move(upstream)} {}

  void* allocate(std::size_t bytes, cuda_stream stream) override {
    void* data = upstream_->allocate(bytes, stream);
    const std::size_t now = in_use_ += bytes;
    std::size_t peak = peak_;
    while (peak < now && !peak_.compare_exchange_weak(peak, now)) {
    }
    return data;
  }

  void deallocate(void* data, std::size_t bytes, cuda_stream stream) noexcept override {
    upstream_->deallocate(data, bytes, stream);
    in_use_ -= bytes;
  }

  [[nodiscard]] std::size_t available() const override { return upstream_->available(); }
  void trim() override { upstream_->trim(); }

  [[nodiscard]] std::size_t bytes_in_use() const noexcept { return in_use_; }
  [[nodiscard]] std::size_t peak_bytes() const noexcept { return peak_; }

  /// Starts the peak again from what is in use now.
  void reset_peak() noexcept { peak_ = in_use_.load(); }

 private:
  std::shared_ptr<resource_in<Space>> upstream_;
  std::atomic<std::size_t> in_use_{0};
  std::atomic<std::size_t> peak_{0};
};

}  // namespace rowmill
