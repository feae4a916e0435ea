rowmill_add_tests(spgemm_gpu_tests schedule_test.cpp)
if(ROWMILL_CUDA)
  target_sources(spgemm_gpu_tests PRIVATE families_test.cpp)
endif()
