#include "spgemm/search/kernel_definitions.hpp"

template struct rowmill::spgemm::search::kernels<rowmill::cpu_executor>;
