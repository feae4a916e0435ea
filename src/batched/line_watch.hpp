// Tests that run beside the fast factorisation of line_factor.hpp, which swaps no rows between blocks. A
// line that passes has a small backward error in each row, and is far from singular. One that fails is only
// doubted: pivoted_line.hpp decides. A NaN fails every test.
#pragma once

#include <rowmill/batched/detail/algorithms.hpp>
#include <rowmill/parallel/atomic.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "batched/scalar_functions.hpp"

namespace rowmill::batched {

/// A bool for each of a walker's lines.
template <class Value>
using mask_of = decltype(detail::real_of<Value>{} < detail::real_of<Value>{});

/// For sᵢ = bᵢ − tᵢ, where tᵢ = lᵢ·uᵢ₋₁ / sᵢ₋₁. It bounds |tᵢ / bᵢ|, and the relative change of each pivot
/// under a few roundings of every entry. The scales of rows and columns do not enter.
template <class Value>
class scalar_watch {
  using real = detail::real_of<Value>;
  using number = detail::scalar_of<Value>;

  static constexpr number max_growth = 4;
  static constexpr number roundings = 4 * std::numeric_limits<number>::epsilon();

 public:
  /// `scaled_upper` is uᵢ / sᵢ.
  ROWMILL_FUNCTION void check(const Value& diagonal, const Value& taken, const Value& inverse_pivot,
                              const Value& upper, const Value& scaled_upper) {
    using namespace detail;
    constexpr number least = std::numeric_limits<number>::min();
    const real given_share = magnitude(diagonal) * magnitude(inverse_pivot);
    const real taken_share = length_of(product_of(taken, inverse_pivot));
    // A relative change of e ≤ 1/2 in a pivot is one of e + 2e² at most in its reciprocal.
    change_ = (roundings * given_share) + (taken_share * (roundings + (change_ * (1 + (2 * change_)))));
    sound_ = sound_ & (taken_share <= max_growth * given_share) & (change_ <= number{0.5}) &
             (magnitude(inverse_pivot) >= least) &
             ((magnitude(scaled_upper) >= least) | (magnitude(upper) == 0));
  }

  [[nodiscard]] ROWMILL_FUNCTION mask_of<Value> is_sound() const { return sound_; }

 private:
  /// The true modulus, since the excess of |re| + |im| would compound along a line.
  ROWMILL_FUNCTION static real length_of(const Value& value) {
    if constexpr (detail::complex_like<Value>) {
      real square = (value.real() * value.real()) + (value.imag() * value.imag());
      if constexpr (std::is_floating_point_v<real>) {
        return std::sqrt(square);
      } else {
        for (unsigned lane = 0; lane < sizeof(real) / sizeof(number); ++lane)
          square[lane] = std::sqrt(square[lane]);
        return square;
      }
    } else {
      return detail::magnitude(value);
    }
  }

  real change_{};
  mask_of<Value> sound_ = real{} == 0;
};

/// The vectors that a `block_watch` works in.
inline constexpr int watch_vectors = 9;

/// For Sᵢ = Bᵢ − Lᵢ·Wᵢ₋₁, in O(size²) a step. With |·| taken element by element and 1 a vector of ones:
///
///   growth     s + |S||S⁻¹|·s ≤ K·(|B| + |U|)·1,  where s = (|B| + |U| + |L||W|)·1
///   condition  |h| ∘ (|z| + |S⁻¹|·s) ≤ ε^(−3/4),  where zᵢ = Sᵢ⁻¹·(±s − Lᵢ·zᵢ₋₁) and hᵢ = ±1 − Wᵢ₋₁ᵀ·hᵢ₋₁
///
/// The first bounds a solve's residual, which an ill-conditioned S spoils too, since it is applied by its
/// inverse. In the second, z and h probe the inverses of the two factors, with the signs that make them grow,
/// as in LINPACK's estimate. The scales of rows do not enter.
///
/// The members of a walker share each call, a row each, and need a barrier between calls.
template <class Walker, class Vectors>
class block_watch {
  using value = typename Walker::value;
  using real = detail::real_of<value>;
  using number = detail::scalar_of<value>;

  enum class column : std::uint8_t { given, scale, s, inverse_s, w_sum, q, z, h, next_h };

  static constexpr number max_condition = std::is_same_v<number, float> ? 0x1p17 : 0x1p39;

 public:
  /// `vectors` has a row for each of a block's, and `watch_vectors` columns.
  ROWMILL_FUNCTION block_watch(const Walker& walker, const Vectors& vectors)
      : walker_{walker}, vectors_{vectors} {}

  /// A row's elements of |L||W|·1, L·z and Wᵀ·h.
  struct carried {
    real taken{};
    value q{};
    value h{};
  };

  /// Before the elimination. `given(row, column)` is |B| + |U|.
  template <class Given, class Matrix>
  ROWMILL_FUNCTION void weigh(std::int64_t step, const Given& given, const Matrix& lower,
                              const Matrix& previous) const {
    walker_.for_each(walker_.size, [&](int row) {
      real given_sum{};
      walker_.along_row([&](int k) { given_sum += given(row, k); });
      weigh_row(step, row, given_sum, carry(step, row, lower, previous));
    });
  }

