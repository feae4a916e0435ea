// Squares [1 2; 0 3] on the CPU, and on a GPU if there is one.
#include <rowmill/core/devices.hpp>
#include <rowmill/sparse/multiply.hpp>

#include <array>
#include <cstdint>
#include <iostream>

namespace {

void print_square(const char* device, const auto& exec) {
  const std::array<std::int64_t, 3> offsets{0, 2, 3};
  const std::array<std::int32_t, 3> columns{0, 1, 1};
  const std::array<double, 3> values{1, 2, 3};
  const rowmill::csr_view<double> on_host{{2, {offsets.data(), 3}, {columns.data(), 3}}, {values.data(), 3}};

  const auto a = rowmill::copy_to(exec, on_host);
  const auto c = rowmill::copy_to_host(exec, rowmill::multiply(exec, a, a));
  std::cout << device << ':';
  for (std::int64_t entry = 0; entry < c.nnz(); ++entry) std::cout << ' ' << c.values()[entry];
  std::cout << '\n';
}

}  // namespace

int main() {
  print_square("cpu", rowmill::cpu_executor{});
  const rowmill::gpu_survey gpus = rowmill::find_gpus();
  if (gpus.usable.empty()) {
    std::cout << "no gpu: " << gpus.reason << '\n';
  } else {
    print_square("gpu", rowmill::cuda_executor{.device = gpus.usable.front().device});
  }
}
