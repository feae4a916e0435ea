rowmill_add_together(columns TO rowmill_columns
  arrow_export.cpp arrow_import.cpp column.cpp gpu_event.cpp matrix.cpp real_moments.cpp reduce.cpp)
target_sources(rowmill_columns PRIVATE kernels_cpu.cpp)
if(ROWMILL_CUDA)
  target_sources(rowmill_columns PRIVATE kernels_gpu.cu)
endif()
