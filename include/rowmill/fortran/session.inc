! Fortran's arrays as the C interface takes them, which is in place on the CPU and as copies on a GPU; and its
! statuses as Fortran reports them.
module rowmill_session
  use rowmill_c_interface
  implicit none

  ! Where a call runs. `rowmill_device(threads=4)` is the CPU, and `rowmill_device(kind=1, index=2)` a GPU.
  type :: rowmill_device
    integer :: kind = 0
    integer :: index = 0
    integer :: threads = 0
  end type
  type(rowmill_device), parameter :: rowmill_cpu = rowmill_device(kind=0)
  type(rowmill_device), parameter :: rowmill_gpu = rowmill_device(kind=1)
  type(rowmill_device), parameter :: rowmill_any_device = rowmill_device(kind=2)

  ! Contiguous elements. Extents past its rank are 1.
  type :: host_array
    type(c_ptr) :: first = c_null_ptr
    integer(c_int64_t) :: length = 0
    integer(c_int64_t) :: extents(3) = 1
    integer :: dimensions = 1
    integer(c_int32_t) :: type_id = type_none
  end type

  integer, parameter :: is_read = 1, is_written = 2, is_updated = 3

  type :: device_copy
    type(c_ptr) :: host = c_null_ptr, device = c_null_ptr
    integer(c_size_t) :: bytes = 0
    integer :: access = is_read
  end type

  ! Calls on one executor. It keeps the first failure until `finish` or `report` hands that over.
  type :: session
    integer(c_int64_t) :: token = 0  ! Live until this session, or any copy of it, is closed.
    type(c_ptr) :: executor = c_null_ptr
    integer(c_int32_t) :: memory = on_host
    type(device_copy) :: copies(18)  ! For R, A, P, D, a mask and the result.
    integer :: copied = 0
    integer :: status = 0
    character(len=1024) :: message = ""
  end type

contains

  ! The actual argument is a contiguous target.
  function array_of(elements, type_id) result(array)
    type(*), intent(in), target :: elements(..)
    integer(c_int32_t), intent(in) :: type_id
    type(host_array) :: array
    integer :: at

    array%type_id = type_id
    array%dimensions = rank(elements)
    array%length = size(elements, kind=c_int64_t)
    do at = 1, min(rank(elements), 3)
      array%extents(at) = size(elements, at, kind=c_int64_t)
    end do
    if (array%length > 0) array%first = c_loc(elements)
  end function

  pure integer(c_int32_t) function index_id(kind_of_integer)
    integer, intent(in) :: kind_of_integer

    index_id = merge(i32, i64, kind_of_integer == c_int32_t)
  end function

  pure function decimal(number) result(text)
    integer(c_int64_t), intent(in) :: number
    character(len=:), allocatable :: text
    character(len=20) :: digits

    write (digits, "(i0)") number
    text = trim(digits)
  end function

  subroutine refuse(calls, status, message)
    type(session), intent(inout) :: calls
    integer(c_int32_t), intent(in) :: status
    character(len=*), intent(in) :: message

    if (calls%status /= 0) return
    calls%status = status
    calls%message = message
  end subroutine

  subroutine note(calls, status)
    type(session), intent(inout) :: calls
    integer(c_int32_t), intent(in) :: status
    character(kind=c_char), pointer :: letters(:)
    integer :: at

    if (status == 0 .or. calls%status /= 0) return
    call refuse(calls, status, "")
    call c_f_pointer(c_last_error(), letters, [c_strlen(c_last_error())])
    do at = 1, min(size(letters), len(calls%message))
      calls%message(at:at) = letters(at)
    end do
  end subroutine

  subroutine require_room(calls, array, length, name)
    type(session), intent(inout) :: calls
    type(host_array), intent(in) :: array
    integer(c_int64_t), intent(in) :: length
    character(len=*), intent(in) :: name

    if (array%length >= length) return
    call refuse(calls, invalid_argument, "the array of "//name//" has length "//decimal(array%length)// &
                ", but needs "//decimal(length))
  end subroutine

  subroutine start(calls, device)
    type(session), intent(out) :: calls
    type(rowmill_device), intent(in), optional :: device
    type(c_executor_options) :: options
    integer(c_int32_t) :: status

    options%struct_size = c_sizeof(options)
    if (present(device)) then
      options%device = device%kind
      options%index = device%index
      options%threads = device%threads
    end if
    status = c_token_create(calls%token)
    if (status == 0) status = c_executor_create(options, calls%executor)
    call note(calls, status)
    calls%memory = c_executor_memory(calls%executor)
  end subroutine

  ! Assignment copies a session and its handle unseen. Once one copy is closed, the others' pointers dangle.
  subroutine forget_if_stale(calls, handle)
    type(session), intent(inout) :: calls
    type(c_ptr), intent(inout) :: handle

    if (c_token_is_live(calls%token) /= 0) return
    handle = c_null_ptr
    calls = session(status=calls%status, message=calls%message)
  end subroutine

  ! Finds the first `length` elements, or all, where the executor reaches them.
  subroutine reach(calls, array, access, place, length)
    type(session), intent(inout) :: calls
    type(host_array), intent(in) :: array
    integer, intent(in) :: access
    type(c_ptr), intent(out) :: place
    integer(c_int64_t), intent(in), optional :: length
    integer(c_size_t), parameter :: type_bytes(0:6) = [0, 4, 8, 4, 8, 8, 16]
    integer(c_size_t) :: bytes
    integer :: at

    place = array%first
    bytes = type_bytes(array%type_id)*array%length
    if (present(length)) bytes = type_bytes(array%type_id)*length
    if (calls%memory == on_host .or. calls%status /= 0 .or. bytes <= 0) return
    ! An array that is given twice stays one, so the library sees a square, or an overlap.
    do at = 1, calls%copied
      if (.not. c_associated(calls%copies(at)%host, array%first) .or. calls%copies(at)%bytes < bytes) cycle
      place = calls%copies(at)%device
      calls%copies(at)%access = ior(calls%copies(at)%access, access)
      return
    end do
    call note(calls, c_allocate(calls%executor, bytes, place))
    if (calls%status /= 0) return
    calls%copied = calls%copied + 1
    calls%copies(calls%copied) = device_copy(array%first, place, bytes, access)
    if (access /= is_written) call note(calls, c_copy(calls%executor, place, on_device, array%first, on_host, bytes))
  end subroutine

  ! Brings back what was written, and frees the copies.
  subroutine finish(calls)
    type(session), intent(inout) :: calls
    type(device_copy) :: copy
    integer :: at

    do at = 1, calls%copied
      copy = calls%copies(at)
      if (copy%access /= is_read .and. calls%status == 0) &
        call note(calls, c_copy(calls%executor, copy%host, on_host, copy%device, on_device, copy%bytes))
      call note(calls, c_deallocate(calls%executor, copy%device, copy%bytes))
    end do
    calls%copied = 0
  end subroutine

  subroutine close_session(calls)
    type(session), intent(inout) :: calls

    call finish(calls)
    call c_token_destroy(calls%token)
    call c_executor_destroy(calls%executor)
    calls%executor = c_null_ptr
    calls%memory = on_host
  end subroutine

  subroutine report(calls, stat, errmsg)
    type(session), intent(inout) :: calls
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg

    if (present(stat)) stat = calls%status
    if (calls%status == 0) return
    if (present(errmsg)) errmsg = calls%message
    if (.not. present(stat)) error stop "rowmill: "//trim(calls%message)
    calls%status = 0
  end subroutine
end module
