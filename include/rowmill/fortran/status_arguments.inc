    ! The last two arguments of every call that can fail.
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
