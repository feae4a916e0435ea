rowmill_add_tests(sparse_tests check_test.cpp reorder_test.cpp toolbox_test.cpp)
