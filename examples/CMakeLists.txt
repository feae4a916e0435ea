# Every source here is a program, <build>/examples/NAME, which the tests run in a scratch folder.
rowmill_leave_unoptimised()
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
if(NOT ROWMILL_CUDA)
  list(FILTER sources EXCLUDE REGEX "\\.cu$")
endif()

foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(example_${name} PRIVATE rowmill::rowmill $<TARGET_NAME_IF_EXISTS:rowmill_io>)
  add_test(NAME example.${name} COMMAND example_${name})
endforeach()

include(kernels.cmake)

if(ROWMILL_MPI)
  add_executable(example_coarsen mpi/coarsen.cpp)
  set_target_properties(example_coarsen PROPERTIES OUTPUT_NAME coarsen)
  target_link_libraries(example_coarsen PRIVATE rowmill::mpi)
  add_test(NAME example.coarsen COMMAND ${PROJECT_SOURCE_DIR}/scripts/on-ranks.sh 3 $<TARGET_FILE:example_coarsen>)
  include(mpi/petsc.cmake)
endif()
