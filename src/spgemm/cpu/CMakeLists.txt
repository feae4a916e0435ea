rowmill_add_together(cpu_rows
  dense_rows.cpp diagonal_rows.cpp lane_rows.cpp pieces.cpp repeated_rows.cpp row_group.cpp scattered_rows.cpp
  short_rows.cpp task.cpp)
rowmill_add_together(cpu_products
  largest.cpp masked.cpp masked_rows.cpp partition.cpp prefetch.cpp product.cpp task_list.cpp word_masks.cpp
  workspace.cpp)
rowmill_add_together(cpu_methods dense_result.cpp epilogue_method.cpp flagged_rows.cpp flagged_sums.cpp)
target_sources(rowmill PRIVATE bsr_rows.cpp filter_rows.cpp search.cpp sums.cpp)
# A square root that may set errno is not vectorised.
set_source_files_properties(filter_rows.cpp TARGET_DIRECTORY rowmill
  PROPERTIES COMPILE_OPTIONS -fno-math-errno SKIP_PRECOMPILE_HEADERS ON)
