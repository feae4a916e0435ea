#include "io/pipeline.hpp"

#include <omp.h>

#include <rowmill/core/detail/fail.hpp>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>

namespace rowmill::io {
namespace {

class pipeline {
 public:
  explicit pipeline(const pipeline_stages& stages) : stages_{stages} {}

  /// Carries one piece through every stage. Returns false when there is no more to do.
  bool carry_piece(int thread) noexcept {
    std::int64_t piece = 0;
    std::exception_ptr failure;
    try {
      if (!take(thread, piece)) return false;
      stages_.work(thread);
    } catch (...) {
      failure = std::current_exception();
    }
    std::unique_lock lock{delivery_mutex_};
    turn_changed_.wait(lock, [&] { return delivered_ == piece; });
    if (!first_failure_) first_failure_ = failure ? failure : deliver(thread);
    if (first_failure_) stopped_ = true;
    ++delivered_;
    turn_changed_.notify_all();
    return true;
  }

  void throw_any_failure() const {
    if (first_failure_) std::rethrow_exception(first_failure_);
  }

 private:
  bool take(int thread, std::int64_t& piece) {
    const std::lock_guard lock{taking_mutex_};
    if (stopped_ || exhausted_) return false;
    piece = taken_++;
    exhausted_ = true;  // It stays so if taking throws.
    exhausted_ = !stages_.take(thread);
    return !exhausted_;
  }

  [[nodiscard]] std::exception_ptr deliver(int thread) const noexcept {
    try {
      stages_.deliver(thread);
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  const pipeline_stages& stages_;
  std::atomic<bool> stopped_ = false;

  std::mutex taking_mutex_;
  std::int64_t taken_ = 0;
  bool exhausted_ = false;

  std::mutex delivery_mutex_;
  std::condition_variable turn_changed_;
  std::int64_t delivered_ = 0;
  std::exception_ptr first_failure_;
};

}  // namespace

void run_pipeline(int threads, const pipeline_stages& stages) {
  pipeline line{stages};
#pragma omp parallel num_threads(threads)
  while (line.carry_piece(omp_get_thread_num())) {
  }
  line.throw_any_failure();
}

void report_progress(const std::function<bool(double)>& progress, double share) {
  if (progress && !progress(share)) detail::fail(error_kind::cancelled, "cancelled by the progress callback");
}

}  // namespace rowmill::io
