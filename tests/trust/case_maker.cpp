#include "trust/case_maker.hpp"

#include <rowmill/core/devices.hpp>
#include <rowmill/sparse/convert.hpp>

#include <algorithm>
#include <limits>

#include "spgemm/operand/prepare.hpp"
#include "support/brief.hpp"
#include "support/limits.hpp"
#include "support/reference_product.hpp"
#include "support/same_bits.hpp"
#include "trust/seeds.hpp"

namespace rowmill::test {
namespace {

/// A matrix with more columns is not transposed: the offsets alone would be too much.
constexpr std::int64_t most_transposed_columns = 200'000;

/// The reference scores every pair.
constexpr std::int64_t most_scored_pairs = 400'000;

any_executor varied(const any_executor& exec, dice& random) {
  static const auto levels = static_cast<int>(describe_cpu().widest_vectors);
  const cpu_executor cpu{.threads = random.pick({1, 1, 2, 3, 7}),
                         .vectors = static_cast<vector_level>(1 + random.below(levels))};
  if (exec.cpu() == nullptr) return exec;
  return cpu_executor{cpu.threads, exec.cpu()->memory, cpu.vectors};
}

/// Shuffles some of the rows, and repeats some of their columns.
host_matrix disordered(const host_matrix& pattern, dice& random) {
  const std::int64_t rows_per_change = random.pick<std::int64_t>({1, 1, pattern.rows + 1});
  const bool repeats = random.one_in(2);
  host_matrix made{.rows = pattern.rows, .cols = pattern.cols};
  for (std::int64_t row = 0; row < pattern.rows; ++row) {
    const bool changed = random.one_in(rows_per_change);
    const std::int64_t first = made.nnz();
    for (std::int64_t entry = pattern.offsets[row]; entry < pattern.offsets[row + 1]; ++entry) {
      do {
        made.columns.push_back(pattern.columns[entry]);
        if (changed) std::swap(made.columns.back(), made.columns[first + random.below(made.nnz() - first)]);
      } while (changed && repeats && random.one_in(3));
    }
    made.offsets.push_back(made.nnz());
  }
  return made;
}

bool has_sorted_rows(const host_matrix& matrix) {
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    for (std::int64_t entry = matrix.offsets[row] + 1; entry < matrix.offsets[row + 1]; ++entry) {
      if (matrix.columns[entry - 1] >= matrix.columns[entry]) return false;
    }
  }
  return true;
}

host_matrix transposed_pattern(host_matrix pattern) {
  pattern.values = std::vector<float>(pattern.columns.size());
  return reference_transpose(pattern);
}

}  // namespace

case_maker::case_maker(const any_executor& exec, std::uint64_t seed)
    : random{dice{seed}.bits()},
      work{std::min<std::int64_t>(random_work(random), is_brief() ? 1000 : INT64_MAX)},
      type_{value_types.at(random.below(value_types.size()))},
      style_{random.pick({value_style::rough, value_style::whole, value_style::positive})},
      values_per_special_{random.pick<std::int64_t>({INT64_MAX, INT64_MAX, 1000, 30})},
      exec_{varied(exec, random)} {}

template <class Value>
Value case_maker::value() {
  using limits = std::numeric_limits<Value>;
  if constexpr (!std::is_arithmetic_v<Value>) {
    return {value<typename Value::value_type>(), value<typename Value::value_type>()};
  } else if (std::is_floating_point_v<Value> && random.one_in(values_per_special_)) {
    return random.pick<Value>({-Value{}, Value{}, limits::infinity(), -limits::infinity(),
                               limits::quiet_NaN(), limits::denorm_min(), limits::min(), limits::max(),
                               limits::lowest()});
  } else if (style_ == value_style::whole) {  // These tie and cancel.
    return static_cast<Value>(random.below(5) - 2);
  } else if constexpr (std::is_integral_v<Value>) {
    return style_ == value_style::positive ? 1 + random.below(1000) : static_cast<Value>(random.bits()) >> 48;
  } else {
    const double share = random.share();
    return static_cast<Value>(style_ == value_style::positive ? share
                                                              : (share - 0.5) * (1 << random.below(8)));
  }
}

host_matrix case_maker::revalued(host_matrix matrix, type_id type) {
  matrix.values = from_rows(0, {}, type).values;
  std::visit(
      [&]<class Value>(std::vector<Value>& values) {
        values.resize(matrix.columns.size());
        for (Value& each : values) each = value<Value>();
      },
      matrix.values);
  return matrix;
}

host_matrix case_maker::filled(host_matrix pattern, type_id type) {
  if (random.one_in(4)) pattern = disordered(pattern, random);
  pattern.column_type = random.one_in(5) || pattern.cols > INT32_MAX ? type_id::int64 : type_id::int32;
  return revalued(std::move(pattern), type);
}

