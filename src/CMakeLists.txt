# The level is that of a .cu file's host code alone, which only launches kernels.
string(REPLACE -O3 -O1 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
# At that level g++ 13 finds fault with CUB's sort.
string(APPEND CMAKE_CUDA_FLAGS_RELEASE " -Xcompiler=-Wno-maybe-uninitialized")

# What a target links to see the headers under src/: the library itself, and its tests.
add_library(rowmill_internal INTERFACE)
target_include_directories(rowmill_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(rowmill_internal INTERFACE ROWMILL_HAS_CUDA=$<BOOL:${ROWMILL_CUDA}>)

# The library comes in parts, so that a program builds only those that it calls. `rowmill` itself is the product and
# all that it needs. Users link rowmill::rowmill, which is every part.
add_library(rowmill_all INTERFACE)
add_library(rowmill::rowmill ALIAS rowmill_all)
set_target_properties(rowmill_all PROPERTIES EXPORT_NAME rowmill)

function(rowmill_add_part target export_name)
  add_library(${target})
  # Parts share a precompiled header, so they must share their definitions too.
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${export_name} DEFINE_SYMBOL rowmill_EXPORTS UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_definitions(${target} PRIVATE ROWMILL_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:rowmill_internal>)
  if(ROWMILL_CUDA)
    target_link_libraries(${target} PRIVATE CUDA::cudart_static)
  endif()
  target_link_libraries(rowmill_all INTERFACE ${target})
endfunction()

rowmill_add_part(rowmill product)
target_compile_features(rowmill PUBLIC cxx_std_20)
target_include_directories(rowmill PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(rowmill PUBLIC OpenMP::OpenMP_CXX)
target_precompile_headers(rowmill PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:<algorithm$<ANGLE-R>;<rowmill/sparse/multiply.hpp$<ANGLE-R>>")
if(ROWMILL_CUDA)
  target_compile_options(rowmill PUBLIC
    "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--extended-lambda;--expt-relaxed-constexpr;-Xcompiler=-fopenmp>")
endif()

foreach(part IN ITEMS batched columns)
  rowmill_add_part(rowmill_${part} ${part})
  target_link_libraries(rowmill_${part} PUBLIC rowmill)
  target_precompile_headers(rowmill_${part} REUSE_FROM rowmill)
endforeach()

# rowmill_add_together(GROUP [TO part] SOURCE...) adds host code that takes longer to read its headers than to compile,
# and so is compiled as one file.
function(rowmill_add_together group)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" TO "")
  if(NOT arg_TO)
    set(arg_TO rowmill)
  endif()
  target_sources(${arg_TO} PRIVATE ${arg_UNPARSED_ARGUMENTS})
  set_source_files_properties(${arg_UNPARSED_ARGUMENTS} TARGET_DIRECTORY ${arg_TO} PROPERTIES UNITY_GROUP ${group})
endfunction()

add_subdirectory(core)
add_subdirectory(sparse)
add_subdirectory(spgemm)
add_subdirectory(batched)
add_subdirectory(columns)
add_subdirectory(testing)
if(ROWMILL_C)
  add_subdirectory(c)
  add_subdirectory(compat)
endif()
if(ROWMILL_IO)
  add_subdirectory(io)
endif()
if(ROWMILL_MPI)
  add_subdirectory(mpi)
endif()
