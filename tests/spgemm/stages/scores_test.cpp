// Triangles, scores, relative thresholds and options that go by columns: their rules, on products small
// enough to do by hand, and then the ways in which they are cut.
#include <rowmill/sparse/plan.hpp>
#include <rowmill/sparse/select.hpp>
#include <rowmill/sparse/triple.hpp>
#include <rowmill/testing/tracked_executor.hpp>

#include <cmath>
#include <limits>

#include "support/brief.hpp"
#include "support/errors.hpp"
#include "support/executors.hpp"
#include "support/small_machine.hpp"
#include "support/suggested_limit.hpp"
#include "support/uploaded_case.hpp"

namespace rowmill::test {
namespace {

/// The zeros are not stored.
host_matrix from_table(const std::vector<std::vector<double>>& table, type_id type = type_id::float64) {
  row_entries rows;
  for (const auto& numbers : table) {
    auto& row = rows.emplace_back();
    for (std::int64_t column = 0; column < std::ssize(numbers); ++column) {
      if (numbers[column] != 0) row.emplace_back(column, numbers[column]);
    }
  }
  return from_rows(std::ssize(table.front()), rows, type);
}

class scores : public on_each_executor {
 protected:
  /// Of the rows of `x`, each with each.
  static host_matrix pairs(const host_matrix& x, multiply_options options) {
    options.transpose_b = true;
    return result_on(exec(), {x, x, options});
  }

  /// What the options leave of a matrix.
  static host_matrix thinned(const host_matrix& c, const multiply_options& options) {
    return result_on(exec(), {identity(c.rows, c.value_type()), c, options});
  }

