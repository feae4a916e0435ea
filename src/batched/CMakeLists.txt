set(together entries.cpp factored_lines.cpp line_solver.cpp line_steps.cpp line_structure.cpp operands.cpp
  tridiagonal.cpp cpu/portable.cpp gpu/shapes.cpp)
target_sources(rowmill_batched PRIVATE ${together} cpu/gemm.cpp cpu/lines.cpp cpu/pivoted.cpp)
if(ROWMILL_CUDA)
  target_sources(rowmill_batched PRIVATE gpu/kernels.cu gpu/pivoted.cu)
endif()

set_source_files_properties(${together} TARGET_DIRECTORY rowmill PROPERTIES UNITY_GROUP batched)
# Wide vectors pass only between functions that are compiled as one, so their calling convention is no matter.
set_property(SOURCE cpu/gemm.cpp cpu/lines.cpp TARGET_DIRECTORY rowmill PROPERTY COMPILE_OPTIONS -Wno-psabi)
# GEMM alone fuses multiply-adds on the CPU.
set_property(SOURCE cpu/gemm.cpp TARGET_DIRECTORY rowmill APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
set_property(SOURCE cpu/gemm.cpp TARGET_DIRECTORY rowmill PROPERTY SKIP_PRECOMPILE_HEADERS ON)
