#include "sparse/kernels/block_algebra.hpp"
#include "sparse/kernels/blocks.hpp"
#include "sparse/kernels/random.hpp"
#include "sparse/kernels/select.hpp"
#include "sparse/kernels/spmv.hpp"

template struct rowmill::sparse::toolbox_kernels<rowmill::cpu_executor>;
template struct rowmill::sparse::block_kernels<rowmill::cpu_executor>;
template struct rowmill::sparse::block_algebra_kernels<rowmill::cpu_executor>;
