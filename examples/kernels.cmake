# What the examples with kernels of their own must print. With CUDA, nvcc compiles the same sources again, as
# NAME_nvcc, and those run on both executors.
set(graph_sum_prints "^328350\n$")
set(dense_product_prints "^1024 x (5115, 48[0-9][0-9][0-9][0-9][0-9]|511500, 48[1-5][0-9][0-9][0-9][0-9][0-9][0-9]) entries\n$")
set_tests_properties(example.field PROPERTIES PASS_REGULAR_EXPRESSION "^163840\n$")
set_tests_properties(example.wrap_arrays PROPERTIES PASS_REGULAR_EXPRESSION "^7 37; 6 36\n$")

foreach(name graph_sum dense_product)
  set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${${name}_prints}")
  if(NOT ROWMILL_CUDA)
    continue()
  endif()
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp\"\n")
  add_executable(example_${name}_nvcc ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
  set_target_properties(example_${name}_nvcc PROPERTIES
    OUTPUT_NAME ${name}_nvcc RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(example_${name}_nvcc PRIVATE rowmill::rowmill)
  foreach(device cpu cuda)
    add_test(NAME example.${name}_nvcc.${device} COMMAND example_${name}_nvcc ${device})
    set_tests_properties(example.${name}_nvcc.${device} PROPERTIES
      PASS_REGULAR_EXPRESSION "${${name}_prints}" SKIP_REGULAR_EXPRESSION "cannot use a GPU")
  endforeach()
endforeach()
