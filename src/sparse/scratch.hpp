// What the sparse operations hold besides their operand and their result, for callers that plan their memory.
#pragma once

#include <rowmill/core/executor.hpp>
#include <rowmill/sparse/any_csr.hpp>

#include <cstddef>

namespace rowmill {

/// The most bytes that `sort_rows` holds besides a result with as many entries as `matrix`.
std::size_t sort_rows_scratch_bytes(const any_executor& exec, const any_csr_view& matrix);

/// The most bytes that `transpose` holds besides a result with as many entries as `matrix`.
std::size_t transpose_scratch_bytes(const any_executor& exec, const any_csr_view& matrix);

}  // namespace rowmill
