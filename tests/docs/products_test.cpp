// The C++ of the README and of the pages on products, plans, matrices and files. test_snippets.py holds the
// pages to this text.
#include <rowmill/io/read.hpp>
#include <rowmill/io/write.hpp>
#include <rowmill/sparse/bsr_convert.hpp>
#include <rowmill/sparse/bsr_plan.hpp>
#include <rowmill/sparse/check.hpp>
#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/multiply_dense.hpp>
#include <rowmill/sparse/neighbours.hpp>
#include <rowmill/sparse/plan.hpp>
#include <rowmill/sparse/prepared_matrix.hpp>
#include <rowmill/sparse/random.hpp>
#include <rowmill/sparse/top_k.hpp>
#include <rowmill/sparse/triple.hpp>
#include <rowmill/testing/compare.hpp>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "support/executors.hpp"

#include "support/temporary_folder.hpp"

namespace {

using rowmill::test::matrices_equal;

/// Runs in a folder of its own, which has the files that the manual reads.
class manual_of_products : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::current_path(folder_.path);
    for (const char* file : {"a.mtx", "a.mtx.gz", "b.npz"}) rowmill::write_matrix(file, example(1));
  }
  void TearDown() override { std::filesystem::current_path(before_); }

  [[nodiscard]] rowmill::csr_matrix<double> example(std::uint64_t seed) const {
    return rowmill::random_csr<double>(exec, 40, 40, 0.2, seed);
  }

  const rowmill::cpu_executor exec{};

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  rowmill::test::temporary_folder folder_;
};

class manual_of_products_on_gpu : public manual_of_products {
 protected:
  void SetUp() override {
    manual_of_products::SetUp();
    rowmill::test::require_gpu();
  }
};

TEST_F(manual_of_products_on_gpu, multiplies_whole_and_in_blocks) {
  rowmill::cuda_executor gpu{};
  auto a = rowmill::copy_to(gpu, rowmill::read_matrix<double>("a.mtx"));
  auto c = rowmill::multiply(gpu, a, a);
  auto gram = rowmill::multiply(gpu, a, a, {.transpose_b = true});
  auto on_host = rowmill::copy_to_host(gpu, c);
  EXPECT_TRUE(matrices_equal(on_host, rowmill::multiply(exec, example(1), example(1))));
  EXPECT_EQ(gram.rows(), 40);

  std::int64_t saved = 0;
  const auto save = [&](std::int64_t /*first_row*/, const auto& block) { saved += block.nnz(); };
  const auto& b = a;
  rowmill::multiply_in_blocks(
      gpu, a, b,
      [&](std::int64_t first_row, auto block) { save(first_row, rowmill::copy_to_host(gpu, block)); },
      {.memory_limit = 512'000'000});
  EXPECT_EQ(saved, c.nnz());
}

TEST_F(manual_of_products, makes_dense_results) {
  const auto x = example(1);
  const auto &a = x, &b = x;
  auto gram = rowmill::multiply_dense(exec, x, x, {.transpose_a = true});
  rowmill::multiply_dense(exec, a, b, gram.view(), {.alpha = 2});
  EXPECT_TRUE(matrices_equal(rowmill::from_dense(exec, gram), rowmill::multiply(exec, a, b, {.alpha = 2})));
}

TEST_F(manual_of_products, takes_options) {
  const auto a = example(1);
  const auto b = example(2);
  const auto d = example(3);
  const auto &lengths = a, &x = a, &l = a, &g = a;
  auto sum = rowmill::multiply(exec, a, b, {.alpha = 2, .beta = 3, .add = d});
  auto paths = rowmill::multiply(exec, lengths, lengths, {.semiring = rowmill::semiring_kind::min_plus});
  auto nearest = rowmill::multiply(exec, x, x, {.transpose_b = true, .drop_diagonal = true, .top_k = 10});

  auto shared = rowmill::count_terms(exec, l, l, {.transpose_b = true, .mask = l});
  auto reach = rowmill::multiply_patterns(exec, g, g);
  EXPECT_GT(sum.nnz(), rowmill::estimate(exec, a, b).nnz);
  EXPECT_EQ(paths.nnz(), reach.nnz());
  EXPECT_EQ(nearest.nnz(), 400);
  EXPECT_LE(shared.nnz(), l.nnz());
}

TEST_F(manual_of_products, searches_a_prepared_matrix) {
  const auto documents = example(1);
  const auto& query = documents;
  const rowmill::prepared_matrix corpus{exec, documents};
  const rowmill::multiply_options cosine{.transpose_b = true, .score = rowmill::score_kind::cosine};
  const auto best = rowmill::top_k(exec, query, corpus, 10, cosine);
  EXPECT_EQ(best.indices()(0, 0), 0);
  EXPECT_EQ(best.scores()(0, 0), 1.0);
}

TEST_F(manual_of_products, reports_progress_sizes_and_memory) {
  const auto a = example(1);
  const auto b = example(2);
  {
    double shown = 0;
    const bool interrupted = false;
    const auto show = [&](double done) { shown = done; };
    const auto report = [&](double done) {
      show(done);
      return !interrupted;
    };
    auto c = rowmill::multiply(exec, a, b, {.progress = report});
    EXPECT_EQ(shown, 1);
  }
  {
    rowmill::product_size size = rowmill::estimate(exec, a, b);
    auto c = rowmill::multiply(exec, a, b, {}, &size);
    EXPECT_EQ(size.nnz, c.nnz());
  }
  auto tracker =
      std::make_shared<rowmill::tracking_resource<rowmill::host_memory>>(rowmill::default_host_resource());
  auto c = rowmill::multiply(rowmill::cpu_executor{.memory = tracker}, a, b);
  std::size_t peak = tracker->peak_bytes();
  EXPECT_GE(peak, rowmill::bytes_of(c.erased()));
}

