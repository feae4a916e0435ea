# A user's project, which knows neither C++ nor CUDA.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

find_package(rowmill 0.1 REQUIRED COMPONENTS c)
add_executable(multiply_in_c ../../../examples/multiply_in_c.c)
target_link_libraries(multiply_in_c PRIVATE rowmill::c)
