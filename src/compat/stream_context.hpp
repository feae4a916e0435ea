// Where a handle's work runs.
//
// A program may change its handle's stream between the calls of one product, and destroy a stream before the
// descriptors that were used on it. Workspace and plans, though, are bound to one stream for life. So on a
// GPU they get a stream of their own, which each call splices into the caller's with two events.
#pragma once

#include <rowmill/core/executor.hpp>

#include <memory>
#include <optional>
#include <string_view>

#include "core/gpu_runtime.hpp"

namespace rowmill::compat {

class stream_context {
 public:
  /// Takes the current GPU, or the CPU if there is none. A GPU that cannot run this build is an error, since
  /// the caller's arrays will be on it.
  stream_context();

  [[nodiscard]] const any_executor& exec() const { return exec_; }

  /// Whether a CUDA graph is capturing its work, which then cannot be waited for.
  [[nodiscard]] bool is_captured() const;

  /// Refuses a null pointer, and one into memory that the executor cannot read.
  void require_reachable(const void* data, std::string_view what) const;

  /// The same for what the host is to read.
  void require_on_host(const void* data, std::string_view what) const;

 private:
  std::shared_ptr<CUstream_st> stream_;
  any_executor exec_;
};

/// The context's work in this scope comes after all that is on the caller's stream, and before all that
/// follows.
class splice {
 public:
  splice(const stream_context& work, cuda_stream caller);
  splice(const splice&) = delete;
  splice& operator=(const splice&) = delete;
  ~splice();

 private:
  const cuda_executor* gpu_;
  [[maybe_unused]] cuda_stream caller_;
  std::optional<gpu::device_scope> scope_;
};

}  // namespace rowmill::compat
