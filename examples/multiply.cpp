// Counts the walks of two steps in a small directed graph, on the GPU if there is one.
#include <rowmill/core/devices.hpp>
#include <rowmill/sparse/multiply.hpp>

#include <array>
#include <cstdint>
#include <iostream>

namespace {

template <rowmill::executor Executor>
rowmill::csr_matrix<double> square(const Executor& exec, rowmill::csr_view<double> on_host) {
  const auto a = rowmill::copy_to(exec, on_host);
  const rowmill::product_size size = rowmill::estimate(exec, a, a);
  std::cout << "the square will have " << size.nnz << " entries, in " << size.bytes << " bytes\n";
  return rowmill::copy_to_host(exec, rowmill::multiply(exec, a, a));
}

}  // namespace

int main() try {
  // Edges 0 -> 1, 0 -> 2, 1 -> 3, 2 -> 3 and 3 -> 0, in arrays that stay ours.
  const std::array<std::int64_t, 5> offsets{0, 2, 3, 4, 5};
  const std::array<std::int32_t, 5> columns{1, 2, 3, 3, 0};
  const std::array<double, 5> ones{1, 1, 1, 1, 1};
  const rowmill::csr_view<double> edges{{4, {offsets.data(), 5}, {columns.data(), 5}}, {ones.data(), 5}};

  const auto gpus = rowmill::find_gpus().usable;
  const auto walks = gpus.empty() ? square(rowmill::cpu_executor{}, edges)
                                  : square(rowmill::cuda_executor{.device = gpus.front().device}, edges);

  const auto graph = walks.graph();
  for (std::int64_t from = 0; from < walks.rows(); ++from) {
    for (auto entry = graph.offsets()[from]; entry < graph.offsets()[from + 1]; ++entry) {
      std::cout << from << " to " << graph.columns()[entry] << ": " << walks.values()[entry] << "\n";
    }
  }
  return walks.nnz() == 5 && walks.values()[0] == 2 ? 0 : 1;  // Two walks lead from 0 to 3.
} catch (const rowmill::error& failure) {
  std::cerr << failure.what() << "\n";
  return 1;
}