TEST_F(manual_of_products, takes_foreign_arrays) {
  const std::int64_t m = 2;
  const std::int64_t nnz = 3;
  const std::array<int, 3> held_offsets{0, 2, 3};
  const std::array<int, 3> held_columns{0, 1, 1};
  const std::array<double, 3> held_values{1, 2, 3};
  {
    const int* indptr = held_offsets.data();
    const int* indices = held_columns.data();
    const double* data = held_values.data();
    rowmill::any_csr_view a{.rows = m,
                            .cols = m,
                            .nnz = nnz,
                            .offsets = indptr,
                            .columns = indices,
                            .values = data,
                            .offset_type = rowmill::type_id::int32,
                            .column_type = rowmill::type_id::int32,
                            .value_type = rowmill::type_id::float64,
                            .memory = rowmill::memory_kind::host};
    a.known = rowmill::check(exec, a);
    rowmill::any_csr c = rowmill::multiply(exec, a, a);
    EXPECT_EQ(static_cast<double*>(c.values())[1], 8);
  }
  const std::int64_t rows = m;
  const std::int64_t cols = m;
  const int* offsets = held_offsets.data();
  const int* columns = held_columns.data();
  const double* values = held_values.data();
  rowmill::csr_view<double, int, rowmill::host_memory, int> a{{cols, {offsets, rows + 1}, {columns, nnz}},
                                                              {values, nnz}};
  EXPECT_EQ(rowmill::multiply(exec, a, a).values()[1], 8);
}

TEST_F(manual_of_products, builds_a_matrix) {
  const auto& cpu = exec;
  const std::int64_t m = 1;
  const std::int64_t n = 5;
  const std::int64_t nnz = 1;
  rowmill::csr_arrays<double> arrays{
      .cols = n, .offsets = {cpu, m + 1}, .columns = {cpu, nnz}, .values = {cpu, nnz}};

  arrays.offsets.view()[1] = nnz;

  auto a = rowmill::check(cpu, std::move(arrays));
  EXPECT_EQ(a.graph().known(), rowmill::structure::sorted);
}

TEST_F(manual_of_products, plans) {
  const auto a = example(1);
  const auto b = example(2);
  const auto d = example(3);
  {
    const rowmill::multiply_options options{};
    rowmill::multiply_plan<double> plan{exec, a.graph(), b.graph(), options};
    auto c = plan.make_result();
    plan.run(a.values(), b.values(), c.values());
    EXPECT_TRUE(matrices_equal(c.view(exec), rowmill::multiply(exec, a, b)));
  }
  rowmill::multiply_plan<double> plan{exec, a.graph(), b.graph(), {.add = d.graph()}};
  auto c = plan.make_result();
  plan.run(a.values(), b.values(), c.values(), {.alpha = 2, .beta = 3, .add = d.values()});
  plan.run(a, b, c, {.alpha = 2, .beta = 3, .add = d});
  EXPECT_TRUE(matrices_equal(c.view(exec), rowmill::multiply(exec, a, b, {.alpha = 2, .beta = 3, .add = d})));
}

TEST_F(manual_of_products, forms_triple_products) {
  const auto r = example(1);
  const auto a = example(2);
  const auto p = example(3);
  auto coarse = rowmill::triple_product(exec, r, a, p);
  auto galerkin = rowmill::triple_product(exec, a, p);

  rowmill::triple_product_plan<double> plan{exec, a.graph(), p.graph()};
  auto c = plan.make_result();
  plan.run(a.values(), p.values(), c.values());
  EXPECT_TRUE(matrices_equal(coarse, rowmill::multiply(exec, r, rowmill::multiply(exec, a, p))));
  EXPECT_TRUE(matrices_equal(c.view(exec), galerkin));
}

TEST_F(manual_of_products, finds_neighbours) {
  const auto documents = example(1);
  const auto& queries = documents;
  std::array<bool, 40> in_stock{};
  in_stock[7] = true;
  const rowmill::prepared_matrix index{exec, documents};
  const auto best = rowmill::nearest(exec, queries, index, 3, {.metric = rowmill::metric_kind::cosine});
  const auto graph = rowmill::within(exec, std::nullopt, documents, 2.5, {.allow = in_stock});
  EXPECT_EQ(best.indices()(5, 0), 5);
  EXPECT_GT(graph.nnz(), 0);
  EXPECT_LT(graph.nnz(), 40);
}

TEST_F(manual_of_products, reads_and_writes) {
  auto a = rowmill::read_matrix<double>("a.mtx.gz");
  auto b = rowmill::read_matrix<float, std::int64_t>("b.npz");
  rowmill::any_csr any = rowmill::read_matrix("a.mtx.gz");
  rowmill::write_matrix("a.npz", a, {.compress = true});
  EXPECT_TRUE(matrices_equal(rowmill::read_matrix<double>("a.npz"), example(1)));
  EXPECT_EQ(b.nnz(), any.view().nnz);
}

}  // namespace
