// Sets a multigrid hierarchy up twice on one set of plans, as a solver does when its coefficients change.
// It runs on the GPU if there is one.
#include <rowmill/core/devices.hpp>
#include <rowmill/sparse/triple.hpp>

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <vector>

namespace {

constexpr std::int32_t finest_side = 64;

/// Collects a matrix row by row, on the host.
struct row_builder {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> columns;
  std::vector<double> values;

  void add(std::int32_t column, double value) {
    columns.push_back(column);
    values.push_back(value);
  }
  void end_row() { offsets.push_back(std::ssize(columns)); }

  [[nodiscard]] rowmill::csr_view<double> view(std::int32_t cols) const {
    return {{cols, {offsets.data(), offsets.size()}, {columns.data(), columns.size()}},
            {values.data(), values.size()}};
  }
};

/// Five-point diffusion on a square grid, held at zero on the boundary.
template <class Executor>
auto diffusion(const Executor& exec, std::int32_t side, double conductivity) {
  row_builder a;
  for (std::int32_t point = 0; point < side * side; ++point) {
    if (point >= side) a.add(point - side, -conductivity);
    if (point % side > 0) a.add(point - 1, -conductivity);
    a.add(point, 4 * conductivity);
    if (point % side < side - 1) a.add(point + 1, -conductivity);
    if (point < side * (side - 1)) a.add(point + side, -conductivity);
    a.end_row();
  }
  return rowmill::copy_to(exec, a.view(side * side));
}

/// Joins each 2 x 2 block of points into one.
template <class Executor>
auto aggregation(const Executor& exec, std::int32_t side) {
  row_builder p;
  for (std::int32_t point = 0; point < side * side; ++point) {
    p.add((point / side / 2 * (side / 2)) + (point % side / 2), 1);
    p.end_row();
  }
  return rowmill::copy_to(exec, p.view(side * side / 4));
}

template <class Executor>
bool set_up_twice(const Executor& exec) {
  using matrix = rowmill::csr_matrix<double, std::int32_t, typename Executor::memory_space>;
  std::vector<matrix> operators;
  std::vector<matrix> prolongators;
  std::vector<rowmill::triple_product_plan<double>> plans;

  // The symbolic phase, once: each level's pattern follows from the one above.
  operators.push_back(diffusion(exec, finest_side, 1));
  for (std::int32_t side = finest_side; side > 1; side /= 2) {
    prolongators.push_back(aggregation(exec, side));
    plans.emplace_back(exec, operators.back().graph(), prolongators.back().graph());
    operators.push_back(plans.back().make_result());
    std::cout << operators.back().rows() << " unknowns, " << operators.back().nnz() << " entries, a plan of "
              << plans.back().bytes() << " bytes\n";
  }

  // The numeric phase, for each conductivity: the coarse operator is PᵀAP.
  bool right = true;
  for (const double conductivity : {1.0, 2.5}) {
    operators.front() = diffusion(exec, finest_side, conductivity);
    for (std::size_t level = 0; level < plans.size(); ++level) {
      plans[level].run(operators[level].values(), prolongators[level].values(),
                       operators[level + 1].values());
    }
    // The last level is the sum of all of A: what leaks through the four sides.
    const double leak = rowmill::copy_to_host(exec, operators.back()).values()[0];
    std::cout << "conductivity " << conductivity << ": the coarsest operator is " << leak << "\n";
    right = right && leak == 4 * finest_side * conductivity;
  }
  return right;
}

}  // namespace

int main() try {
  const auto gpus = rowmill::find_gpus().usable;
  const bool right = gpus.empty() ? set_up_twice(rowmill::cpu_executor{})
                                  : set_up_twice(rowmill::cuda_executor{.device = gpus.front().device});
  return right ? 0 : 1;
} catch (const rowmill::error& failure) {
  std::cerr << failure.what() << "\n";
  return 1;
}
