#pragma once

#include <optional>

#include "spgemm/backend.hpp"
#include "spgemm/gpu/long_row_schedule.hpp"

namespace rowmill::spgemm::gpu {

struct binning {
  row_histogram found;
  long_row_choice choice;
};

/// How the rows of a counted GPU window were binned, so that tests know which kernels they reached.
/// Nothing if the rows were not binned, since B has a bitmap index.
std::optional<binning> binning_of(const window_product& product);

}  // namespace rowmill::spgemm::gpu
