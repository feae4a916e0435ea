#include "support/reference_options.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <type_traits>

#include "support/reference_arithmetic.hpp"
#include "support/reference_product.hpp"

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

host_matrix operand(host_matrix matrix, bool transpose, bool conjugate, semiring_kind semiring) {
  matrix = reference_sorted(transpose ? reference_transpose(matrix) : matrix);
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
void take_term(row<Value>& sums, int64_t j, Value a, Value b, semiring_kind semiring) {
  if constexpr (is_real<Value>) {
    if (semiring == semiring_kind::min_plus || semiring == semiring_kind::max_times) {
      const bool least = semiring == semiring_kind::min_plus;
      const Value term = least ? add(a, b) : times(a, b);
      Value& sum = sums.emplace(j, term).first->second;
      if (std::isnan(term) || (least ? term < sum : term > sum)) sum = term;
      return;
    }
  }
  sums[j] = semiring == semiring_kind::pattern ? Value{1} : add(sums[j], times(a, b));
}

template <class Value>
void add_d(row<Value>& sums, const host_matrix& d, int64_t i, const any_scalar& beta) {
  for (int64_t entry = d.offsets[i]; entry < d.offsets[i + 1]; ++entry) {
    const auto [sum, is_new] = sums.try_emplace(d.columns[entry]);
    if (beta.value() == 0.0) continue;
    const Value addend = scaled(beta, values_of<Value>(d)[entry]);
    sum->second = is_new ? addend : add(sum->second, addend);
  }
}

template <class Value>
void thin_by_order(row<Value>& sums, const multiply_options& options) {
  if (const auto& threshold = options.threshold) {
    // A long double holds every double and every int64.
    const long double bound =
        threshold->is_integer() ? static_cast<long double>(threshold->integer()) : threshold->value().real();
    std::erase_if(sums, [&](const auto& entry) { return !(static_cast<long double>(entry.second) > bound); });
  }
  if (options.top_k && std::ssize(sums) > *options.top_k) {
    std::vector<std::pair<int64_t, Value>> ranked(sums.begin(), sums.end());
    std::stable_sort(ranked.begin(), ranked.end(), [](const auto& x, const auto& y) {
      return x.second > y.second || (std::isnan(y.second) && !std::isnan(x.second));
    });
    sums = {ranked.begin(), ranked.begin() + *options.top_k};
  }
}

template <class Value>
host_matrix result(const product_case& product, const host_matrix& a, const host_matrix& b) {
  const multiply_options& options = product.options;
  const host_matrix d = reference_sorted(product.d.value_or(host_matrix{}));
  const host_matrix mask = reference_sorted(product.mask.value_or(host_matrix{}));
  host_matrix c{.rows = a.rows, .cols = b.cols, .column_type = std::max(a.column_type, b.column_type)};
  auto& c_values = c.values.emplace<std::vector<Value>>();
  for (int64_t i = 0; i < a.rows; ++i) {
    row<Value> sums;
    for (int64_t ik = a.offsets[i]; ik < a.offsets[i + 1]; ++ik) {
      for (int64_t kj = b.offsets[a.columns[ik]]; kj < b.offsets[a.columns[ik] + 1]; ++kj) {
        take_term(sums, b.columns[kj], values_of<Value>(a)[ik], values_of<Value>(b)[kj], options.semiring);
      }
    }
    for (auto& entry : sums) entry.second = scaled(options.alpha, entry.second);
    if (product.d) add_d(sums, d, i, options.beta);
    std::erase_if(sums, [&](const auto& entry) {
      const bool masked_out =
          product.mask && options.complement_mask ==
                              std::binary_search(mask.columns.begin() + mask.offsets[i],
                                                 mask.columns.begin() + mask.offsets[i + 1], entry.first);
      return masked_out || (options.drop_diagonal && entry.first == i) ||
             (options.drop_zeros && entry.second == Value{});
    });
    if constexpr (is_real<Value>) thin_by_order(sums, options);
    for (const auto& [j, value] : sums) {
      c.columns.push_back(j);
      c_values.push_back(value);
    }
    c.offsets.push_back(c.nnz());
  }
  return c;
}

}  // namespace

host_matrix reference_result(const product_case& product) {
  const multiply_options& options = product.options;
  const host_matrix a = operand(product.a, options.transpose_a, options.conjugate_a, options.semiring);
  const host_matrix b = operand(product.b, options.transpose_b, options.conjugate_b, options.semiring);
  return std::visit([&]<class Value>(const std::vector<Value>&) { return result<Value>(product, a, b); },
                    a.values);
}

}  // namespace rowmill::test
