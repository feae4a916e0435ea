// Groups of neighbouring rows that share their rows of B.
#include <limits>
#include <memory>

#include "back_end.hpp"
#include "spgemm/cpu/row_group.hpp"

namespace rowmill::test {
namespace {

using spgemm::cpu::group_rows;
namespace tuning = spgemm::cpu::tuning;

/// Rows of `length` columns, each a little further right than the last, and with a hole of its own.
row_patterns ragged_band(std::int64_t rows, std::int64_t length) {
  row_patterns band;
  for (std::int64_t row = 0; row < rows; ++row) {
    band.push_back(stepped(row / 2, length));
    band.back().erase(band.back().begin() + (row * 7 % length));
  }
  return band;
}

bool goes_in_groups(const host_matrix& a, const host_matrix& b, vector_level level) {
  const auto scratch = std::make_unique<spgemm::cpu::row_group>();
  return plan_lanes(host_window{a, b}.patterns, level, *scratch).columns > 0;
}

TEST_P(at_each_level, rows_that_share_rows_of_b_go_in_groups) {
  row_patterns a = ragged_band((20 * group_rows) + 3, 40);
  a[9].clear();
  a[17] = {0};
  a[40] = {3, 199};                                                          // Its group spans too much.
  for (std::int64_t row = 64; row < 72; ++row) a[row] = stepped(row, 9, 8);  // These share nothing.
  row_patterns b;
  for (std::int64_t row = 0; row < 199; ++row)
    b.push_back(stepped(60 + (3 * row), row % 11 == 0 ? 0 : 30 + row, 1 + (row % 2)));
  b.push_back({50'000});
  for (const type_id type : {type_id::float32, type_id::float64}) {
    const host_matrix left = with_column_type(from_pattern(200, a, type),
                                              type == type_id::float32 ? type_id::int64 : type_id::int32);
    const host_matrix right = from_pattern(50'001, b, type, 2);
    ASSERT_TRUE(goes_in_groups(left, right, GetParam()));
    expect_right(left, right);
  }
}

TEST_P(at_each_level, a_groups_rows_may_be_longer_than_a_batch_of_columns) {
  const host_matrix a = from_pattern(30, ragged_band(4 * group_rows, 12));
  const host_matrix b =
      from_pattern(3 * tuning::batch_columns, row_patterns(30, stepped(5, tuning::batch_columns + 70, 2)));
  ASSERT_TRUE(goes_in_groups(a, b, GetParam()));
  expect_right(a, b);
}

TEST_P(at_each_level, special_values_stay_in_their_own_lanes) {
  host_matrix a = from_pattern(80, ragged_band(8 * group_rows, 30));
  host_matrix b = from_pattern(200, ragged_band(80, 60));
  constexpr double infinity = std::numeric_limits<double>::infinity();
  auto& factors = std::get<std::vector<double>>(b.values);
  for (std::size_t at = 0; at < factors.size(); at += 401)
    factors[at] = at % 2 == 0 ? infinity : std::numeric_limits<double>::quiet_NaN();
  auto& scales = std::get<std::vector<double>>(a.values);
  scales[100] = infinity;
  std::fill(scales.begin() + a.offsets[20], scales.begin() + a.offsets[21], -0.0);
  ASSERT_TRUE(goes_in_groups(a, b, GetParam()));
  expect_right(a, b);
}

TEST_P(at_each_level, rows_that_share_little_stay_apart) {
  row_patterns a;
  for (std::int64_t row = 0; row < 64; ++row) a.push_back(stepped(row % 8, 10, 8));
  EXPECT_FALSE(goes_in_groups(from_pattern(80, a), from_pattern(200, ragged_band(80, 60)), GetParam()));
}

}  // namespace
}  // namespace rowmill::test
