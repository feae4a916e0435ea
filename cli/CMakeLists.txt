find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(PNG REQUIRED)

# What the programs share: flags, the rules for operands, devices, and reports.
add_library(rowmill_commands STATIC
  arguments.cpp bsr.cpp chosen_device.cpp files.cpp ids.cpp matching.cpp messages.cpp operands.cpp product.cpp product_calls.cpp
  reading_flags.cpp report.cpp scalars.cpp signals.cpp summary.cpp terminal.cpp vectors.cpp wording.cpp)
target_include_directories(rowmill_commands PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(rowmill_commands PUBLIC rowmill::io fmt::fmt-header-only PRIVATE CLI11::CLI11)
rowmill_compile_together(rowmill_commands)
# CLI11 takes far longer to optimise than it will ever run.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)

function(rowmill_add_program target name)
  add_executable(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(${target} PRIVATE rowmill_commands)
  rowmill_compile_together(${target})
endfunction()

rowmill_add_program(rowmill_cli rowmill convert.cpp density_grid.cpp devices.cpp info.cpp main.cpp multiply.cpp
  neighbours.cpp run.cpp spy.cpp)
target_link_libraries(rowmill_cli PRIVATE PNG::PNG)
include(GNUInstallDirs)
file(RELATIVE_PATH libraries_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(rowmill_cli PRIVATE ROWMILL_LIBRARIES_FROM_PROGRAMS="${libraries_from_programs}")

if(ROWMILL_MPI)
  rowmill_add_program(rowmill_mpi_cli rowmill-mpi ranks/main.cpp ranks/multiply.cpp)
  target_link_libraries(rowmill_mpi_cli PRIVATE rowmill::mpi_io)
endif()
