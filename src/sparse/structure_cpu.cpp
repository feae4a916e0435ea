#include "sparse/kernels/compress.hpp"
#include "sparse/kernels/convert.hpp"
#include "sparse/kernels/inspect.hpp"

template struct rowmill::sparse::structure_kernels<rowmill::cpu_executor>;
