// Whether strided arrays share an element is a question about sums of multiples of their strides. Trying the
// largest stride first leaves a choice or two for each in any layout that nests.
#include "sparse/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <span>
#include <vector>

namespace rowmill::sparse {
namespace {

/// `step` times any whole number from `least` to `most`.
struct multiples {
  std::int64_t step;
  std::int64_t least;
  std::int64_t most;
};

/// Strides that interleave in no order could take very long. The search then gives up, and trusts the caller.
constexpr int max_tries = 1 << 16;

/// Takes positive steps that fall, and multiples from 0.
bool search_sum(std::span<const multiples> terms, std::int64_t target, int& tries) {
  if (terms.empty()) return target == 0;
  const auto [step, least, most] = terms.front();
  std::int64_t reach = 0;
  std::int64_t common = step;
  for (const multiples& later : terms.subspan(1)) {
    reach += later.step * later.most;
    common = std::gcd(common, later.step);
  }
  if (target < 0 || target % common != 0) return false;
  for (std::int64_t times = std::min(most, target / step);
       times >= 0 && target - (times * step) <= reach && ++tries < max_tries; --times) {
    if (search_sum(terms.subspan(1), target - (times * step), tries)) return true;
  }
  return false;
}

bool can_sum_to(const std::vector<multiples>& terms, std::int64_t target) {
  std::vector<multiples> plain;
  for (const auto& [step, least, most] : terms) {
    if (most < least) return false;
    target -= step * (step > 0 ? least : most);
    if (step == 0 || most == least) continue;
    const std::int64_t size = std::abs(step);
    const auto place = std::ranges::find_if(plain, [&](const multiples& term) { return term.step <= size; });
    (place != plain.end() && place->step == size ? place : plain.insert(place, {size, 0, 0}))->most +=
        most - least;
  }
  int tries = 0;
  return search_sum(plain, target, tries);
}

std::vector<multiples> positions_in(const strided_array& array) {
  std::vector<multiples> positions(max_rank);
  std::ranges::transform(
      array.strides, array.shape, positions.begin(),
      [](std::int64_t stride, std::int64_t extent) { return multiples{stride, 0, extent - 1}; });
  return positions;
}

}  // namespace

// Two elements are one if their indices' differences, of which the first that is not 0 is positive, sum to 0.
bool repeats_an_element(const strided_array& array) {
  if (std::ranges::min(array.shape) == 0) return false;
  std::vector<multiples> differences;
  for (const multiples& dimension : positions_in(array)) {
    differences.push_back({dimension.step, 1, dimension.most});
    if (can_sum_to(differences, 0)) return true;
    differences.back().least = -dimension.most;
  }
  return false;
}

bool share_an_element(const strided_array& one, const strided_array& other) {
  std::vector<multiples> terms = positions_in(one);
  for (const multiples& theirs : positions_in(other)) terms.push_back({theirs.step, -theirs.most, 0});
  const auto size = static_cast<std::intptr_t>(size_of(one.value_type));
  const std::intptr_t apart =
      reinterpret_cast<std::intptr_t>(other.values) - reinterpret_cast<std::intptr_t>(one.values);
  // Complex arrays may lie half an element apart.
  if (apart % size != 0) terms.push_back({apart < 0 ? 1 : -1, 0, 1});
  return can_sum_to(terms, apart / size);
}

}  // namespace rowmill::sparse
