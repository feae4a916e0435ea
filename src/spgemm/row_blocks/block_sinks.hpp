// What `multiply`, `estimate` and `multiply_in_blocks` do with blocks.
#pragma once

#include "spgemm/request.hpp"

namespace rowmill::spgemm {

/// The result's size is known only after the last block. Blocks wait for it as long as they fit the
/// workspace; later ones are only counted, and made again once the result has been allocated.
any_csr_arrays collect_blocks(request& asked, window_size& counted);

window_size count_blocks(request& asked);

/// It does not wait for a block, which is ready only in the order of the executor's stream.
window_size stream_blocks(request& asked, const block_receiver& receive);

}  // namespace rowmill::spgemm
