! The module's types, and its calls once their arrays' types are erased.
module rowmill_untyped
  use rowmill_session
  implicit none

  ! Borrows its arrays. `rowmill_csr` makes one.
  type :: rowmill_matrix
    private
    integer(c_int64_t) :: cols = 0, nnz = 0
    type(host_array) :: offsets, columns, values
  end type

  integer, parameter :: rowmill_upper = 1, rowmill_lower = 2

  ! C = alpha*op(A)*op(B) + beta*D, thinned. docs/multiply.md says what each means.
  type :: rowmill_options
    logical :: transpose_a = .false., transpose_b = .false.
    logical :: conjugate_a = .false., conjugate_b = .false.
    complex(c_double) :: alpha = 1, beta = 1
    logical :: complement_mask = .false., drop_diagonal = .false., drop_zeros = .false.
    integer :: triangle = 0
    real(c_double), allocatable :: threshold
    integer(c_int64_t) :: top_k = 0
    integer(c_int64_t) :: memory_limit = 0
  end type

  ! What a result's arrays must hold. `rows`, `cols` and `nnz` count blocks.
  type :: result_handle
    integer(c_int64_t) :: rows = 0, cols = 0, nnz = 0, block_height = 1, block_width = 1
    type(c_ptr), private :: handle = c_null_ptr
    type(c_csr), private :: described
    type(session), private :: calls
  end type

  ! A product that is counted, and waits to be filled.
  type, extends(result_handle) :: rowmill_product
  end type

  type, extends(result_handle) :: rowmill_plan
    logical, private :: is_triple = .false.
    ! The height and width of each operand's blocks, or 0 where there is no such operand.
    integer(c_int64_t), private :: of_a(2) = 0, of_b(2) = 0, of_r(2) = 0, of_add(2) = 0
  end type

  ! Line i is `rows(offsets(i):offsets(i + 1) - 1)`: block rows, in order along it.
  type :: rowmill_lines
    integer(c_int64_t), allocatable :: offsets(:), rows(:)
  end type

  type :: rowmill_line_solver
    private
    type(c_ptr) :: handle = c_null_ptr
    type(session) :: calls
  end type

  type :: rowmill_sweep_options
    integer :: sweeps = 1  ! With a tolerance, the most.
    real(c_double) :: omega = 1
    real(c_double) :: tolerance = 0
    logical :: zero_start = .false.
  end type

  type :: rowmill_sweep_report
    integer :: sweeps = 0
    logical :: converged = .false.
    real(c_double), allocatable :: norms(:, :)  ! (right-hand side, sweep)
  end type

  ! A call's matrices and options as C takes them. Its pointers lead into itself.
  type :: request
    type(c_csr) :: matrices(5)
    type(c_ptr) :: r = c_null_ptr, a = c_null_ptr, b = c_null_ptr
    type(c_multiply_options) :: options
  end type

  ! Writes the offsets and the columns of a plan's result.
  interface rowmill_plan_pattern
    module procedure pattern_i32, pattern_i64
  end interface

  interface rowmill_lines
    module procedure lines_i32
  end interface

  interface rowmill_destroy
    module procedure destroy_product, destroy_plan, destroy_solver
  end interface

