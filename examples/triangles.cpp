// Counts a graph's triangles, on the GPU if there is one. With L the edges that lead to a lower vertex, entry
// (i, j) of L·Lᵀ counts the lower neighbours that i and j share. Where i and j are joined too, each of those
// closes a triangle; so L is also the mask, and no other entry is computed.
#include <rowmill/core/devices.hpp>
#include <rowmill/sparse/multiply.hpp>

#include <cstdint>
#include <iostream>
#include <vector>

namespace {

template <rowmill::executor Executor>
std::int64_t count_triangles(const Executor& exec,
                             const std::vector<std::vector<std::int32_t>>& lower_neighbours) {
  const rowmill::crs_graph lower{exec, lower_neighbours, std::ssize(lower_neighbours)};
  const auto shared = rowmill::count_terms(exec, lower, lower, {.transpose_b = true, .mask = lower});

  const auto on_host = rowmill::copy_to_host(exec, shared);
  std::int64_t triangles = 0;
  for (std::int64_t edge = 0; edge < on_host.nnz(); ++edge) triangles += on_host.values()[edge];
  return triangles;
}

}  // namespace

int main() try {
  // Vertices 0 to 4 are all joined, which makes ten triangles. Vertex 5 makes one more, and 6 none.
  const std::vector<std::vector<std::int32_t>> lower_neighbours{{},           {0},    {0, 1}, {0, 1, 2},
                                                                {0, 1, 2, 3}, {3, 4}, {0, 5}};

  const auto gpus = rowmill::find_gpus().usable;
  const std::int64_t triangles =
      gpus.empty() ? count_triangles(rowmill::cpu_executor{}, lower_neighbours)
                   : count_triangles(rowmill::cuda_executor{.device = gpus.front().device}, lower_neighbours);
  std::cout << triangles << " triangles\n";
  return triangles == 11 ? 0 : 1;
} catch (const rowmill::error& failure) {
  std::cerr << failure.what() << "\n";
  return 1;
}
