target_sources(rowmill PRIVATE
  bitmap.cpp partition.cpp product.cpp rows.cpp scattered_rows.cpp short_rows.cpp sums.cpp word_masks.cpp
  workspace.cpp)
