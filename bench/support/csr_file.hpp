// The .csr files that inputs.py writes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace rowmill::bench {

/// Rows are sorted and free of repeats.
struct csr_file {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<std::int64_t> offsets;
  std::vector<std::int32_t> columns;
  std::vector<double> values;

  [[nodiscard]] std::int64_t nnz() const { return std::ssize(columns); }
};

/// Throws unless the file holds a whole matrix with sorted rows.
csr_file read_csr(const std::filesystem::path& path);

/// The offsets as 32-bit libraries take them. Throws if they do not fit.
std::vector<std::int32_t> narrow_offsets(const csr_file& matrix);

}  // namespace rowmill::bench
