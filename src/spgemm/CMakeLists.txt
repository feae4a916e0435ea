target_sources(rowmill PRIVATE
  cut.cpp driver.cpp entry.cpp formula.cpp kernels.cpp operands.cpp sinks.cpp validate.cpp windows.cpp)
if(ROWMILL_CUDA)
  target_sources(rowmill PRIVATE kernels.cu)
endif()

add_subdirectory(cpu)
add_subdirectory(gpu)
