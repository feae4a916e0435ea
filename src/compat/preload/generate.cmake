# Reads cuSPARSE's header, and writes into `folder`:
#   wrappers.inc     a wrapper for each call that takes a matrix descriptor, but for those written by hand
#   known_calls.inc  the names of all calls that need no wrapper, or have one
#   exports.map      the symbols' version, which is cuSPARSE's own
# A call that takes descriptors in a way that no wrapper handles stays unknown.
function(rowmill_read_cusparse_header header folder)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCH "#define CUSPARSE_VER_MAJOR +([0-9]+)" unused "${text}")
  set(soname libcusparse.so.${CMAKE_MATCH_1})
  string(REGEX REPLACE "//[^\n]*" "" text "${text}")
  string(REGEX REPLACE "[ \t\r\n]+" " " text "${text}")
  string(REGEX MATCHALL "CUSPARSEAPI cusparse[A-Za-z0-9_]+ ?\\([^;()]*\\)" declarations "${text}")

  set(by_hand "^cusparse(DestroySpMat|SpGEMM_(destroyDescr|getNumProducts|workEstimation|estimateMemory|compute|copy)")
  string(APPEND by_hand "|SpGEMMreuse_(workEstimation|nnz|copy|compute))$")
  foreach(declaration IN LISTS declarations)
    string(REGEX MATCH "(cusparse[A-Za-z0-9_]+) ?\\((.*)\\)" unused "${declaration}")
    set(name ${CMAKE_MATCH_1})
    set(parameters "${CMAKE_MATCH_2}")
    if(name MATCHES "${by_hand}")
      # See spgemm.cpp and stand_ins.cpp.
    elseif(parameters MATCHES "SpGEMMDescr_t|SpMatDescr_t ?\\*" AND NOT name MATCHES "Create|_createDescr")
      continue()
    elseif(parameters MATCHES "SpMatDescr_t [A-Za-z]")
      string(REGEX REPLACE "[^,]*[ *]([A-Za-z0-9_]+) ?(,|$)" "current(\\1)\\2" arguments "${parameters}")
      string(APPEND wrappers "cusparseStatus_t ${name}(${parameters}) { return ROWMILL_REAL(${name})(${arguments}); }\n")
    endif()
    string(APPEND known "\"${name}\",\n")
  endforeach()
  file(CONFIGURE OUTPUT ${folder}/wrappers.inc CONTENT "// NOLINTBEGIN\n${wrappers}// NOLINTEND\n")
  file(CONFIGURE OUTPUT ${folder}/known_calls.inc CONTENT "${known}")
  # Callers of another major version of cuSPARSE do not bind to these.
  file(CONFIGURE OUTPUT ${folder}/exports.map CONTENT "${soname} { global: cusparse*; local: *; };\n")
endfunction()
