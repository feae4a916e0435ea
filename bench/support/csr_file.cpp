#include "support/csr_file.hpp"

#include <algorithm>
#include <fstream>
#include <functional>
#include <limits>
#include <span>
#include <stdexcept>

namespace rowmill::bench {
namespace {

template <class T>
std::vector<T> read_array(std::istream& in, std::int64_t count) {
  std::vector<T> items(count);
  in.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(count * sizeof(T)));
  return items;
}

bool has_sorted_rows(const csr_file& matrix) {
  const auto& offsets = matrix.offsets;
  if (offsets.front() != 0 || offsets.back() != matrix.nnz() || !std::ranges::is_sorted(offsets))
    return false;
  bool sorted = true;
#pragma omp parallel for reduction(&& : sorted)
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    const std::span columns{matrix.columns.data() + offsets[row], matrix.columns.data() + offsets[row + 1]};
    if (columns.empty()) continue;
    sorted = sorted && columns.front() >= 0 && columns.back() < matrix.cols &&
             std::ranges::adjacent_find(columns, std::greater_equal{}) == columns.end();
  }
  return sorted;
}

}  // namespace

csr_file read_csr(const std::filesystem::path& path) {
  const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(path));
  std::ifstream in{path, std::ios::binary};
  const auto header = read_array<std::int64_t>(in, 3);
  const std::int64_t rows = header[0];
  const std::int64_t nnz = header[2];
  const bool plausible = std::ranges::min(header) >= 0 && rows < bytes && nnz < bytes;
  if (!in || !plausible || bytes != 8 * (3 + rows + 1) + 12 * nnz) {
    throw std::runtime_error{path.string() + ": not a .csr file, or not a whole one"};
  }
  csr_file matrix{rows, header[1], read_array<std::int64_t>(in, rows + 1), read_array<std::int32_t>(in, nnz),
                  read_array<double>(in, nnz)};
  if (!in || !has_sorted_rows(matrix)) throw std::runtime_error{path.string() + ": broken or unsorted rows"};
  return matrix;
}

std::vector<std::int32_t> narrow_offsets(const csr_file& matrix) {
  if (matrix.nnz() > std::numeric_limits<std::int32_t>::max()) {
    throw std::runtime_error{"too many entries for 32-bit offsets"};
  }
  return {matrix.offsets.begin(), matrix.offsets.end()};
}

}  // namespace rowmill::bench
