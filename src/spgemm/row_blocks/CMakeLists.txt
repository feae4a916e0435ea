rowmill_add_together(driver
  block_cut.cpp block_driver.cpp block_sinks.cpp block_sources.cpp column_cutoffs.cpp row_block.cpp thinned_rows.cpp
  triangle.cpp)
