# librowmill_cusparse.so. It enters every process of a job, so it brings no C++ or OpenMP runtime that could
# displace a program's own, and loads librowmill_c.so only for the first product.
find_file(ROWMILL_CUSPARSE_HEADER cusparse.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(NOT ROWMILL_CUSPARSE_HEADER)
  message(STATUS "The CUDA toolkit has no cusparse.h, so librowmill_cusparse.so is left out")
  return()
endif()
include(${CMAKE_CURRENT_SOURCE_DIR}/generate.cmake)
rowmill_read_cusparse_header(${ROWMILL_CUSPARSE_HEADER} ${CMAKE_CURRENT_BINARY_DIR})

add_library(rowmill_cusparse SHARED engine.cpp real_library.cpp spgemm.cpp stand_ins.cpp takeover.cpp)
add_library(rowmill::cusparse ALIAS rowmill_cusparse)
rowmill_compile_together(rowmill_cusparse)
add_dependencies(rowmill_cusparse rowmill_c)
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
set_target_properties(rowmill_cusparse PROPERTIES
  EXPORT_NAME cusparse LINK_DEPENDS ${exports} BUILD_RPATH $<TARGET_FILE_DIR:rowmill_c>
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(rowmill_cusparse PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(rowmill_cusparse PRIVATE
  DISABLE_CUSPARSE_DEPRECATED ROWMILL_C_LIBRARY="$<TARGET_SONAME_FILE_NAME:rowmill_c>")
target_link_libraries(rowmill_cusparse PRIVATE $<BUILD_INTERFACE:rowmill_internal> CUDA::cudart_static)
target_link_options(rowmill_cusparse PRIVATE LINKER:--version-script=${exports},-z,nodelete)
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ ROWMILL_HAS_STATIC_LIBSTDCXX) # Some distributions package it apart.
if(ROWMILL_HAS_STATIC_LIBSTDCXX)
  target_link_options(rowmill_cusparse PRIVATE -static-libstdc++ -static-libgcc)
endif()
