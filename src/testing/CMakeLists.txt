rowmill_add_together(testing TO rowmill_columns columns.cpp matrices.cpp)
