// rowmill nearest and rowmill within, as the calls of a product whose entries are distances.
#pragma once

#include "product_calls.hpp"

namespace rowmill::cli {

extern const product_calls neighbour_calls;

}  // namespace rowmill::cli
