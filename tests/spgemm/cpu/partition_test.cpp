// Sharing rows among threads.
#include "spgemm/cpu/partition.hpp"

#include <omp.h>

#include <algorithm>

#include "back_end.hpp"
#include "spgemm/cpu/tuning.hpp"
#include "support/reference_product.hpp"

namespace rowmill::test {
namespace {

using spgemm::cpu::cut;

/// The products of the heaviest task, over what an even share would be.
double imbalance(const host_matrix& a, const host_matrix& b, int tasks, int block_count = 4) {
  const host_window window{a, b};
  std::vector<spgemm::cpu::row_block> blocks(block_count + 1);
  const auto work = spgemm::cpu::weigh_blocks(window.patterns, {}, blocks);
  std::vector<cut> cuts(tasks + 1);
  spgemm::cpu::place_cuts(window.patterns, blocks, work.total, true, cuts);
  const auto place = [](cut at) { return std::pair{at.row, at.column}; };
  EXPECT_TRUE(std::ranges::is_sorted(cuts, {}, place));

  std::vector<double> products(tasks);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t entry = a.offsets[row]; entry < a.offsets[row + 1]; ++entry) {
      for (std::int64_t at = b.offsets[a.columns[entry]]; at < b.offsets[a.columns[entry] + 1]; ++at) {
        ++products.at(std::ranges::upper_bound(cuts, std::pair{row, b.columns[at]}, {}, place) -
                      cuts.begin() - 1);
      }
    }
  }
  return std::ranges::max(products) * tasks / static_cast<double>(work.products);
}

TEST(partition, shares_many_rows_evenly) {
  for (const int blocks : {4, 16 * spgemm::cpu::tuning::blocks_per_task})
    EXPECT_LT(imbalance(random_matrix(3000, 200, 10), random_matrix(200, 1000, 30), 16, blocks), 1.2);
}

TEST(partition, splits_one_row_where_its_products_are) {
  row_patterns b(20, stepped(0, 5000));
  b.push_back({999'999'999});
  EXPECT_LT(imbalance(all_ones(1, 21), from_pattern(1'000'000'000, b), 16), 1.2);
}

TEST_P(at_each_level, few_heavy_rows_are_split_by_columns) {
  for (const std::int64_t rows : {1, 3}) {
    expect_right(with_random_values(all_ones(rows, 40), type_id::float64), random_matrix(40, 20'000, 6000));
  }
  expect_right(all_ones(1, 30), random_matrix(30, 1'000'000'000, 5000));
  expect_right(all_ones(2, 1), random_matrix(100'000, {50'000}));
}

TEST_P(at_each_level, a_hub_row_among_short_ones) {
  for (const std::int64_t hub : {0, 1500, 2999}) {
    std::vector<std::int64_t> lengths(3000, 1);
    lengths[hub] = 8000;
    expect_right(random_matrix(8000, lengths), random_matrix(8000, 9000, 12));
  }
}

TEST_P(at_each_level, a_heavy_row_times_a_diagonal) {
  expect_right(random_matrix(70'000, {3, 60'000, 5}), with_random_values(identity(70'000), type_id::float64));
}

TEST_P(at_each_level, a_row_whose_products_all_meet) {
  expect_right(with_random_values(all_ones(1, 60'000), type_id::float64),
               from_pattern(9000, row_patterns(60'000, {4321})));
}

TEST(threads, may_be_fewer_than_were_asked_for) {
  const host_matrix a = random_matrix(500, 500, 60);
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(0);
  expect_back_end_gives({.threads = 7}, SIZE_MAX, a, a, reference_product(a, a));
  omp_set_max_active_levels(levels);
}

}  // namespace
}  // namespace rowmill::test
