// Stands in for the CUDA runtime in a build without it: every use of a GPU is an error that says why.
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/core/detail/shared_memory.hpp>
#include <rowmill/core/devices.hpp>

#include "core/gpu_mail.hpp"
#include "core/gpu_runtime.hpp"
#include "core/transfers.hpp"

namespace rowmill {
namespace {
constexpr const char* reason = "this build of rowmill has no CUDA";
}  // namespace

gpu_survey find_gpus() { return {.usable = {}, .reason = reason}; }
gpu_survey choose_gpu(int /*turn*/) { return find_gpus(); }
int current_gpu() { return 0; }
void release_gpu_memory(int /*device*/) { gpu::fail_without_cuda(); }
std::shared_ptr<device_resource> default_device_resource(int /*device*/) { gpu::fail_without_cuda(); }
std::size_t detail::shared_bytes_per_block(int /*device*/) { gpu::fail_without_cuda(); }

namespace gpu {

void fail_without_cuda() { detail::fail(error_kind::device_unavailable, "cannot use a GPU: ", reason); }

device_scope::device_scope(int /*device*/) { fail_without_cuda(); }
device_scope::~device_scope() = default;

bool lost_to_fork() noexcept { return false; }
bool has_context() noexcept { return false; }
void require_usable(int /*device*/) { fail_without_cuda(); }
void forget_last_error() noexcept {}
void wait(const cuda_executor& /*exec*/) { fail_without_cuda(); }
void copy(const cuda_executor& /*exec*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) {
  fail_without_cuda();
}
void fetch(const cuda_executor& /*exec*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) {
  fail_without_cuda();
}
void stage(const cuda_executor& /*exec*/, int /*threads*/, std::span<const transfer> /*uploads*/,
           std::span<const transfer> /*downloads*/, detail::function_ref<void()> /*meanwhile*/) {
  fail_without_cuda();
}
void zero(const cuda_executor& /*exec*/, void* /*data*/, std::size_t /*bytes*/) { fail_without_cuda(); }

}  // namespace gpu
}  // namespace rowmill
