if(NOT TARGET rowmill_cusparse OR NOT TARGET rowmill_cli OR NOT TARGET real_cusparse)
  return()
endif()

foreach(version IN ITEMS same newer)
  set(fake fake_cusparse_${version})
  add_library(${fake} MODULE fake_cusparse.cpp)
  target_compile_definitions(${fake} PRIVATE DISABLE_CUSPARSE_DEPRECATED ROWMILL_IS_NEWER=$<STREQUAL:${version},newer>)
  target_include_directories(${fake} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(${fake} PRIVATE rowmill::c)
  target_link_options(${fake} PRIVATE
    LINKER:-soname,libcusparse.so.12,--version-script=${PROJECT_BINARY_DIR}/src/compat/preload/exports.map)
endforeach()

add_executable(linked_before_cusparse $<TARGET_OBJECTS:real_cusparse>)
set_target_properties(linked_before_cusparse PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(linked_before_cusparse PRIVATE rowmill::cusparse CUDA::cusparse CUDA::cudart_static)

rowmill_add_pytest(preload ENVIRONMENT ROWMILL_PROGRAM=$<TARGET_FILE:rowmill_cli>)
