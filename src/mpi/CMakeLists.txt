add_library(rowmill_mpi
  balance.cpp fetched_rows.cpp halo.cpp kernels.cpp line_solver.cpp matrix.cpp numbering.cpp partition.cpp
  parts.cpp placement.cpp plan.cpp product.cpp product_operands.cpp product_windows.cpp requests.cpp rows.cpp spmv.cpp
  team.cpp transfer.cpp)
add_library(rowmill::mpi ALIAS rowmill_mpi)
set_target_properties(rowmill_mpi PROPERTIES EXPORT_NAME mpi)
target_link_libraries(rowmill_mpi PUBLIC rowmill_all MPI::MPI_CXX PRIVATE $<BUILD_INTERFACE:rowmill_internal>)
if(ROWMILL_CUDA)
  target_sources(rowmill_mpi PRIVATE kernels.cu)
  target_link_libraries(rowmill_mpi PRIVATE CUDA::cudart_static)
endif()
rowmill_compile_together(rowmill_mpi)

if(ROWMILL_IO)
  add_library(rowmill_mpi_io files/read.cpp files/same_file.cpp files/shared_output.cpp)
  add_library(rowmill::mpi_io ALIAS rowmill_mpi_io)
  set_target_properties(rowmill_mpi_io PROPERTIES EXPORT_NAME mpi_io)
  target_link_libraries(rowmill_mpi_io PUBLIC rowmill_mpi rowmill_io PRIVATE $<BUILD_INTERFACE:rowmill_internal>)
  rowmill_compile_together(rowmill_mpi_io)
endif()
