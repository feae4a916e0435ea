# hypre is looked for on CMAKE_PREFIX_PATH. It must be built on the MPI that was found.
find_path(ROWMILL_hypre_HEADERS _hypre_parcsr_ls.h PATH_SUFFIXES hypre)
find_library(ROWMILL_hypre_LIBRARY HYPRE)
if(ROWMILL_MPI AND ROWMILL_hypre_HEADERS AND ROWMILL_hypre_LIBRARY)
  message(STATUS "Benchmark peer: ${ROWMILL_hypre_LIBRARY}")
  rowmill_add_benchmark(bench_hierarchies hierarchies.cpp)
  target_include_directories(bench_hierarchies SYSTEM PRIVATE ${ROWMILL_hypre_HEADERS})
  target_link_libraries(bench_hierarchies PRIVATE rowmill ${ROWMILL_hypre_LIBRARY} MPI::MPI_CXX)
endif()
