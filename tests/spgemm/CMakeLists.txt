# The folders are those of src/spgemm. Several programs share them, so that they compile and run side by side.

# Suites whose names contain "large" take seconds each, and far longer under a sanitizer.
rowmill_add_tests(spgemm_tests
  large_gpu_test.cu large_test.cpp memory_test.cpp operand/operands_test.cpp calls/real_matrices_test.cpp
  calls/refusals_test.cpp calls/results_test.cpp windows_test.cpp)
target_link_libraries(spgemm_tests PRIVATE rowmill::io)

rowmill_add_tests(spgemm_options_tests
  sinks/blocks_test.cpp methods/dense_test.cpp calls/option_refusals_test.cpp calls/option_table_test.cpp
  stages/options_test.cpp stages/overflow_test.cpp stages/scores_test.cpp)

rowmill_add_tests(spgemm_cpu_tests
  cpu/accumulators_test.cpp cpu/back_end.cpp cpu/flagged_sums_test.cpp cpu/lane_rows_test.cpp
  cpu/one_phase_test.cpp cpu/partition_test.cpp cpu/repeated_rows_test.cpp cpu/scratch_test.cpp cpu/semirings_test.cpp)

rowmill_add_tests(spgemm_gpu_tests gpu/schedule_test.cpp)
if(ROWMILL_CUDA)
  target_sources(spgemm_gpu_tests PRIVATE gpu/families_test.cpp gpu/saved_terms_test.cpp)
endif()

rowmill_add_tests(spgemm_selective_tests
  methods/largest_test.cpp methods/masked_test.cpp pruning/pruning_test.cpp methods/seam.cpp methods/top_k_test.cpp
  methods/selection_bar_test.cpp search/search_test.cpp)

rowmill_add_tests(plans_tests
  calls/plan_capture_gpu_test.cu calls/plan_memory_test.cpp calls/plan_test.cpp calls/triple_test.cpp)

rowmill_add_tests(bsr_tests
  calls/block_matrices.cpp calls/bsr_memory_test.cpp calls/bsr_multiply_test.cpp calls/bsr_plan_test.cpp
  calls/bsr_algebra_test.cpp)
