// A test of kernels runs on the CPU where g++ compiles it, and on the GPU where nvcc does.
#pragma once

#include <rowmill/parallel/parallel.hpp>

#include <cstdint>
#include <vector>

#include "support/errors.hpp"
#include "support/executors.hpp"

namespace rowmill::test {
namespace {

#ifdef __CUDACC__
using tested_executor = cuda_executor;
const tested_executor exec{};
#define ROWMILL_KERNEL_SUITE gpu_kernels
#else
using tested_executor = cpu_executor;
const tested_executor exec{.threads = 3};
#define ROWMILL_KERNEL_SUITE cpu_kernels
#endif

using space = tested_executor::memory_space;
using member = team_member<tested_executor>;
using std::int64_t;

template <class T, int Rank = 1, class Layout = row_major>
using tested_array = array<T, Rank, space, Layout>;

/// In the order of memory.
template <class T, int Rank, class Layout>
std::vector<T> elements_of(const tested_array<T, Rank, Layout>& source) {
  const auto host = create_mirror_view_and_copy(exec, source);
  return {host.data(), host.data() + host.size()};
}

}  // namespace

using ROWMILL_KERNEL_SUITE = on_executor<tested_executor>;

}  // namespace rowmill::test

/// nvcc refuses a kernel's lambda in a private function, which a GoogleTest body is.
#define ROWMILL_KERNEL_TEST(name)                \
  void name();                                   \
  TEST_F(ROWMILL_KERNEL_SUITE, name) { name(); } \
  void name()
