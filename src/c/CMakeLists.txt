# The C interface and cuSPARSE's calls. A binding that must be one file links the objects; all others link the
# shared library, which holds the C++ library and the CUDA runtime, and shows neither.
add_library(rowmill_c_objects OBJECT
  arguments.cpp batched.cpp caller_arrays.cpp devices.cpp executors.cpp matrices.cpp plans.cpp products.cpp status.cpp
  tokens.cpp)
rowmill_compile_together(rowmill_c_objects)
target_link_libraries(rowmill_c_objects PUBLIC rowmill_all PRIVATE rowmill_internal)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(rowmill_c SHARED)
add_library(rowmill::c ALIAS rowmill_c)
set_target_properties(rowmill_c PROPERTIES EXPORT_NAME c LINK_DEPENDS ${exports})
target_include_directories(rowmill_c PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(rowmill_c PRIVATE $<BUILD_INTERFACE:rowmill_c_objects>)
target_link_options(rowmill_c PRIVATE LINKER:--version-script=${exports})
