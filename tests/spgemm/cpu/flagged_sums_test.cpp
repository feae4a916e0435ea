// The rows that are summed with no symbolic phase.
#include "spgemm/cpu/flagged_sums.hpp"

#include "back_end.hpp"

namespace rowmill::test {
namespace {

TEST_P(at_each_level, a_column_that_is_left_out_of_flagged_sums_may_lie_on_either_side_of_b) {
  constexpr std::int64_t cols = 3;
  const host_matrix a = all_ones(1, 2);
  const host_matrix b = all_ones(2, cols);
  host_window window{a, b};
  window.patterns.half = spgemm::half_of(triangle_kind::both, 0, false);
  const std::vector<double> ones(b.nnz(), 1);
  const auto size =
      static_cast<std::int64_t>(spgemm::cpu::flagged_sums::bytes_for(window.patterns) / sizeof(double));
  for (const std::int64_t left_out : {std::int64_t{-1}, std::int64_t{0}, std::int64_t{64}}) {
    // One element on each side is somebody else's.
    std::vector<double> memory(size + 2, 7);
    const spgemm::cpu::flagged_sums row{window.patterns, {ones.data(), ones.data()}, GetParam(), &memory[1]};
    row.clear();
    const std::vector before = memory;
    std::vector<std::int32_t> columns(size);
    std::vector<double> values(size);
    const auto range = row.add_row(0);
    row.drop({&left_out}, 0, 1);
    EXPECT_EQ(row.take(range, columns.data(), values.data()), left_out == 0 ? cols - 1 : cols);
    EXPECT_EQ(columns[0], left_out == 0 ? 1 : 0);
    EXPECT_EQ(values[0], 2);
    EXPECT_EQ(memory, before);
  }
}

}  // namespace
}  // namespace rowmill::test
