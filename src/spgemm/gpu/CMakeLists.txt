target_sources(rowmill PRIVATE schedule.cpp)
if(ROWMILL_CUDA)
  target_sources(rowmill PRIVATE backend.cpp hub_rows.cu numeric.cu selective.cu symbolic.cu)
endif()
