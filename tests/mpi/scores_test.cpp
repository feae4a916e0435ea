// Scores, the options that are vectors, and rankings have one process's bits.
#include <rowmill/mpi/multiply.hpp>
#include <rowmill/mpi/top_k.hpp>
#include <rowmill/testing/tracked_executor.hpp>

#include <vector>

#include "cases.hpp"

namespace rowmill::test {
namespace {

class scores_on_ranks : public product_on_ranks {
 protected:
  /// Holds the product to the reference, and the ranking to one process's. `is_limited` takes the least limit
  /// named.
  void expect_as_one_process(const product_case& product, unsigned pattern, bool is_limited) {
    split_case parts = split_all(product, pattern);
    std::vector<buffer> vectors;
    upload_vectors(exec(), product, parts.options, vectors);
    const any_csr mask = upload(exec(), product.mask.value_or(host_matrix{}));
    multiply_options whole = parts.options;
    if (product.mask) whole.mask = mask;
    const std::int64_t k = product.options.top_k.value_or(4);
    const auto limit_for = [&](const auto& call) {
      if (!is_limited) return;
      parts.options.memory_limit = limit_that_would_do([&](std::size_t tiny) {
        parts.options.memory_limit = tiny;
        call();
      });
    };

    const host_matrix expected = reference_result(product);
    limit_for([&] { mpi::multiply(exec(), parts.a, parts.b, parts.options); });
    const tracked_executor tracked{exec()};
    const auto c = mpi::multiply(tracked.exec(), parts.a, parts.b, parts.options);
    EXPECT_TRUE(!is_limited || tracked.peak_bytes() <= parts.options.memory_limit + bytes_of(c.local()));
    expect_same_bits(c, expected);
    EXPECT_GE(mpi::estimate(exec(), parts.a, parts.b, parts.options).nnz, expected.nnz());

    const any_top_k_result alone =
        top_k(exec(), upload(exec(), product.a), upload(exec(), product.b), k, whole);
    limit_for([&] { mpi::top_k(exec(), parts.a, parts.b, k, parts.options); });
    const auto [partition, best] = mpi::top_k(exec(), parts.a, parts.b, k, parts.options);
    EXPECT_EQ(partition, c.partition());
    const auto own_words = [&, first = c.first_row() * k, count = c.local().rows * k](const buffer& all) {
      const std::vector<std::int64_t> words = on_host<std::int64_t>(exec(), all);
      return std::vector(words.begin() + first, words.begin() + first + count);
    };
    EXPECT_EQ(on_host<std::int64_t>(exec(), best.indices), own_words(alone.indices));
    EXPECT_EQ(on_host<std::int64_t>(exec(), best.scores), own_words(alone.scores));
  }
};
ROWMILL_TEST_ON_EACH_EXECUTOR(scores_on_ranks);

TEST_P(scores_on_ranks, are_those_of_whole_lines) {
  using enum score_kind;
  const std::vector<std::pair<multiply_options, unsigned>> cases{
      {{.score = cosine}, 0},
      {{.transpose_b = true, .drop_diagonal = true, .top_k = 3, .score = cosine}, 4},
      {{.transpose_a = true, .threshold = 0.05, .triangle = triangle_kind::upper, .score = jaccard}, 0},
      {{.transpose_b = true, .drop_diagonal = true, .top_k = 20, .score = pearson},
       0},  // With unshared pairs.
      {{.threshold = -0.1, .score = pearson}, 2},
      {{.transpose_a = true, .transpose_b = true, .top_k = 5, .score = dice, .smallest = true, .shrink = 2},
       6},
      {{.threshold = 0.5, .score = tversky, .relative_to = measure_kind::max, .tversky_alpha = 0.25}, 0},
      {{.transpose_b = true, .top_k = 40}, 2},
  };
  unsigned splits = 0;
  for (const auto& [options, extras] : cases) {
    SCOPED_TRACE(splits);
    for (const bool is_limited : {false, true})
      expect_as_one_process(case_of(options, type_id::float64, extras), splits, is_limited);
    ++splits;
  }
  expect_as_one_process({all_ones(3, 0), all_ones(0, 2), {.score = cosine}}, 0, false);
}

TEST_P(scores_on_ranks, take_whole_vectors) {
  for (const score_kind score : {score_kind::dot, score_kind::cosine}) {
    product_case product = case_of({.top_k = 6, .score = score, .shrink = 0.5});
    for (int row = 0; row < 23; ++row) product.row_scale.push_back(1 + row);
    for (int column = 0; column < 31; ++column) {
      product.column_scale.push_back(40 - column);
      product.allow.push_back(column % 3 != 0 ? 1 : 0);
    }
    for (const bool is_limited : {false, true}) expect_as_one_process(product, 1, is_limited);
  }
}

TEST_P(scores_on_ranks, a_ranking_is_typed_and_agreed_on) {
  const cpu_executor cpu{.threads = 1};
  const host_matrix own = own_rows(all_ones(6, 2), even(6));
  const mpi::distributed_csr<double, std::int32_t> items{
      mpi::any_distributed_csr{comm, cpu, upload(cpu, own)}};

  const auto best = mpi::top_k(cpu, items, items, 10, {.transpose_b = true, .score = score_kind::cosine});

  EXPECT_EQ(best.local.indices().extent(0), own.rows);
  EXPECT_EQ(std::pair(best.local.indices()(0, 5), best.local.indices()(0, 6)),
            (std::pair<std::int64_t, std::int64_t>{5, -1}));
  EXPECT_EQ(best.local.scores()(0, 5), 1);
  if (comm.size() > 1) {
    expect_refusal(error_kind::invalid_argument, "the same top_k",
                   [&] { mpi::top_k(cpu, items, items, is_last_rank() ? 2 : 3, {.transpose_b = true}); });
  }
}

}  // namespace
}  // namespace rowmill::test
