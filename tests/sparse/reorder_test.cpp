#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/transpose.hpp>
#include <rowmill/sparse/triplets.hpp>

#include <memory>
#include <numeric>

#include "sparse/matrices.hpp"
#include "sparse/scratch.hpp"
#include "support/errors.hpp"
#include "support/executors.hpp"

namespace rowmill::test {
namespace {

class reorder : public on_each_executor {
 protected:
  template <class Value, class Index>
  static any_csr build(const any_executor& on, const plain_triplets<Value, Index>& triplets) {
    const buffer rows = upload(on, triplets.row_indices);
    const buffer columns = upload(on, triplets.columns);
    const buffer values = upload(on, triplets.values);
    return from_triplets(
        on, {triplets.rows, triplets.cols, std::ssize(triplets.values), rows.data(), columns.data(),
             values.data(), type_id_of<Index>, type_id_of<Value>, on.memory()});
  }

  template <class Value, class Index>
  static void expect_like_the_model(const plain_csr<Value, Index>& matrix) {
    const auto triplets = triplets_of(matrix);
    const auto sorted = triplets.canonical();
    const auto transposed = triplets.transposed().canonical();
    at_each_thread_count(exec(), [&](const any_executor& on) {
      const foreign_csr foreign{on, matrix};
      EXPECT_TRUE(same_matrix(on, sort_rows(on, foreign), sorted.view()));
      EXPECT_TRUE(same_matrix(on, transpose(on, foreign), transposed.view()));
      EXPECT_TRUE(same_matrix(on, transpose(on, foreign_csr{on, sorted}), transposed.view()));
      EXPECT_TRUE(same_matrix(on, build(on, triplets), sorted.view()));
      EXPECT_TRUE(same_matrix(on, build(on, triplets_of(sorted)), sorted.view()));
      EXPECT_TRUE(same_matrix(on, build(on, triplets.transposed()), transposed.view()));
    });
  }
};
ROWMILL_TEST_ON_EACH_EXECUTOR(reorder);

TEST_P(reorder, adds_repeats_in_stored_order_from_the_first_value) {
  const plain_csr<> matrix{3, {0, 3, 4, 8}, {1, 0, 1, 2, 2, 2, 0, 2}, {1, 2, 3, -0.0, 1e30, -1e30, 5, 1}};
  const plain_csr<> sorted{3, {0, 2, 3, 5}, {0, 1, 2, 0, 2}, {2, 4, -0.0, 5, 1}};
  const plain_csr<> transposed{3, {0, 2, 3, 5}, {0, 2, 0, 1, 2}, {2, 5, 4, -0.0, 1}};
  EXPECT_TRUE(same_matrix(exec(), sort_rows(exec(), foreign_csr{exec(), matrix}), sorted.view()));
  EXPECT_TRUE(same_matrix(exec(), transpose(exec(), foreign_csr{exec(), matrix}), transposed.view()));
}

TEST_P(reorder, handles_rows_of_every_length) {
  for (const std::int64_t cols : {1, 200, 30000, 1000000}) {
    expect_like_the_model(shuffled_rows(mixed_lengths(), cols));
  }
}

TEST_P(reorder, handles_rows_that_fill_some_vectors_and_a_part_of_one) {
  std::vector<int> lengths(170);
  std::iota(lengths.begin(), lengths.end(), 0);
  for (const std::int64_t cols : {100, 1'000'000}) expect_like_the_model(shuffled_rows(lengths, cols));
}

TEST_P(reorder, handles_every_type) {
  const std::vector<int> lengths{0, 5, 70, 3, 0, 400};
  expect_like_the_model(shuffled_rows<float, std::int64_t>(lengths, 300));
  expect_like_the_model(shuffled_rows<std::int64_t>(lengths, 300));
  expect_like_the_model(shuffled_rows<std::complex<float>>(lengths, 300));
  expect_like_the_model(shuffled_rows<std::complex<double>, std::int64_t>(lengths, 300));
}

TEST_P(reorder, handles_one_huge_row) { expect_like_the_model(shuffled_rows({600000}, 400000)); }

TEST_P(reorder, handles_a_band) {
  auto band = shuffled_rows(std::vector<int>(40000, 4), 9);
  for (std::size_t entry = 0; entry < band.columns.size(); ++entry)
    band.columns[entry] += static_cast<int>(entry / 4);
  band.cols = 40010;
  expect_like_the_model(band);
}

TEST_P(reorder, moves_a_leading_diagonal_to_its_place) {
  auto matrix = shuffled_rows(mixed_lengths(), 250);
  for (std::size_t row = 0; row + 1 < matrix.offsets.size(); ++row) {
    const auto end = matrix.columns.begin() + matrix.offsets[row + 1];
    std::sort(std::min(matrix.columns.begin() + matrix.offsets[row] + 1, end), end);
  }
  expect_like_the_model(matrix);
}

TEST_P(reorder, handles_empty_matrices) {
  for (const std::int64_t cols : {0, 1, 5}) {
    for (const std::size_t rows : {0U, 1U, 5U})
      expect_like_the_model(shuffled_rows(std::vector<int>(rows), cols));
  }
}

TEST_P(reorder, takes_graphs_with_narrow_offsets) {
  const foreign_csr foreign{exec(), plain_csr<double, int, int>{3, {0, 3, 4}, {2, 0, 2, 0}, {1, 1, 1, 1}}};
  const auto pattern_of = [](any_csr_view matrix) {
    matrix.values = nullptr;
    matrix.value_type = type_id::none;
    return matrix;
  };
  EXPECT_TRUE(same_matrix(exec(), sort_rows(exec(), pattern_of(foreign)),
                          pattern_of(plain_csr<>{3, {0, 2, 3}, {0, 2, 0}}.view())));
  EXPECT_TRUE(same_matrix(exec(), transpose(exec(), pattern_of(foreign)),
                          pattern_of(plain_csr<>{2, {0, 2, 2, 3}, {0, 1, 0}}.view())));
}

TEST_P(reorder, sorts_but_cannot_transpose_a_trillion_columns) {
  const auto matrix = shuffled_rows<double, std::int64_t>({10, 500, 30000}, std::int64_t{1} << 40);
  const foreign_csr foreign{exec(), matrix};
  EXPECT_TRUE(same_matrix(exec(), sort_rows(exec(), foreign), triplets_of(matrix).canonical().view()));
  EXPECT_THAT([&] { transpose(exec(), foreign); },
              fails_with(error_kind::out_of_memory, "1099511627776 x 3"));
}

TEST_P(reorder, transposes_a_large_number_of_columns_past_32_bits) {
  constexpr std::int64_t high = std::int64_t{1} << 32;
  if (!on_gpu() || resource_of(cuda_executor{})->available() < 10 * high) GTEST_SKIP() << "needs a large GPU";
  const plain_csr<double, std::int64_t> matrix{
      high + 9, {0, 2, 5}, {5, high + 5, 5, 6, high + 5}, {1, 2, 3, 4, 5}};
  EXPECT_TRUE(
      same_matrix(exec(), transpose(exec(), transpose(exec(), foreign_csr{exec(), matrix})), matrix.view()));
  resource_of(cuda_executor{})->trim();
}

TEST_P(reorder, refuses_bad_triplets) {
  const auto building = [](const plain_triplets<>& triplets) { return [=] { build(exec(), triplets); }; };
  EXPECT_THAT(
      building({2, 3, {0, 2, 1}, {0, 1, 3}, {1, 1, 1}}),
      fails_with(error_kind::invalid_matrix, "triplet 1 (row 2, column 1) is outside a 2 x 3 matrix"));
  EXPECT_THAT(building({2, 3, {0}, {-1}, {1}}), fails_with(error_kind::invalid_matrix, "column -1"));
  EXPECT_THAT(building({2, 3, {}, {0}, {1}}), fails_with(error_kind::invalid_matrix, "row indices is null"));
  EXPECT_THAT(building({1000000000000, 3, {0}, {0}, {1}}), fails_with(error_kind::out_of_memory, "8.0 TB"));
  EXPECT_THAT(building({INT64_MAX, 3, {0}, {0}, {1}}), fails_with(error_kind::out_of_memory, "any memory"));
}

template <class Executor>
void expect_scratch_as_stated(Executor tracked, const any_csr_view& matrix) {
  const auto memory =
      std::make_shared<tracking_resource<typename Executor::memory_space>>(resource_of(tracked));
  tracked.memory = memory;
  const std::size_t size = bytes_of(matrix);
  const std::size_t transposed_size = size + static_cast<std::size_t>(8 * (matrix.cols - matrix.rows));
  sort_rows(tracked, matrix);
  EXPECT_LE(memory->peak_bytes(), size + sort_rows_scratch_bytes(tracked, matrix));
  EXPECT_LE(sort_rows_scratch_bytes(tracked, matrix), size + (size / 8));
  memory->reset_peak();
  transpose(tracked, matrix);
  EXPECT_LE(memory->peak_bytes(), transposed_size + transpose_scratch_bytes(tracked, matrix));
  EXPECT_LE(transpose_scratch_bytes(tracked, matrix), transposed_size + (size / 8));
  EXPECT_EQ(memory->bytes_in_use(), 0U);
}

TEST_P(reorder, holds_the_scratch_that_it_states) {
  const foreign_csr foreign{exec(), shuffled_rows<float>(std::vector<int>(2000, 500), 400000)};
  const any_csr sorted = sort_rows(exec(), foreign);
  for (const any_csr_view& matrix : {foreign.view(), sorted.view()}) {
    on_gpu() ? expect_scratch_as_stated(cuda_executor{}, matrix)
             : expect_scratch_as_stated(cpu_executor{.threads = 7}, matrix);
  }
}

TEST(typed_reorder, keeps_static_types) {
  const cpu_executor cpu;
  std::vector<int> rows{1, 0, 1};
  std::vector<int> columns{2, 1, 2};
  const std::vector<float> values{1, 2, 3};
  const csr_matrix<float> matrix =
      from_triplets(cpu, 2, 3, view<int>{rows.data(), 3}, view<int>{columns.data(), 3},
                    view<const float>{values.data(), 3});
  const csr_matrix<float> transposed = sort_rows(cpu, transpose(cpu, matrix));
  EXPECT_TRUE(
      same_matrix(cpu, transposed.erased(), plain_csr<float>{2, {0, 0, 1, 2}, {0, 1}, {2, 4}}.view()));
}

}  // namespace
}  // namespace rowmill::test
