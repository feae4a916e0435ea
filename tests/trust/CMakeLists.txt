# Tests of the whole library at once: docs/testing.md says what they hold it to.

# These run long enough to be worth optimising.
add_library(trust_support OBJECT case_maker.cpp heap.cpp random_patterns.cpp reach_test.cpp samples.cpp seeds.cpp)
target_compile_options(trust_support PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
target_link_libraries(trust_support PUBLIC rowmill_internal rowmill_test_support $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
rowmill_compile_together(trust_support)

rowmill_add_tests(trust_tests
  ../spgemm/calls/block_matrices.cpp bsr_checks.cpp failed_allocations_test.cpp flat_memory_test.cpp limits_test.cpp
  other_operations.cpp plan_checks.cpp process_test.cpp product_checks.cpp product_operations.cpp properties_test.cpp
  algebra_operations.cpp streams_test.cpp offload_test.cpp)
target_link_libraries(trust_tests PRIVATE trust_support rowmill::io)
target_compile_definitions(trust_tests PRIVATE ROWMILL_HAS_C=$<BOOL:${ROWMILL_C}>)
if(ROWMILL_C)
  target_sources(trust_tests PRIVATE c_operations.cpp compat_operations.cpp)
  set_source_files_properties(compat_operations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # It has cuSPARSE's names.
  target_link_libraries(trust_tests PRIVATE rowmill::c)
endif()
if(TARGET CUDA::cusparse)
  target_sources(trust_tests PRIVATE cusparse_test.cpp)
  target_link_libraries(trust_tests PRIVATE CUDA::cusparse)
endif()
