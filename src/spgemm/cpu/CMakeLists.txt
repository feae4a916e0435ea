target_sources(rowmill PRIVATE product.cpp)
