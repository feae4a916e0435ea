#include "spgemm/passes/pass_definitions.hpp"

template struct rowmill::spgemm::passes<rowmill::cpu_executor>;
