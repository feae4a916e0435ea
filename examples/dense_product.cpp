// Fills two dense arrays at 5%, turns them into CSR with kernels of its own, and multiplies them.
// g++ compiles this file for the CPU; nvcc compiles it for both.
//
//   dense_product [cpu|cuda] [COLUMNS]      B has 511500 columns on a GPU, and 5115 on the CPU
#include <rowmill/parallel/parallel.hpp>
#include <rowmill/sparse/check.hpp>
#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/sort.hpp>

#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>

using std::int64_t;

template <class T, int Rank, class Executor>
using array_on = rowmill::array<T, Rank, typename Executor::memory_space>;
template <class Executor>
using matrix_on = rowmill::csr_matrix<float, int, typename Executor::memory_space>;

template <class Executor>
array_on<float, 2, Executor> random_dense(const Executor& exec, int64_t rows, int64_t cols,
                                          std::uint64_t seed) {
  array_on<float, 2, Executor> result{exec, "dense", rows, cols};  // All zeros.
  const auto dense = result.view();
  rowmill::parallel_for(
      "fill", rowmill::md_range_policy{exec, {0, 0}, {rows, cols}},
      ROWMILL_LAMBDA(int64_t row, int64_t column) {
        rowmill::random_stream stream{seed, (row * cols) + column};
        if (stream.frand() < 0.05F) dense(row, column) = stream.frand(0.5F, 1.5F);
      });
  return result;
}

template <class Executor>
matrix_on<Executor> compress(const Executor& exec, const array_on<float, 2, Executor>& source) {
  using member = rowmill::team_member<Executor>;
  const auto dense = source.view();
  const int64_t rows = dense.extent(0);
  const int64_t cols = dense.extent(1);
  rowmill::csr_arrays<float, int, typename Executor::memory_space> arrays{.cols = cols,
                                                                          .offsets = {exec, rows + 1}};
  const auto offsets = arrays.offsets.view();

  rowmill::parallel_for(
      "count", rowmill::team_policy{exec, rows}, ROWMILL_LAMBDA(const member& team) {
        const int64_t row = team.league_rank();
        rowmill::parallel_reduce(
            rowmill::team_thread_range(team, cols),
            [&](int64_t column, int64_t& count) { count += dense(row, column) != 0 ? 1 : 0; }, offsets(row));
      });

  int64_t entries = 0;
  rowmill::parallel_scan(
      "offsets", rowmill::range_policy{exec, rows + 1},
      ROWMILL_LAMBDA(int64_t row, int64_t& before, bool final) {
        const int64_t count = offsets(row);
        if (final) offsets(row) = before;
        before += count;
      },
      entries);

  arrays.columns = {exec, rowmill::uninitialized, entries};
  arrays.values = {exec, rowmill::uninitialized, entries};
  const auto columns = arrays.columns.view();
  const auto values = arrays.values.view();
  rowmill::parallel_for(
      "gather", rowmill::team_policy{exec, rows}.set_scratch_size(rowmill::scratch_bytes<int>()),
      ROWMILL_LAMBDA(const member& team) {
        const int64_t row = team.league_rank();
        const auto taken = rowmill::scratch_view<int>(team);
        rowmill::single(rowmill::per_team(team), [&] { taken() = 0; });
        team.team_barrier();
        rowmill::parallel_for(rowmill::team_thread_range(team, cols), [&](int64_t column) {
          if (dense(row, column) == 0) return;
          const int64_t entry = offsets(row) + rowmill::atomic_fetch_add(&taken(), 1);
          columns(entry) = static_cast<int>(column);
          values(entry) = dense(row, column);
        });
      });

  // The threads took their places in any order.
  return rowmill::sort_rows(exec, rowmill::check(exec, std::move(arrays)));
}

int main(int count, char** arguments) try {
  const std::string device = count > 1 ? arguments[1] : "cpu";
  if (device != "cpu" && device != "cuda")
    throw std::invalid_argument{"usage: dense_product [cpu|cuda] [COLUMNS]"};
  const auto chosen =
      device == "cuda" ? rowmill::any_executor{rowmill::cuda_executor{}} : rowmill::cpu_executor{};
  const int64_t cols = std::stoi(count > 2 ? arguments[2] : device == "cuda" ? "511500" : "5115");

  rowmill::visit_executor(chosen, [&](const auto& exec) {
    const auto a = compress(exec, random_dense(exec, 1024, 1023, 1));
    const auto b = compress(exec, random_dense(exec, 1023, cols, 2));
    const auto c = rowmill::multiply(exec, a, b);
    rowmill::fence(exec);
    std::cout << c.rows() << " x " << c.cols() << ", " << c.nnz() << " entries\n";
  });
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
