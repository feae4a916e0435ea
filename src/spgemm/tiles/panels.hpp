// A product in panels of B's columns, which `detail::join_panels` makes one.
#pragma once

#include <rowmill/sparse/parts.hpp>

#include "spgemm/problem.hpp"

namespace rowmill::spgemm {

/// The options under which a panel is computed.
multiply_options options_of_panel(multiply_options options);

}  // namespace rowmill::spgemm
