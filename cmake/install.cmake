# Headers, libraries, the command line, and the package that find_package(rowmill) reads.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rowmill)

# Each component has a file of its own, so that a user who leaves it out needs none of its dependencies.
function(rowmill_install_library target)
  set_target_properties(${target} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${target} EXPORT ${target}-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target}-targets NAMESPACE rowmill:: DESTINATION ${package_folder})
endfunction()

rowmill_install_library(rowmill)
install(DIRECTORY include/rowmill TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(TARGET rowmill_io)
  rowmill_install_library(rowmill_io)
  install(FILES cmake/io-libraries.cmake DESTINATION ${package_folder})
endif()
if(TARGET rowmill_c)
  rowmill_install_library(rowmill_c)
  set_target_properties(rowmill_c PROPERTIES SOVERSION 0) # The C interface only ever grows.
  file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/rowmill.pc.in rowmill.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/rowmill.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
if(TARGET rowmill_cusparse)
  rowmill_install_library(rowmill_cusparse)
endif()
if(TARGET rowmill_mpi)
  rowmill_install_library(rowmill_mpi)
endif()
if(TARGET rowmill_mpi_io)
  rowmill_install_library(rowmill_mpi_io)
endif()
foreach(program IN ITEMS rowmill_cli rowmill_mpi_cli)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
    install(TARGETS ${program})
  endif()
endforeach()

configure_package_config_file(cmake/rowmill-config.cmake.in rowmill-config.cmake
  INSTALL_DESTINATION ${package_folder} NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(rowmill-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/rowmill-config.cmake ${PROJECT_BINARY_DIR}/rowmill-config-version.cmake
  DESTINATION ${package_folder})
