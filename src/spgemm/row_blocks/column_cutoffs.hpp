// Top-k and relative thresholds by columns.
//
// Either keeps a column's first entries in the order of top-k, so the last of them, its cutoff, tells all.
// Cᵀ = Bᵀ·Aᵀ has the same bits as C, and one sweep over its rows finds the cutoffs. C is then made by rows
// like any other result, and is never held unpruned or transposed.
#pragma once

#include "spgemm/request.hpp"

namespace rowmill::spgemm {

/// Gives a request that goes by columns its cutoffs, in place of those options. It leaves any other alone.
void find_cutoffs(request& asked, bool streamed);

/// `count_blocks` for a request that goes by columns.
window_size count_by_columns(request& asked);

}  // namespace rowmill::spgemm
