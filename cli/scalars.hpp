// Numbers as people type them after a flag.
#pragma once

#include <rowmill/core/any_scalar.hpp>

#include <string_view>

namespace rowmill::cli {

/// Takes 2, -1.5, 1e-3, inf, 2+3i, -j or (1-2j). An integer that fits int64 stays exact. An error begins with
/// `flag`.
any_scalar parse_scalar(std::string_view text, std::string_view flag);

}  // namespace rowmill::cli
