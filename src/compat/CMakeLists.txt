target_sources(rowmill_c_objects PRIVATE
  calls.cpp handles.cpp held_product.cpp kernels.cpp stream_context.cpp matrices.cpp operands.cpp results.cpp
  reuse.cpp spgemm.cpp)
# Beside their bodies, callers would instantiate the GPU's kernels without nvcc.
set_source_files_properties(kernels.cpp kernels.cu TARGET_DIRECTORY rowmill_c_objects
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(ROWMILL_CUDA)
  target_sources(rowmill_c_objects PRIVATE kernels.cu)
  target_link_libraries(rowmill_c_objects PRIVATE CUDA::cudart_static)
  add_subdirectory(preload)
endif()
