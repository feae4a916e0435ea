# A user's project: plain C++, with no CUDA language. It takes rowmill from an installation, or from
# ROWMILL_SOURCE if that is set.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(ROWMILL_SOURCE)
  add_subdirectory(${ROWMILL_SOURCE} rowmill)
else()
  find_package(rowmill 0.1 REQUIRED COMPONENTS io)
endif()

add_executable(multiply_anywhere multiply_anywhere.cpp)
target_link_libraries(multiply_anywhere PRIVATE rowmill::rowmill)

add_executable(multiply_file multiply_file.cpp)
target_link_libraries(multiply_file PRIVATE rowmill::io)
