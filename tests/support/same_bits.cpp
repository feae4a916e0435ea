#include "support/same_bits.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <string>

namespace rowmill::test {
namespace {

template <class Value>
bool same_value(Value x, Value y) {
  return (x == y && std::signbit(x) == std::signbit(y)) || (std::isnan(x) && std::isnan(y));
}

template <class Real>
bool same_value(std::complex<Real> x, std::complex<Real> y) {
  return same_value(x.real(), y.real()) && same_value(x.imag(), y.imag());
}

std::string describe(const host_matrix& matrix) {
  std::ostringstream text;
  text << matrix.rows << " x " << matrix.cols << " with " << name_of(matrix.value_type()) << " values and "
       << name_of(matrix.column_type) << " columns";
  return text.str();
}

/// A few entries of a row, around `entry`.
std::string describe_row(const host_matrix& matrix, std::int64_t row, std::int64_t entry) {
  const std::int64_t first = matrix.offsets[row];
  const std::int64_t end = matrix.offsets[row + 1];
  std::ostringstream text;
  text << end - first << " entries:" << (entry - 2 > first ? " ..." : "") << std::setprecision(17);
  for (std::int64_t i = std::max(first, entry - 2); i < std::min({end, entry + 4, matrix.nnz()}); ++i) {
    std::visit([&](const auto& values) { text << " [" << matrix.columns[i] << "] " << values[i]; },
               matrix.values);
  }
  return text.str();
}

/// The first entry before `end` that differs, or `end`.
std::int64_t first_difference(const host_matrix& actual, const host_matrix& expected, std::int64_t entry,
                              std::int64_t end) {
  std::visit(
      [&]<class Values>(const Values& values) {
        const auto& others = std::get<Values>(expected.values);
        while (entry < end && actual.columns[entry] == expected.columns[entry] &&
               same_value(values[entry], others[entry])) {
          ++entry;
        }
      },
      actual.values);
  return entry;
}

}  // namespace

testing::AssertionResult same_bits(const host_matrix& actual, const host_matrix& expected) {
  if (describe(actual) != describe(expected)) {
    return testing::AssertionFailure() << "found " << describe(actual) << ", expected " << describe(expected);
  }
  if (actual.offsets.front() != 0 || actual.offsets.back() != actual.nnz()) {
    return testing::AssertionFailure() << "offsets run from " << actual.offsets.front() << " to "
                                       << actual.offsets.back() << " over " << actual.nnz() << " entries";
  }
  for (std::int64_t row = 0; row < expected.rows; ++row) {
    const std::int64_t end = std::min({actual.offsets[row + 1], expected.offsets[row + 1], actual.nnz()});
    const std::int64_t entry = first_difference(actual, expected, expected.offsets[row], end);
    if (entry == end && actual.offsets[row + 1] == expected.offsets[row + 1]) continue;
    return testing::AssertionFailure()
           << "row " << row << " of " << describe(expected) << " differs at its entry "
           << entry - expected.offsets[row] << "\n  found    " << describe_row(actual, row, entry)
           << "\n  expected " << describe_row(expected, row, entry);
  }
  return testing::AssertionSuccess();
}

}  // namespace rowmill::test
