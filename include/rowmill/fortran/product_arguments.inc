    ! The optional arguments of a product or a plan.
    type(rowmill_options), intent(in), optional :: options
    type(rowmill_matrix), intent(in), optional :: add, mask
    type(rowmill_device), intent(in), optional :: device
#include "status_arguments.inc"
