! The coarse operator of a 1-D Laplacian, once and then by a plan; and a solve along its one line.
program multigrid
  use, intrinsic :: iso_fortran_env, only: real64
  use rowmill
  implicit none

  integer, target :: ia(5) = [1, 3, 6, 9, 11], ja(10) = [1, 2, 1, 2, 3, 2, 3, 4, 3, 4]
  real(real64), target :: va(10) = [2, -1, -1, 2, -1, -1, 2, -1, -1, 2]
  integer, target :: ip(5) = [1, 2, 3, 4, 5], jp(4) = [1, 1, 2, 2]
  real(real64), target :: vp(4) = 1
  integer, allocatable :: ic(:), jc(:)
  real(real64), allocatable :: vc(:)
  type(rowmill_matrix) :: a, p

  type(rowmill_product) :: product
  type(rowmill_plan) :: plan
  type(rowmill_line_solver) :: solver
  real(real64) :: x(4) = [0, 0, 0, 15], y(4) = 0

  a = rowmill_csr(4, ia, ja, va)
  p = rowmill_csr(2, ip, jp, vp)
  call rowmill_triple_product(a, p, ic, jc, vc)

  print "(a, *(1x, i0))", "offsets", ic
  print "(a, *(1x, i0))", "columns", jc
  print "(a, *(1x, f0.0))", "values", vc
  deallocate (ic, jc, vc)

  call rowmill_count(product, a, p)
  allocate (ic(product%rows + 1), jc(product%nnz), vc(product%nnz))
  call rowmill_fill(product, ic, jc, vc)

  deallocate (ic, jc, vc)

  call rowmill_plan_create_triple(plan, a, p)
  allocate (ic(plan%rows + 1), jc(plan%nnz), vc(plan%nnz))
  call rowmill_plan_pattern(plan, ic, jc)
  va = 3*va
  call rowmill_plan_run(plan, va, vp, vc)
  call rowmill_destroy(plan)

  print "(a, *(1x, f0.0))", "tripled", vc

  call rowmill_line_solver_create(solver, a, rowmill_lines([1, 5], [1, 2, 3, 4]))
  call rowmill_line_solver_apply(solver, x, y, rowmill_sweep_options(sweeps=10, tolerance=1d-12))
  call rowmill_destroy(solver)

  print "(a, *(1x, f0.0))", "solved", y
end program
