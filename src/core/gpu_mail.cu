#include "core/gpu_mail.hpp"

#include <atomic>
#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "core/gpu_runtime.hpp"

namespace rowmill::gpu {
namespace {

constexpr int box_words = mail::max_bytes / sizeof(std::uint32_t);

/// After this the host waits as the program has asked CUDA to, which also reports a kernel that failed.
constexpr std::chrono::microseconds max_polling{1000};

__global__ void send_mail(mail_address address) { address.send(); }

/// A copy may take another GPU's memory, which a kernel may not read.
bool lies_on(int device, const void* data) {
  cudaPointerAttributes found{};
  if (cudaPointerGetAttributes(&found, data) != cudaSuccess) {
    forget_last_error();
    return false;
  }
  return found.type == cudaMemoryTypeDevice && found.device == device;
}

/// The boxes that no mail is using. They are never freed, since that would wait for the whole device.
class post_office {
 public:
  static post_office& instance() {
    static auto* const only = new post_office;  // Threads may outlive the destructors of statics.
    return *only;
  }

  mail_address take(int device) {
    const std::scoped_lock lock{mutex_};
    std::vector<mail_address>& boxes = free_[device];
    if (boxes.empty()) add_boxes(boxes);
    mail_address box = boxes.back();
    boxes.pop_back();
    if (++box.stamp == 0) {
      std::memset(box.words, 0, box_words * sizeof(std::uint64_t));
      box.stamp = 1;
    }
    return box;
  }

  void give_back(int device, const mail_address& box) {
    const std::scoped_lock lock{mutex_};
    free_[device].push_back(box);
  }

 private:
  void add_boxes(std::vector<mail_address>& boxes) {
    constexpr int more = 16;
    constexpr std::size_t bytes = more * box_words * sizeof(std::uint64_t);
    boxes.reserve(made_ += more);  // So that giving one back cannot fail.
    // Otherwise the allocation would spoil a graph that another thread is capturing.
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    std::uint64_t* words = nullptr;
    const cudaError_t status = cudaHostAlloc(&words, bytes, cudaHostAllocMapped | cudaHostAllocPortable);
    cudaThreadExchangeStreamCaptureMode(&mode);
    check(status, "pin memory");
    std::memset(words, 0, bytes);
    for (int box = 0; box < more; ++box) boxes.push_back({words + (box * box_words)});
  }

  std::mutex mutex_;
  std::map<int, std::vector<mail_address>> free_;
  std::size_t made_ = 0;
};

}  // namespace

mail::mail(const cuda_executor& exec, const void* contents, std::size_t bytes)
    : exec_{exec}, address_{post_office::instance().take(exec.device)} {
  address_.contents = static_cast<const std::uint32_t*>(contents);
  address_.count = static_cast<int>(bytes / sizeof(std::uint32_t));
}

mail::~mail() {
  if (!has_arrived_) cudaStreamSynchronize(exec_.stream);
  post_office::instance().give_back(exec_.device, address_);
}

void mail::send() const {
  constexpr int threads = 128;
  send_mail<<<1, threads, 0, exec_.stream>>>(address_);
  check(cudaGetLastError(), "send a result to the host");
}

void mail::receive(void* to) {
  const auto deadline = std::chrono::steady_clock::now() + max_polling;
  for (int at = 0; at < address_.count;) {
    const std::uint64_t word = std::atomic_ref{address_.words[at]}.load(std::memory_order_acquire);
    if (word >> 32U == address_.stamp) {
      const auto contents = static_cast<std::uint32_t>(word);
      std::memcpy(static_cast<char*>(to) + (at++ * sizeof contents), &contents, sizeof contents);
    } else if (std::chrono::steady_clock::now() > deadline) {
      wait(exec_);
    }
  }
  has_arrived_ = true;
}

void fetch(const cuda_executor& exec, void* to, const void* from, std::size_t bytes) {
  const device_scope scope{exec.device};
  if (!mail::takes(from, bytes) || !lies_on(exec.device, from)) {
    copy(exec, to, from, bytes);
    return wait(exec);
  }
  mail letter{exec, from, bytes};
  letter.send();
  letter.receive(to);
}

}  // namespace rowmill::gpu
