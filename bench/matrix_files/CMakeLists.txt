if(TARGET rowmill_io)
  rowmill_add_benchmark(bench_files files.cpp)
  target_link_libraries(bench_files PRIVATE rowmill::io)
endif()
