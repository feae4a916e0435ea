// Eigen's own product adds an entry's terms in the same order, so the bits must be the same.
#include <rowmill/eigen.hpp>

#include <complex>
#include <random>
#include <string>
#include <vector>

#include "support/errors.hpp"

namespace rowmill::test {
namespace {

using by_columns = Eigen::SparseMatrix<double>;
using by_rows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// It is left with gaps, and about one entry in five.
by_columns scattered(Eigen::Index rows, Eigen::Index cols, unsigned seed) {
  std::mt19937 random{seed};
  by_columns matrix(rows, cols);
  for (Eigen::Index at = 0; at < rows * cols; ++at) {
    if (random() % 5 == 0) matrix.insert(at % rows, at / rows) = std::normal_distribution{}(random);
  }
  return matrix;
}

by_columns compressed(by_columns matrix) {
  matrix.makeCompressed();
  return matrix;
}

template <class Matrix>
auto arrays_of(const Matrix& matrix) {
  const auto listed = [](const auto* first, Eigen::Index count) { return std::vector(first, first + count); };
  EXPECT_TRUE(matrix.isCompressed());
  return std::tuple{matrix.rows(), matrix.cols(), listed(matrix.outerIndexPtr(), matrix.outerSize() + 1),
                    listed(matrix.innerIndexPtr(), matrix.nonZeros()),
                    listed(matrix.valuePtr(), matrix.nonZeros())};
}

template <class Matrix>
void expect_same(const Matrix& found, const by_columns& expected) {
  EXPECT_EQ(arrays_of(found), arrays_of(Matrix{expected}));
}

class eigen_on_the_cpu : public testing::Test {
 protected:
  const by_columns a = compressed(scattered(30, 30, 1));
  const by_columns p = compressed(scattered(30, 11, 2));
  const by_columns ap = a * p;
};

TEST_F(eigen_on_the_cpu, multiplies_in_every_order) {
  const Eigen::SparseMatrix<double> c = rowmill::eigen::multiply(a, p);
  const Eigen::SparseMatrix<double> coarse = rowmill::eigen::triple_product(a, p);

  expect_same(c, ap);
  expect_same(coarse, p.transpose() * ap);
  expect_same(eigen::multiply(by_rows{a}, by_rows{p}), ap);
  expect_same(eigen::multiply(a, by_rows{p}), ap);
  expect_same(eigen::multiply(by_rows{a}, p, {.threads = 2}), ap);
  expect_same(eigen::multiply<by_rows>(a, p), ap);
  expect_same(eigen::triple_product(by_rows{a}, by_rows{p}), coarse);
  expect_same(eigen::triple_product(by_rows{a}, p), coarse);
  expect_same(eigen::triple_product<by_rows>(a, by_rows{p}), coarse);
  expect_same(eigen::triple_product(p.transpose(), a, p), coarse);
}

TEST_F(eigen_on_the_cpu, takes_gaps_maps_and_expressions) {
  const by_columns with_gaps = scattered(30, 30, 1);
  ASSERT_FALSE(with_gaps.isCompressed());
  expect_same(eigen::multiply(with_gaps, p), ap);
  const Eigen::Map<const by_columns> map{30,          11, p.nonZeros(), p.outerIndexPtr(), p.innerIndexPtr(),
                                         p.valuePtr()};
  expect_same(eigen::multiply(a, map), ap);
  expect_same(eigen::multiply(a, p.middleCols(3, 5)), ap.middleCols(3, 5));
  expect_same(eigen::multiply(a, p.leftCols(4)), ap.leftCols(4));
  expect_same(eigen::multiply(2 * a, p), 2 * ap);
  expect_same(eigen::multiply(p.transpose(), a.transpose()), ap.transpose());

  by_columns power = a;
  power = eigen::multiply(power, power);
  expect_same(power, a * a);
}

TEST_F(eigen_on_the_cpu, takes_empty_shapes) {
  for (const auto& [rows, inner, cols] : {std::array{0, 3, 4}, {3, 0, 4}, {3, 4, 0}, {3, 4, 5}, {0, 0, 0}})
    expect_same(eigen::multiply(by_columns(rows, inner), by_columns(inner, cols)), by_columns(rows, cols));
}

TEST_F(eigen_on_the_cpu, takes_other_scalars_and_indices) {
  using complex = std::complex<float>;
  Eigen::SparseMatrix<complex, Eigen::ColMajor, long long> z(2, 2);
  z.insert(0, 1) = {0, 2};
  z.insert(1, 1) = {1, 1};
  const auto c = eigen::multiply(z, z);
  EXPECT_EQ(c.nonZeros(), 2);
  EXPECT_EQ(std::pair(c.coeff(0, 1), c.coeff(1, 1)), std::pair(complex{-2, 2}, complex{0, 2}));
  EXPECT_EQ(eigen::triple_product(z, z).coeff(1, 1), complex(-6, -2));  // Pᵀ is not conjugated.
}

TEST_F(eigen_on_the_cpu, reaches_every_option) {
  const by_rows graph = a;
  const rowmill::cpu_executor cpu;

  const auto view = rowmill::eigen::view_of(graph);
  const auto upper = rowmill::eigen::fill<double>(
      rowmill::count_product(cpu, view, view, {.triangle = rowmill::triangle_kind::upper}));

  expect_same(upper, by_columns{a * a}.triangularView<Eigen::Upper>());
  EXPECT_THAT([&] { eigen::fill<float>(count_product(cpu, view, view)); },
              fails_with(error_kind::invalid_type, "is of f32"));
  const any_bsr blocks = to_bsr(cpu, view, 2, 2);
  EXPECT_THAT([&] { eigen::fill<double>(count_product(cpu, blocks, blocks)); },
              fails_with(error_kind::invalid_argument, "blocks"));
}

TEST_F(eigen_on_the_cpu, names_shapes_as_the_caller_gave_them) {
  EXPECT_THAT([&] { eigen::multiply(p, a); },
              fails_with(error_kind::invalid_argument,
                         "cannot multiply 30 x 11 by 30 x 30: A has 11 columns, B has 30 rows"));
  EXPECT_THAT([&] { eigen::triple_product(p, a, p); },
              fails_with(error_kind::invalid_argument, "R has 11 columns, A has 30 rows"));
}

TEST_F(eigen_on_the_cpu, views_a_temporary_map) {
  const by_rows graph = a;
  const any_csr_view view = eigen::view_of(Eigen::Map<const by_rows>{
      30, 30, graph.nonZeros(), graph.outerIndexPtr(), graph.innerIndexPtr(), graph.valuePtr()});
  expect_same(eigen::fill<double>(count_product(cpu_executor{}, view, view)), a * a);
}

TEST_F(eigen_on_the_cpu, names_a_broken_operand_as_the_caller_gave_it) {
  by_columns broken(30, 2);
  broken.insert(4, 1) = 1;
  broken.makeCompressed();
  broken.innerIndexPtr()[0] = 77;
  const auto blames = [](const std::string& name) {
    return fails_with(error_kind::invalid_matrix,
                      name + ": in a 30 x 2 matrix, entry 0 (row 77, column 1) is outside the 30 rows");
  };
  EXPECT_THAT([&] { eigen::multiply(a, broken); }, blames("B"));
  EXPECT_THAT([&] { eigen::multiply<by_rows>(a, broken); }, blames("B"));
  EXPECT_THAT([&] { eigen::multiply(broken, by_columns(2, 3)); }, blames("A"));
  EXPECT_THAT([&] { eigen::triple_product(a, broken); }, blames("P"));
  EXPECT_THAT([&] { eigen::triple_product(broken, by_columns(2, 30), p); }, blames("R"));
  broken.outerIndexPtr()[1] = -1;
  EXPECT_THAT([&] { eigen::multiply(a, broken); },
              fails_with(error_kind::invalid_matrix, "the offsets of column 0 fall"));
}

TEST_F(eigen_on_the_cpu, names_an_overflow_by_the_result_s_row_and_column) {
  Eigen::SparseMatrix<std::int64_t> large(3, 3);
  large.insert(0, 1) = INT64_MAX;
  large.insert(1, 2) = 2;
  const auto overflows = [](const std::string& where) {
    return fails_with(error_kind::overflow, where + "the product's value at row 0, column 2");
  };
  EXPECT_THAT([&] { eigen::multiply(large, large); }, overflows(""));
  EXPECT_THAT([&] { eigen::triple_product(large, large); }, overflows("in A·P, "));
}

}  // namespace
}  // namespace rowmill::test
