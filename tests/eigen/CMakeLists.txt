find_package(Eigen3 3.4 QUIET NO_MODULE)
if(TARGET Eigen3::Eigen)
  rowmill_add_tests(eigen_tests eigen_test.cpp)
  target_link_libraries(eigen_tests PRIVATE Eigen3::Eigen)

  add_test(NAME eigen.misuse_does_not_compile COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
    -I${PROJECT_SOURCE_DIR}/include "-I$<JOIN:$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
    -DMISUSE ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp COMMAND_EXPAND_LISTS)
  set_tests_properties(eigen.misuse_does_not_compile PROPERTIES PASS_REGULAR_EXPRESSION
    "would dangle.*takes a row-major matrix.*takes a SparseMatrix or a Map.*must have one scalar type")
else()
  add_test(NAME eigen COMMAND ${CMAKE_COMMAND} -E echo "Skipped: Eigen 3.4 was not found")
  set_tests_properties(eigen PROPERTIES SKIP_REGULAR_EXPRESSION "^Skipped")
endif()
