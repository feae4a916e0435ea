if(TARGET rowmill_cli)
  rowmill_add_pytest(cli ENVIRONMENT ROWMILL_PROGRAM=$<TARGET_FILE:rowmill_cli>)
endif()
