// The back ends' half of <rowmill/sparse/gradients.hpp>.
#pragma once

#include <rowmill/sparse/any_csr.hpp>

namespace rowmill::spgemm {

/// Sorted matrices of matching shapes. Only the other factor's values and G's are read.
struct gradient_operands {
  any_csr_view a;
  any_csr_view b;
  any_csr_view g;
  bool is_left;  ///< It is A's gradient, not B's.
  void* values;  ///< One for each entry of that factor, all +0.
};

void sum_gradient(const cpu_executor& exec, const gradient_operands& given);
void sum_gradient(const cuda_executor& exec, const gradient_operands& given);

}  // namespace rowmill::spgemm
