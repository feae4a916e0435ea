# What to build. CUDA is on wherever its compiler is found.
if(NOT DEFINED ROWMILL_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(CMAKE_CUDA_COMPILER)
  set(rowmill_found_cuda ON)
endif()

option(ROWMILL_CUDA "Build the GPU back end" ${rowmill_found_cuda})
option(ROWMILL_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ROWMILL_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
