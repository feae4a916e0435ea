#include "spgemm/passes/pass_definitions.hpp"

template struct rowmill::spgemm::passes<rowmill::cuda_executor>;
