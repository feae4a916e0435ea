rowmill_add_benchmark(bench_kernels_cpu cpu.cpp)
target_link_libraries(bench_kernels_cpu PRIVATE rowmill)

if(TARGET CUDA::cusparse)
  rowmill_add_benchmark(bench_kernels_cuda cuda.cu cusparse_matrix.cpp)
  target_link_libraries(bench_kernels_cuda PRIVATE rowmill CUDA::cusparse CUDA::cudart_static)
endif()
