// A window in one phase: its rows are summed by `flagged_sums`, put through the stages, and stored.
#pragma once

#include <memory>

#include "spgemm/job.hpp"

namespace rowmill::spgemm::cpu {

/// Whether that is quicker than counting the rows first, where they are to be stored anyway.
bool flags_pay(job& work, index_range rows);

/// Whether the threads' flags and sums fit the window's scratch.
bool flags_fit(const window& part, const window_patterns& patterns);

std::unique_ptr<window_product> from_flags(window& part, window_patterns patterns, const epilogue& stages);

}  // namespace rowmill::spgemm::cpu