any_scalar case_maker::factor() {
  if (random.one_in(2) || type_ == type_id::int64) return random.below(5) - 2;
  return spgemm::is_complex(type_) ? any_scalar{std::complex<double>{0.3, -1.7}} : any_scalar{-0.3};
}

/// Often the size of one term, so that it cuts through the result, and ties with some of it.
any_scalar case_maker::threshold(const product_case& product) {
  const auto any_value = [&](const host_matrix& matrix) {
    const auto drawn = [&](const auto& values) {
      return static_cast<double>(std::real(values[random.below(std::ssize(values))]));
    };
    return matrix.nnz() > 0 ? std::visit(drawn, matrix.values) : 1;
  };
  const double left = any_value(product.a);
  const double term = left * any_value(product.b);
  if (random.one_in(2) && !std::isnan(term)) return term;
  return random.pick<any_scalar>({-2, 0, 1, -0.5, 0.1, 0.5, 0.8, 0.95});
}

void case_maker::choose_semiring(multiply_options& options, const option_set& taken) {
  using enum semiring_kind;
  const auto any = static_cast<semiring_kind>(random.below(std::ssize(choices_of<semiring_kind>)));
  const semiring_kind drawn =
      random.one_in(3) ? random.pick({min_plus, any, any, plus_pair, pattern}) : plus_times;
  const bool fits = drawn == plus_pair ? taken.plus_pair
                    : drawn == pattern ? taken.pattern
                                       : !spgemm::is_complex(type_);
  options.semiring = fits ? drawn : plus_times;
  if (spgemm::needs_unique_entries(options) || (!spgemm::is_complex(type_) && random.one_in(8)))
    options.repeats = random.pick({repeats_kind::sum, repeats_kind::min, repeats_kind::max});
}

void case_maker::choose_by_value(product_case& product, bool may_score, bool may_go_by_column) {
  multiply_options& options = product.options;
  options.drop_zeros = random.one_in(5);
  if (spgemm::is_complex(type_) && options.semiring != semiring_kind::plus_pair) return;
  if (random.one_in(2)) options.threshold = threshold(product);
  if (random.one_in(2)) options.top_k = random.scale(1, random.pick({8, 40, 2000}));
  options.smallest = options.top_k && random.one_in(3);
  if (options.threshold && random.one_in(3))
    options.relative_to = random.pick({measure_kind::max, measure_kind::sum});
  if (may_go_by_column && random.one_in(4)) options.per = axis_kind::column;
  if (may_score && options.semiring == semiring_kind::plus_times && type_ != type_id::int64 &&
      random.one_in(2)) {
    options.score =
        random.pick({score_kind::cosine, score_kind::cosine, score_kind::jaccard, score_kind::pearson});
    options.alpha = 1;
    options.beta = 0;
    if (options.score == score_kind::jaccard)
      options.score = random.pick({score_kind::jaccard, score_kind::dice, score_kind::tversky});
    if (options.score == score_kind::tversky) {
      options.tversky_alpha = random.pick({0.0, 0.3, 1.0, 3.0});
      options.tversky_beta = random.pick({0.0, 0.7, 1.0});
    }
  }
  if (may_go_by_column) choose_vectors(product);
}

void case_maker::choose_vectors(product_case& product) {
  multiply_options& options = product.options;
  const std::int64_t rows = options.transpose_a ? product.a.cols : product.a.rows;
  const std::int64_t cols = options.transpose_b ? product.b.rows : product.b.cols;
  if (random.one_in(4)) {
    const std::int64_t odds = random.pick<std::int64_t>({1, 2, 10});
    for (std::int64_t column = 0; column < cols; ++column)
      product.allow.push_back(random.one_in(odds) ? 1 : 0);
  }
  if (options.semiring != semiring_kind::plus_times || type_ == type_id::int64 ||
      options.score == score_kind::pearson)
    return;
  const double least = random.pick({0.25, 0.25, 0.25, -1.0});
  for (const auto& [scales, count] :
       {std::pair{&product.row_scale, rows}, std::pair{&product.column_scale, cols}}) {
    if (!random.one_in(5)) continue;
    for (std::int64_t at = 0; at < count; ++at)
      scales->push_back(least + (static_cast<double>(random.below(30)) / 10));
  }
  const bool has_divisor =
      options.score != score_kind::dot || !product.row_scale.empty() || !product.column_scale.empty();
  if (has_divisor && random.one_in(3)) options.shrink = random.pick({0.0, 0.5, 20.0});
}

