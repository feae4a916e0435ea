! The calls that take arrays of VALUE_TYPE, and no indices.
  use rowmill_untyped
  implicit none
  private
  public :: rowmill_plan_run, rowmill_batched_gemm, rowmill_line_solver_apply

  interface rowmill_plan_run
    module procedure run
  end interface

  interface rowmill_batched_gemm
    module procedure gemm
  end interface

  interface rowmill_line_solver_apply
    module procedure apply
  end interface

contains

  pure complex(c_double) function given_or(number, default)
    VALUE_TYPE, intent(in), optional :: number
    integer, intent(in) :: default

    given_or = default
    if (present(number)) given_or = cmplx(number, kind=c_double)
  end function

  ! Writes the values of alpha*A*B + beta*D, or of a triple product with P as `b`. Each array has exactly its
  ! matrix's values.
  subroutine run(plan, a, b, c, r, add, alpha, beta, stat, errmsg)
    type(rowmill_plan), intent(inout) :: plan
    VALUE_TYPE, intent(in), contiguous, target :: a(..), b(..)
    VALUE_TYPE, intent(inout), contiguous, target :: c(..)
    VALUE_TYPE, intent(in), contiguous, target, optional :: r(..), add(..)
    VALUE_TYPE, intent(in), optional :: alpha, beta
#include "status_arguments.inc"
    type(host_array) :: of_r, of_add

    if (present(r)) of_r = array_of(r, VALUE_ID)
    if (present(add)) of_add = array_of(add, VALUE_ID)
    call run_plan(plan, array_of(a, VALUE_ID), array_of(b, VALUE_ID), array_of(c, VALUE_ID), of_r, of_add, &
                  given_or(alpha, 1), given_or(beta, 1), stat, errmsg)
  end subroutine

  ! c(:, :, i) = alpha*op(a(:, :, i))*op(b(:, :, i)) + beta*c(:, :, i). An op is "N", "T" or "C". Unless they are
  ! given, alpha is 1 and beta is 0.
  subroutine gemm(a, b, c, op_a, op_b, alpha, beta, device, stat, errmsg)
    VALUE_TYPE, intent(in), contiguous, target :: a(:, :, :), b(:, :, :)
    VALUE_TYPE, intent(inout), contiguous, target :: c(:, :, :)
    character, intent(in), optional :: op_a, op_b
    VALUE_TYPE, intent(in), optional :: alpha, beta
    type(rowmill_device), intent(in), optional :: device
#include "status_arguments.inc"

    call multiply_batch(array_of(a, VALUE_ID), array_of(b, VALUE_ID), array_of(c, VALUE_ID), op_a, op_b, &
                        given_or(alpha, 1), given_or(beta, 0), device, stat, errmsg)
  end subroutine

  ! Sweeps on A*y = x. Each column of x and y is a right-hand side.
  subroutine apply(solver, x, y, options, report, stat, errmsg)
    type(rowmill_line_solver), intent(inout) :: solver
    VALUE_TYPE, intent(in), contiguous, target :: x(..)
    VALUE_TYPE, intent(inout), contiguous, target :: y(..)
    type(rowmill_sweep_options), intent(in), optional :: options
    type(rowmill_sweep_report), intent(out), optional :: report
#include "status_arguments.inc"

    call apply_solver(solver, array_of(x, VALUE_ID), array_of(y, VALUE_ID), options, report, stat, errmsg)
  end subroutine
