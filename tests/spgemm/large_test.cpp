// Products whose counts pass 2^31 and 2^32, or whose rows differ by orders of magnitude.
#include <rowmill/sparse/convert.hpp>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "support/executors.hpp"
#include "support/products.hpp"

namespace rowmill::test {
namespace {

class large_products : public on_each_executor {};
ROWMILL_TEST_ON_EACH_EXECUTOR(large_products);

/// Some rows of a matrix that is too large to download.
host_matrix download_rows(const any_executor& exec, any_csr_view matrix, std::int64_t first_row,
                          std::int64_t rows) {
  std::vector<std::int64_t> offsets(rows + 1);
  matrix.offsets = static_cast<const std::int64_t*>(matrix.offsets) + first_row;
  copy_bytes(exec, offsets.data(), memory_kind::host, matrix.offsets, matrix.memory,
             offsets.size() * sizeof(std::int64_t));
  const std::int64_t first = offsets.front();
  matrix.rows = rows;
  matrix.nnz = offsets.back() - first;
  matrix.columns = static_cast<const char*>(matrix.columns) + first * size_of(matrix.column_type);
  matrix.values = static_cast<const char*>(matrix.values) + first * size_of(matrix.value_type);
  host_matrix result = download(exec, matrix);
  for (std::int64_t& offset : result.offsets) offset -= first;
  return result;
}

TEST_P(large_products, one_hub_row_among_a_million_short_ones) {
  constexpr std::int64_t size = 1'000'001;
  std::vector<std::int64_t> lengths(size, 2);
  lengths[123'456] = size;
  const host_matrix a = random_matrix(size, lengths);
  expect_product_matches_reference(exec(), a, a);
}

TEST_P(large_products, all_ones_squared) {
  for (const std::int64_t size : {1300, 1626}) {
    host_matrix expected = all_ones(size, size);
    const any_csr a = upload(exec(), expected);
    expected.values = std::vector<double>(size * size, static_cast<double>(size));
    product_size found;
    EXPECT_TRUE(same_bits(download(exec(), multiply(exec(), a, a, {}, &found)), expected));
    EXPECT_EQ(found.products, size * size * size);
  }
}

TEST_P(large_products, an_outer_product_past_2_to_the_31_entries_is_counted) {
  const product_size size =
      estimate(exec(), upload(exec(), all_ones(46341, 1)), upload(exec(), all_ones(1, 46341)));
  EXPECT_EQ(size.nnz, 2'147'488'281);
  EXPECT_EQ(size.products, 2'147'488'281);
  EXPECT_EQ(size.bytes, 2'147'488'281 * 12 + 46342 * 8);
}

TEST_P(large_products, few_long_rows_that_are_nearly_dense) {
  for (const type_id type : {type_id::float32, type_id::float64}) {
    expect_product_matches_reference(exec(), random_matrix(1023, std::vector<std::int64_t>(48, 51), type, 1),
                                     random_matrix(40'000, std::vector<std::int64_t>(1023, 2000), type, 2));
  }
}

/// Reads what bench/inputs.py writes.
host_matrix read_workload(const std::filesystem::path& path) {
  std::ifstream file{path, std::ios::binary};
  file.exceptions(std::ios::failbit);
  const auto read = [&]<class T>(std::vector<T> elements) {
    file.read(reinterpret_cast<char*>(elements.data()), std::ssize(elements) * sizeof(T));
    return elements;
  };
  const auto sizes = read(std::vector<std::int64_t>(3));
  const auto offsets = read(std::vector<std::int64_t>(sizes[0] + 1));
  const auto columns = read(std::vector<std::int32_t>(sizes[2]));
  return {sizes[0], sizes[1], offsets, {columns.begin(), columns.end()}, read(std::vector<double>(sizes[2]))};
}

TEST_P(large_products, the_wide_workload) {
  const char* variable = std::getenv("ROWMILL_WORKLOADS");
  const std::filesystem::path folder = variable != nullptr ? variable : "";
  if (variable == nullptr || !exists(folder / "wide.B.csr")) {
    GTEST_SKIP() << "run `python3 bench/inputs.py --size gpu --workloads wide`, and set "
                    "ROWMILL_WORKLOADS=build/workloads/gpu";
  }
  const any_csr left = upload(exec(), read_workload(folder / "wide.A.csr"));
  const any_csr right = upload(exec(), read_workload(folder / "wide.B.csr"));
  if (right.view().cols != 511'500) GTEST_SKIP() << folder << " holds the cpu size, not the gpu size";
  for (const type_id type : {type_id::float32, type_id::float64}) {
    const any_csr a = convert(exec(), left, type, type_id::int32);
    const any_csr b = convert(exec(), right, type, type_id::int32);
    const any_csr c = multiply(exec(), a, b);
    EXPECT_EQ(c.view().nnz, 484'104'444);
    constexpr std::int64_t rows =
        4;  // The last ones, which are in place only if all counts before are right.
    const std::int64_t first = c.view().rows - rows;
    EXPECT_TRUE(same_bits(download_rows(exec(), c, first, rows),
                          reference_product(download_rows(exec(), a, first, rows), download(exec(), b))));
  }
}

}  // namespace
}  // namespace rowmill::test
