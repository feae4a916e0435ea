// Writes a CSR matrix as scipy.sparse.save_npz does. libzip reads the arrays where they lie.
#pragma once

#include <rowmill/io/write.hpp>

#include "io/output_file.hpp"

namespace rowmill::io {

/// The matrix is valid, on the host, and has values. The file can seek.
void write_npz(const cpu_executor& exec, output_file& file, const any_csr_view& matrix,
               const write_options& options);

}  // namespace rowmill::io
