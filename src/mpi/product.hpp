// What plans need of the distributed product.
#pragma once

#include <cstddef>

#include "mpi/product_operands.hpp"

namespace rowmill::mpi {

/// The bytes of this rank's rows of A·P, which are counted within the limit.
std::size_t count_inner_bytes(team& ranks, const any_executor& exec, const triple_request& prob);

}  // namespace rowmill::mpi
