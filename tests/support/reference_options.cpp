#include "support/reference_options.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <type_traits>

#include "support/reference_arithmetic.hpp"
#include "support/reference_product.hpp"
#include "support/reference_scores.hpp"

namespace rowmill::test {
namespace {

using reference::add;
using reference::times;
using std::int64_t;

template <class Value>
constexpr bool is_real = std::is_arithmetic_v<Value>;

template <class Value>
using row = std::map<int64_t, Value>;

template <class Value>
const std::vector<Value>& values_of(const host_matrix& matrix) {
  return std::get<std::vector<Value>>(matrix.values);
}

host_matrix operand(host_matrix matrix, bool transpose, bool conjugate, const multiply_options& options) {
  const semiring_kind semiring = options.semiring;
  matrix = reference_sorted(transpose ? reference_transpose(matrix) : matrix, options.repeats);
  if (semiring == semiring_kind::plus_pair || semiring == semiring_kind::pattern) {
    matrix.values = std::vector<int64_t>(matrix.nnz(), 1);
  }
  std::visit(
      [&]<class Value>(std::vector<Value>& values) {
        if constexpr (!is_real<Value>) {
          for (Value& value : values) value = conjugate ? std::conj(value) : value;
        }
      },
      matrix.values);
  return matrix;
}

template <class Value>
Value scaled(const any_scalar& scalar, Value value) {
  Value factor{};
  if constexpr (is_real<Value>) {
    factor = scalar.is_integer() ? static_cast<Value>(scalar.integer())
                                 : static_cast<Value>(scalar.value().real());
  } else {
    factor = static_cast<Value>(scalar.value());
  }
  return factor == Value{1} ? value : times(factor, value);
}

template <class Value>
Value term_of(Value a, Value b, multiplication_kind multiplication) {
  using enum multiplication_kind;
  if constexpr (is_real<Value>) {
    if (multiplication == min || multiplication == max) {
      const Value extreme = multiplication == min ? std::min(a, b) : std::max(a, b);
      return std::isnan(a) || std::isnan(b) ? add(a, b) : extreme == 0 ? Value{} : extreme;
    }
  }
  if (multiplication == first || multiplication == second) return multiplication == first ? a : b;
  return multiplication == pair ? Value{1} : multiplication == plus ? add(a, b) : reference::times(a, b);
}

template <class Value>
Value sum_of(Value sum, Value term, addition_kind addition) {
  if constexpr (is_real<Value>) {
    if (addition != addition_kind::plus)
      return std::isnan(term) || (addition == addition_kind::min ? term < sum : term > sum) ? term : sum;
  }
  return add(sum, term);
}

template <class Value>
Value zero_of(addition_kind addition) {
  if constexpr (is_real<Value>) {
    using limits = std::numeric_limits<Value>;
    if (addition == addition_kind::min) return limits::has_infinity ? limits::infinity() : limits::max();
    if (addition == addition_kind::max) return limits::has_infinity ? -limits::infinity() : limits::lowest();
  }
  return {};
}

template <class Value>
void take_term(row<Value>& sums, int64_t j, Value a, Value b, semiring_kind semiring,
               semiring_operators operators) {
  Value& sum = sums.emplace(j, zero_of<Value>(operators.addition)).first->second;
  sum = semiring == semiring_kind::pattern
            ? Value{1}
            : sum_of(sum, term_of(a, b, operators.multiplication), operators.addition);
}

template <class Value>
void add_d(row<Value>& sums, const host_matrix& d, int64_t i, const any_scalar& beta,
           addition_kind addition) {
  for (int64_t entry = d.offsets[i]; entry < d.offsets[i + 1]; ++entry) {
    const auto [sum, is_new] = sums.emplace(d.columns[entry], zero_of<Value>(addition));
    if (beta.value() == 0.0) continue;
    const Value addend = scaled(beta, values_of<Value>(d)[entry]);
    sum->second = is_new ? addend : sum_of(sum->second, addend, addition);
  }
}

/// A matrix's rows or columns, but for the empty ones.
template <class Value>
using lines = std::map<int64_t, row<Value>>;

template <class Value>
lines<Value> rows_of(const host_matrix& matrix) {
  lines<Value> rows;
  for (int64_t i = 0; i < matrix.rows; ++i) {
    for (int64_t entry = matrix.offsets[i]; entry < matrix.offsets[i + 1]; ++entry)
      rows[i][matrix.columns[entry]] = values_of<Value>(matrix)[entry];
  }
  return rows;
}

template <class Value>
lines<Value> crosswise(const lines<Value>& given) {
  lines<Value> turned;
  for (const auto& [i, line] : given) {
    for (const auto& [j, value] : line) turned[j][i] = value;
  }
  return turned;
}

template <class Value>
void apply_threshold(row<Value>& line, const any_scalar& threshold, measure_kind relative_to, bool in_float) {
  const auto rounded = [&](auto bound) { return in_float ? static_cast<float>(bound) : bound; };
  if (relative_to == measure_kind::none) {
    // A long double holds every double and every int64.
    const long double bound = rounded(threshold.is_integer() ? static_cast<long double>(threshold.integer())
                                                             : threshold.value().real());
    std::erase_if(line, [&](const auto& entry) { return !(static_cast<long double>(entry.second) > bound); });
    return;
  }
  double measure = relative_to == measure_kind::sum ? 0 : -HUGE_VAL;
  for (const auto& entry : line) {
    const auto value = static_cast<double>(entry.second);
    if (!std::isnan(value))
      measure = relative_to == measure_kind::sum ? measure + value : std::max(measure, value);
  }
  const double bound = rounded(times(threshold.value().real(), measure));
  std::erase_if(line, [&](const auto& entry) { return !(static_cast<double>(entry.second) > bound); });
}

template <class Value>
void keep_best(row<Value>& line, int64_t k, bool smallest) {
  if (std::ssize(line) <= k) return;
  std::vector<std::pair<int64_t, Value>> ranked(line.begin(), line.end());
  std::stable_sort(ranked.begin(), ranked.end(), [&](const auto& x, const auto& y) {
    return (smallest ? x.second < y.second : x.second > y.second) ||
           (std::isnan(y.second) && !std::isnan(x.second));
  });
  line = {ranked.begin(), ranked.begin() + k};
}

template <class Value>
void thin_by_values(lines<Value>& c, const multiply_options& options) {
  const bool in_float = std::is_same_v<Value, float> && options.score != score_kind::dot;
  if (options.per == axis_kind::column) c = crosswise(c);
  for (auto& [at, line] : c) {
    if constexpr (is_real<Value>) {
      if (options.threshold) apply_threshold(line, *options.threshold, options.relative_to, in_float);
    }
    if (options.drop_zeros) std::erase_if(line, [](const auto& entry) { return entry.second == Value{}; });
    if constexpr (is_real<Value>) {
      if (options.top_k) keep_best(line, *options.top_k, options.smallest);
    }
  }
  if (options.per == axis_kind::column) c = crosswise(c);
}

bool is_in_place(int64_t i, int64_t j, const multiply_options& options) {
  if (i == j) return !options.drop_diagonal;
  return options.triangle != (i < j ? triangle_kind::lower : triangle_kind::upper);
}

template <class Value>
Value weighted(Value value, int64_t i, int64_t j, const product_case& product) {
  if (product.row_scale.empty() && product.column_scale.empty()) return value;
  const multiply_options& options = product.options;
  const double weight = times(product.row_scale.empty() ? 1 : product.row_scale[i],
                              product.column_scale.empty() ? 1 : product.column_scale[j]);
  const double shrink = options.score == score_kind::dot ? options.shrink.value_or(0).value().real() : 0;
  return static_cast<Value>(shrink == 0 ? times(static_cast<double>(value), weight)
                                        : value / ((1 / weight) + shrink)) +
         Value{0};
}

/// Replaces the sums by scores. With `all_pairs`, the others that `is_wanted(i, j)` takes join them.
template <class Value, class Wanted>
void score(lines<Value>& c, const host_matrix& a, const host_matrix& b, const product_case& product,
           bool all_pairs, Wanted is_wanted) {
  const multiply_options& options = product.options;
  const auto measured = [&](const lines<Value>& all) {
    std::map<int64_t, scored_line> found;
    for (const auto& [at, line] : all)
      found.emplace(at, scored_line{{line.begin(), line.end()}, a.cols, options.score});
    std::erase_if(found, [](const auto& line) { return line.second.squares == 0; });
    return found;
  };
  const auto rows = measured(rows_of<Value>(a));
  const auto columns = measured(crosswise(rows_of<Value>(b)));
  const reference_scorer scorer{options, a.cols, std::is_same_v<Value, float>};
  const bool only_positive = options.threshold && options.relative_to == measure_kind::none &&
                             options.threshold->value().real() >= 0;
  for (auto& [i, sums] : c) {
    std::erase_if(sums,
                  [&](const auto& entry) { return !rows.contains(i) || !columns.contains(entry.first); });
    for (auto& [j, value] : sums)
      value = weighted(static_cast<Value>(scorer.of_shared(rows.at(i), columns.at(j))), i, j, product);
    if (!all_pairs || !rows.contains(i)) continue;
    const scored_line& x = rows.at(i);
    for (const auto& [j, y] : columns) {
      const double value = scorer.of_unshared(x, y);
      if ((value > 0 || !only_positive) && is_wanted(i, j)) sums.emplace(j, static_cast<Value>(value));
    }
  }
}

template <class Value>
host_matrix result(const product_case& product, const host_matrix& a, const host_matrix& b) {
  const multiply_options& options = product.options;
  const host_matrix d = reference_sorted(product.d.value_or(host_matrix{}), options.repeats);
  const host_matrix mask = reference_sorted(product.mask.value_or(host_matrix{}));
  const auto is_wanted = [&](int64_t i, int64_t j) {
    const auto first = mask.columns.begin();
    return is_in_place(i, j, options) && (product.allow.empty() || product.allow[j] != 0) &&
           (!product.mask || options.complement_mask !=
                                 std::binary_search(first + mask.offsets[i], first + mask.offsets[i + 1], j));
  };
  const semiring_operators operators = operators_of(options.semiring);
  lines<Value> rows;
  for (int64_t i = 0; i < a.rows; ++i) {
    row<Value>& sums = rows[i];
    for (int64_t ik = a.offsets[i]; ik < a.offsets[i + 1]; ++ik) {
      for (int64_t kj = b.offsets[a.columns[ik]]; kj < b.offsets[a.columns[ik] + 1]; ++kj) {
        take_term(sums, b.columns[kj], values_of<Value>(a)[ik], values_of<Value>(b)[kj], options.semiring,
                  operators);
      }
    }
    for (auto& entry : sums) entry.second = scaled(options.alpha, entry.second);
    if (product.d) add_d(sums, d, i, options.beta, operators.addition);
    std::erase_if(sums, [&](const auto& entry) { return !is_wanted(i, entry.first); });
  }
  if constexpr (std::is_floating_point_v<Value>) {
    if (options.score != score_kind::dot) {
      score(rows, a, b, product, product.is_dense || options.threshold || options.top_k, is_wanted);
      thin_by_values(rows, options);
      for (auto& [i, scores] : rows)
        std::erase_if(scores,
                      [](const auto& entry) { return entry.second == 0 && std::signbit(entry.second); });
    } else {
      for (auto& [i, sums] : rows) {
        for (auto& [j, value] : sums) value = weighted(value, i, j, product);
      }
    }
  }
  if (options.score == score_kind::dot) thin_by_values(rows, options);

  host_matrix c{.rows = a.rows, .cols = b.cols, .column_type = std::max(a.column_type, b.column_type)};
  auto& c_values = c.values.emplace<std::vector<Value>>();
  for (int64_t i = 0; i < a.rows; ++i) {
    for (const auto& [j, value] : rows[i]) {
      c.columns.push_back(j);
      c_values.push_back(value);
    }
    c.offsets.push_back(c.nnz());
  }
  return c;
}

}  // namespace

void upload_vectors(const any_executor& exec, const product_case& product, multiply_options& options,
                    std::vector<buffer>& owners) {
  const auto set = [&](optional_vector_view& option, optional_vector_view on_host) {
    if (on_host.size == 0) return;
    const buffer& copy = owners.emplace_back(exec, on_host.size, size_of(on_host.type));
    copy_bytes(exec, copy.data(), exec.memory(), on_host.data, memory_kind::host, copy.bytes());
    option = {copy.data(), on_host.size, on_host.type, exec.memory()};
  };
  set(options.allow, product.allow);
  set(options.row_scale, product.row_scale);
  set(options.column_scale, product.column_scale);
}

host_matrix reference_result(const product_case& product) {
  const multiply_options& options = product.options;
  const host_matrix a = operand(product.a, options.transpose_a, options.conjugate_a, options);
  const host_matrix b = operand(product.b, options.transpose_b, options.conjugate_b, options);
  return std::visit([&]<class Value>(const std::vector<Value>&) { return result<Value>(product, a, b); },
                    a.values);
}

}  // namespace rowmill::test
