#include "sparse/kernels/elementwise.hpp"
#include "sparse/kernels/join.hpp"
#include "sparse/kernels/stack.hpp"

template struct rowmill::sparse::algebra_kernels<rowmill::cuda_executor>;
