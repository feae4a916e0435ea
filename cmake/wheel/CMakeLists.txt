# The Python module alone, on a library that is already installed, so that several wheels share one build of it.
cmake_minimum_required(VERSION 3.26)
project(rowmill_wheel LANGUAGES CXX)

find_package(rowmill REQUIRED)
set(ROWMILL_CUDA ${rowmill_HAS_CUDA})
include(../host-compiler.cmake)
add_subdirectory(../../python python)
