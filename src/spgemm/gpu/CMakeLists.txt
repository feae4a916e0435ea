target_sources(rowmill PRIVATE hub_batches.cpp long_row_schedule.cpp schedule.cpp tasks.cpp)
if(ROWMILL_CUDA)
  target_sources(rowmill PRIVATE
    backend.cpp bitmap_rows.cu block_sums.cu dense_result.cu filter_rows.cu hub_rows.cu methods.cu numeric.cu selective.cu
    search.cu sorted_rows.cu symbolic.cu)
endif()
