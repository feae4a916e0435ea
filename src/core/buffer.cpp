#include <rowmill/core/buffer.hpp>
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/detail/threads.hpp>
#include <rowmill/core/memory_checks.hpp>

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "core/gpu_mail.hpp"
#include "core/gpu_runtime.hpp"
#include "core/transfers.hpp"

namespace rowmill {
namespace {

/// Calls `work(first, count)` on runs of bytes that together cover `bytes`, one huge page a run.
template <class Work>
void for_each_run(const cpu_executor& exec, std::size_t bytes, Work work) {
  constexpr std::size_t run = std::size_t{2} << 20;
  if (bytes <= run) return work(0, bytes);
  const std::size_t runs = ((bytes - 1) / run) + 1;
  detail::on_each_thread(
      static_cast<int>(std::min<std::size_t>(thread_count(exec), runs)), [&](int thread, int threads) {
        for (std::size_t at = runs * thread / threads; at < runs * (thread + 1) / threads; ++at)
          work(at * run, std::min(run, bytes - (at * run)));
      });
}

}  // namespace

void memory_deleter::operator()(void* data) const noexcept {
  const auto give_back = [&] { resource_->deallocate(data, bytes_, stream_); };
  device_ >= 0 ? gpu::clean_up(device_, give_back) : give_back();
}

buffer::buffer(const any_executor& exec, std::int64_t count, std::size_t element_bytes) {
  memory_deleter deleter;
  deleter.bytes_ = array_request{count, element_bytes}.bytes();
  std::optional<gpu::device_scope> scope;
  if (const cuda_executor* cuda = exec.cuda()) {
    scope.emplace(cuda->device);
    deleter.resource_ = resource_of(*cuda);
    deleter.stream_ = cuda->stream;
    deleter.device_ = cuda->device;
  } else {
    deleter.resource_ = resource_of(*exec.cpu());
  }
  if (deleter.bytes_ == 0) return;
  void* data = deleter.resource_->allocate(deleter.bytes_, deleter.stream_);
  block_ = {data, std::move(deleter)};
  if (scope) gpu::forget_last_error();  // A resource may have tried twice.
}

void copy_bytes(const any_executor& exec, void* to, memory_kind to_memory, const void* from,
                memory_kind from_memory, std::size_t bytes) {
  if (bytes == 0) return;
  if (const cuda_executor* cuda = exec.cuda()) {
    if (to_memory != from_memory && bytes >= gpu::min_staged_bytes) {
      const transfer whole{to, from, bytes};
      const std::size_t uploads = from_memory == memory_kind::host ? 1 : 0;
      return gpu::stage(*cuda, thread_count({}), {&whole, uploads}, {&whole, 1 - uploads}, [] {});
    }
    if (to_memory == memory_kind::host && from_memory == memory_kind::device)
      return gpu::fetch(*cuda, to, from, bytes);
    gpu::copy(*cuda, to, from, bytes);
    if (to_memory == memory_kind::host || from_memory == memory_kind::host) gpu::wait(*cuda);
    return;
  }
  if (to_memory == memory_kind::device || from_memory == memory_kind::device) {
    detail::fail(error_kind::invalid_argument, "a copy to or from GPU memory needs a cuda_executor");
  }
  for_each_run(*exec.cpu(), bytes, [=](std::size_t first, std::size_t count) {
    std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, count);
  });
}

void run_transfers(const any_executor& device, int threads, std::span<const transfer> uploads,
                   std::span<const transfer> downloads, detail::function_ref<void()> meanwhile) {
  if (const cuda_executor* cuda = device.cuda())
    return gpu::stage(*cuda, threads, uploads, downloads, meanwhile);
  meanwhile();
  for (const auto& list : {uploads, downloads}) {
    for (const transfer& one : list)
      copy_bytes(device, one.to, memory_kind::host, one.from, memory_kind::host, one.bytes);
  }
}

void zero_bytes(const any_executor& exec, void* data, std::size_t bytes) {
  if (bytes == 0) return;
  if (const cuda_executor* cuda = exec.cuda()) return gpu::zero(*cuda, data, bytes);
  for_each_run(*exec.cpu(), bytes, [=](std::size_t first, std::size_t count) {
    std::memset(static_cast<char*>(data) + first, 0, count);
  });
}

}  // namespace rowmill
