# What a target links to see the headers under src/: the library itself, and its tests.
add_library(rowmill_internal INTERFACE)
target_include_directories(rowmill_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(rowmill_internal INTERFACE ROWMILL_HAS_CUDA=$<BOOL:${ROWMILL_CUDA}>)

add_library(rowmill)
add_library(rowmill::rowmill ALIAS rowmill)
target_compile_features(rowmill PUBLIC cxx_std_20)
target_include_directories(rowmill PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(rowmill PRIVATE ROWMILL_VERSION="${PROJECT_VERSION}")
target_link_libraries(rowmill PUBLIC OpenMP::OpenMP_CXX PRIVATE $<BUILD_INTERFACE:rowmill_internal>)
if(ROWMILL_CUDA)
  target_compile_options(rowmill PUBLIC
    "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--extended-lambda;--expt-relaxed-constexpr;-Xcompiler=-fopenmp>")
  target_link_libraries(rowmill PRIVATE CUDA::cudart_static)
endif()

add_subdirectory(core)
add_subdirectory(sparse)
add_subdirectory(spgemm)
if(ROWMILL_IO)
  add_subdirectory(io)
endif()
