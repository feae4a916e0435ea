// The typed calls of sparse algebra, and what Python never passes them. tests/python holds the same kernels
// to SciPy, NumPy and PyTorch.
#include <rowmill/sparse/dense_operands.hpp>
#include <rowmill/sparse/elementwise.hpp>
#include <rowmill/sparse/gradients.hpp>
#include <rowmill/sparse/reduce.hpp>
#include <rowmill/sparse/select_entries.hpp>
#include <rowmill/sparse/stack.hpp>

#include <array>
#include <vector>

#include "sparse/matrices.hpp"
#include "support/brief.hpp"
#include "support/errors.hpp"
#include "support/executors.hpp"
#include "support/products.hpp"

namespace rowmill::test {
namespace {

template <class Dense>
std::vector<double> elements(const Dense& dense) {
  return {dense.data(), dense.data() + dense.size()};
}

TEST(typed_algebra, gives_typed_results) {
  const cpu_executor cpu;
  const std::array<double, 4> numbers{1, -2, 0, 3};
  const view<const double, 2> x{numbers.data(), 2, 2};
  const auto a = from_dense(cpu, x);
  const auto dense = [&](const auto& matrix) { return elements(to_dense(cpu, matrix)); };
  using list = std::vector<double>;

  const auto squares = combine(cpu, binary_op::times, a, a);
  const auto totals = reduce_lines(cpu, squares);
  const auto shares = combine(cpu, binary_op::divide, squares, totals);
  const auto best = select_entries(cpu, shares, {.top_k = 1});
  EXPECT_EQ(dense(best), (list{0, 0.8, 0, 1}));
  EXPECT_TRUE(equal(cpu, squares, power(cpu, a, 2)));
  EXPECT_EQ(dense(truncate(cpu, combine(cpu, binary_op::divide, negate(cpu, absolute(cpu, a)), 2))),
            (list{0, -1, 0, -1}));
  const auto last = take_rows(cpu, a, std::array<std::int64_t, 1>{1});
  EXPECT_EQ(dense(vstack(cpu, last, slice_rows(cpu, a, 0, 1))), (list{0, 3, 1, -2}));
  EXPECT_EQ(dense(hstack(cpu, last, last)), (list{0, 3, 0, 3}));

  const auto y = multiply(cpu, a, x);
  const auto scores = sampled(cpu, x, y, a);
  EXPECT_EQ(elements(y), (list{1, -8, 0, 9}));
  EXPECT_EQ(dense(scores), (list{1, -26, 0, 27}));
  EXPECT_EQ(elements(multiply(cpu, x, a)), (list{1, 0, -8, 9}));
  EXPECT_EQ(elements(multiply(cpu, a, totals)), (list{-13, 27}));
  EXPECT_EQ(elements(multiply(cpu, totals, a)), (list{5, 17}));
  EXPECT_EQ(top_k(cpu, a, x, 1).indices()(1, 0), 1);

  EXPECT_EQ(elements(left_gradient(cpu, a, a, squares)), (list{-7, 12, 27}));
  EXPECT_EQ(elements(right_gradient(cpu, a, a, squares)), (list{1, 4, 19}));
  EXPECT_EQ(elements(values_at(cpu, a, best)), (list{0, 0.8, 1}));
}

class algebra : public on_each_executor {
 protected:
  static any_dense_view dense_of(const any_csr_view& full) {
    return {full.rows, full.cols, full.values, full.cols, 1, full.value_type, full.memory};
  }
};
ROWMILL_TEST_ON_EACH_EXECUTOR(algebra);

/// With rows for each of the GPU's kernels, at each of the CPU's vector levels.
TEST_P(algebra, a_dense_operand_gives_the_bits_of_a_full_sparse_one) {
  std::vector<any_executor> executors{exec()};
  for (auto level = vector_level::baseline; !on_gpu() && level < vector_level_of({});
       level = static_cast<vector_level>(static_cast<int>(level) + 1))
    executors.emplace_back(cpu_executor{.vectors = level});
  const std::vector<std::int64_t> lengths{3, 0, 1100, 200, 1, 7, 40, 0, 5, 257, 250, 336};
  for (const type_id type : value_types) {
    const host_matrix a = random_matrix(1100, lengths, type);
    for (const std::int64_t width : {1, 3, 8, 16, 21, 140}) {
      if (is_brief() && type != type_id::float64 && width != 8) continue;
      const host_matrix x = with_random_values(all_ones(1100, width), type);
      const any_csr left = upload(exec(), with_column_type(a, column_types[width % 2]));
      const any_csr right = upload(exec(), x);
      const any_csr product = upload(cpu_executor{}, reference_product(a, x));
      const buffer expected{cpu_executor{}, a.rows * width, size_of(type)};
      to_dense(cpu_executor{}, product, {a.rows, width, expected.data(), width, 1, type});
      for (const any_executor& on : executors) {
        const buffer c{on, a.rows * width, size_of(type)};
        multiply_dense(on, left, dense_of(right), {a.rows, width, c.data(), width, 1, type, on.memory()});
        const auto bytes = static_cast<std::int64_t>(c.bytes());
        EXPECT_TRUE(download<char>(on, c.data(), bytes) ==
                    download<char>(cpu_executor{}, expected.data(), bytes))
            << name_of(type) << ", " << width << " columns";
      }
    }
  }
}

TEST_P(algebra, a_sampled_product_gives_the_bits_of_a_masked_one) {
  std::vector<std::int64_t> lengths(1100);
  for (std::int64_t row = 0; row < 1100; row += 1 + (row % 50)) lengths[row] = row % 60;
  for (const type_id type : value_types) {
    for (const std::int64_t inner : {3, 36}) {
      const any_csr x = upload(exec(), with_random_values(all_ones(std::ssize(lengths), inner), type));
      const any_csr y = upload(exec(), with_random_values(all_ones(inner, 70), type, 2));
      const any_csr pattern = upload(exec(), random_matrix(70, lengths));
      EXPECT_TRUE(same_bits(download(exec(), sampled(exec(), dense_of(x), dense_of(y), pattern)),
                            download(exec(), multiply(exec(), x, y, {.mask = pattern}))));
    }
  }
}

TEST_P(algebra, gradients_give_the_bits_of_masked_products) {
  for (const type_id type : {type_id::float32, type_id::complex128}) {
    const any_csr a = upload(exec(), random_matrix(300, 30, 25, type));
    const any_csr b = upload(exec(), random_matrix(30, 900, 40, type));
    for (const std::int64_t longest_row : {3, 200, 900}) {
      const any_csr g = upload(exec(), random_matrix(300, 900, longest_row, type));
      const auto expect = [&](const buffer& found, const any_csr_view& expected) {
        const auto bytes = static_cast<std::int64_t>(found.bytes());
        EXPECT_TRUE(download<char>(exec(), found.data(), bytes) ==
                    download<char>(exec(), expected.values, bytes));
      };
      expect(left_gradient(exec(), a, b, g),
             multiply(exec(), g, b, {.transpose_b = true, .beta = 0, .add = a, .mask = a}));
      expect(right_gradient(exec(), a, b, g),
             multiply(exec(), a, g, {.transpose_a = true, .beta = 0, .add = b, .mask = b}));
    }
  }
}

TEST_P(algebra, refuses_what_has_no_meaning) {
  const any_csr a = upload(exec(), all_ones(2, 2));
  const any_csr counts = upload(exec(), all_ones(2, 2, type_id::int64));
  const any_csr unsorted = upload(exec(), from_pattern(2, {{1, 0}, {}}));
  any_csr x = upload(exec(), all_ones(2, 2));
  const any_mutable_dense_view in_place{2, 2, x.values(), 2, 1, type_id::float64, exec().memory()};
  const auto refuses = [](auto call, const char* words) {
    EXPECT_THAT(call, testing::ThrowsMessage<error>(testing::HasSubstr(words)));
  };
  refuses([&] { return combine(exec(), binary_op::plus, a, counts); }, "f64 and i64");
  refuses([&] { return combine(exec(), binary_op::divide, counts, 2); }, "fractions");
  refuses([&] { return combine(exec(), binary_op::times, counts, 0.5); }, "cannot hold");
  refuses([&] { return slice_rows(exec(), a, 1, 3); }, "rows 1 up to 3");
  refuses([&] { return take_rows(exec(), a, std::array<std::int64_t, 1>{-1}); }, "no row -1");
  refuses([&] { return vstack(exec(), std::array{a.view(), counts.view()}); }, "f64 and i64");
  refuses([&] { return select_entries(exec(), a, {.add = a}); }, "cannot take add");
  refuses([&] { multiply_dense(exec(), a, dense_of(x), in_place); }, "overlaps the dense operand");
  refuses([&] { multiply_dense(exec(), a, dense_of(counts), in_place); }, "A has f64 values and B has i64");
  refuses([&] { return left_gradient(exec(), unsorted, a, a); }, "A needs sorted rows");
  refuses([&] { return right_gradient(exec(), counts, counts, counts); }, "no gradient");
}

}  // namespace
}  // namespace rowmill::test
