include(${PROJECT_SOURCE_DIR}/cmake/io-libraries.cmake)
if(rowmill_io_problem)
  message(FATAL_ERROR "${rowmill_io_problem}. Install them, or configure with -DROWMILL_IO=OFF.")
endif()

add_library(rowmill_io)
set_target_properties(rowmill_io PROPERTIES EXPORT_NAME io UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
function(rowmill_add_to_io group)
  target_sources(rowmill_io PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${group})
endfunction()
rowmill_add_to_io(matrices
  file_format.cpp gzip_writer.cpp input_file.cpp inspect.cpp market_header.cpp market_reader.cpp
  market_writer.cpp matrix_output.cpp npy_reader.cpp npy_writer.cpp npz_blocks.cpp npz_reader.cpp npz_writer.cpp
  output_file.cpp pairs_writer.cpp paths.cpp pipeline.cpp read.cpp readers.cpp row_spool.cpp text_cursor.cpp words.cpp
  write.cpp zip_writer.cpp)
rowmill_add_to_io(tables
  label_set.cpp match_ids.cpp mirror.cpp table_cells.cpp table_columns.cpp table_entries.cpp table_layout.cpp
  table_reader.cpp table_records.cpp table_sample.cpp)
rowmill_add_to_io(containers
  archives.cpp hdf5_file.cpp input_format.cpp matlab_hdf5_reader.cpp matlab_reader.cpp member_choice.cpp seekable_file.cpp
  single_cell_reader.cpp tenx_files.cpp)
add_library(rowmill::io ALIAS rowmill_io)
target_compile_definitions(rowmill_io PRIVATE ZLIB_CONST)
target_link_libraries(rowmill_io
  PUBLIC rowmill
  PRIVATE $<BUILD_INTERFACE:rowmill_internal> ZLIB::ZLIB rowmill::io_libraries)
# Users who link rowmill::io get the whole library. The command line needs only the product.
if(PROJECT_IS_TOP_LEVEL)
  target_link_libraries(rowmill_io INTERFACE $<INSTALL_INTERFACE:rowmill::rowmill>)
else()
  target_link_libraries(rowmill_io INTERFACE rowmill_all)
endif()
