#include "spgemm/plans/kernel_definitions.hpp"

template struct rowmill::spgemm::plan_kernels<rowmill::cuda_executor>;
