! The declarations of rowmill.h that the Fortran module uses.
module rowmill_c_interface
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int32_t), parameter :: invalid_argument = 1, invalid_type = 3, out_of_memory = 4, overflow = 5
  integer(c_int32_t), parameter :: type_none = 0, i32 = 1, i64 = 2, f32 = 3, f64 = 4, c64 = 5, c128 = 6
  integer(c_int32_t), parameter :: on_host = 0, on_device = 1

  type, bind(c) :: c_executor_options
    integer(c_size_t) :: struct_size = 0
    integer(c_int32_t) :: device = 0, index = 0, threads = 0, vectors = 0
    type(c_ptr) :: stream = c_null_ptr, allocator = c_null_ptr
  end type

  type, bind(c) :: c_csr
    integer(c_size_t) :: struct_size = 0
    integer(c_int64_t) :: rows = 0, cols = 0, nnz = 0
    type(c_ptr) :: offsets = c_null_ptr, columns = c_null_ptr, values = c_null_ptr
    integer(c_int32_t) :: offset_type = 0, column_type = 0, value_type = 0, memory = 0, known = 0, reserved = 0
    integer(c_int64_t) :: block_height = 0, block_width = 0, summed(3) = 0
    type(c_ptr) :: prepared = c_null_ptr
    integer(c_int32_t) :: base = 1, column_major = 1
  end type

  type, bind(c) :: c_scalar
    integer(c_int32_t) :: kind_of = 0
    integer(c_int64_t) :: whole = 0
    real(c_double) :: re = 0, im = 0
  end type

  type, bind(c) :: c_multiply_options
    integer(c_size_t) :: struct_size = 0
    integer(c_int32_t) :: transpose_a = 0, transpose_b = 0, conjugate_a = 0, conjugate_b = 0
    type(c_scalar) :: alpha, beta
    type(c_ptr) :: add = c_null_ptr, mask = c_null_ptr
    integer(c_int32_t) :: complement_mask = 0, semiring = 0, drop_diagonal = 0, drop_zeros = 0
    type(c_scalar) :: threshold
    integer(c_int64_t) :: top_k = 0
    integer(c_size_t) :: memory_limit = 0
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_context = c_null_ptr
    integer(c_int32_t) :: triangle = 0, score = 0
  end type

  type, bind(c) :: c_run_options
    integer(c_size_t) :: struct_size = 0
    type(c_scalar) :: alpha, beta
    type(c_ptr) :: add = c_null_ptr
  end type

  type, bind(c) :: c_dense
    integer(c_size_t) :: struct_size
    integer(c_int64_t) :: rows, cols
    type(c_ptr) :: values
    integer(c_int64_t) :: row_stride, column_stride
    integer(c_int32_t) :: value_type, memory
  end type

  type, bind(c) :: c_batch
    integer(c_size_t) :: struct_size
    integer(c_int64_t) :: count, rows, cols
    type(c_ptr) :: values
    integer(c_int64_t) :: batch_stride, row_stride, column_stride
    integer(c_int32_t) :: value_type, memory
  end type

  type, bind(c) :: c_lines
    integer(c_size_t) :: struct_size = 0
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: offsets = c_null_ptr, rows = c_null_ptr
    integer(c_int32_t) :: index_type = 0, base = 1
  end type

  type, bind(c) :: c_sweep_options
    integer(c_size_t) :: struct_size = 0
    integer(c_int64_t) :: sweeps = 0
    real(c_double) :: omega = 0, tolerance = 0
    type(c_ptr) :: norms = c_null_ptr
    integer(c_int32_t) :: zero_start = 0, reserved = 0
  end type

  type, bind(c) :: c_sweep_report
    integer(c_size_t) :: struct_size = 0
    integer(c_int64_t) :: sweeps = 0, converged = 0
  end type

  abstract interface
    subroutine destroyer(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
  end interface
  procedure(destroyer), bind(c, name="rowmill_executor_destroy") :: c_executor_destroy
  procedure(destroyer), bind(c, name="rowmill_counted_destroy") :: c_counted_destroy
  procedure(destroyer), bind(c, name="rowmill_plan_destroy") :: c_plan_destroy
  procedure(destroyer), bind(c, name="rowmill_line_solver_destroy") :: c_line_solver_destroy

  interface
    type(c_ptr) function c_last_error() bind(c, name="rowmill_last_error")
      import
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
    integer(c_int32_t) function c_token_create(token) bind(c, name="rowmill_token_create")
      import
      integer(c_int64_t), intent(out) :: token
    end function
    integer(c_int) function c_token_is_live(token) bind(c, name="rowmill_token_is_live")
      import
      integer(c_int64_t), value :: token
    end function
    subroutine c_token_destroy(token) bind(c, name="rowmill_token_destroy")
      import
      integer(c_int64_t), value :: token
    end subroutine
    integer(c_int32_t) function c_executor_create(options, executor) bind(c, name="rowmill_executor_create")
      import
      type(c_executor_options), intent(in) :: options
      type(c_ptr), intent(out) :: executor
    end function
    integer(c_int32_t) function c_executor_memory(executor) bind(c, name="rowmill_executor_memory")
      import
      type(c_ptr), value :: executor
    end function
    integer(c_int32_t) function c_allocate(executor, bytes, block) bind(c, name="rowmill_allocate")
      import
      type(c_ptr), value :: executor
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: block
    end function
    integer(c_int32_t) function c_deallocate(executor, block, bytes) bind(c, name="rowmill_deallocate")
      import
      type(c_ptr), value :: executor, block
      integer(c_size_t), value :: bytes
    end function
    integer(c_int32_t) function c_copy(executor, to, to_memory, from, from_memory, bytes) &
        bind(c, name="rowmill_copy")
      import
      type(c_ptr), value :: executor, to, from
      integer(c_int32_t), value :: to_memory, from_memory
      integer(c_size_t), value :: bytes
    end function
    integer(c_int32_t) function c_count(executor, a, b, options, counted, c) bind(c, name="rowmill_count")
      import
      type(c_ptr), value :: executor, a, b
      type(c_multiply_options), intent(in) :: options
      type(c_ptr), intent(out) :: counted
      type(c_csr), intent(inout) :: c
    end function
    integer(c_int32_t) function c_count_triple(executor, r, a, p, options, counted, c) &
        bind(c, name="rowmill_count_triple")
      import
      type(c_ptr), value :: executor, r, a, p
      type(c_multiply_options), intent(in) :: options
      type(c_ptr), intent(out) :: counted
      type(c_csr), intent(inout) :: c
    end function
    integer(c_int32_t) function c_fill(counted, c) bind(c, name="rowmill_fill")
      import
      type(c_ptr), value :: counted
      type(c_csr), intent(inout) :: c
    end function
    integer(c_int32_t) function c_plan_create(executor, a, b, value_type, options, plan) &
        bind(c, name="rowmill_plan_create")
      import
      type(c_ptr), value :: executor, a, b
      integer(c_int32_t), value :: value_type
      type(c_multiply_options), intent(in) :: options
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int32_t) function c_plan_create_triple(executor, r, a, p, value_type, options, plan) &
        bind(c, name="rowmill_plan_create_triple")
      import
      type(c_ptr), value :: executor, r, a, p
      integer(c_int32_t), value :: value_type
      type(c_multiply_options), intent(in) :: options
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int32_t) function c_plan_describe_result(plan, c) bind(c, name="rowmill_plan_describe_result")
      import
      type(c_ptr), value :: plan
      type(c_csr), intent(inout) :: c
    end function
    integer(c_int32_t) function c_plan_fill_pattern(plan, c) bind(c, name="rowmill_plan_fill_pattern")
      import
      type(c_ptr), value :: plan
      type(c_csr), intent(inout) :: c
    end function
    integer(c_int32_t) function c_plan_run(plan, a, a_count, b, b_count, c, c_length, options) &
        bind(c, name="rowmill_plan_run_values")
      import
      type(c_ptr), value :: plan, a, b, c
      integer(c_int64_t), value :: a_count, b_count, c_length
      type(c_run_options), intent(in) :: options
    end function
    integer(c_int32_t) function c_plan_run_triple(plan, r, r_count, a, a_count, p, p_count, c, c_length, options) &
        bind(c, name="rowmill_plan_run_triple_values")
      import
      type(c_ptr), value :: plan, r, a, p, c
      integer(c_int64_t), value :: r_count, a_count, p_count, c_length
      type(c_run_options), intent(in) :: options
    end function
    integer(c_int32_t) function c_batched_gemm(executor, op_a, op_b, alpha, a, b, beta, c) &
        bind(c, name="rowmill_batched_gemm")
      import
      type(c_ptr), value :: executor
      integer(c_int32_t), value :: op_a, op_b
      type(c_scalar), value :: alpha, beta
      type(c_batch), intent(in) :: a, b, c
    end function
    integer(c_int32_t) function c_line_solver_create(executor, a, lines, solver) &
        bind(c, name="rowmill_line_solver_create")
      import
      type(c_ptr), value :: executor
      type(c_csr), intent(in) :: a
      type(c_lines), intent(in) :: lines
      type(c_ptr), intent(out) :: solver
    end function
    integer(c_int32_t) function c_line_solver_factor(solver, a) bind(c, name="rowmill_line_solver_factor")
      import
      type(c_ptr), value :: solver
      type(c_csr), intent(in) :: a
    end function
    integer(c_int32_t) function c_line_solver_apply(solver, x, y, options, report) &
        bind(c, name="rowmill_line_solver_apply")
      import
      type(c_ptr), value :: solver
      type(c_dense), intent(in) :: x, y
      type(c_sweep_options), intent(in) :: options
      type(c_sweep_report), intent(inout) :: report
    end function
  end interface
end module
