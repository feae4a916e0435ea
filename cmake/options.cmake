# What to build. docs/install.md lists the options.

# NVIDIA's packages put nvcc here, and leave it off the PATH.
set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")

# CUDA is on wherever a fit nvcc is found.
option(ROWMILL_THIS_MACHINE "Leave CUDA out unless this machine has a GPU" OFF)
include(${CMAKE_CURRENT_LIST_DIR}/gpu-choice.cmake)
set(rowmill_cards "")
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS} AND NOT ROWMILL_ALL_GPUS)
  rowmill_find_cards(rowmill_cards)
endif()
set(rowmill_found_cuda OFF)
set(rowmill_why_no_cuda "ROWMILL_CUDA is off")
if(DEFINED ROWMILL_CUDA)
  # The caller has chosen, or an earlier run.
elseif(ROWMILL_THIS_MACHINE AND NOT rowmill_cards AND NOT EXISTS /dev/nvidia0)
  set(ROWMILL_CUDA OFF) # It stays out of the cache, so that a later build for installing looks for nvcc.
  set(rowmill_why_no_cuda "this machine has no GPU")
else()
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    rowmill_objection_to_nvcc(objection ${CMAKE_CUDA_COMPILER} "${rowmill_cards}")
    if(objection)
      message(WARNING "${objection}, so rowmill is built for the CPU alone")
    else()
      set(rowmill_found_cuda ON)
    endif()
  else()
    set(rowmill_why_no_cuda "no nvcc was found that works with this C++ compiler")
  endif()
endif()

# MPI is on wherever it is found, but not for the Python package or a project that includes this one.
set(MPI_CXX_SKIP_MPICXX ON) # The standard has dropped its C++ bindings.
set(rowmill_found_mpi OFF)
if(NOT DEFINED ROWMILL_MPI AND PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  find_package(MPI QUIET COMPONENTS CXX)
  set(rowmill_found_mpi ${MPI_CXX_FOUND})
endif()

include(CMakeDependentOption)
option(ROWMILL_CUDA "Build the GPU back end" ${rowmill_found_cuda})
option(ROWMILL_ALL_GPUS "Compile for every card from sm_75 to sm_120, as a release for other machines needs" OFF)
option(ROWMILL_IO "Build rowmill::io" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(ROWMILL_CLI "Build the command line" ON ROWMILL_IO OFF)
cmake_dependent_option(ROWMILL_TESTS "Build the tests and examples" ON "PROJECT_IS_TOP_LEVEL;ROWMILL_IO" OFF)
option(ROWMILL_PYTHON "Build the Python package" OFF)
option(ROWMILL_C "Build rowmill::c, the C interface and cuSPARSE's calls" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(ROWMILL_JAVA "Build the jar's native library" OFF ROWMILL_C OFF)
option(ROWMILL_MPI "Build rowmill::mpi and, with the command line, rowmill-mpi" ${rowmill_found_mpi})
option(ROWMILL_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
