add_library(rowmill_test_support STATIC
  host_matrix.cpp products.cpp reference_options.cpp reference_product.cpp reference_scores.cpp same_bits.cpp)
target_include_directories(rowmill_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(rowmill_test_support PUBLIC rowmill_all GTest::gtest)
rowmill_compile_together(rowmill_test_support)
# The reference product runs on large matrices.
target_compile_options(rowmill_test_support PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
# std::stable_sort in libstdc++ 12 calls a function that it deprecates, and clang blames the caller.
target_compile_options(rowmill_test_support PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
