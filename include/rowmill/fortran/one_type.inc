! The three modules for VALUE_TYPE: its calls without indices, and those with either width of them.
module FOR_VALUES
#include "for_values.inc"
end module

#define INDEX_TYPE integer(c_int32_t)
module WITH_I32
#include "for_matrices.inc"
end module
#undef INDEX_TYPE

#define INDEX_TYPE integer(c_int64_t)
module WITH_I64
#include "for_matrices.inc"
end module
#undef INDEX_TYPE

#undef VALUE_TYPE
#undef VALUE_ID
#undef FOR_VALUES
#undef WITH_I32
#undef WITH_I64
