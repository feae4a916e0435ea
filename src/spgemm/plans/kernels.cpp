#include "spgemm/plans/kernel_definitions.hpp"

template struct rowmill::spgemm::plan_kernels<rowmill::cpu_executor>;
