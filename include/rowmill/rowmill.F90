! rowmill for Fortran 2018, on ordinary one-based arrays: `use rowmill`. Compile this file with your program, and
! link librowmill_c. docs/fortran.md is its manual.
!
! - Indices are integers of 32 or 64 bits. Values are real or complex, in single or double precision.
! - The values of a block matrix are an array (block height, block width, blocks).
! - With `stat`, a failure sets it to a status of rowmill.h, and `errmsg` to the cause. Without, it stops the
!   program.
! - A product, a plan or a solver is a handle: copies of it share one object, which `rowmill_destroy` frees.
!   The other copies then count as destroyed.
#include "fortran/c_interface.inc"
#include "fortran/session.inc"
#include "fortran/untyped.inc"

! Each module below adds one type's specific procedures to the same generic names.
#define VALUE_TYPE real(c_float)
#define VALUE_ID f32
#define FOR_VALUES rowmill_f32
#define WITH_I32 rowmill_f32_i32
#define WITH_I64 rowmill_f32_i64
#include "fortran/one_type.inc"

#define VALUE_TYPE real(c_double)
#define VALUE_ID f64
#define FOR_VALUES rowmill_f64
#define WITH_I32 rowmill_f64_i32
#define WITH_I64 rowmill_f64_i64
#include "fortran/one_type.inc"

#define VALUE_TYPE complex(c_float_complex)
#define VALUE_ID c64
#define FOR_VALUES rowmill_c64
#define WITH_I32 rowmill_c64_i32
#define WITH_I64 rowmill_c64_i64
#include "fortran/one_type.inc"

#define VALUE_TYPE complex(c_double_complex)
#define VALUE_ID c128
#define FOR_VALUES rowmill_c128
#define WITH_I32 rowmill_c128_i32
#define WITH_I64 rowmill_c128_i64
#include "fortran/one_type.inc"

module rowmill
  use rowmill_untyped, only: rowmill_matrix, rowmill_options, rowmill_product, rowmill_plan, &
    rowmill_line_solver, rowmill_sweep_options, rowmill_sweep_report, rowmill_upper, rowmill_lower, &
    rowmill_count, rowmill_count_triple, rowmill_plan_create, rowmill_plan_create_triple, rowmill_plan_pattern, &
    rowmill_lines, rowmill_line_solver_create, rowmill_line_solver_factor, rowmill_destroy
  use rowmill_session, only: rowmill_device, rowmill_cpu, rowmill_gpu, rowmill_any_device
  use rowmill_f32
  use rowmill_f32_i32
  use rowmill_f32_i64
  use rowmill_f64
  use rowmill_f64_i32
  use rowmill_f64_i64
  use rowmill_c64
  use rowmill_c64_i32
  use rowmill_c64_i64
  use rowmill_c128
  use rowmill_c128_i32
  use rowmill_c128_i64
end module
