// Seeded products, through every call that forms one.
#include <array>

#include "support/executors.hpp"
#include "trust/checks.hpp"

namespace rowmill::test {
namespace {

class properties : public on_each_executor {};
ROWMILL_TEST_ON_EACH_EXECUTOR(properties);

TEST_P(properties, hold_for_every_seed) {
  // These take turns, and `multiply` has every other one.
  constexpr std::array checks{check_estimate,
                              check_streaming,
                              check_top_k,
                              check_dense,
                              check_plan,
                              check_triple_product,
                              check_bsr_multiply,
                              check_streamed_triple_product,
                              check_bsr_triple_product,
                              check_streaming,
                              check_streamed_dense,
                              check_plan,
                              check_triple_plan,
                              check_bsr_multiply,
                              check_bsr_plan,
                              check_bsr_triple_plan};
  for_each_seed(exec(), 1500, [&](const any_executor& exec, std::uint64_t seed) {
    case_maker maker{exec, seed};
    seed % 2 == 0 ? check_multiply(maker) : checks.at(seed / 2 % checks.size())(maker);
    maker.forget();
  });
}

TEST_P(properties, hold_in_the_callers_arrays) {
  for_each_seed(exec(), 300, [&](const any_executor& exec, std::uint64_t seed) {
    case_maker maker{exec, seed};
    seed % 4 == 0 ? check_counted_triple(maker) : check_counted(maker);
    maker.forget();
  });
}

}  // namespace
}  // namespace rowmill::test
