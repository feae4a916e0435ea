// The executor of a program that leaves the choice to its compiler.
#pragma once

#include <rowmill/core/executor.hpp>

namespace rowmill {

/// The GPU under nvcc, and the CPU under any other compiler. So a header that both compile must not use it.
#ifdef __CUDACC__
using default_executor = cuda_executor;
#else
using default_executor = cpu_executor;
#endif

using default_memory = default_executor::memory_space;

}  // namespace rowmill
