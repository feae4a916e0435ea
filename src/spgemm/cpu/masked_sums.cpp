#include "spgemm/cpu/masked_sums.hpp"

#include <algorithm>

#include "spgemm/semiring.hpp"

namespace rowmill::spgemm::cpu {
namespace {

template <class Semiring>
void clear(void* sums, std::int64_t count) {
  std::fill_n(static_cast<typename Semiring::value_type*>(sums), count, Semiring::zero());
}

template <class Semiring>
void add(std::span<const match> matches, const window_values& values, void* to) {
  using value = typename Semiring::value_type;
  const auto* scales = static_cast<const value*>(values.a);
  const auto* factors = static_cast<const value*>(values.b);
  auto* sums = static_cast<value*>(to);
  for (const auto [a_entry, b_entry, slot] : matches) {
    const value term = Semiring::reads_values ? Semiring::multiply(scales[a_entry], factors[b_entry])
                                              : Semiring::multiply({}, {});
    sums[slot] = Semiring::add(sums[slot], term);
  }
}

}  // namespace

match_leaves match_leaves_for(const window_patterns& window) {
  match_leaves leaves;
  if (window.value_type == type_id::none) return leaves;
  dispatch_semiring(window.semiring, window.value_type,
                    [&]<class Semiring>(Semiring) { leaves = {clear<Semiring>, add<Semiring>}; });
  return leaves;
}

}  // namespace rowmill::spgemm::cpu
