rowmill_add_together(sparse
  algebra.cpp block_operand.cpp bsr_convert.cpp check.cpp copy.cpp dense_operand.cpp factor.cpp operand.cpp
  block_algebra.cpp overlap.cpp reorder.cpp toolbox.cpp)
target_sources(rowmill PRIVATE algebra_cpu.cpp group_cpu.cpp sort_cpu.cpp structure_cpu.cpp toolbox_cpu.cpp)
if(ROWMILL_CUDA)
  target_sources(rowmill PRIVATE algebra_gpu.cu structure_gpu.cu toolbox_gpu.cu)
endif()
