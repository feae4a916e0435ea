#include "compat/preload/engine.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

namespace rowmill::preload {
namespace {

void* load_engine() {
  void* library = dlopen(ROWMILL_C_LIBRARY, RTLD_NOW);
  if (library == nullptr) say(std::string{"all products are left to cuSPARSE: "} + dlerror());
  return library;
}

class idle_handles {
  using clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds patience{500};

 public:
  /// Never destroyed, since programs destroy descriptors at exit.
  static idle_handles& instance() {
    static auto* const handles = new idle_handles;
    return *handles;
  }

  cusparseHandle_t take(int device) {
    const std::scoped_lock lock{mutex_};
    const auto found = handles_.find(device);
    return found != handles_.end() ? handles_.extract(found).mapped() : nullptr;
  }

  /// If it throws, it has not kept the handle.
  void keep(int device, cusparseHandle_t handle) {
    const std::scoped_lock lock{mutex_};
    if (!has_sweeper_) start_sweeper();
    handles_.emplace(device, handle);
    deadline_ = clock::now() + patience;
  }

 private:
  void start_sweeper() {
    // CUDA has started by now, so this runs before it shuts down.
    [[maybe_unused]] static const int registered = std::atexit([] { instance().stop_sweeping(); });
    // The thread inherits a mask that leaves all signals to the program's own.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
    const std::unique_ptr<const sigset_t, decltype(restore)> masked{&before, restore};
    std::thread{[this] { sweep(); }}.detach();
    has_sweeper_ = true;
  }

  void sweep() {
    std::unique_lock lock{mutex_};
    for (auto until = deadline_; clock::now() < until; until = deadline_) {
      lock.unlock();
      std::this_thread::sleep_until(until);
      lock.lock();
    }
    const auto leaving = std::exchange(handles_, {});
    has_sweeper_ = false;
    lock.unlock();

    const std::scoped_lock using_cuda{exit_mutex_};
    if (is_exiting_) return;
    // Or waiting for a handle's stream would spoil a graph that the program is capturing.
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    for (const auto& [device, handle] : leaving) ROWMILL_OURS(cusparseDestroy)(handle);
  }

  void stop_sweeping() {
    if (getpid() != process_) return;  // A fork has no sweeper, and may have copied its lock.
    const std::scoped_lock lock{exit_mutex_};
    is_exiting_ = true;
  }

  std::mutex mutex_;
  std::multimap<int, cusparseHandle_t> handles_;
  clock::time_point deadline_;
  bool has_sweeper_ = false;
  std::mutex exit_mutex_;
  bool is_exiting_ = false;
  pid_t process_ = getpid();
};

}  // namespace

void* engine_symbol(const char* name) {
  static void* const library = load_engine();
  return library != nullptr ? dlsym(library, name) : nullptr;
}

std::string engine_error() {
  const auto last_error = reinterpret_cast<const char* (*)()>(engine_symbol("rowmill_last_error"));
  return last_error != nullptr ? last_error() : ROWMILL_C_LIBRARY " is not loaded";
}

void return_handle::operator()(cusparseHandle_t handle) const noexcept {
  try {
    if (!at_once) return idle_handles::instance().keep(device, handle);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is no thread to be had.
  }
  ROWMILL_OURS(cusparseDestroy)(handle);
}

lent_handle borrow_handle(int device) {
  cusparseHandle_t handle = idle_handles::instance().take(device);
  if (handle == nullptr) ROWMILL_OURS(cusparseCreate)(&handle);
  return {handle, {device}};
}

}  // namespace rowmill::preload