product_case case_maker::product(const factor_patterns& factors, const option_set& taken) {
  product_case made;
  multiply_options& options = made.options;
  if (taken.transposes) {
    options.transpose_a = random.one_in(5);
    options.transpose_b = random.one_in(5) && factors.b.cols <= most_transposed_columns;
    options.conjugate_a = random.one_in(5);
    options.conjugate_b = random.one_in(5);
  }
  made.a = filled(options.transpose_a ? transposed_pattern(factors.a) : factors.a, type_);
  made.b = filled(options.transpose_b ? transposed_pattern(factors.b) : factors.b, type_);
  if (taken.by_entry) choose_semiring(options, taken);

  // The fastest paths take few options, so most cases have few.
  const std::int64_t odds = random.pick<std::int64_t>({INT64_MAX, 8, 8, 2});
  if (options.semiring == semiring_kind::plus_times) {
    if (random.one_in(odds)) options.alpha = factor();
    if (random.one_in(odds)) {
      made.d = filled(random_pattern_near(random, factors.a, factors.b, work), type_);
      options.beta = factor();
    }
  } else if (reads_values(options.semiring) && random.one_in(odds)) {
    made.d = filled(random_pattern_near(random, factors.a, factors.b, work), type_);
    options.beta = random.pick({1, 1, 0});
  }
  if (!taken.by_entry) return made;
  if (random.one_in(odds)) {
    const type_id any_type = value_types.at(random.below(value_types.size()));
    made.mask = filled(random_pattern_near(random, factors.a, factors.b, work), any_type);
    options.complement_mask = random.one_in(3);
  }
  options.drop_diagonal = random.one_in(odds);
  if (random.one_in(odds)) options.triangle = random.pick({triangle_kind::upper, triangle_kind::lower});
  if (taken.by_value && options.semiring != semiring_kind::pattern && random.one_in(2))
    choose_by_value(
        made,
        taken.by_column && factors.a.rows * std::min(factors.b.cols, factors.b.nnz()) <= most_scored_pairs,
        taken.by_column && factors.b.cols <= most_transposed_columns);
  return made;
}

triple_case case_maker::triple(std::int64_t terms, const option_set& taken, bool may_lack_r) {
  const factor_patterns factors = random_factors(random, terms);
  triple_case made{{filled(factors.a, type_), filled(factors.b, type_)}};
  const host_matrix& p = made.inner.b;
  const host_matrix pattern = reference_product(made.inner.a, p);
  host_matrix transposed;
  if (may_lack_r && pattern.rows == p.rows && p.cols < 10 * terms) {
    transposed = reference_sorted(reference_transpose(p));
    made.has_r = terms_of(transposed, pattern) > 10 * terms;
  }
  made.outer =
      product({made.has_r ? random_left_factor(random, pattern, terms) : transposed, pattern}, taken);
  if (!made.has_r) made.outer.a = reference_transpose(p);
  made.inner.options = spgemm::inner_options(made.outer.options);
  return made;
}

any_csr_view case_maker::stored(const host_matrix& matrix) {
  const structure vouched =
      has_sorted_rows(matrix) && !random.one_in(4) ? structure::sorted : structure::valid;
  stored_.push_back({upload(exec_, matrix, random.one_in(3) ? structure::unchecked : vouched)});
  stored_matrix& kept = stored_.back();
  if (random.one_in(10)) kept.original = matrix;
  any_csr_view view = kept.owner;
  if (random.one_in(6)) {
    kept.narrow_offsets = convert_offsets(exec_, view, type_id::int32);
    view.offsets = kept.narrow_offsets.data();
    view.offset_type = type_id::int32;
  }
  return view;
}

multiply_options case_maker::stored_options(const product_case& product) {
  multiply_options options = product.options;
  if (product.d) options.add = stored(*product.d);
  if (product.mask) options.mask = stored(*product.mask);
  upload_vectors(exec_, product, options, vectors_);
  if (random.one_in(8)) {
    options.progress = [](double done) {
      require(done >= 0 && done <= 1);
      return true;
    };
  }
  return options;
}

void case_maker::forget() {
  for (const stored_matrix& kept : stored_) {
    if (kept.original) require(same_bits(download(exec_, kept.owner), *kept.original));
  }
  stored_.clear();
  vectors_.clear();
}

std::size_t case_maker::limit_for(const std::function<void(std::size_t)>& call) {
  if (!random.one_in(5)) return 0;
  const std::size_t least = limit_that_would_do(call);
  // At the least limit, a call may take its rows one at a time, which only a small case can afford.
  const bool tight = work < 300 && random.one_in(2);
  return tight || least == 0 ? least : least + (work * random.scale(4, 4000));
}

}  // namespace rowmill::test
