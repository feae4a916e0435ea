find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

rowmill_leave_unoptimised()
# Many calls here are made for their errors or their memory, and not for their results.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-unused-result>
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wno-unused-result;-diag-suppress=2809,2810>")

# One program for each area, in <build>/tests. Sources that end in .cu are left out without CUDA. The others
# are compiled as one file, since reading GoogleTest takes longer than most of them.
function(rowmill_add_tests name)
  set(sources ${ARGN})
  if(NOT ROWMILL_CUDA)
    list(FILTER sources EXCLUDE REGEX "\\.cu$")
  endif()
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  rowmill_compile_together(${name})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE rowmill rowmill_internal rowmill_test_support GTest::gtest_main GTest::gmock)
  gtest_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST)
endfunction()

# Runs the test_*.py files of the calling folder as one test: rowmill_add_pytest(NAME [ENVIRONMENT VAR=value...])
function(rowmill_add_pytest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" ENVIRONMENT)
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND Python3::Interpreter -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  # These are the longest tests, so they start first, and no core waits for one at the end.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${arg_ENVIRONMENT}" COST 100)
endfunction()

# Each folder with a CMakeLists.txt is an area.
file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area IN LISTS areas)
  cmake_path(GET area PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
