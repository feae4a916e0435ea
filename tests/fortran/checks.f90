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

  type :: level
    type(rowmill_product) :: product
    type(rowmill_plan) :: plan
    type(rowmill_line_solver) :: solver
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
  call check_bad_indices()
  call check_copies()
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
    type(sample), target :: a, p, d, r
    type(rowmill_plan) :: plan
    integer, allocatable :: ic(:), jc(:)
    real(real64), allocatable :: vc(:, :, :), ap(:, :), turned(:, :, :)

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
    call expect_refusal("the result need an array of rank 1, or of shape (3, 2, blocks)")
    vc = reshape(vc, [3, 2, size(jc)])
    call rowmill_plan_run(plan, reshape(a%blocks, [1, 9, size(a%columns)]), p%blocks, vc, add=d%blocks, stat=stat, &
                          errmsg=message)
    call expect_refusal("of A need an array of rank 1, or of shape (3, 3, blocks)")
    turned = reshape(p%blocks, [2, 3, size(p%columns)])
    call rowmill_plan_run(plan, a%blocks, turned, vc, add=d%blocks, stat=stat, errmsg=message)
    call expect_refusal("of B need an array of rank 1, or of shape (3, 2, blocks)")
    call rowmill_plan_run(plan, a%blocks, p%blocks, vc, add=reshape(d%blocks, [2, 3, size(d%columns)]), stat=stat, &
                          errmsg=message)
    call expect_refusal("of D need")

    r = scattered(4, 6, 2, 3)
    call rowmill_plan_create_triple(plan, borrowed(a), borrowed(p), r=borrowed(r), device=on)
    deallocate (vc)
    allocate (vc(2, 2, plan%nnz))
    call rowmill_plan_run(plan, a%blocks, turned, vc, r=r%blocks, stat=stat, errmsg=message)
    call expect_refusal("of P need")
    call rowmill_plan_run(plan, a%blocks, p%blocks, vc, r=reshape(r%blocks, [3, 2, size(r%columns)]), stat=stat, &
                          errmsg=message)
    call expect_refusal("of R need")
    call rowmill_plan_run(plan, a%blocks, p%blocks, vc, r=r%blocks)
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
    call expect_refusal("B has not been set")
    call rowmill_multiply(rowmill_csr(5, a%offsets, a%columns, a%numbers(2:)), borrowed(a), ic, jc, vc, device=on, &
                          stat=stat, errmsg=message)
    call expect_refusal("the values of A has length")

    call rowmill_count(product, borrowed(a), borrowed(a), device=on)
    allocate (ic(6), jc(product%nnz), vc(product%nnz), singles(product%nnz))
    call rowmill_fill(product, ic, jc(2:), vc, stat, message)
    call expect_refusal("the result's column indices has length")
    call rowmill_fill(product, ic, jc, vc, stat, message)
    call expect_refusal("the product has not been made, or it or a copy of it has been destroyed")
    call rowmill_count(product, borrowed(a), borrowed(a), device=on)
    call rowmill_fill(product, a%offsets, jc, vc, stat, message)
    call expect_refusal("overlap those of A")

    call rowmill_plan_create(plan, borrowed(a), borrowed(a), device=on)
    call rowmill_plan_run(plan, real(a%numbers), real(a%numbers), singles, stat=stat, errmsg=message)
    call expect_refusal("not of the type that the plan was made for")
    call rowmill_plan_run(plan, a%numbers(2:), a%numbers, vc, stat=stat, errmsg=message)
    call expect_refusal("values for A")
    call rowmill_plan_run(plan, a%numbers, a%numbers, vc, stat=stat)
    call expect(stat == 0, "a run after a refusal")
    call rowmill_destroy(plan)
    call rowmill_destroy(plan)
  end subroutine

  subroutine check_bad_indices()
    call expect_bad([0, 1, 3], [0, 0, 1], "A: in a 2 x 2 matrix, the first offset is 0, not 1 (are they base 0?)")
    call expect_bad([1, 2, 4], [1, 0, 2], "entry 2 (row 2, column 0) is outside the 2 columns, counted from 1")
    call expect_bad([1, 2, 4], [3, 1, 2], "entry 1 (row 1, column 3)")
    call expect_bad([1, 3, 2, 4], [1, 2, 2], "the offsets of row 2 fall from 3 to 2")
    call expect_bad([1, 9, 4], [1, 2, 2], "row 1 ends at offset 9, but there are 3 entries, which end at offset 4")
  end subroutine

  subroutine expect_bad(offsets, columns, words)
    integer, intent(in), contiguous, target :: offsets(:), columns(:)
    character(len=*), intent(in) :: words
    real(real64), target :: values(3) = 1
    type(rowmill_matrix) :: a
    type(rowmill_product) :: product

    a = rowmill_csr(2, offsets, columns, values)
    call rowmill_count(product, a, a, device=on, stat=stat, errmsg=message)
    call expect_refusal(words)
  end subroutine

  subroutine check_copies()
    integer, target :: offsets(2) = [1, 2], columns(1) = 1
    real(real64), target :: values(1) = 2
    type(rowmill_matrix) :: a
    type(level) :: first, later
    type(level), allocatable :: levels(:)
    integer :: ic(2), jc(1)
    real(real64) :: vc(1)

    a = rowmill_csr(1, offsets, columns, values)
    call make_level(a, first)
    allocate (levels(1), source=first)
    levels = [levels, first]
    call rowmill_plan_run(levels(1)%plan, values, values, vc)
    call expect(vc(1) == 4, "a copy of a plan")
    call rowmill_line_solver_apply(levels(1)%solver, values, vc)
    call expect(vc(1) == 1, "a copy of a solver")
    call rowmill_fill(levels(1)%product, ic, jc, vc)
    call expect(vc(1) == 4, "a copy of a product")
    call rowmill_destroy(levels(1)%plan)
    call rowmill_destroy(levels(1)%solver)

    ! These are likely to take the addresses that were freed.
    call make_level(a, later)
    levels(1) = first
    call rowmill_fill(first%product, ic, jc, vc, stat, message)
    call expect_refusal("the product has not been made, or it or a copy of it has been destroyed")
    call rowmill_plan_run(first%plan, values, values, vc, stat=stat, errmsg=message)
    call expect_refusal("the plan has not been made")
    call rowmill_line_solver_apply(first%solver, values, vc, stat=stat, errmsg=message)
    call expect_refusal("the solver has not been made")
    first = levels(1)
    call rowmill_plan_pattern(first%plan, ic, jc, stat, message)
    call expect_refusal("the plan has not been made")
    call rowmill_line_solver_factor(first%solver, a, stat, message)
    call expect_refusal("the solver has not been made")
    call make_level(a, levels(1))
    call end_level(levels(1))
    call end_level(levels(2))

    call rowmill_plan_run(later%plan, 3*values, values, vc)
    call expect(vc(1) == 12, "a plan beside stale ones")
    call end_level(later)
  end subroutine

  subroutine make_level(a, own)
    type(rowmill_matrix), intent(in) :: a
    type(level), intent(inout) :: own

    call rowmill_count(own%product, a, a, device=on)
    call rowmill_plan_create(own%plan, a, a, device=on)
    call rowmill_line_solver_create(own%solver, a, device=on)
  end subroutine

  subroutine end_level(own)
    type(level), intent(inout) :: own

    call rowmill_destroy(own%product)
    call rowmill_destroy(own%plan)
    call rowmill_destroy(own%solver)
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
    call expect_refusal("the rows of the lines has length 2, but needs 3")
    call rowmill_line_solver_create(solver, borrowed(a), rowmill_lines([1, 3], [1, 9]), stat=stat, errmsg=message)
    call expect_refusal("line 1 names block row 9, which is not among the 8 from 1 on")
    call rowmill_line_solver_create(solver, borrowed(a), rowmill_lines([1, 2, 3], [4, 4]), stat=stat, errmsg=message)
    call expect_refusal("block row 4 is in line 1 and in line 2")
    call rowmill_line_solver_create(solver, borrowed(a), rowmill_lines([1, 2], [3]))
    a%blocks(:, :, a%offsets(3):a%offsets(4) - 1) = 0
    call rowmill_line_solver_factor(solver, borrowed(a), stat, message)
    call expect_refusal("at block row 3 in line 1 is singular")
    call rowmill_line_solver_create(solver, borrowed(a), stat=stat, errmsg=message)
    call expect_refusal("at block row 3, a line by itself, is singular")
  end subroutine
end program
