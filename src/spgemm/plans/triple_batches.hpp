// R·(A·P) without all of A·P at once. A batch of R's rows names some rows of A: those are multiplied by P,
// and the batch by the outcome. Each entry still takes its terms in the same order, so the bits are the same.
#pragma once

#include <cstddef>
#include <optional>

#include "spgemm/backend.hpp"
#include "spgemm/plans/triple_operands.hpp"
#include "spgemm/progress.hpp"

namespace rowmill::spgemm {

struct triple_result {
  any_csr matrix;
  std::int64_t outer_products = 0;
};

/// Holds at most `limit` besides the result, and gives nothing if one row of R needs more. The first batch
/// takes `share` of the rows.
std::optional<triple_result> triple_in_batches(const any_executor& exec, const triple_operands& triple,
                                               std::size_t limit, double share, progress_reporter& progress);

/// Hands the batches over instead, and returns the second product's size. It may give up after some.
std::optional<window_size> stream_batches(const any_executor& exec, const triple_operands& triple,
                                          std::size_t limit, double share, progress_reporter& progress,
                                          const block_receiver& receive);

}  // namespace rowmill::spgemm
