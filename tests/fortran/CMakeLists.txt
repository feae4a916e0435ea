if(ROWMILL_C)
  rowmill_add_pytest(fortran ENVIRONMENT ROWMILL_C_LIBRARY=$<TARGET_LINKER_FILE:rowmill_c> "CFLAGS=${CMAKE_CXX_FLAGS}")
endif()
