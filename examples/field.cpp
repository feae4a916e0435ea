// Fills a field of five unknowns a cell, and sums one of them. g++ builds it for the CPU, and nvcc for the
// GPU.
#include <rowmill/parallel/parallel.hpp>

#include <cstdint>
#include <iostream>

int main() try {
  using std::int64_t;

  const rowmill::default_executor exec;
  const rowmill::array<double, 4, rowmill::default_memory> owner{exec, "q", 32, 32, 32, 5};
  const auto q = owner.view();
  rowmill::parallel_for(
      "fill", rowmill::md_range_policy{exec, {0, 0, 0, 0}, {32, 32, 32, 5}},
      ROWMILL_LAMBDA(int64_t i, int64_t j, int64_t k, int64_t unknown) {
        q(i, j, k, unknown) = 1.0 + unknown;
      });

  const auto energy = rowmill::subview(q, rowmill::all, rowmill::all, rowmill::all, 4);
  double total = 0;
  rowmill::parallel_reduce(
      rowmill::md_range_policy{exec, {0, 0, 0}, {32, 32, 32}},
      ROWMILL_LAMBDA(int64_t i, int64_t j, int64_t k, double& sum) { sum += energy(i, j, k); }, total);

  std::cout << total << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
