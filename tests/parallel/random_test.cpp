#include <array>
#include <cmath>

#include "parallel/kernel_test.hpp"

namespace rowmill::test {
namespace {

ROWMILL_FUNCTION std::array<double, 6> draw_each_kind(int64_t index) {
  random_stream stream{2024, index};
  return {static_cast<double>(stream.urand()),
          static_cast<double>(stream.urand64(10)),
          stream.frand(-1, 3),
          stream.drand(),
          stream.drand(0.1, 0.7),
          stream.normal(5, 2)};
}

ROWMILL_KERNEL_TEST(streams_match_the_host_and_their_distributions) {
  constexpr int64_t count = 100000;
  const tested_array<std::array<double, 6>> result{exec, count};
  const auto draws = result.view();
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(int64_t index) { draws(index) = draw_each_kind(index); });
  const auto found = elements_of(result);
  const std::array means{0x1p31, 4.5, 1.0, 0.5, 0.4, 5.0};
  const std::array variances{0x1p64 / 12, 8.25, 16.0 / 12, 1.0 / 12, 0.03, 4.0};
  for (int64_t index = 0; index < count; ++index) ASSERT_EQ(found[index], draw_each_kind(index));
  for (std::size_t kind = 0; kind < means.size(); ++kind) {
    double sum = 0;
    double squares = 0;
    for (const auto& drawn : found) {
      const double standard = (drawn[kind] - means[kind]) / std::sqrt(variances[kind]);
      sum += standard;
      squares += standard * standard;
    }
    EXPECT_NEAR(sum / count, 0, 0.015) << kind;
    EXPECT_NEAR(squares / count, 1, 0.02) << kind;
  }
}

ROWMILL_KERNEL_TEST(streams_are_philox) {
  random_stream stream{0, 0};
  for (const std::uint32_t word : {0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U})
    EXPECT_EQ(stream.urand(), word);
  EXPECT_EQ(detail::philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
            (detail::philox_block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
  for (const double number : {1e-300, 0.3, 0.7072, 0.999999, 1.0, 1.41, 7e9}) {
    EXPECT_DOUBLE_EQ(detail::portable_log(number), std::log(number));
  }
}

}  // namespace
}  // namespace rowmill::test
