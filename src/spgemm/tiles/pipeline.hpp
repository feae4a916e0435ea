// Takes a product whose matrices lie on the host through a device, a block at a time.
#pragma once

#include <cstdint>

#include "spgemm/progress.hpp"
#include "spgemm/tiles/device_side.hpp"
#include "spgemm/tiles/forecast.hpp"
#include "spgemm/tiles/host_rows.hpp"

namespace rowmill::spgemm {

/// A block's operands and result, where memory allows. They take a few milliseconds on the bus, so that its
/// launches and waits are a small part.
inline constexpr double usual_block_bytes = 192 << 20;

/// Checks, on the host, the factors that are still unchecked.
void check_factors(problem& prob);

/// Hands all rows of a product of two factors, which goes by row, to `out`. Returns its scalar products.
std::int64_t run_tiles(capped_device& device, const problem& prob, host_rows& out,
                       progress_reporter& progress);

}  // namespace rowmill::spgemm
