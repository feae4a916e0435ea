# Compilers, and the flags that all of the project's own code is built with.
include(${CMAKE_CURRENT_LIST_DIR}/host-compiler.cmake)

if(ROWMILL_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)
  message(STATUS "rowmill runs on the CPU and on CUDA architectures ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "rowmill runs on the CPU alone (${rowmill_why_no_cuda})")
endif()

if(ROWMILL_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()

# A compiler's cache saves more than precompiled headers do, and would not work with them.
if(CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

# Leaves the host code of this folder and those below it unoptimised in a release build: for code that takes longer
# to optimise than it will ever run. Kernels are optimised all the same.
macro(rowmill_leave_unoptimised)
  string(REGEX REPLACE "-O[0-9] *" "" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  string(REGEX REPLACE "-O[0-9] *" "" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
endmacro()
