#include "spgemm/kernel_definitions.hpp"

template struct rowmill::spgemm::kernels<rowmill::cuda_executor>;
