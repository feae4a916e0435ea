rowmill_add_tests(plans_tests
  capture_gpu_test.cu cases.cpp combinations_test.cpp memory_test.cpp plan_test.cpp triple_test.cpp)
