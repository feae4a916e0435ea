find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(PNG REQUIRED)

add_executable(rowmill_cli
  arguments.cpp convert.cpp density_grid.cpp devices.cpp files.cpp flag_names.cpp info.cpp main.cpp multiply.cpp
  operands.cpp product.cpp report.cpp scalars.cpp signals.cpp spy.cpp terminal.cpp)
set_target_properties(rowmill_cli PROPERTIES OUTPUT_NAME rowmill RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(rowmill_cli PRIVATE rowmill::io rowmill_internal CLI11::CLI11 fmt::fmt-header-only PNG::PNG)
# CLI11 takes far longer to optimise than it will ever run.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
