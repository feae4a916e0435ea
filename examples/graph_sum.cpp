// Builds a graph whose row i holds i copies of i, and sums its entries with a team for each row.
// g++ compiles this file for the CPU; nvcc compiles it for both.
//
//   graph_sum [cpu|cuda]
#include <rowmill/parallel/parallel.hpp>
#include <rowmill/sparse/graph.hpp>

#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string_view>
#include <vector>

using row_list = std::vector<std::vector<int>>;

void compare(rowmill::crs_graph_view<int> graph, const row_list& source) {
  bool same = graph.rows() == std::ssize(source) && graph.offsets()(0) == 0;
  for (std::int64_t index = 0; same && index < graph.rows(); ++index) {
    const auto row = graph.row(index);
    same = row.length == std::ssize(source[index]) &&
           graph.offsets()(index + 1) == graph.offsets()(index) + row.length;
    for (std::int64_t entry = 0; same && entry < row.length; ++entry)
      same = row(entry) == source[index][entry];
  }
  if (!same) throw std::logic_error{"the mirror differs from its source"};
}

template <class Executor>
std::int64_t sum_entries(const Executor& exec, const row_list& source) {
  const rowmill::crs_graph owner{exec, source};
  const auto graph = owner.view();  // Kernels capture views, never owners.
  compare(rowmill::create_mirror_view_and_copy(exec, graph).view(), source);

  std::int64_t total = 0;
  rowmill::parallel_reduce(
      "sum of entries", rowmill::team_policy{exec, graph.rows(), rowmill::automatic},
      ROWMILL_LAMBDA(const rowmill::team_member<Executor>& team, std::int64_t& partial) {
        const auto row = graph.row(team.league_rank());
        std::int64_t row_sum = 0;
        rowmill::parallel_reduce(
            rowmill::team_thread_range(team, row.length),
            [&](std::int64_t entry, std::int64_t& sum) { sum += row(entry); }, row_sum);
        // Every member now holds the row's sum, so only one may add it.
        rowmill::single(rowmill::per_team(team), [&] { partial += row_sum; });
      },
      total);
  return total;
}

int main(int count, char** arguments) try {
  const std::string_view device = count > 1 ? arguments[1] : "cpu";
  if (device != "cpu" && device != "cuda") throw std::invalid_argument{"usage: graph_sum [cpu|cuda]"};
  const auto chosen =
      device == "cuda" ? rowmill::any_executor{rowmill::cuda_executor{}} : rowmill::cpu_executor{};

  row_list source;
  for (int row = 0; row < 100; ++row) source.emplace_back(row, row);
  std::cout << rowmill::visit_executor(chosen, [&](const auto& exec) { return sum_entries(exec, source); })
            << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
