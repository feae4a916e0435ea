# Defines rowmill_petsc, for an example and the benchmarks, if PETSc is on CMAKE_PREFIX_PATH or where Debian puts
# it. It must be built on the MPI that was found.
include_guard(GLOBAL)
find_path(ROWMILL_petsc_HEADERS petscmat.h PATHS /usr/lib/petsc/include)
find_library(ROWMILL_petsc_LIBRARY NAMES petsc petsc_real PATHS /usr/lib/petsc/lib)
if(ROWMILL_petsc_HEADERS AND ROWMILL_petsc_LIBRARY)
  message(STATUS "PETSc: ${ROWMILL_petsc_LIBRARY}")
  add_library(rowmill_petsc INTERFACE)
  target_include_directories(rowmill_petsc SYSTEM INTERFACE ${ROWMILL_petsc_HEADERS})
  target_link_libraries(rowmill_petsc INTERFACE ${ROWMILL_petsc_LIBRARY} MPI::MPI_CXX)
endif()
