if(NOT ROWMILL_MPI)
  return()
endif()

# Every rank runs every test, so this program has a main of its own, and lies apart from those that need none.
add_executable(mpi_tests
  ../trust/heap.cpp errors_test.cpp line_solver_test.cpp matrix_test.cpp plan_test.cpp product_test.cpp ranks.cpp
  scores_test.cpp solvers_test.cpp)
if(ROWMILL_CUDA)
  target_sources(mpi_tests PRIVATE device_buffers_test.cpp)
  target_link_libraries(mpi_tests PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()
rowmill_compile_together(mpi_tests)
target_link_libraries(mpi_tests PRIVATE rowmill::mpi rowmill_test_support GTest::gmock)

set(on_ranks ${PROJECT_SOURCE_DIR}/scripts/on-ranks.sh)
function(add_ranks_test name ranks filter)
  add_test(NAME mpi.${name}.${ranks}_ranks COMMAND ${on_ranks} ${ranks} $<TARGET_FILE:mpi_tests> --gtest_filter=${filter})
  set_tests_properties(mpi.${name}.${ranks}_ranks PROPERTIES TIMEOUT 300 PROCESSORS ${ranks} ${ARGN})
endfunction()
foreach(ranks RANGE 1 4)
  add_ranks_test(cpu ${ranks} */cpu-*large*)
endforeach()
add_ranks_test(gpu 4 */gpu-*large* SKIP_REGULAR_EXPRESSION SKIPPED)
# It moves 2.7 GB, so it runs only under `ctest -C large`.
add_test(NAME mpi.large CONFIGURATIONS large COMMAND ${on_ranks} 2 $<TARGET_FILE:mpi_tests> --gtest_filter=*large*)

if(TARGET rowmill_mpi_cli)
  rowmill_add_pytest(mpi.cli ENVIRONMENT
    ROWMILL_PROGRAM=$<TARGET_FILE:rowmill_cli> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
endif()
