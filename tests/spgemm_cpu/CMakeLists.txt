rowmill_add_tests(spgemm_cpu_tests
  accumulators_test.cpp back_end.cpp flagged_sums_test.cpp partition_test.cpp repeated_rows_test.cpp
  scratch_test.cpp semirings_test.cpp)
