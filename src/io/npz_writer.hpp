// Writes a CSR matrix as scipy.sparse.save_npz does. libzip asks for each array in turn, a piece at a time.
#pragma once

#include <rowmill/io/write.hpp>

#include <cstdint>
#include <functional>

#include "io/output_file.hpp"

namespace rowmill::io {

/// Copies some of an array's elements. Each is asked for once, in order.
using array_source = std::function<void(std::int64_t first, std::int64_t count, void* to)>;

struct csr_sources {
  array_source offsets;
  array_source columns;
  array_source values;
};

/// Of `whole` it needs only the sizes and the types. A graph gets int64 ones. The file can seek.
void write_npz(output_file& file, const any_csr_view& whole, const csr_sources& arrays,
               const write_options& options);

/// The matrix is valid and on the host.
void write_npz(output_file& file, const any_csr_view& matrix, const write_options& options);

}  // namespace rowmill::io
