#include "spgemm/kernel_definitions.hpp"

template struct rowmill::spgemm::kernels<rowmill::cpu_executor>;
