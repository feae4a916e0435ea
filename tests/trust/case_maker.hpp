// Turns a seed into a product: its patterns, values, types and options, and how its matrices are stored.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>

#include "support/reference_options.hpp"
#include "trust/dice.hpp"
#include "trust/random_patterns.hpp"

namespace rowmill::test {

/// The options that a call takes besides α, β and D.
struct option_set {
  bool transposes = true;  ///< And conjugates.
  bool plus_pair = true;
  bool pattern = true;
  bool by_value = true;   ///< Those that look at values.
  bool by_column = true;  ///< Those of them that need whole columns.
  bool by_entry = true;   ///< Masks, triangles and semirings, which would break blocks.
};

/// R·(A·P). The outer case's B is only the pattern of the inner one's result.
struct triple_case {
  product_case inner;
  product_case outer{};
  bool has_r = true;  ///< Or else the outer case's A is Pᵀ.
};

class case_maker {
 public:
  /// On a CPU, the seed also chooses the threads and the vector level.
  case_maker(const any_executor& exec, std::uint64_t seed);

  [[nodiscard]] const any_executor& exec() const { return exec_; }
  [[nodiscard]] type_id type() const { return type_; }

  factor_patterns factors() { return random_factors(random, work); }

  /// A case whose op(A) and op(B) have these patterns.
  product_case product(const factor_patterns& factors, const option_set& taken = {});

  triple_case triple(std::int64_t terms, const option_set& taken, bool may_lack_r = true);

  /// The pattern with values. It may also get unsorted rows, repeats and wider columns.
  host_matrix filled(host_matrix pattern, type_id type);

  /// The same entries with other values.
  host_matrix revalued(host_matrix matrix, type_id type);

  any_scalar factor();

  /// A copy in the executor's memory, with either width of offsets, vouched for or not. It lasts until
  /// `forget`.
  any_csr_view stored(const host_matrix& matrix);

  /// The case's options, with D and the mask stored, and sometimes a callback that checks the progress.
  multiply_options stored_options(const product_case& product);

  /// Requires that nothing stored has changed, and frees it.
  void forget();

  /// Mostly none. Or else at least the limit that `call(limit)` says would do.
  std::size_t limit_for(const std::function<void(std::size_t)>& call);

  dice random;
  const std::int64_t work;

 private:
  enum class value_style { rough, whole, positive };

  struct stored_matrix {
    any_csr owner;
    buffer narrow_offsets{};
    std::optional<host_matrix> original{};
  };

  template <class Value>
  Value value();
  any_scalar threshold(const product_case& product);
  void choose_semiring(multiply_options& options, const option_set& taken);
  void choose_by_value(product_case& product, bool may_score, bool may_go_by_column);
  void choose_vectors(product_case& product);

  type_id type_;
  value_style style_;
  std::int64_t values_per_special_;
  any_executor exec_;
  std::deque<stored_matrix> stored_;
  std::vector<buffer> vectors_;
};

}  // namespace rowmill::test
