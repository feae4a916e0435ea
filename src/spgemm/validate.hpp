// Refuses products that have no meaning, before any work is done.
#pragma once

#include <rowmill/sparse/multiply.hpp>

namespace rowmill::spgemm {

/// Looks at sizes, types and memory, but at no array. If `forming`, values are needed too.
void validate(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
              const multiply_options& options, bool forming);

/// Checks each operand that is not known to be sorted, and notes in it what was found.
void check_operands(const any_executor& exec, any_csr_view& a, any_csr_view& b);

}  // namespace rowmill::spgemm