  /// The two halves of `weigh`, for a walker that never holds W and U at once.
  template <class Lower, class Previous>
  [[nodiscard]] ROWMILL_FUNCTION carried carry(std::int64_t step, int row, const Lower& lower,
                                               const Previous& previous) const {
    using namespace detail;
    carried sums;
    if (step == 0) return sums;
    walker_.along_row([&](int k) {
      sums.taken = multiply_add(magnitude(lower(row, k)), real_at(k, column::w_sum), sums.taken);
      sums.q = multiply_add(lower(row, k), at(k, column::z), sums.q);
      sums.h = multiply_add(previous(k, row), at(k, column::h), sums.h);
    });
    return sums;
  }

  ROWMILL_FUNCTION void weigh_row(std::int64_t step, int row, const real& given_sum,
                                  const carried& sums) const {
    using namespace detail;
    const number weight = irregular<number>((step * walker_.size) + row) + number{0.5};
    at(row, column::given) = from_real<value>(given_sum);
    at(row, column::scale) = from_real<value>(scale_for(given_sum));
    at(row, column::s) = from_real<value>(given_sum + sums.taken);
    at(row, column::q) = pushed_outwards(negated(sums.q), weight * (given_sum + sums.taken));
    at(row, column::next_h) = pushed_outwards(negated(sums.h), real{} + weight);
  }

  /// The power of two that equilibrates a row, so that its scale does not choose the pivots.
  [[nodiscard]] ROWMILL_FUNCTION real scale(int row) const { return real_at(row, column::scale); }

  /// After the elimination, with S⁻¹ and W.
  template <class Inverse, class Upper>
  ROWMILL_FUNCTION void check_condition(const Inverse& inverse, const Upper& upper) {
    using namespace detail;
    walker_.for_each(walker_.size, [&](int row) {
      real inverse_s{};
      real w_sum{};
      value z{};
      walker_.along_row([&](int k) {
        inverse_s = multiply_add(magnitude(inverse(row, k)), real_at(k, column::s), inverse_s);
        z = multiply_add(inverse(row, k), at(k, column::q), z);
        w_sum += magnitude(upper(row, k));
      });
      const value h = at(row, column::next_h);
      at(row, column::inverse_s) = from_real<value>(inverse_s);
      at(row, column::w_sum) = from_real<value>(w_sum);
      at(row, column::z) = z;
      at(row, column::h) = h;
      sound_ = sound_ & (magnitude(h) * (magnitude(z) + inverse_s) <= max_condition);
    });
  }

  /// Last. `pivot_block(row, column)` is |S|.
  template <class Magnitudes>
  ROWMILL_FUNCTION void check_growth(const Magnitudes& pivot_block) {
    // Sums of magnitudes exceed the errors that they bound by more, the more terms they have.
    const number max_growth = static_cast<number>(32 + walker_.size);
    walker_.for_each(walker_.size, [&](int row) {
      real sum = real_at(row, column::s);
      walker_.along_row([&](int k) {
        sum = detail::multiply_add(pivot_block(row, k), real_at(k, column::inverse_s), sum);
      });
      sound_ = sound_ & (sum * scale(row) <= max_growth * (real_at(row, column::given) * scale(row)));
    });
  }

  /// Of the rows that this member has checked.
  [[nodiscard]] ROWMILL_FUNCTION mask_of<value> is_sound() const { return sound_; }

 private:
  [[nodiscard]] ROWMILL_FUNCTION value& at(int row, column which) const {
    return vectors_(row, static_cast<int>(which));
  }
  [[nodiscard]] ROWMILL_FUNCTION real real_at(int row, column which) const {
    return detail::real_part(at(row, which));
  }

  ROWMILL_FUNCTION static value pushed_outwards(const value& from, const real& by) {
    return detail::sum_of(from, detail::from_real<value>(detail::real_part(from) < 0 ? -by : by));
  }

  /// 2^−⌊log₂ size⌋, by negating the exponent's bits.
  ROWMILL_FUNCTION static real scale_for(const real& size) {
    using word = std::conditional_t<std::is_same_v<number, float>, std::int32_t, std::int64_t>;
    using words = std::conditional_t<std::is_floating_point_v<real>, word, mask_of<value>>;
    using limits = std::numeric_limits<number>;
    constexpr word exponent_bits = word{(2 * limits::max_exponent) - 1} << (limits::digits - 1);
    constexpr word twice_the_bias = word{(2 * limits::max_exponent) - 2} << (limits::digits - 1);
    return detail::same_bits_as<real>(twice_the_bias - (detail::same_bits_as<words>(size) & exponent_bits));
  }

  const Walker& walker_;
  Vectors vectors_;
  mask_of<value> sound_ = real{} == 0;
};

}  // namespace rowmill::batched
