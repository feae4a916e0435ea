// Marks for code that must compile for the CPU under g++ and for both processors under nvcc.
#pragma once

#include <rowmill/core/detail/language.hpp>

#ifdef __CUDACC__
/// Goes before a function that kernels call.
#define ROWMILL_FUNCTION __host__ __device__
/// Begins a kernel's body, which captures by value.
#define ROWMILL_LAMBDA [=] __host__ __device__
#else
#define ROWMILL_FUNCTION
#define ROWMILL_LAMBDA [=]
#endif
