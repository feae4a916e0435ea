rowmill_add_tests(sparse_tests
  algebra_test.cpp check_test.cpp integers_test.cpp reorder_test.cpp repeats_test.cpp toolbox_test.cpp)

add_test(NAME a_dropped_result_is_a_warning COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
  -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/dropped_result.cpp)
set_tests_properties(a_dropped_result_is_a_warning PROPERTIES PASS_REGULAR_EXPRESSION "warning: ignoring return")
