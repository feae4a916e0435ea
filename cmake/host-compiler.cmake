# The flags that all of the project's own C++ is built with.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)

# Flags that change arithmetic, from a parent project or from CXXFLAGS, would change the contract's bits. A flag
# that comes later undoes them.
get_directory_property(inherited_options COMPILE_OPTIONS)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if(CMAKE_CONFIGURATION_TYPES OR "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${inherited_options}"
   MATCHES "-Ofast|-f[a-z-]*(math|signed-zeros|limited-range|fp-model|honor)")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math>
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-cx-limited-range>)
endif()

# The contract rounds every product before it is added, so nothing may be fused.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-ffp-contract=off>")
# clang warns of each `omp simd` loop that it leaves scalar, as it must under a sanitizer.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-pass-failed>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  # It warns of [[maybe_unused]] on a member, and of a vector that is set lane by lane.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-attributes;-Wno-maybe-uninitialized>")
endif()

# Compiles a target's C++ sources as one file, so that the headers they share are read once.
function(rowmill_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
