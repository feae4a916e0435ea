! The calls that take arrays of VALUE_TYPE and of INDEX_TYPE.
  use rowmill_untyped
  implicit none
  private
  public :: rowmill_csr, rowmill_fill, rowmill_multiply, rowmill_triple_product

  ! Borrows a matrix of `cols` columns, or block columns, and `size(offsets) - 1` rows. Its arrays are targets, so
  ! that they can be neither temporaries nor copies.
  interface rowmill_csr
    module procedure csr_of_numbers, csr_of_blocks
  end interface

  ! Writes a counted product into arrays that are at least long enough, and destroys it.
  interface rowmill_fill
    module procedure fill
  end interface

  ! Count, allocate and fill. After a failure the result's arrays are as they were.
  interface rowmill_multiply
    module procedure multiply_numbers, multiply_blocks
  end interface
  interface rowmill_triple_product
    module procedure triple_of_numbers, triple_of_blocks
  end interface

  INDEX_TYPE, parameter :: one = 1

contains

  function borrowed(cols, offsets, columns, values) result(matrix)
    INDEX_TYPE, intent(in) :: cols
    INDEX_TYPE, intent(in), contiguous, pointer :: offsets(:), columns(:)
    type(host_array), intent(in) :: values
    type(rowmill_matrix) :: matrix
    integer(c_int64_t) :: nnz

    nnz = 0
    if (size(offsets) > 0) nnz = offsets(ubound(offsets, 1, kind=c_int64_t)) - 1_c_int64_t
    matrix = matrix_of(int(cols, c_int64_t), nnz, array_of(offsets, index_id(kind(one))), &
                       array_of(columns, index_id(kind(one))), values)
  end function

  function csr_of_numbers(cols, offsets, columns, values) result(matrix)
    INDEX_TYPE, intent(in) :: cols
    INDEX_TYPE, intent(in), contiguous, pointer :: offsets(:), columns(:)
    VALUE_TYPE, intent(in), contiguous, pointer :: values(:)
    type(rowmill_matrix) :: matrix

    matrix = borrowed(cols, offsets, columns, array_of(values, VALUE_ID))
  end function

  function csr_of_blocks(cols, offsets, columns, values) result(matrix)
    INDEX_TYPE, intent(in) :: cols
    INDEX_TYPE, intent(in), contiguous, pointer :: offsets(:), columns(:)
    VALUE_TYPE, intent(in), contiguous, pointer :: values(:, :, :)
    type(rowmill_matrix) :: matrix

    matrix = borrowed(cols, offsets, columns, array_of(values, VALUE_ID))
  end function

  subroutine fill(product, offsets, columns, values, stat, errmsg)
    type(rowmill_product), intent(inout) :: product
    INDEX_TYPE, intent(inout), contiguous, target :: offsets(:), columns(:)
    VALUE_TYPE, intent(inout), contiguous, target :: values(..)
#include "status_arguments.inc"

    call fill_product(product, array_of(offsets, index_id(kind(one))), array_of(columns, index_id(kind(one))), &
                      array_of(values, VALUE_ID), stat, errmsg)
  end subroutine

  ! The result's arrays may be an operand's, so they are replaced only at the end. `stat` is that of the count.
  subroutine fill_new(product, offsets, columns, numbers, blocks, stat, errmsg)
    type(rowmill_product), intent(inout) :: product
    INDEX_TYPE, intent(inout), allocatable :: offsets(:), columns(:)
    VALUE_TYPE, intent(inout), allocatable, optional :: numbers(:), blocks(:, :, :)
    integer, intent(inout), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    INDEX_TYPE, allocatable :: new_offsets(:), new_columns(:)
    VALUE_TYPE, allocatable :: new_numbers(:), new_blocks(:, :, :)
    integer :: lacks

    if (has_failed()) return
    if (product%nnz >= huge(one)) then
      call abandon(product, overflow, "the result has "//decimal(product%nnz)//" entries: give it 64-bit indices", &
                   stat, errmsg)
      return
    end if
    allocate (new_offsets(product%rows + 1), new_columns(product%nnz), stat=lacks)
    if (lacks == 0 .and. present(numbers)) &
      allocate (new_numbers(product%block_height*product%block_width*product%nnz), stat=lacks)
    if (lacks == 0 .and. present(blocks)) &
      allocate (new_blocks(product%block_height, product%block_width, product%nnz), stat=lacks)
    if (lacks /= 0) then
      call abandon(product, out_of_memory, "there is no room for the result's "//decimal(product%nnz)//" entries", &
                   stat, errmsg)
    else if (present(numbers)) then
      call fill(product, new_offsets, new_columns, new_numbers, stat, errmsg)
    else
      call fill(product, new_offsets, new_columns, new_blocks, stat, errmsg)
    end if
    if (has_failed()) return
    call move_alloc(new_offsets, offsets)
    call move_alloc(new_columns, columns)
    if (present(numbers)) call move_alloc(new_numbers, numbers)
    if (present(blocks)) call move_alloc(new_blocks, blocks)
  contains
    logical function has_failed()
      has_failed = .false.
      if (present(stat)) has_failed = stat /= 0
    end function
  end subroutine

  subroutine multiply_numbers(a, b, offsets, columns, values, options, add, mask, device, stat, errmsg)
    type(rowmill_matrix), intent(in) :: a, b
    INDEX_TYPE, intent(inout), allocatable :: offsets(:), columns(:)
    VALUE_TYPE, intent(inout), allocatable :: values(:)
#include "product_arguments.inc"
    type(rowmill_product) :: product

    call rowmill_count(product, a, b, options, add, mask, device, stat, errmsg)
    call fill_new(product, offsets, columns, numbers=values, stat=stat, errmsg=errmsg)
  end subroutine

  subroutine multiply_blocks(a, b, offsets, columns, values, options, add, mask, device, stat, errmsg)
    type(rowmill_matrix), intent(in) :: a, b
    INDEX_TYPE, intent(inout), allocatable :: offsets(:), columns(:)
    VALUE_TYPE, intent(inout), allocatable :: values(:, :, :)
#include "product_arguments.inc"
    type(rowmill_product) :: product

    call rowmill_count(product, a, b, options, add, mask, device, stat, errmsg)
    call fill_new(product, offsets, columns, blocks=values, stat=stat, errmsg=errmsg)
  end subroutine

  subroutine triple_of_numbers(a, p, offsets, columns, values, r, options, add, mask, device, stat, errmsg)
    type(rowmill_matrix), intent(in) :: a, p
    INDEX_TYPE, intent(inout), allocatable :: offsets(:), columns(:)
    VALUE_TYPE, intent(inout), allocatable :: values(:)
    type(rowmill_matrix), intent(in), optional :: r
#include "product_arguments.inc"
    type(rowmill_product) :: product

    call rowmill_count_triple(product, a, p, r, options, add, mask, device, stat, errmsg)
    call fill_new(product, offsets, columns, numbers=values, stat=stat, errmsg=errmsg)
  end subroutine

  subroutine triple_of_blocks(a, p, offsets, columns, values, r, options, add, mask, device, stat, errmsg)
    type(rowmill_matrix), intent(in) :: a, p
    INDEX_TYPE, intent(inout), allocatable :: offsets(:), columns(:)
    VALUE_TYPE, intent(inout), allocatable :: values(:, :, :)
    type(rowmill_matrix), intent(in), optional :: r
#include "product_arguments.inc"
    type(rowmill_product) :: product

    call rowmill_count_triple(product, a, p, r, options, add, mask, device, stat, errmsg)
    call fill_new(product, offsets, columns, blocks=values, stat=stat, errmsg=errmsg)
  end subroutine
