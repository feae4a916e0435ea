rowmill_add_together(driver
  budget.cpp driver.cpp job.cpp problem.cpp validate.cpp
  operand/planned_operand.cpp operand/prepare.cpp operand/prepared_matrix.cpp
  stages/overflow.cpp stages/window_rows.cpp)
rowmill_add_together(methods
  methods/dense.cpp methods/remaining_stages.cpp methods/search.cpp methods/selective.cpp methods/two_phase.cpp
  pruning/pair_finder.cpp sinks/csr_sink.cpp sinks/narrow_sinks.cpp sinks/passing_sinks.cpp sinks/plan_sink.cpp)
rowmill_add_together(calls
  calls/limit.cpp calls/multiply.cpp calls/neighbours.cpp calls/plan.cpp calls/plan_run.cpp calls/product.cpp
  calls/product_rules.cpp calls/triple.cpp)
rowmill_add_together(tiles
  tiles/device_side.cpp tiles/faster_device.cpp tiles/forecast.cpp tiles/host_rows.cpp tiles/named_rows.cpp
  tiles/offload.cpp tiles/panels.cpp tiles/pipeline.cpp)
foreach(kernels kernels operand/kernels pruning/kernels search/kernels sinks/kernels stages/kernels)
  target_sources(rowmill PRIVATE ${kernels}.cpp $<$<BOOL:${ROWMILL_CUDA}>:${CMAKE_CURRENT_SOURCE_DIR}/${kernels}.cu>)
endforeach()

rowmill_add_together(other_calls calls/dense_operands.cpp calls/gradients.cpp calls/select_entries.cpp)
rowmill_add_together(caller_arrays ../sparse/output_csr.cpp calls/caller_arrays.cpp operand/imported_matrix.cpp)
target_sources(rowmill PRIVATE cpu/dense_operands.cpp cpu/gradients.cpp)
if(ROWMILL_CUDA)
  target_sources(rowmill PRIVATE gpu/dense_operands.cu gpu/gradients.cu)
endif()

add_subdirectory(cpu)
add_subdirectory(gpu)