contains

  function matrix_of(cols, nnz, offsets, columns, values) result(matrix)
    integer(c_int64_t), intent(in) :: cols, nnz
    type(host_array), intent(in) :: offsets, columns, values
    type(rowmill_matrix) :: matrix

    matrix = rowmill_matrix(cols, nnz, offsets, columns, values)
  end function

  pure function scalar_of(number) result(scalar)
    complex(c_double), intent(in) :: number
    type(c_scalar) :: scalar

    scalar = c_scalar(c128, 0, number%re, number%im)
  end function

  pure integer(c_int32_t) function flag(is_on)
    logical, intent(in) :: is_on

    flag = merge(1, 0, is_on)
  end function

  subroutine describe(calls, matrix, name, described, with_values)
    type(session), intent(inout) :: calls
    type(rowmill_matrix), intent(in) :: matrix
    character(len=*), intent(in) :: name
    type(c_csr), intent(out) :: described
    logical, intent(in) :: with_values
    integer(c_int64_t) :: numbers

    described = c_csr(struct_size=c_sizeof(described), rows=matrix%offsets%length - 1, cols=matrix%cols, &
                      nnz=matrix%nnz, offset_type=matrix%offsets%type_id, column_type=matrix%columns%type_id, &
                      value_type=matrix%values%type_id, memory=calls%memory)
    numbers = matrix%nnz
    if (matrix%values%dimensions == 3) then
      described%block_height = matrix%values%extents(1)
      described%block_width = matrix%values%extents(2)
      numbers = numbers*described%block_height*described%block_width
    end if
    if (matrix%offsets%type_id == type_none) &
      call refuse(calls, invalid_argument, name//" has not been set: assign it a rowmill_csr(...)")
    if (matrix%nnz < 0) &
      call refuse(calls, invalid_argument, "the offsets of "//name//" must rise from 1 (are they base 0?)")
    call require_room(calls, matrix%offsets, 1_c_int64_t, "the offsets of "//name)
    call require_room(calls, matrix%columns, matrix%nnz, "the column indices of "//name)
    if (with_values) call require_room(calls, matrix%values, numbers, "the values of "//name)
    call reach(calls, matrix%offsets, is_read, described%offsets)
    call reach(calls, matrix%columns, is_read, described%columns, matrix%nnz)
    if (with_values) call reach(calls, matrix%values, is_read, described%values, numbers)
  end subroutine

  subroutine translate(calls, asked, is_triple, with_values, a, b, r, options, add, mask)
    type(session), intent(inout) :: calls
    type(request), intent(out), target :: asked
    logical, intent(in) :: is_triple, with_values
    type(rowmill_matrix), intent(in) :: a, b
    type(rowmill_matrix), intent(in), optional :: r, add, mask
    type(rowmill_options), intent(in), optional :: options

    if (present(options)) then
      asked%options = c_multiply_options( &
        transpose_a=flag(options%transpose_a), transpose_b=flag(options%transpose_b), &
        conjugate_a=flag(options%conjugate_a), conjugate_b=flag(options%conjugate_b), &
        alpha=scalar_of(options%alpha), beta=scalar_of(options%beta), &
        complement_mask=flag(options%complement_mask), drop_diagonal=flag(options%drop_diagonal), &
        drop_zeros=flag(options%drop_zeros), threshold=c_scalar(), top_k=options%top_k, &
        memory_limit=options%memory_limit, triangle=options%triangle)
      if (allocated(options%threshold)) asked%options%threshold = c_scalar(f64, 0, options%threshold, 0)
    end if
    asked%options%struct_size = c_sizeof(asked%options)
    call take(a, "A", 1, with_values, asked%a)
    call take(b, merge("P", "B", is_triple), 2, with_values, asked%b)
    if (present(r)) call take(r, "R", 3, with_values, asked%r)
    if (present(add)) call take(add, "D", 4, with_values, asked%options%add)
    if (present(mask)) then
      call take(mask, "the mask", 5, .false., asked%options%mask)
      asked%matrices(5)%value_type = type_none
    end if
  contains
    subroutine take(matrix, name, at, is_valued, place)
      type(rowmill_matrix), intent(in) :: matrix
      character(len=*), intent(in) :: name
      integer, intent(in) :: at
      logical, intent(in) :: is_valued
      type(c_ptr), intent(out) :: place

      call describe(calls, matrix, name, asked%matrices(at), is_valued)
      place = c_loc(asked%matrices(at))
    end subroutine
  end subroutine

  subroutine publish_shape(owner)
    type(result_handle), intent(inout) :: owner

    owner%rows = owner%described%rows
    owner%cols = owner%described%cols
    owner%nnz = owner%described%nnz
    owner%block_height = max(owner%described%block_height, 1_c_int64_t)
    owner%block_width = max(owner%described%block_width, 1_c_int64_t)
  end subroutine

  subroutine describe_pattern(owner, offsets, columns, c)
    type(result_handle), intent(inout) :: owner
    type(host_array), intent(in) :: offsets, columns
    type(c_csr), intent(out) :: c

    c = owner%described
    c%base = 1
    c%column_major = 1
    c%offset_type = offsets%type_id
    c%column_type = columns%type_id
    call require_room(owner%calls, offsets, c%rows + 1, "the result's offsets")
    call require_room(owner%calls, columns, c%nnz, "the result's column indices")
    call reach(owner%calls, offsets, is_written, c%offsets, c%rows + 1)
    call reach(owner%calls, columns, is_written, c%columns, c%nnz)
  end subroutine

  ! A flat array may hold blocks too.
  subroutine require_blocks(calls, values, block_shape, name)
    type(session), intent(inout) :: calls
    type(host_array), intent(in) :: values
    integer(c_int64_t), intent(in) :: block_shape(2)
    character(len=*), intent(in) :: name

    if (values%dimensions == 1 .or. all(block_shape == 0)) return
    if (values%dimensions == 3 .and. all(values%extents(:2) == block_shape)) return
    call refuse(calls, invalid_argument, "the values of "//name//" need an array of rank 1, or of shape ("// &
                decimal(block_shape(1))//", "//decimal(block_shape(2))//", blocks)")
  end subroutine

  pure function block_shape_of(matrix) result(block_shape)
    type(rowmill_matrix), intent(in), optional :: matrix
    integer(c_int64_t) :: block_shape(2)

    block_shape = 0
    if (present(matrix)) block_shape = merge(matrix%values%extents(:2), 1_c_int64_t, matrix%values%dimensions == 3)
  end function

  subroutine require_handle(calls, handle, name)
    type(session), intent(inout) :: calls
    type(c_ptr), intent(inout) :: handle
    character(len=*), intent(in) :: name

    call forget_if_stale(calls, handle)
    if (c_associated(handle)) return
    call refuse(calls, invalid_argument, name//" has not been made, or it or a copy of it has been destroyed")
  end subroutine

  ! ---- Count, then fill ----

  subroutine count_factors(product, is_triple, a, b, r, options, add, mask, device, stat, errmsg)
    type(rowmill_product), intent(inout) :: product
    logical, intent(in) :: is_triple
    type(rowmill_matrix), intent(in) :: a, b
#include "product_arguments.inc"
    type(rowmill_matrix), intent(in), optional :: r
    type(request), target :: asked

    call destroy_product(product)
    call start(product%calls, device)
    call translate(product%calls, asked, is_triple, .true., a, b, r, options, add, mask)
    product%described = c_csr(struct_size=c_sizeof(product%described))
    associate (calls => product%calls)
      if (calls%status == 0 .and. is_triple) then
        call note(calls, c_count_triple(calls%executor, asked%r, asked%a, asked%b, asked%options, product%handle, &
                                        product%described))
      else if (calls%status == 0) then
        call note(calls, c_count(calls%executor, asked%a, asked%b, asked%options, product%handle, product%described))
      end if
    end associate
    call publish_shape(product%result_handle)
    if (product%calls%status /= 0) call destroy_product(product)
    call report(product%calls, stat, errmsg)
  end subroutine

  ! Counts A*B. The operands' arrays must not change until it is filled.
  subroutine rowmill_count(product, a, b, options, add, mask, device, stat, errmsg)
    type(rowmill_product), intent(inout) :: product
    type(rowmill_matrix), intent(in) :: a, b
#include "product_arguments.inc"

    call count_factors(product, .false., a, b, options=options, add=add, mask=mask, device=device, stat=stat, &
                       errmsg=errmsg)
  end subroutine

  ! Counts R*(A*P). Without `r`, R is the transpose of P.
  subroutine rowmill_count_triple(product, a, p, r, options, add, mask, device, stat, errmsg)
    type(rowmill_product), intent(inout) :: product
    type(rowmill_matrix), intent(in) :: a, p
    type(rowmill_matrix), intent(in), optional :: r
#include "product_arguments.inc"

    call count_factors(product, .true., a, p, r, options, add, mask, device, stat, errmsg)
  end subroutine

  subroutine fill_product(product, offsets, columns, values, stat, errmsg)
    type(rowmill_product), intent(inout) :: product
    type(host_array), intent(in) :: offsets, columns, values
#include "status_arguments.inc"
    type(c_csr) :: c
    integer(c_int64_t) :: numbers

    numbers = product%nnz*product%block_height*product%block_width
    call require_handle(product%calls, product%handle, "the product")
    call describe_pattern(product%result_handle, offsets, columns, c)
    call require_blocks(product%calls, values, [product%block_height, product%block_width], "the result")
    call require_room(product%calls, values, numbers, "the result's values")
    call reach(product%calls, values, is_written, c%values, numbers)
    c%value_type = values%type_id
    if (product%calls%status == 0) call note(product%calls, c_fill(product%handle, c))
    call destroy_product(product)
    call report(product%calls, stat, errmsg)
  end subroutine

  ! Ends a product that cannot be filled.
  subroutine abandon(product, status, message, stat, errmsg)
    type(rowmill_product), intent(inout) :: product
    integer(c_int32_t), intent(in) :: status
    character(len=*), intent(in) :: message
#include "status_arguments.inc"

    call refuse(product%calls, status, message)
    call destroy_product(product)
    call report(product%calls, stat, errmsg)
  end subroutine

  subroutine destroy_product(product)
    type(rowmill_product), intent(inout) :: product

    call forget_if_stale(product%calls, product%handle)
    call c_counted_destroy(product%handle)
    product%handle = c_null_ptr
    call close_session(product%calls)
  end subroutine

  ! ---- Plans ----

  subroutine plan_factors(plan, is_triple, a, b, r, options, add, mask, device, stat, errmsg)
    type(rowmill_plan), intent(inout) :: plan
    logical, intent(in) :: is_triple
    type(rowmill_matrix), intent(in) :: a, b
#include "product_arguments.inc"
    type(rowmill_matrix), intent(in), optional :: r
    type(request), target :: asked

    call destroy_plan(plan)
    call start(plan%calls, device)
    call translate(plan%calls, asked, is_triple, .false., a, b, r, options, add, mask)
    plan%is_triple = is_triple
    plan%of_a = block_shape_of(a)
    plan%of_b = block_shape_of(b)
    plan%of_r = block_shape_of(r)
    plan%of_add = block_shape_of(add)
    plan%described = c_csr(struct_size=c_sizeof(plan%described))
    associate (calls => plan%calls, type_id => a%values%type_id)
      if (calls%status == 0 .and. is_triple) then
        call note(calls, c_plan_create_triple(calls%executor, asked%r, asked%a, asked%b, type_id, asked%options, &
                                              plan%handle))
      else if (calls%status == 0) then
        call note(calls, c_plan_create(calls%executor, asked%a, asked%b, type_id, asked%options, plan%handle))
      end if
      if (calls%status == 0) call note(calls, c_plan_describe_result(plan%handle, plan%described))
    end associate
    call publish_shape(plan%result_handle)
    call finish(plan%calls)
    if (plan%calls%status /= 0) call destroy_plan(plan)
    call report(plan%calls, stat, errmsg)
  end subroutine

  ! Reads the patterns, and the type of A's values. It keeps no reference to them.
  subroutine rowmill_plan_create(plan, a, b, options, add, mask, device, stat, errmsg)
    type(rowmill_plan), intent(inout) :: plan
    type(rowmill_matrix), intent(in) :: a, b
#include "product_arguments.inc"

    call plan_factors(plan, .false., a, b, options=options, add=add, mask=mask, device=device, stat=stat, &
                      errmsg=errmsg)
  end subroutine

  subroutine rowmill_plan_create_triple(plan, a, p, r, options, add, mask, device, stat, errmsg)
    type(rowmill_plan), intent(inout) :: plan
    type(rowmill_matrix), intent(in) :: a, p
    type(rowmill_matrix), intent(in), optional :: r
#include "product_arguments.inc"

    call plan_factors(plan, .true., a, p, r, options, add, mask, device, stat, errmsg)
  end subroutine

  subroutine fill_pattern(plan, offsets, columns, stat, errmsg)
    type(rowmill_plan), intent(inout) :: plan
    type(host_array), intent(in) :: offsets, columns
#include "status_arguments.inc"
    type(c_csr) :: c

    call require_handle(plan%calls, plan%handle, "the plan")
    call describe_pattern(plan%result_handle, offsets, columns, c)
    if (plan%calls%status == 0) call note(plan%calls, c_plan_fill_pattern(plan%handle, c))
    call finish(plan%calls)
    call report(plan%calls, stat, errmsg)
  end subroutine

  subroutine pattern_i32(plan, offsets, columns, stat, errmsg)
    type(rowmill_plan), intent(inout) :: plan
    integer(c_int32_t), intent(inout), contiguous, target :: offsets(:), columns(:)
#include "status_arguments.inc"

    call fill_pattern(plan, array_of(offsets, i32), array_of(columns, i32), stat, errmsg)
  end subroutine

  subroutine pattern_i64(plan, offsets, columns, stat, errmsg)
    type(rowmill_plan), intent(inout) :: plan
    integer(c_int64_t), intent(inout), contiguous, target :: offsets(:), columns(:)
#include "status_arguments.inc"

    call fill_pattern(plan, array_of(offsets, i64), array_of(columns, i64), stat, errmsg)
  end subroutine

  ! R and D have no type if they are not given.
  subroutine run_plan(plan, a, b, c, r, add, alpha, beta, stat, errmsg)
    type(rowmill_plan), intent(inout) :: plan
    type(host_array), intent(in) :: a, b, c, r, add
    complex(c_double), intent(in) :: alpha, beta
#include "status_arguments.inc"
    type(c_run_options) :: options
    type(c_csr), target :: d
    type(c_ptr) :: of_a, of_b, of_c, of_r

    associate (calls => plan%calls)
      call require_handle(calls, plan%handle, "the plan")
      if (c%type_id /= plan%described%value_type) &
        call refuse(calls, invalid_type, "the values are not of the type that the plan was made for")
      if (r%type_id /= type_none .and. .not. plan%is_triple) &
        call refuse(calls, invalid_argument, "only the plan of a triple product takes r")
      call require_blocks(calls, a, plan%of_a, "A")
      call require_blocks(calls, b, plan%of_b, merge("P", "B", plan%is_triple))
      call require_blocks(calls, r, plan%of_r, "R")
      call require_blocks(calls, add, plan%of_add, "D")
      call require_blocks(calls, c, [plan%block_height, plan%block_width], "the result")
      options = c_run_options(c_sizeof(options), scalar_of(alpha), scalar_of(beta))
      d = c_csr(struct_size=c_sizeof(d), nnz=add%length, value_type=add%type_id, memory=calls%memory)
      if (add%type_id /= type_none) options%add = c_loc(d)
      call reach(calls, a, is_read, of_a)
      call reach(calls, b, is_read, of_b)
      call reach(calls, r, is_read, of_r)
      call reach(calls, add, is_read, d%values)
      call reach(calls, c, is_written, of_c)
      if (calls%status == 0 .and. plan%is_triple) then
        call note(calls, c_plan_run_triple(plan%handle, of_r, r%length, of_a, a%length, of_b, b%length, of_c, &
                                           c%length, options))
      else if (calls%status == 0) then
        call note(calls, c_plan_run(plan%handle, of_a, a%length, of_b, b%length, of_c, c%length, options))
      end if
    end associate
    call finish(plan%calls)
    call report(plan%calls, stat, errmsg)
  end subroutine

  subroutine destroy_plan(plan)
    type(rowmill_plan), intent(inout) :: plan

    call forget_if_stale(plan%calls, plan%handle)
    call c_plan_destroy(plan%handle)
    plan%handle = c_null_ptr
    call close_session(plan%calls)
  end subroutine

  ! ---- Batched GEMM ----

  subroutine multiply_batch(a, b, c, op_a, op_b, alpha, beta, device, stat, errmsg)
    type(host_array), intent(in) :: a, b, c
    character, intent(in), optional :: op_a, op_b
    complex(c_double), intent(in) :: alpha, beta
    type(rowmill_device), intent(in), optional :: device
#include "status_arguments.inc"
    type(session) :: calls
    type(c_batch) :: batches(3)
    integer(c_int32_t) :: ops(2)

    call start(calls, device)
    call take(a, is_read, batches(1))
    call take(b, is_read, batches(2))
    call take(c, is_updated, batches(3))
    ops = [op_of(op_a), op_of(op_b)]
    if (any(ops < 0)) call refuse(calls, invalid_argument, "an op must be N, T or C")
    if (calls%status == 0) call note(calls, c_batched_gemm(calls%executor, ops(1), ops(2), scalar_of(alpha), &
                                                           batches(1), batches(2), scalar_of(beta), batches(3)))
    call close_session(calls)
    call report(calls, stat, errmsg)
  contains
    subroutine take(array, access, batch)
      type(host_array), intent(in) :: array
      integer, intent(in) :: access
      type(c_batch), intent(out) :: batch

      associate (rows => array%extents(1), cols => array%extents(2))
        batch = c_batch(c_sizeof(batch), array%extents(3), rows, cols, c_null_ptr, rows*cols, 1, rows, &
                        array%type_id, calls%memory)
      end associate
      call reach(calls, array, access, batch%values)
    end subroutine

    pure integer(c_int32_t) function op_of(letter)
      character, intent(in), optional :: letter

      op_of = 0
      if (present(letter)) op_of = max(index("NTC", letter), index("ntc", letter)) - 1
    end function
  end subroutine

  ! ---- The line solver ----

  pure function lines_i32(offsets, rows) result(lines)
    integer(c_int32_t), intent(in) :: offsets(:), rows(:)
    type(rowmill_lines) :: lines

    allocate (lines%offsets, source=int(offsets, c_int64_t))
    allocate (lines%rows, source=int(rows, c_int64_t))
  end function

  ! Analyses and factors A, and keeps no reference to it. Without lines it is block Jacobi.
  subroutine rowmill_line_solver_create(solver, a, lines, device, stat, errmsg)
    type(rowmill_line_solver), intent(inout) :: solver
    type(rowmill_matrix), intent(in) :: a
    type(rowmill_lines), intent(in), optional, target :: lines
    type(rowmill_device), intent(in), optional :: device
#include "status_arguments.inc"
    type(c_csr) :: matrix
    type(c_lines) :: lists
    type(host_array) :: rows

    call destroy_solver(solver)
    call start(solver%calls, device)
    call describe(solver%calls, a, "A", matrix, .true.)
    lists = c_lines(struct_size=c_sizeof(lists), index_type=i64)
    if (present(lines)) then
      if (allocated(lines%rows)) rows = array_of(lines%rows, i64)
      if (allocated(lines%offsets)) lists%count = max(size(lines%offsets) - 1, 0)
      if (lists%count > 0) then
        call require_room(solver%calls, rows, maxval(lines%offsets) - 1, "the rows of the lines")
        lists%offsets = c_loc(lines%offsets)
        lists%rows = rows%first
      end if
    end if
    if (solver%calls%status == 0) &
      call note(solver%calls, c_line_solver_create(solver%calls%executor, matrix, lists, solver%handle))
    call finish(solver%calls)
    if (solver%calls%status /= 0) call destroy_solver(solver)
    call report(solver%calls, stat, errmsg)
  end subroutine

  ! Factors new values, of the same pattern, in place of the old.
  subroutine rowmill_line_solver_factor(solver, a, stat, errmsg)
    type(rowmill_line_solver), intent(inout) :: solver
    type(rowmill_matrix), intent(in) :: a
#include "status_arguments.inc"
    type(c_csr) :: matrix

    call require_handle(solver%calls, solver%handle, "the solver")
    call describe(solver%calls, a, "A", matrix, .true.)
    if (solver%calls%status == 0) call note(solver%calls, c_line_solver_factor(solver%handle, matrix))
    call finish(solver%calls)
    call report(solver%calls, stat, errmsg)
  end subroutine

  subroutine apply_solver(solver, x, y, options, outcome, stat, errmsg)
    type(rowmill_line_solver), intent(inout) :: solver
    type(host_array), intent(in) :: x, y
    type(rowmill_sweep_options), intent(in), optional :: options
    type(rowmill_sweep_report), intent(out), optional :: outcome
#include "status_arguments.inc"
    type(rowmill_sweep_options) :: given
    type(c_sweep_options) :: asked
    type(c_sweep_report) :: done
    type(c_dense) :: of_x, of_y
    real(c_double), allocatable, target :: norms(:, :)

    if (present(options)) given = options
    call require_handle(solver%calls, solver%handle, "the solver")
    ! To C, 0 would mean the default.
    if (given%sweeps < 1 .or. abs(given%omega) <= 0) &
      call refuse(solver%calls, invalid_argument, "sweeps must be at least 1, and omega must not be 0")
    call take(x, is_read, of_x)
    call take(y, is_updated, of_y)
    asked = c_sweep_options(c_sizeof(asked), given%sweeps, given%omega, given%tolerance, &
                            zero_start=flag(given%zero_start))
    allocate (norms(of_x%cols, merge(given%sweeps, 0, present(outcome))))
    if (size(norms) > 0) asked%norms = c_loc(norms)
    done%struct_size = c_sizeof(done)
    if (solver%calls%status == 0) call note(solver%calls, c_line_solver_apply(solver%handle, of_x, of_y, asked, done))
    if (present(outcome)) outcome = rowmill_sweep_report(int(done%sweeps), done%converged /= 0, norms(:, :done%sweeps))
    call finish(solver%calls)
    call report(solver%calls, stat, errmsg)
  contains
    subroutine take(array, access, dense)
      type(host_array), intent(in) :: array
      integer, intent(in) :: access
      type(c_dense), intent(out) :: dense

      if (array%dimensions < 1 .or. array%dimensions > 2) &
        call refuse(solver%calls, invalid_argument, "x and y must be arrays of (rows), or of (rows, right-hand sides)")
      dense = c_dense(c_sizeof(dense), array%extents(1), array%extents(2), c_null_ptr, 1, array%extents(1), &
                      array%type_id, solver%calls%memory)
      call reach(solver%calls, array, access, dense%values)
    end subroutine
  end subroutine

  subroutine destroy_solver(solver)
    type(rowmill_line_solver), intent(inout) :: solver

    call forget_if_stale(solver%calls, solver%handle)
    call c_line_solver_destroy(solver%handle)
    solver%handle = c_null_ptr
    call close_session(solver%calls)
  end subroutine
end module
