# One timing program for each library that is found. Peers may bring another OpenMP runtime, so they never
# share a process with rowmill.
add_library(bench_harness STATIC harness.cpp)
target_link_libraries(bench_harness PUBLIC bench_support)

rowmill_add_benchmark(bench_rowmill rowmill.cpp floor.cpp)
target_link_libraries(bench_rowmill PRIVATE bench_harness rowmill)

if(TARGET CUDA::cusparse)
  rowmill_add_benchmark(bench_cusparse cusparse.cpp)
  target_link_libraries(bench_cusparse PRIVATE bench_harness CUDA::cusparse CUDA::cudart_static)
endif()

if(ROWMILL_CUDA AND ROWMILL_C)
  rowmill_add_benchmark(bench_compat cusparse.cpp)
  target_compile_definitions(bench_compat PRIVATE ROWMILL_COMPAT)
  target_link_libraries(bench_compat PRIVATE bench_harness rowmill::c CUDA::cudart_static)
endif()

# Peers are looked for on CMAKE_PREFIX_PATH. Each runs with the OpenMP runtime that lies beside it; its library
# goes straight to the linker because CMake would warn that this hides the compiler's.
function(add_peer name header library header_folder)
  find_path(ROWMILL_${name}_HEADERS ${header} PATH_SUFFIXES ${header_folder})
  find_library(ROWMILL_${name}_LIBRARY ${library})
  if(NOT ROWMILL_${name}_HEADERS OR NOT ROWMILL_${name}_LIBRARY)
    return()
  endif()
  message(STATUS "Benchmark peer: ${ROWMILL_${name}_LIBRARY}")
  rowmill_add_benchmark(bench_${name} ${name}.cpp)
  target_include_directories(bench_${name} SYSTEM PRIVATE ${ROWMILL_${name}_HEADERS})
  cmake_path(GET ROWMILL_${name}_LIBRARY PARENT_PATH folder)
  target_link_libraries(bench_${name} PRIVATE bench_harness "-Wl,${ROWMILL_${name}_LIBRARY},-rpath,${folder}")
endfunction()

add_peer(mkl mkl_spblas.h mkl_rt mkl)
add_peer(graphblas GraphBLAS.h "NAMES;libgraphblas.so.10;libgraphblas.so.9" suitesparse)
