// The floor: the time to move A, B and C through memory once, with no arithmetic.
#pragma once

#include <rowmill/core/executor.hpp>

#include <cstddef>

namespace rowmill::bench {

double floor_seconds(const any_executor& exec, std::size_t operand_bytes, std::size_t result_bytes,
                     int repeats);

}  // namespace rowmill::bench
