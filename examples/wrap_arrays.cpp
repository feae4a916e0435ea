// Uses arrays that belong to someone else, without a copy: a matrix as SciPy holds it, and a padded block.
#include <rowmill/parallel/parallel.hpp>
#include <rowmill/sparse/spmv.hpp>

#include <cstdint>
#include <iostream>
#include <vector>

int main() try {
  const rowmill::cpu_executor cpu;

  // [1 0 2; 0 3 0], with 32-bit offsets.
  const std::vector<int> offsets{0, 2, 3};
  const std::vector<int> columns{0, 2, 1};
  const std::vector<double> values{1, 2, 3};
  const rowmill::csr_view<double, int, rowmill::host_memory, int> a{
      {3, {offsets.data(), offsets.size()}, {columns.data(), columns.size()}},
      {values.data(), values.size()}};

  // 3 x 2, by columns, with a leading dimension of 4.
  std::vector<double> block(8);
  const rowmill::view<double, 2, rowmill::host_memory, rowmill::strided> x{block.data(), {3, 2}, {1, 4}};
  rowmill::parallel_for(
      rowmill::md_range_policy{cpu, {0, 0}, {3, 2}},
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t column) { x(row, column) = row + 1 + (10 * column); });

  std::vector<double> y(4);
  rowmill::spmv(cpu, 1, a, x, 0, rowmill::view<double, 2>{y.data(), 2, 2});
  std::cout << y[0] << ' ' << y[1] << "; " << y[2] << ' ' << y[3] << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
