target_sources(rowmill PRIVATE schedule.cpp)
if(ROWMILL_CUDA)
  target_sources(rowmill PRIVATE
    backend.cpp block_sums.cu dense_result.cu filter_rows.cu hub_rows.cu methods.cu numeric.cu selective.cu symbolic.cu)
  target_sources(rowmill PRIVATE search.cu)
endif()
