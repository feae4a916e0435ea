# The extension module rowmill._native. With links to the Python files beside it, <build>/python is a folder to
# import the package from.
if(DEFINED Python3_EXECUTABLE AND NOT DEFINED Python_EXECUTABLE)
  set(Python_EXECUTABLE ${Python3_EXECUTABLE})
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The stable ABI is used where the wheel asks for it (wheel.py-api), which takes Python 3.12.
nanobind_add_module(rowmill_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN rowmill
  native/algebra.cpp
  native/allocators.cpp
  native/arrays.cpp
  native/batched.cpp
  native/bsr.cpp
  native/columns.cpp
  native/dense_products.cpp
  native/executors.cpp
  native/matrices.cpp
  native/module.cpp
  native/neighbours.cpp
  native/options.cpp
  native/plans.cpp
  native/products.cpp
)
rowmill_compile_together(rowmill_python)
target_link_libraries(rowmill_python PRIVATE rowmill::rowmill $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
target_compile_definitions(rowmill_python PRIVATE ROWMILL_HAS_CUDA=$<BOOL:${ROWMILL_CUDA}>)

# Only the module's entry is exported, so our CUDA runtime and another library's never meet.
target_link_options(rowmill_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

set(package ${CMAKE_CURRENT_BINARY_DIR}/rowmill)
set_target_properties(rowmill_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package}/compat)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/rowmill
  rowmill/*.py rowmill/*.pyi rowmill/py.typed rowmill/compat/*.py)
foreach(name IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/rowmill/${name} ${package}/${name} SYMBOLIC)
endforeach()

# nanobind's own sources are not ours to warn of or to lint.
foreach(library IN ITEMS nanobind-static nanobind-static-abi3)
  if(TARGET ${library})
    rowmill_compile_together(${library})
    target_compile_options(${library} PRIVATE -w -O1)
    set_target_properties(${library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endforeach()

install(TARGETS rowmill_python LIBRARY DESTINATION rowmill COMPONENT python EXCLUDE_FROM_ALL)