  /// Whole, streamed and counted.
  static void expect_reference(const product_case& product, const spgemm::context& bounds = {}) {
    const host_matrix expected = reference_result(product);
    const uploaded_case given{exec(), product};
    product_size size;
    const any_csr c = multiply_within(bounds, exec(), given.a, given.b, given.options, &size);
    EXPECT_TRUE(same_bits(download_result(exec(), c), expected));
    EXPECT_EQ(size.products, estimate(exec(), given.a, given.b).products);
    joined_blocks blocks{exec()};
    multiply_in_blocks_within(bounds, exec(), given.a, given.b, std::ref(blocks), given.options);
    EXPECT_TRUE(same_bits(blocks.whole, expected));
    const product_size guess = estimate_within(bounds, exec(), given.a, given.b, given.options);
    const bool exact = !product.options.threshold && product.options.score == score_kind::dot;
    EXPECT_TRUE(exact ? guess.nnz == size.nnz : guess.upper_bound && guess.nnz >= size.nnz);
  }
};
class large_scores : public scores {};
ROWMILL_TEST_ON_EACH_EXECUTOR(scores);
ROWMILL_TEST_ON_EACH_EXECUTOR(large_scores);

using enum triangle_kind;
using enum score_kind;

TEST_P(scores, a_triangle_has_the_diagonal_in_any_shape) {
  const host_matrix wide = from_table({{1, 2, 3}, {4, 5, 6}});
  EXPECT_TRUE(same_bits(thinned(wide, {.triangle = upper}), from_table({{1, 2, 3}, {0, 5, 6}})));
  EXPECT_TRUE(same_bits(thinned(wide, {.triangle = lower}), from_table({{1, 0, 0}, {4, 5, 0}})));
  EXPECT_TRUE(same_bits(thinned(reference_transpose(wide), {.drop_diagonal = true, .triangle = upper}),
                        from_table({{0, 4}, {0, 0}, {0, 0}})));
}

TEST_P(scores, formulas) {
  for (const type_id type : {type_id::float32, type_id::float64}) {
    EXPECT_TRUE(same_bits(pairs(from_table({{3, 4, 0}, {0, 2, 0}, {0, 0, -1}}, type), {.score = cosine}),
                          from_table({{1, 0.8, 0}, {0.8, 1, 0}, {0, 0, 1}}, type)));
    EXPECT_TRUE(same_bits(pairs(from_table({{1, 1, 1, 0}, {0, 0, 1, 1}}, type), {.score = jaccard}),
                          from_table({{1, 0.25}, {0.25, 1}}, type)));
    // The first row and the last have a correlation of −1, but share no column.
    EXPECT_TRUE(
        same_bits(pairs(from_table({{1, 1, 0, 0}, {1, 1, 3, 3}, {0, 0, 2, 2}}, type), {.score = pearson}),
                  from_table({{1, -1, 0}, {-1, 1, 1}, {0, 1, 1}}, type)));
  }
}

TEST_P(scores, a_zero_norm_or_variance_gives_no_entry) {
  const host_matrix stored_zero = from_rows(2, {{{0, 0}}, {{0, 2}}});
  for (const score_kind score : {cosine, jaccard, pearson})
    EXPECT_EQ(pairs(stored_zero, {.score = score}).offsets, (std::vector<std::int64_t>{0, 0, 1}));
  // The mean of these three is not 0.1.
  EXPECT_EQ(pairs(from_table({{0.1, 0.1, 0.1}, {1, 2, 0}}), {.score = pearson}).nnz(), 1);
  const host_matrix empty = from_rows(2, {{}, {}});
  EXPECT_EQ(result_on(exec(), {empty, identity(2), {.beta = 0, .score = cosine}, identity(2)}).nnz(), 0);
}

TEST_P(scores, a_score_is_of_whole_operands_and_comes_before_top_k) {
  const host_matrix x = from_table({{3, 4}, {0, 2}, {100, 0}});
  EXPECT_TRUE(same_bits(pairs(x, {.drop_diagonal = true, .top_k = 1, .triangle = upper, .score = cosine}),
                        from_table({{0, 0.8, 0}, {0, 0, 0}, {0, 0, 0}})));
}

TEST_P(scores, a_relative_threshold_is_of_what_is_left_and_skips_nan) {
  const double not_a_number = std::numeric_limits<double>::quiet_NaN();
  const host_matrix c = from_table({{100, 8, 4, 5}, {not_a_number, 0, 1, 3}, {-1, -2, 0, -8}});
  EXPECT_TRUE(
      same_bits(thinned(c, {.drop_diagonal = true, .threshold = 0.5, .relative_to = measure_kind::max}),
                from_table({{0, 8, 0, 5}, {0, 0, 0, 3}, {0, 0, 0, 0}})));
  EXPECT_TRUE(same_bits(thinned(c, {.threshold = 0.25, .relative_to = measure_kind::sum}),
                        from_table({{100, 0, 0, 0}, {0, 0, 0, 3}, {-1, -2, 0, 0}})));
}

TEST_P(scores, a_sum_is_taken_before_top_k_and_does_not_wrap) {
  const multiply_options options{.threshold = 0.3, .top_k = 2, .relative_to = measure_kind::sum};
  const host_matrix c = from_table({{0x1p62, 0x1p61, 0x1p61, 0x1p61}}, type_id::int64);
  EXPECT_EQ(thinned(c, options).columns, std::vector<std::int64_t>{0});
}

TEST_P(scores, by_columns_a_tie_goes_to_the_lower_row) {
  const host_matrix c = from_table({{1, 5, 0}, {2, 5, 0}, {2, 1, -1}});
  EXPECT_TRUE(same_bits(thinned(c, {.top_k = 1, .per = axis_kind::column}),
                        from_table({{0, 5, 0}, {2, 0, 0}, {0, 0, -1}})));
  const host_matrix tall = from_table({{1}, {3}, {2}});
  EXPECT_TRUE(same_bits(thinned(tall, {.top_k = 2, .per = axis_kind::column}), from_table({{0}, {3}, {2}})));
  EXPECT_TRUE(
      same_bits(thinned(tall, {.threshold = 0.7, .relative_to = measure_kind::max, .per = axis_kind::column}),
                from_table({{0}, {3}, {0}})));
}

TEST_P(scores, every_pass_in_strips) {
  const host_matrix a = random_matrix(40, 30, 8, type_id::float32);
  const host_matrix b = random_matrix(30, 150, 120, type_id::float32);
  expect_reference({a, b, {.triangle = upper}}, {.rows = 16, .always_strips = true});
  expect_reference({a,
                    b,
                    {.threshold = 0.01,
                     .top_k = 5,
                     .triangle = lower,
                     .score = pearson,
                     .relative_to = measure_kind::sum,
                     .per = axis_kind::column}},
                   {.rows = 64, .always_strips = true});
}

TEST_P(scores, a_row_that_threads_share_is_halved) {
  const host_matrix b = random_matrix(20'000, std::vector<std::int64_t>(40, 5000));
  for (const triangle_kind half : {upper, lower}) {
    std::vector<std::int64_t> lengths(10'001);
    lengths.back() = 40;
    expect_reference({random_matrix(40, lengths), b, {.drop_diagonal = true, .triangle = half}});
  }
}

/// The CPU thins such rows as it makes them, and with little room does so in many blocks.
TEST_P(scores, many_long_rows_that_lose_most_entries) {
  const host_matrix a = random_matrix(150, 100, 6);
  const host_matrix b = random_matrix(100, 200, 60);
  for (const multiply_options& options : std::vector<multiply_options>{
           {.drop_diagonal = true, .top_k = 40},
           {.threshold = 0.01, .top_k = 50, .relative_to = measure_kind::sum},
           {.threshold = -0.5, .triangle = lower, .score = cosine, .relative_to = measure_kind::max},
           {.drop_zeros = true, .top_k = 5, .triangle = upper, .per = axis_kind::column}}) {
    expect_reference({a, b, options});
    expect_reference({a, b, options}, {.c_entries = on_gpu() ? 4000 : 400});
  }
}

TEST_P(scores, top_k_of_rows_that_are_too_long_to_settle_at_once) {
  const host_matrix distinct = random_matrix(9000, {9000, 2049, 2048, 0, 5000});
  for (const std::int64_t k : {1100, 2048, 8000}) {
    expect_reference({identity(5), distinct, {.top_k = k}});
    expect_reference({identity(2), all_ones(2, 9000), {.top_k = k}});
  }
}

TEST_P(scores, top_k_tells_apart_values_that_differ_in_their_last_bits) {
  for (const type_id type : {type_id::float64, type_id::int64}) {
    const double step = type == type_id::int64 ? 1 : 0x1p-52;
    row_entries rows;
    for (const int length : {3, 17, 32, 33, 300, 1024, 1025, 11'264, is_brief() ? 11'265 : 30'001}) {
      auto& row = rows.emplace_back();
      for (int column = 0; column < length; ++column)
        row.emplace_back(column, 1 + (step * (column * 7919 % 97)));
    }
    const host_matrix c = from_rows(30'001, rows, type);
    for (const std::int64_t k : {1, 10, 400})
      expect_reference({identity(c.rows, type), c, {.drop_diagonal = k == 10, .top_k = k}});
  }
}

TEST_P(scores, top_k_tells_apart_scores_that_crowd_around_a_power_of_two) {
  // The row (1, 0, 0, 0) has the cosine 1/2 with (1, 1, 1, 1), and Jaccard's score 1/4.
  for (const auto& [type, step] :
       {std::pair{type_id::float64, 0x1p-33}, {type_id::float64, 0x1p-25}, {type_id::float32, 0x1p-23}}) {
    row_entries lines(4);
    constexpr int count = 1500;
    for (int column = 0; column < count; ++column) {
      for (int at = 0; at < 3; ++at) lines[at].emplace_back(column, 1);
      lines[3].emplace_back(column, 1 + (step * ((column * 7919 % count) - 200)));
    }
    const host_matrix a = from_rows(4, {{{0, 1}}, {{0, -1}}, {{0, 3}, {1, 1}}}, type);
    for (const score_kind score : {cosine, score_kind::jaccard}) {
      for (const std::int64_t k : {199, 202, 1299})
        expect_reference(
            {a, from_rows(count, lines, type), {.top_k = k, .score = score, .smallest = k == 1299}});
    }
  }
}

TEST_P(scores, plans_and_triple_products_take_a_triangle_but_no_score) {
  const host_matrix x = random_matrix(30, 30, 8);
  const any_csr a = upload(exec(), x);
  any_multiply_plan plan{exec(), a, a, type_id::float64, {.triangle = lower}};
  any_csr c = plan.make_result();
  plan.run(values_of(a.view()), values_of(a.view()), values_of(c));
  EXPECT_TRUE(same_bits(download(exec(), c), reference_result({x, x, {.triangle = lower}})));
  const multiply_options options{.threshold = 0.1, .triangle = upper, .relative_to = measure_kind::max};
  EXPECT_TRUE(same_bits(download(exec(), triple_product(exec(), a, a, a, options)),
                        reference_result({x, reference_product(x, x), options})));

  const auto refuses = [](const char* text) { return fails_with(error_kind::invalid_argument, text); };
  EXPECT_THAT([&] { return any_multiply_plan(exec(), a, a, type_id::float64, {.score = cosine}).size(); },
              refuses("a plan cannot take score"));
  EXPECT_THAT([&] { triple_product(exec(), a, a, {.score = cosine}); }, refuses("cannot take score"));
  EXPECT_THAT(([&] { triple_product(exec(), a, a, {.top_k = 1, .per = axis_kind::column}); }),
              refuses("cannot take per column"));
}

/// The result is too large to wait in the workspace, and on a GPU there is work enough for strips.
TEST_P(large_scores, a_triangle_is_the_half_of_the_whole_within_the_bound) {
  constexpr std::int64_t size = 3000;
  constexpr std::size_t available = 100'000'000;
  const std::int64_t inner = on_gpu() ? 64 : 8;
  const any_csr x = upload(exec(), with_random_values(all_ones(size, inner), type_id::float64));
  const any_csr whole = multiply(exec(), x, x, {.transpose_b = true});
  for (const triangle_kind half : {upper, lower}) {
    const tracked_executor tracked{on_small_machine(exec(), available)};
    const any_csr c = multiply(tracked.exec(), x, x, {.transpose_b = true, .triangle = half});
    EXPECT_LE(tracked.peak_bytes(), (bytes_of(c) / 4 * 5) + (3 * bytes_of(x)) + 16'000'000 + (available / 8));
    const any_csr expected = half == upper ? upper_triangle(exec(), whole) : lower_triangle(exec(), whole);
    EXPECT_TRUE(same_bits(download(exec(), c), download(exec(), expected)));
  }
}

TEST_P(large_scores, by_columns_the_unpruned_product_is_never_held) {
  const any_csr x = upload(exec(), with_random_values(all_ones(2000, 2), type_id::float64));
  multiply_options options{.transpose_b = true, .top_k = 3, .per = axis_kind::column};
  options.memory_limit =
      2 * suggested_limit(options, [&](const multiply_options& tried) { multiply(exec(), x, x, tried); });
  EXPECT_LT(options.memory_limit, 4'000'000);
  const tracked_executor tracked{exec()};
  const any_csr c = multiply(tracked.exec(), x, x, options);
  EXPECT_EQ(c.view().nnz, 6000);
  EXPECT_LE(tracked.peak_bytes(), options.memory_limit + bytes_of(c));
}

}  // namespace
}  // namespace rowmill::test
