if(NOT ROWMILL_C)
  return()
endif()

rowmill_add_tests(c_tests
  ../spgemm/calls/block_matrices.cpp blocks_test.cpp callers_arrays_test.cpp dense_test.cpp memory_test.cpp
  plans_test.cpp products_test.cpp searches_test.cpp ../compat/products_test.cpp ../compat/script.cpp)
target_link_libraries(c_tests PRIVATE rowmill::c)
if(ROWMILL_CUDA)
  target_link_libraries(c_tests PRIVATE CUDA::cudart_static)
endif()

# The same scripts, against the real library. It is no test of our kernels, so it lies apart from the others.
if(TARGET CUDA::cusparse)
  add_executable(real_cusparse ../compat/real_cusparse.cpp ../compat/script.cpp)
  rowmill_compile_together(real_cusparse)
  target_include_directories(real_cusparse PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(real_cusparse PRIVATE ROWMILL_REAL_CUSPARSE=1 ROWMILL_HAS_CUDA=1)
  target_link_libraries(real_cusparse PRIVATE CUDA::cusparse CUDA::cudart_static)
  add_test(NAME real_cusparse COMMAND real_cusparse)
  set_tests_properties(real_cusparse PROPERTIES SKIP_REGULAR_EXPRESSION "^Skipped")
endif()
