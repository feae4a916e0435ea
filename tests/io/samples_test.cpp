// The format samples of the shared data: every valid one against expected.tsv, every invalid one refused.
#include <gmock/gmock.h>

#include <rowmill/io/read.hpp>

#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <sstream>

#include "files.hpp"
#include "support/errors.hpp"
#include "support/shared_data.hpp"

namespace rowmill::test {
namespace {

class samples : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is missing: set ROWMILL_TEST_DATA";
  }

  [[nodiscard]] auto count_files(std::string_view kind) const {
    return std::distance(std::filesystem::directory_iterator{folder / kind}, {});
  }

  std::filesystem::path folder = shared_data() / "matrix-market";
};

void expect_sum(double actual, const std::string& text) {
  const double expected = std::stod(text);
  EXPECT_THAT(actual, testing::NanSensitiveDoubleNear(
                          expected, std::isfinite(expected) ? 1e-12 * (1 + std::abs(expected)) : 0));
}

TEST_F(samples, that_are_valid_read_as_expected) {
  std::ifstream table{folder / "expected.tsv"};
  std::string line;
  std::getline(table, line);
  int files = 0;
  for (; std::getline(table, line); ++files) {
    SCOPED_TRACE(line);
    std::string name;
    std::int64_t rows = 0;
    std::int64_t cols = 0;
    std::int64_t entries = 0;
    std::string sum_real;
    std::string sum_imaginary;
    std::istringstream{line} >> name >> rows >> cols >> entries >> sum_real >> sum_imaginary;
    const host_matrix matrix = load(folder / "valid" / name);
    EXPECT_EQ(matrix.rows, rows);
    EXPECT_EQ(matrix.cols, cols);
    EXPECT_EQ(matrix.nnz(), entries);
    if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&matrix.values)) {
      std::uint64_t sum = 0;  // It may wrap on the way.
      for (const std::int64_t value : *integers) sum += static_cast<std::uint64_t>(value);
      EXPECT_EQ(static_cast<std::int64_t>(sum), std::stoll(sum_real));
      continue;
    }
    const auto values = std::get<std::vector<std::complex<double>>>(
        load(folder / "valid" / name, {.value_type = type_id::complex128}).values);
    const std::complex<double> sum = std::reduce(values.begin(), values.end());
    expect_sum(sum.real(), sum_real);
    expect_sum(sum.imag(), sum_imaginary);
  }
  EXPECT_EQ(files, count_files("valid"));
}

TEST_F(samples, that_are_invalid_are_refused_with_file_line_and_cause) {
  const std::map<std::string, std::string> messages{
      {"fmm_bad_banner.mtx", ":1: expected a banner"},
      {"fmm_bad_field.mtx", ":1: unknown field '____'"},
      {"fmm_bad_format.mtx", ":1: unknown format '____'"},
      {"fmm_bad_object.mtx", ":1: unknown object '___'"},
      {"fmm_bad_symmetry.mtx", ":1: unknown symmetry '___'"},
      {"fmm_dimensions_out_of_range_1.mtx", ":3: the number of rows is negative: -3"},
      {"fmm_dimensions_out_of_range_3.mtx", ":3: the number of entries is negative: -3"},
      {"fmm_indices_out_of_range_1.mtx", ":5: row 5000 is outside 1..7"},
      {"fmm_indices_out_of_range_2.mtx", ":6: column 2000 is outside 1..7"},
      {"fmm_indices_out_of_range_3.mtx", ":5: row 0 is outside 1..7"},
      {"fmm_indices_out_of_range_6.mtx", ":6: column -2 is outside 1..7"},
      {"fmm_matrix_coord_too_long.mtx", ":7: more entries than the 3 that line 3 declares"},
      {"fmm_truncated_header_1.mtx", ":2: the file ends before its size line"},
      {"fmm_truncated_header_2.mtx", ":1: the line ends before its symmetry"},
      {"fmm_truncated_line_1.mtx", ":5: the line ends before its value"},
      {"lagraph_mangled10.mtx", ":6: the file ends after 2 of the 3 entries"},
      {"lagraph_mangled11.mtx", ":5: column 'zero' is not a number"},
  };
  EXPECT_EQ(std::ssize(messages), count_files("invalid"));
  for (const auto& sample : messages) {
    EXPECT_THAT([&] { load(folder / "invalid" / sample.first); },
                fails_with(error_kind::invalid_file, sample.first + sample.second));
  }
}

}  // namespace
}  // namespace rowmill::test
