target_sources(rowmill PRIVATE hub_batches.cpp long_row_schedule.cpp saved_term_costs.cpp schedule.cpp tasks.cpp)
if(ROWMILL_CUDA)
  target_sources(rowmill PRIVATE
    backend.cpp bitmap_rows.cu block_sums.cu dense_result.cu filter_rows.cu hub_rows.cu light_rows.cu methods.cu numeric.cu selective.cu
    saved_terms.cu search.cu sorted_rows.cu symbolic.cu)
endif()
