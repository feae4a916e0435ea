rowmill_add_pytest(ci_checks ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
