// Runs a `product_case` through the library's three calls.
#pragma once

#include <rowmill/sparse/convert.hpp>

#include <optional>
#include <variant>

#include "support/forced.hpp"
#include "support/products.hpp"
#include "support/reference_options.hpp"

namespace rowmill::test {

/// A graph comes back with int64 ones.
inline host_matrix download_result(const any_executor& exec, const any_csr_view& c) {
  if (c.value_type != type_id::none) return download(exec, c);
  return download(exec, convert(exec, c, type_id::int64, c.column_type));
}

/// Puts a streamed result together, and expects its blocks to follow each other.
struct joined_blocks {
  any_executor exec;
  host_matrix whole{};
  int count = 0;

  void operator()(std::int64_t first_row, const any_csr_view& rows) {
    EXPECT_EQ(first_row, whole.rows);
    EXPECT_GT(rows.rows, 0);
    const host_matrix block = download_result(exec, rows);
    if (count++ == 0) {
      whole = block;
      return;
    }
    EXPECT_EQ(block.column_type, whole.column_type);
    whole.rows += block.rows;
    for (std::int64_t row = 1; row <= block.rows; ++row)
      whole.offsets.push_back(whole.nnz() + block.offsets[row]);
    whole.columns.insert(whole.columns.end(), block.columns.begin(), block.columns.end());
    std::visit(
        [&]<class Values>(Values& values) {
          const auto& more = std::get<Values>(block.values);
          values.insert(values.end(), more.begin(), more.end());
        },
        whole.values);
  }
};

struct uploaded_case {
  any_csr a;
  any_csr b;
  std::optional<any_csr> d;
  std::optional<any_csr> mask;
  std::vector<buffer> vectors;
  multiply_options options;

  uploaded_case(const any_executor& exec, const product_case& product)
      : a{upload(exec, product.a)}, b{upload(exec, product.b)}, options{product.options} {
    if (product.d) options.add = d.emplace(upload(exec, *product.d));
    if (product.mask) options.mask = mask.emplace(upload(exec, *product.mask));
    upload_vectors(exec, product, options, vectors);
  }
};

inline host_matrix result_on(const any_executor& exec, const product_case& product) {
  const uploaded_case given{exec, product};
  return download_result(exec, multiply(exec, given.a, given.b, given.options));
}

}  // namespace rowmill::test
