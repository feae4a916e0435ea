// Runs one test on every executor. Without a GPU its half is skipped, or fails under ROWMILL_REQUIRE_GPU=1.
#pragma once

#include <gtest/gtest.h>

#include <rowmill/core/devices.hpp>
#include <rowmill/core/executor.hpp>

#include <cstdlib>
#include <string>
#include <string_view>
#include <type_traits>

namespace rowmill::test {

/// Call it from a fixture's SetUp, where a skip or a failure keeps the test's body from running.
inline void require_gpu() {
  static const gpu_survey survey = find_gpus();
  if (!survey.usable.empty()) return;
  const char* required = std::getenv("ROWMILL_REQUIRE_GPU");
  if (required != nullptr && std::string_view{required} == "1") FAIL() << "no GPU: " << survey.reason;
  GTEST_SKIP() << "no GPU: " << survey.reason;
}

/// For tests of the compiled library: derive a fixture, and pass it to ROWMILL_TEST_ON_EACH_EXECUTOR.
class on_each_executor : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (on_gpu()) require_gpu();
  }
  static bool on_gpu() { return GetParam() == "gpu"; }
  static any_executor exec() {
    return on_gpu() ? any_executor{cuda_executor{}} : any_executor{cpu_executor{}};
  }
};

#define ROWMILL_TEST_ON_EACH_EXECUTOR(fixture)                       \
  INSTANTIATE_TEST_SUITE_P(, fixture, testing::Values("cpu", "gpu"), \
                           [](const auto& executor) { return executor.param; })

/// For typed tests, which see the executor's type.
template <class Executor>
class on_executor : public testing::Test {
 protected:
  void SetUp() override {
    if constexpr (std::is_same_v<Executor, cuda_executor>) require_gpu();
  }
  Executor exec{};
};

}  // namespace rowmill::test
