# g++ compiles each file for the CPU, and nvcc compiles them all again for the GPU.
rowmill_add_tests(parallel_tests random_test.cpp range_test.cpp team_test.cpp view_test.cpp on_gpu_test.cu)
target_compile_definitions(parallel_tests PRIVATE ROWMILL_CHECK_BOUNDS=1)
