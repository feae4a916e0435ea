target_sources(rowmill PRIVATE passes.cpp)
if(ROWMILL_CUDA)
  target_sources(rowmill PRIVATE passes.cu)
endif()
