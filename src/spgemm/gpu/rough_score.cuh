// A score's leading bits, with no root and no quotient: those take long, and one cannot overlap the next.
#pragma once

#include <cstdint>

#include "spgemm/stages/score.hpp"

namespace rowmill::spgemm::gpu {

/// Whether `rough_score` serves.
__host__ __device__ inline bool has_rough_scores(const score_stage& score) {
  return score.is_plain() && (score.kind == score_kind::jaccard || score.parameters.shrink == 0);
}

/// A number whose `rank_key` differs from the settled score's in its lowest `Unsure` bits at most. NaN if it
/// is too near either end of those bits' range to tell, which is seldom.
template <int Unsure>
__device__ __forceinline__ double rough_score(const score_stage& score, double dividend, double divisor) {
  // The hardware's guesses have 20 bits of fraction, and one step of Newton's method doubles those.
  double scale;
  if (score.kind == score_kind::jaccard) {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(scale) : "d"(divisor));
    scale = fma(scale, fma(-divisor, scale, 1.0), scale);
  } else {
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(scale) : "d"(divisor));
    scale = fma(0.5 * scale, fma(-divisor * scale, scale, 1.0), scale);
  }
  const double rough = dividend * scale;
  // In units of the last place, so 2^-30 at least.
  constexpr std::uint64_t margin = std::uint64_t{1} << 23U;
  constexpr std::uint64_t range = std::uint64_t{1} << Unsure;
  // A range takes in its lower end, which rounding to float reaches from half a float's last place below.
  constexpr std::int64_t half_place = 1 << 28;
  const std::uint64_t bits = __double_as_longlong(rough) + (!score.in_float ? 0
                                                            : rough > 0     ? half_place
                                                                            : -half_place);
  const bool is_sure = (bits + margin) % range >= 2 * margin && fabs(rough) > 0x1p-120 &&
                       fabs(rough) < 0.99 * score_stage::near_one && rough > 0.99 * score.parameters.lowest;
  return is_sure ? __longlong_as_double(bits) : NAN;
}

}  // namespace rowmill::spgemm::gpu
