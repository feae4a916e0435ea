// Plans that sum from a list of each entry's terms.
#include <rowmill/sparse/plan.hpp>

#include "spgemm/gpu/tuning.hpp"
#include "support/executors.hpp"
#include "support/same_bits.hpp"
#include "support/uploaded_case.hpp"

namespace rowmill::test {
namespace {

class saved_terms : public on_executor<cuda_executor> {
 protected:
  /// Runs a plan twice, with other values than it was made from. Returns whether it seems to hold a list.
  static bool expect_right(const host_matrix& a, const host_matrix& b, const multiply_options& options = {}) {
    const cuda_executor gpu{};
    any_multiply_plan plan{gpu, upload(gpu, a), upload(gpu, b), a.value_type(), options};
    for (const std::uint64_t seed : {5, 6}) {
      const host_matrix left = with_random_values(a, a.value_type(), seed);
      const host_matrix right = with_random_values(b, b.value_type(), seed + 10);
      EXPECT_TRUE(same_bits(download(gpu, plan.run(upload(gpu, left), upload(gpu, right))),
                            reference_result({left, right, {.semiring = options.semiring}})));
    }
    return std::cmp_greater(plan.bytes(), 8 * plan.size().products);
  }

  /// Every row of B has column 0, so a row of C begins with as many terms as A's row has entries.
  static host_matrix with_full_column(std::int64_t rows, type_id type) {
    row_patterns pattern;
    for (std::int64_t row = 0; row < rows; ++row) pattern.push_back({0, 1 + (row * 7919 % 90'001)});
    return from_pattern(100'000, pattern, type);
  }
};

TEST_F(saved_terms, sums_run_on_across_rounds_and_shares_in_every_type) {
  const std::vector<std::int64_t> lengths{0, 1, 223, 224, 225, 0, 0, 255, 256, 257, 3, 448, 2000, 513, 0};
  for (const type_id type : value_types)
    EXPECT_TRUE(expect_right(random_matrix(2000, lengths, type), with_full_column(2000, type)));
  for (const semiring_kind semiring : {semiring_kind::min_plus, semiring_kind::plus_pair})
    EXPECT_TRUE(expect_right(random_matrix(2000, lengths, type_id::int64),
                             with_full_column(2000, type_id::int64), {.semiring = semiring}));
}

TEST_F(saved_terms, empty_rows_of_b_and_wide_indices_are_stepped_over) {
  EXPECT_TRUE(expect_right(with_column_type(random_matrix(3000, 500, 40), type_id::int64),
                           with_column_type(random_matrix(500, 700, 4), type_id::int64)));
}

TEST_F(saved_terms, large_lists_are_sorted_in_batches_and_only_where_they_fit) {
  const host_matrix a = random_matrix(50'000, 20'000, 40);
  const host_matrix b = random_matrix(20'000, 100'000, 40);
  ASSERT_GT(a.nnz() * (b.nnz() / b.rows), 2 * spgemm::gpu::tuning::saved_batch_terms);
  EXPECT_TRUE(expect_right(a, b, {.memory_limit = std::size_t{1} << 30}));
  const cuda_executor gpu{};
  constexpr std::size_t limit = 40'000'000;
  const any_multiply_plan frugal{
      gpu, upload(gpu, a), upload(gpu, b), type_id::float64, {.memory_limit = limit}};
  EXPECT_LE(frugal.bytes(), limit + (4 * frugal.size().nnz) + (8 * (a.rows + 1)));
}

}  // namespace
}  // namespace rowmill::test
