// Whether a plan lists its terms, and in what shares they are added.
#pragma once

#include "spgemm/gpu/long_row_schedule.hpp"

namespace rowmill::spgemm::gpu {

/// While the list is made, if its largest batch has so many terms.
std::size_t saving_bytes(const window_patterns& window, std::int64_t terms, std::int64_t batch_terms);

/// Whether reading a list is clearly quicker than the bins' kernels are, and it seems to fit.
bool saving_terms_pays(const window_patterns& window, const row_histogram& found, long_row_choice choice,
                       std::size_t room);

/// The terms that one warp adds, roughly.
int saved_share_terms(int terms, const device_limits& device);

}  // namespace rowmill::spgemm::gpu
