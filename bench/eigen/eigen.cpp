// Times the product of two Eigen matrices on one thread, into a new one: Eigen's own and rowmill's, in turns.
// For each pair of files it prints the seconds of both in column-major order, and then in row-major.
#include <rowmill/eigen.hpp>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <limits>
#include <stdexcept>
#include <string>

#include "support/csr_file.hpp"
#include "support/timer.hpp"

namespace rowmill::bench {
namespace {

template <class Matrix>
Matrix read_matrix(const char* path) {
  const csr_file file = read_csr(path);
  const std::vector<std::int32_t> offsets = narrow_offsets(file);
  return Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>>{
      file.rows, file.cols, file.nnz(), offsets.data(), file.columns.data(), file.values.data()};
}

template <class Matrix>
bool same_entries(const Matrix& one, const Matrix& other) {
  const auto same = [](const auto* first, const auto* second, auto count) {
    return std::equal(first, first + count, second);
  };
  return same(one.outerIndexPtr(), other.outerIndexPtr(), one.outerSize() + 1) &&
         same(one.innerIndexPtr(), other.innerIndexPtr(), one.nonZeros()) &&
         same(one.valuePtr(), other.valuePtr(), one.nonZeros());
}

template <int Order>
void time_product(int repeats, const char* a_path, const char* b_path) {
  using matrix = Eigen::SparseMatrix<double, Order>;
  const auto a = read_matrix<matrix>(a_path);
  const auto b = read_matrix<matrix>(b_path);
  const matrix expected = a * b;
  const auto check = [&](const matrix& c) {
    if (!same_entries(c, expected)) throw std::runtime_error{"the products differ"};
  };
  double theirs = std::numeric_limits<double>::infinity();
  double ours = theirs;
  for (int run = 0; run < repeats; ++run) {
    theirs = std::min(theirs, best_seconds(0, [&] { return matrix{a * b}; }, check));
    ours = std::min(ours, best_seconds(0, [&] { return eigen::multiply(a, b, {.threads = 1}); }, check));
  }
  std::printf("%g %g ", theirs, ours);
}

}  // namespace
}  // namespace rowmill::bench

int main(int count, char** words) try {
  using rowmill::bench::time_product;
  if (count < 4 || count % 2 != 0)
    throw std::invalid_argument{"usage: bench_eigen REPEATS A.csr B.csr [A.csr B.csr...]"};
  for (int at = 2; at < count; at += 2) {
    time_product<Eigen::ColMajor>(std::stoi(words[1]), words[at], words[at + 1]);
    time_product<Eigen::RowMajor>(std::stoi(words[1]), words[at], words[at + 1]);
    std::puts("");
  }
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
