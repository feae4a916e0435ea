#include <gmock/gmock.h>

#include <rowmill/sparse/neighbours.hpp>
#include <rowmill/sparse/prepared_matrix.hpp>

#include <cmath>
#include <map>
#include <random>

#include "spgemm/method.hpp"
#include "support/errors.hpp"
#include "support/executors.hpp"
#include "support/uploaded_case.hpp"

namespace rowmill::test {
namespace {

class searches : public on_each_executor {};
ROWMILL_TEST_ON_EACH_EXECUTOR(searches);

constexpr spgemm::context always_searches{.always_searches = true};

enum class values_like { ones, weights, either_sign };

/// Low features are common enough for dense segments, and light enough to be skipped.
host_matrix documents(std::int64_t count, std::int64_t width, std::uint64_t length, values_like kind,
                      type_id type, std::uint64_t seed) {
  std::mt19937_64 random{seed};
  std::uniform_real_distribution<double> uniform;
  row_entries made(count);
  for (auto& row : made) {
    std::map<std::int64_t, double> drawn;
    for (auto left = random() % (2 * length); left > 0; --left) {
      const double feature = std::pow(static_cast<double>(width), uniform(random));
      const double weight = std::log(feature + 0.1) *
                            (kind == values_like::weights ? 1 + uniform(random) : uniform(random) - 0.4);
      drawn[static_cast<std::int64_t>(feature) - 1] = kind == values_like::ones ? 1 : weight;
    }
    row.assign(drawn.begin(), drawn.end());
  }
  return from_rows(width, made, type);
}

/// The search must offer itself, and give the bits of the other methods, which the seeded cases hold to the
/// reference.
void expect_same_when_searched(const any_executor& exec, const product_case& product) {
  const uploaded_case given{exec, product};
  const spgemm::problem prob = spgemm::pose(exec, {given.a.view(), given.b.view()}, given.options,
                                            spgemm::goal::result, always_searches);
  spgemm::budget memory{exec};
  spgemm::job work{prob, memory, spgemm::prepare(exec, prob)};
  ASSERT_TRUE(spgemm::offer_search(work));
  EXPECT_TRUE(
      same_bits(download(exec, multiply_within(always_searches, exec, given.a, given.b, given.options)),
                result_on(exec, product)));
}

void try_all_options(const any_executor& exec, const host_matrix& queries, const host_matrix& points) {
  using enum score_kind;
  const std::vector<multiply_options> choices{
      {.top_k = 1},
      {.alpha = 0.3, .drop_diagonal = true, .top_k = 300},
      {.threshold = 0.4, .top_k = 10, .score = cosine},
      {.drop_zeros = true, .top_k = 40, .score = cosine, .shrink = 5},
      {.threshold = -0.1, .top_k = 7, .score = jaccard},
      {.top_k = 10, .score = tversky, .shrink = 1, .tversky_alpha = 0.4, .tversky_beta = 0.9},
      {.alpha = 3, .top_k = 10, .shrink = 0.5}};
  for (std::size_t choice = 0; choice < choices.size(); ++choice) {
    SCOPED_TRACE(choice);
    product_case product{queries, points, choices[choice]};
    product.options.transpose_b = true;
    for (std::int64_t row = 0; choice >= 3 && row < queries.rows; ++row)
      product.row_scale.push_back(0.5 + static_cast<double>(row % 7));
    for (std::int64_t column = 0; column < points.rows; ++column) {
      if (choice % 3 == 2) product.allow.push_back(column % 3 == 0 ? 0 : 1);
      if (choice == 3 || choice == 6) product.column_scale.push_back(0.3 + static_cast<double>(column % 11));
    }
    if (choice == 0) {
      product.mask = random_matrix(queries.rows, points.rows, points.rows / 2);
      product.options.complement_mask = true;
    }
    expect_same_when_searched(exec, product);
  }
}

TEST_P(searches, change_no_bit_across_tiles) {
  for (const auto& [kind, type] :
       {std::pair{values_like::ones, type_id::float32}, std::pair{values_like::weights, type_id::float32},
        std::pair{values_like::either_sign, type_id::float64}})
    try_all_options(exec(), documents(12, 500, 6, kind, type, 1), documents(35'000, 500, 4, kind, type, 2));
}

TEST_P(searches, change_no_bit_of_short_or_long_rows) {
  constexpr values_like kind = values_like::either_sign;
  try_all_options(exec(), documents(12, 9000, 2, kind, type_id::float32, 3),
                  documents(400, 9000, 2, kind, type_id::float32, 4));
  try_all_options(exec(), documents(5, 9000, 900, kind, type_id::float32, 5),
                  documents(350, 9000, 200, kind, type_id::float32, 6));
}

TEST(searches_on_the_cpu, change_no_bit_at_any_vector_level) {
  const host_matrix points = documents(3000, 100, 9, values_like::weights, type_id::float32, 7);
  for (const vector_level level : {vector_level::baseline, vector_level::avx2}) {
    const cpu_executor exec{.vectors = level};
    try_all_options(exec, documents(9, 100, 9, values_like::weights, type_id::float32, 8), points);
    const auto within_reach = [&](const cpu_executor& on) {
      return download(
          on, within(on, std::nullopt, upload(on, points).view(), 4, {.metric = metric_kind::manhattan}));
    };
    EXPECT_TRUE(same_bits(within_reach(exec), within_reach({})));
  }
}

TEST_P(searches, give_the_same_distances_on_each_executor) {
  const host_matrix points = documents(9000, 300, 5, values_like::either_sign, type_id::float32, 9);
  const host_matrix queries = documents(6, 300, 5, values_like::either_sign, type_id::float32, 10);
  for (int number = 0; number < std::ssize(choices_of<metric_kind>); ++number) {
    const neighbour_options options{.metric = static_cast<metric_kind>(number)};
    const double radius = options.metric <= metric_kind::manhattan ? 5 : 1;
    const any_prepared_matrix index{exec(), upload(exec(), points)};
    const cpu_executor serial{.threads = 1};
    const host_matrix expected = download(
        serial, within(serial, upload(serial, queries), upload(serial, points).view(), radius, options));
    EXPECT_GT(expected.nnz(), 100);
    EXPECT_TRUE(same_bits(download(exec(), within(exec(), upload(exec(), queries), index, radius, options)),
                          expected));
    const std::size_t bytes = index.bytes();
    EXPECT_EQ(nearest(exec(), upload(exec(), queries), index, 300, options).k, 300);
    EXPECT_EQ(index.bytes(), bytes);
  }
}

TEST(neighbours, take_typed_matrices_and_vectors) {
  const cpu_executor cpu;
  const csr_matrix<double> points{upload(cpu, from_rows(2, {{{0, 3}}, {{1, 4}}, {{0, 3}, {1, 1}}}))};
  const std::vector<std::uint8_t> allow{1, 1, 0};
  const top_k_result<double> best = nearest(cpu, std::nullopt, points, 1, {.allow = allow});
  EXPECT_THAT(std::vector(best.indices().data(), best.indices().data() + 3), testing::ElementsAre(1, 0, 0));
  EXPECT_THAT(std::vector(best.scores().data(), best.scores().data() + 3), testing::ElementsAre(5, 5, 1));
  EXPECT_EQ(within(cpu, points, points, 1).nnz(), 5);
  EXPECT_THAT([&] { return nearest(cpu, points, points, 4); },
              fails_with(error_kind::invalid_argument, "only 3 points"));
}

}  // namespace
}  // namespace rowmill::test
