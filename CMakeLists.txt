cmake_minimum_required(VERSION 3.25)
project(rowmill VERSION 0.1.0 DESCRIPTION "Sparse matrix products on CPUs and NVIDIA GPUs" LANGUAGES CXX)

include(cmake/options.cmake)
include(cmake/compiler.cmake)

add_subdirectory(src)

if(ROWMILL_BENCHMARKS)
  add_subdirectory(bench)
endif()

if(ROWMILL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
