#include <rowmill/core/buffer.hpp>
#include <rowmill/core/types.hpp>

#include "support/errors.hpp"
#include "support/executors.hpp"

namespace rowmill::test {
namespace {

TEST(cpu_executor, counts_its_threads) {
  EXPECT_EQ(thread_count({.threads = 7}), 7);
  EXPECT_GE(thread_count({}), 1);
  EXPECT_THAT([] { thread_count({.threads = -2}); }, fails_with(error_kind::invalid_argument, "-2 threads"));
}

TEST(cpu_executor, takes_its_vector_level_from_the_field_then_the_environment) {
  setenv("ROWMILL_VECTORS", "baseline", 1);
  EXPECT_EQ(vector_level_of({}), vector_level::baseline);
  const vector_level widest = describe_cpu().widest_vectors;
  EXPECT_EQ(vector_level_of({.vectors = widest}), widest);
  setenv("ROWMILL_VECTORS", "sse9", 1);
  EXPECT_THAT([] { vector_level_of({}); }, fails_with(error_kind::invalid_argument, "\"sse9\""));
  unsetenv("ROWMILL_VECTORS");
  EXPECT_EQ(vector_level_of({}), widest);
}

TEST(cuda_executor, says_why_a_device_cannot_be_used) {
  EXPECT_THAT([] { buffer(cuda_executor{.device = 999}, 1, 1); },
              fails_with(error_kind::device_unavailable, "cannot use"));
  const gpu_survey survey = find_gpus();
  EXPECT_NE(survey.usable.empty(), survey.reason.empty());
}

TEST(types, promote_as_in_numpy) {
  EXPECT_EQ(promote(type_id::int64, type_id::int64), type_id::int64);
  EXPECT_EQ(promote(type_id::int64, type_id::float32), type_id::float64);
  EXPECT_EQ(promote(type_id::complex64, type_id::float32), type_id::complex64);
  EXPECT_EQ(promote(type_id::complex64, type_id::float64), type_id::complex128);
  EXPECT_EQ(promote(type_id::int64, type_id::complex64), type_id::complex128);
}

}  // namespace
}  // namespace rowmill::test
