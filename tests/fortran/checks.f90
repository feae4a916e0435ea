! checks cpu|gpu|stop: holds the module's calls to matmul on small whole numbers, whose sums are exact.
program checks
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use rowmill
  implicit none

  ! A matrix in both forms. `numbers` are the values of `blocks` in one row.
  type :: sample
    real(real64), allocatable :: dense(:, :), blocks(:, :, :), numbers(:)
    integer, allocatable :: offsets(:), columns(:)
  end type

  type(rowmill_device) :: on
  character(len=8) :: word
  character(len=200) :: message
  integer :: stat
  integer(int64) :: seed = 1

  call get_command_argument(1, word)
  on = merge(rowmill_gpu, rowmill_device(threads=2), word == "gpu")
  call check_products()
  call check_other_types()
  call check_blocks()
  call check_refusals()
  call check_gemm()
  call check_line_solver()
  print "(a)", "all passed"

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what

    if (.not. holds) error stop "failed: "//what
  end subroutine

  subroutine expect_refusal(words)
    character(len=*), intent(in) :: words

    call expect(stat /= 0 .and. index(message, words) > 0, words//" in "//trim(message))
  end subroutine

  function drawn(rows, cols) result(numbers)
    integer, intent(in) :: rows, cols
    real(real64) :: numbers(rows, cols)
    integer :: i, j

    do j = 1, cols
      do i = 1, rows
        seed = mod(seed*48271, 2147483647_int64)
        numbers(i, j) = real(mod(seed, 9_int64) - 4, real64)
      end do
    end do
  end function

  ! Rows and columns count blocks. Its rows are unsorted, and a square one has its diagonal.
  function scattered(rows, cols, height, width) result(matrix)
    integer, intent(in) :: rows, cols, height, width
    type(sample) :: matrix
    logical :: is_stored(rows, cols)
    integer :: i, j, next

    is_stored = drawn(rows, cols) > 1
    do i = 1, merge(rows, 0, rows == cols)
      is_stored(i, i) = .true.
    end do
    allocate (matrix%dense(rows*height, cols*width), source=0d0)
    allocate (matrix%offsets(rows + 1), matrix%columns(count(is_stored)), matrix%blocks(height, width, count(is_stored)))
    next = 1
    do i = 1, rows
      matrix%offsets(i) = next
      do j = cols, 1, -1
        if (.not. is_stored(i, j)) cycle
        matrix%columns(next) = j
        matrix%blocks(:, :, next) = drawn(height, width)
        matrix%dense((i - 1)*height + 1:i*height, (j - 1)*width + 1:j*width) = matrix%blocks(:, :, next)
        next = next + 1
      end do
    end do
    matrix%offsets(rows + 1) = next
    matrix%numbers = pack(matrix%blocks, .true.)
  end function

  function borrowed(matrix) result(view)
    type(sample), intent(in), target :: matrix
    type(rowmill_matrix) :: view

    if (size(matrix%blocks(:, :, 1)) == 1) then
      view = rowmill_csr(size(matrix%dense, 2), matrix%offsets, matrix%columns, matrix%numbers)
    else
      view = rowmill_csr(size(matrix%dense, 2)/size(matrix%blocks, 2), matrix%offsets, matrix%columns, matrix%blocks)
    end if
  end function

  ! Its rows must be sorted.
  subroutine expect_matrix(offsets, columns, blocks, height, width, dense, what)
    integer, intent(in) :: offsets(:), columns(:), height, width
    real(real64), intent(in) :: blocks(height, width, size(columns)), dense(:, :)
    character(len=*), intent(in) :: what
    real(real64) :: found(size(dense, 1), size(dense, 2))
    integer :: i, at

    call expect(size(offsets) == size(dense, 1)/height + 1 .and. offsets(1) == 1, what//": offsets")
    found = 0
    do i = 1, size(offsets) - 1
      do at = offsets(i), offsets(i + 1) - 1
        if (at > offsets(i)) call expect(columns(at) > columns(at - 1), what//": order")
        found((i - 1)*height + 1:i*height, (columns(at) - 1)*width + 1:columns(at)*width) = blocks(:, :, at)
      end do
    end do
    call expect(all(found == dense) .and. any(dense /= 0), what)
  end subroutine

  subroutine check_products()
    type(sample), target :: a, p, d, r
    type(rowmill_product) :: product
    type(rowmill_plan) :: plan
    integer, allocatable :: ic(:), jc(:)
    real(real64), allocatable :: vc(:), ap(:, :), spaced(:)

    a = scattered(9, 9, 1, 1)
    p = scattered(9, 5, 1, 1)
    d = scattered(9, 5, 1, 1)
    r = scattered(4, 9, 1, 1)
    ap = matmul(a%dense, p%dense)
    if (word == "stop") call rowmill_multiply(borrowed(p), borrowed(a), ic, jc, vc)
    call rowmill_multiply(borrowed(a), borrowed(p), ic, jc, vc, device=on, stat=stat, errmsg=message)
    if (stat == 6 .and. word == "gpu") then
      print "(a)", trim(message)
      stop 77
    end if
    call expect(stat == 0, message)
    call expect_matrix(ic, jc, vc, 1, 1, ap, "a product")
    call rowmill_multiply(borrowed(a), borrowed(p), ic, jc, vc, rowmill_options(transpose_a=.true., alpha=2, beta=-1), &
                          add=borrowed(d), device=on)
    call expect_matrix(ic, jc, vc, 1, 1, 2*matmul(transpose(a%dense), p%dense) - d%dense, "a formula")
    call rowmill_multiply(borrowed(a), borrowed(p), ic, jc, vc, rowmill_options(threshold=2.5d0), device=on)
    call expect_matrix(ic, jc, vc, 1, 1, merge(ap, 0d0, ap > 2.5), "a threshold")
    call rowmill_multiply(borrowed(a), borrowed(p), ic, jc, vc, rowmill_options(top_k=1), device=on)
    call expect(all(ic(2:) - ic(:9) <= 1) .and. maxval(vc) == maxval(ap), "top-k")
    call rowmill_multiply(borrowed(a), borrowed(a), ic, jc, vc, &
                          rowmill_options(triangle=rowmill_upper, drop_diagonal=.true.), device=on)
    call expect(ic(9) == ic(10) .and. all(jc > 1) .and. size(jc) > 0, "a triangle")
    d%numbers = 1
    call rowmill_multiply(borrowed(a), borrowed(p), ic, jc, vc, mask=borrowed(d), device=on)
    call expect(size(jc) > 0 .and. all(ic(2:) - ic(:9) <= d%offsets(2:) - d%offsets(:9)), "a mask")
    call rowmill_triple_product(borrowed(a), borrowed(p), ic, jc, vc, device=on)
    call expect_matrix(ic, jc, vc, 1, 1, matmul(transpose(p%dense), ap), "a triple product")
    call rowmill_triple_product(borrowed(a), borrowed(p), ic, jc, vc, r=borrowed(r), device=on)
    call expect_matrix(ic, jc, vc, 1, 1, matmul(r%dense, ap), "a triple product with R")

    call rowmill_count(product, borrowed(a), borrowed(p), device=on)
    deallocate (ic, jc)
    allocate (ic(0:product%rows), jc(product%nnz + 1), source=-7)
    allocate (spaced(2*product%nnz), source=-7d0)
    call rowmill_fill(product, ic, jc, spaced(::2))
    call expect_matrix(ic, jc(:product%nnz), spaced(::2), 1, 1, ap, "a section")
    call expect(jc(size(jc)) == -7 .and. all(spaced(2::2) == -7), "what lies around a section")

    call rowmill_plan_create_triple(plan, borrowed(a), borrowed(p), r=borrowed(r), device=on)
    deallocate (ic, jc, vc)
    allocate (ic(plan%rows + 1), jc(plan%nnz), vc(plan%nnz))
    call rowmill_plan_pattern(plan, ic, jc)
    call rowmill_plan_run(plan, 2*a%numbers, p%numbers, vc, r=-r%numbers, alpha=3d0)
    call expect_matrix(ic, jc, vc, 1, 1, -6*matmul(r%dense, ap), "a plan with R")
    call rowmill_destroy(plan)

    call rowmill_multiply(borrowed(a), borrowed(a), a%offsets, a%columns, a%numbers, device=on)
    call expect_matrix(a%offsets, a%columns, a%numbers, 1, 1, matmul(a%dense, a%dense), "a square in its own place")
  end subroutine

  subroutine check_other_types()
    integer(int64), target :: wide(0:2) = [1, 3, 4], wide_columns(5) = [1, 2, 2, -1, -1]
    integer, target :: narrow(3) = [1, 3, 4], narrow_columns(3) = [1, 2, 2], empty(3) = 1
    real(real32), target :: singles(3) = [1, 2, 3]
    complex(real32), target :: pairs(3) = [(0, 1), (2, 0), (0, 3)]
    complex(real64), target :: doubles(3) = [(0, 1), (2, 0), (0, 3)]
    integer(int64), allocatable :: ic64(:), jc64(:)
    integer, allocatable :: ic(:), jc(:)
    real(real32), allocatable :: of_singles(:)
    complex(real32), allocatable :: of_pairs(:)
    complex(real64), allocatable :: of_doubles(:)
    type(rowmill_matrix) :: a

    a = rowmill_csr(2_int64, wide, wide_columns, singles)
    call rowmill_multiply(a, a, ic, jc, of_singles, device=on)
    call expect(all(ic == [1, 3, 4]) .and. all(jc == [1, 2, 2]) .and. all(of_singles == [1, 8, 9]), "real32")
    call rowmill_multiply(a, rowmill_csr(2, empty, narrow_columns, singles), ic, jc, of_singles, device=on)
    call expect(all(ic == 1) .and. size(jc) == 0 .and. size(of_singles) == 0, "no entries")
    a = rowmill_csr(2, narrow, narrow_columns, pairs)
    call rowmill_multiply(a, a, ic64, jc64, of_pairs, device=on)
    call expect(all(jc64 == [1, 2, 2]) .and. all(of_pairs == [(-1, 0), (0, 8), (-9, 0)]), "complex real32")
    a = rowmill_csr(2, narrow, narrow_columns, doubles)
    call rowmill_multiply(a, a, ic64, jc64, of_doubles, rowmill_options(conjugate_a=.true., alpha=(0, 1)), device=on)
    call expect(all(of_doubles == [(0, 1), (-4, 0), (0, 9)]), "complex real64")
  end subroutine

  subroutine check_blocks()
    type(sample), target :: a, p, d
    type(rowmill_plan) :: plan
    integer, allocatable :: ic(:), jc(:)
    real(real64), allocatable :: vc(:, :, :), ap(:, :)

    a = scattered(6, 6, 3, 3)
    p = scattered(6, 4, 3, 2)
    d = scattered(6, 4, 3, 2)
    ap = matmul(a%dense, p%dense)
    call rowmill_multiply(borrowed(a), borrowed(p), ic, jc, vc, device=on)
    call expect_matrix(ic, jc, vc, 3, 2, ap, "blocks")
    call rowmill_triple_product(borrowed(a), borrowed(p), ic, jc, vc, device=on)
    call expect(all(shape(vc) == [2, 2, size(jc)]), "the shape of coarse blocks")
    call expect_matrix(ic, jc, vc, 2, 2, matmul(transpose(p%dense), ap), "a triple product of blocks")

    call rowmill_plan_create_triple(plan, borrowed(a), borrowed(p), device=on)
    call rowmill_plan_run(plan, -a%blocks, p%blocks, vc)
    call expect_matrix(ic, jc, vc, 2, 2, -matmul(transpose(p%dense), ap), "a triple plan of blocks")

    call rowmill_plan_create(plan, borrowed(a), borrowed(p), add=borrowed(d), device=on)
    deallocate (ic, jc, vc)
    allocate (ic(plan%rows + 1), jc(plan%nnz), vc(plan%block_height, plan%block_width, plan%nnz))
    call rowmill_plan_pattern(plan, ic, jc)
    call rowmill_plan_run(plan, a%blocks, p%numbers, vc, add=d%blocks, beta=2d0)
    call expect_matrix(ic, jc, vc, 3, 2, ap + 2*d%dense, "a plan of blocks")
    vc = reshape(vc, [2, 3, size(jc)])
    call rowmill_plan_run(plan, a%blocks, p%blocks, vc, add=d%blocks, stat=stat, errmsg=message)
    call expect_refusal("or of (3, 2, blocks)")
    call rowmill_destroy(plan)
  end subroutine

  subroutine check_refusals()
    type(sample), target :: a
    type(rowmill_matrix) :: unmade
    type(rowmill_product) :: product
    type(rowmill_plan) :: plan
    integer, allocatable :: ic(:), jc(:)
    real(real64), allocatable :: vc(:)
    real(real32), allocatable :: singles(:)

    a = scattered(5, 5, 1, 1)
    call rowmill_multiply(borrowed(a), borrowed(a), ic, jc, singles, device=on, stat=stat, errmsg=message)
    call expect_refusal("f64 values, but their array is of f32")
    call expect(.not. allocated(ic), "arrays stay as they were")
    call rowmill_multiply(borrowed(a), unmade, ic, jc, vc, device=on, stat=stat, errmsg=message)
    call expect_refusal("the offsets of B need 1 elements")
    call rowmill_multiply(rowmill_csr(5, a%offsets, a%columns, a%numbers(2:)), borrowed(a), ic, jc, vc, device=on, &
                          stat=stat, errmsg=message)
    call expect_refusal("the values of A need")

    call rowmill_count(product, borrowed(a), borrowed(a), device=on)
    allocate (ic(6), jc(product%nnz), vc(product%nnz), singles(product%nnz))
    call rowmill_fill(product, ic, jc(2:), vc, stat, message)
    call expect_refusal("the result's columns need")
    call rowmill_fill(product, ic, jc, vc, stat, message)
    call expect_refusal("the product has not been made, or is destroyed")

    call rowmill_plan_create(plan, borrowed(a), borrowed(a), device=on)
    call rowmill_plan_run(plan, real(a%numbers), real(a%numbers), singles, stat=stat, errmsg=message)
    call expect_refusal("not of the type that the plan was made for")
    call rowmill_plan_run(plan, a%numbers(2:), a%numbers, vc, stat=stat, errmsg=message)
    call expect_refusal("values for A")
    call rowmill_plan_run(plan, a%numbers, a%numbers, vc, stat=stat)
    call expect(stat == 0, "a run after a refusal")
    call rowmill_destroy(plan)
    call rowmill_destroy(plan)

    a%offsets = a%offsets - 1
    call rowmill_count(product, borrowed(a), borrowed(a), device=on, stat=stat, errmsg=message)
    call expect_refusal("after the base of 1 was subtracted")
  end subroutine

  subroutine check_gemm()
    real(real64) :: a(4, 3, 7), b(4, 5, 7), c(3, 5, 7), before(3, 5, 7)
    integer :: i

    a = reshape(drawn(12, 7), shape(a))
    b = reshape(drawn(20, 7), shape(b))
    before = reshape(drawn(15, 7), shape(c))
    c = before
    call rowmill_batched_gemm(a, b, c, op_a="T", alpha=2d0, beta=-1d0, device=on)
    do i = 1, 7
      call expect(all(c(:, :, i) == 2*matmul(transpose(a(:, :, i)), b(:, :, i)) - before(:, :, i)), "gemm")
    end do
    call rowmill_batched_gemm(a(:3, :, :), b(:3, :, :), c, device=on)
    call expect(all(c(:, :, 7) == matmul(a(:3, :, 7), b(:3, :, 7))), "gemm of sections")
    call rowmill_batched_gemm(a, b, c, op_a="X", device=on, stat=stat, errmsg=message)
    call expect_refusal("N, T or C")
  end subroutine

  subroutine check_line_solver()
    type(sample), target :: a
    type(rowmill_line_solver) :: solver
    type(rowmill_sweep_report) :: report
    real(real64) :: truth(24, 2), y(24, 2)
    integer :: i, at, j

    a = scattered(8, 8, 3, 3)
    do i = 1, 8
      at = a%offsets(i) - 1 + findloc(a%columns(a%offsets(i):), i, 1)
      do j = 1, 3
        a%blocks(j, j, at) = 99
        a%dense(3*(i - 1) + j, 3*(i - 1) + j) = 99
      end do
    end do
    truth = drawn(24, 2)
    call rowmill_line_solver_create(solver, borrowed(a), rowmill_lines([1, 4, 8], [3, 1, 2, 8, 7, 5, 6]), device=on)
    call rowmill_line_solver_apply(solver, matmul(a%dense, truth), y, &
                                   rowmill_sweep_options(sweeps=99, tolerance=1d-13, zero_start=.true.), report)
    call expect(report%converged .and. maxval(abs(y - truth)) < 1d-11, "the line solver")
    call expect(all(shape(report%norms) == [2, report%sweeps]), "the shape of the norms")
    call expect(all(report%norms(:, report%sweeps) < 1d-12*report%norms(:, 1)), "the norms")

    a%blocks = 2*a%blocks
    call rowmill_line_solver_factor(solver, borrowed(a))
    call rowmill_line_solver_apply(solver, matmul(a%dense, truth(:, 1)), y(:, 2), rowmill_sweep_options(sweeps=40))
    call expect(maxval(abs(2*y(:, 2) - truth(:, 1))) < 1d-11, "new factors")
    call rowmill_line_solver_apply(solver, truth(2:, :), y, stat=stat, errmsg=message)
    call expect_refusal("23")
    call rowmill_line_solver_create(solver, borrowed(a), rowmill_lines([1, 4], [1, 2]), stat=stat, errmsg=message)
    call expect_refusal("the rows of the lines need 3 elements")
  end subroutine
end program
