#include "support/products.hpp"

namespace rowmill::test {
namespace {

host_matrix operand(const host_matrix& matrix, bool transpose) {
  return reference_sorted(transpose ? reference_transpose(matrix) : matrix);
}

void expect_size(const product_size& size, const host_matrix& c, std::int64_t products) {
  EXPECT_EQ(size.rows, c.rows);
  EXPECT_EQ(size.cols, c.cols);
  EXPECT_EQ(size.nnz, c.nnz());
  EXPECT_EQ(size.products, products);
  EXPECT_EQ(size.bytes, c.offsets.size() * sizeof(std::int64_t) +
                            c.columns.size() * (size_of(c.column_type) + size_of(c.value_type())));
}

}  // namespace

host_matrix expected_product(const host_matrix& a, const host_matrix& b, const multiply_options& options) {
  return reference_product(operand(a, options.transpose_a), operand(b, options.transpose_b));
}

host_matrix product_on(const any_executor& exec, const host_matrix& a, const host_matrix& b,
                       const multiply_options& options, product_size* size) {
  return download(exec, multiply(exec, upload(exec, a), upload(exec, b), options, size));
}

void expect_product_matches_reference(const any_executor& exec, const host_matrix& a, const host_matrix& b,
                                      const multiply_options& options) {
  const host_matrix left = operand(a, options.transpose_a);
  const host_matrix right = operand(b, options.transpose_b);
  const host_matrix expected = reference_product(left, right);
  std::int64_t products = 0;
  for (const std::int64_t k : left.columns) products += right.offsets[k + 1] - right.offsets[k];

  product_size size;
  EXPECT_TRUE(same_bits(product_on(exec, a, b, options, &size), expected));
  expect_size(size, expected, products);
  expect_size(estimate(exec, upload(exec, a), upload(exec, b), options), expected, products);
}

}  // namespace rowmill::test
