# One program for each library, as in ../multiply.
rowmill_add_benchmark(bench_dense_rowmill rowmill.cpp)
target_link_libraries(bench_dense_rowmill PRIVATE rowmill)

if(TARGET CUDA::cusparse)
  rowmill_add_benchmark(bench_dense_cusparse cusparse.cpp)
  target_link_libraries(bench_dense_cusparse PRIVATE CUDA::cusparse CUDA::cudart_static)
endif()

if(TARGET bench_mkl)
  rowmill_add_benchmark(bench_dense_mkl mkl.cpp)
  target_include_directories(bench_dense_mkl SYSTEM PRIVATE ${ROWMILL_mkl_HEADERS})
  cmake_path(GET ROWMILL_mkl_LIBRARY PARENT_PATH folder)
  target_link_libraries(bench_dense_mkl PRIVATE "-Wl,${ROWMILL_mkl_LIBRARY},-rpath,${folder}")
endif()
