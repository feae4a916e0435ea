// The contract's options, applied to the whole product, in their order and on one thread.
#pragma once

#include <rowmill/sparse/multiply_options.hpp>

#include <optional>

#include "support/host_matrix.hpp"

namespace rowmill::test {

/// A product with its options. D, the mask and the vectors stand here, not in `options`.
struct product_case {
  host_matrix a;
  host_matrix b;
  multiply_options options{};
  std::optional<host_matrix> d{};
  std::optional<host_matrix> mask{};
  bool is_dense = false;  ///< A score then takes in all pairs.

  // Each is empty if it is not given.
  std::vector<std::uint8_t> allow{};
  std::vector<double> row_scale{};
  std::vector<double> column_scale{};
};

/// Copies the vectors to the executor's memory, which `owners` then hold, and sets their options.
void upload_vectors(const any_executor& exec, const product_case& product, multiply_options& options,
                    std::vector<buffer>& owners);

/// Where the semiring gives a graph, this gives int64 ones.
host_matrix reference_result(const product_case& product);

}  // namespace rowmill::test
