// What the public calls do with a problem: each takes it through the driver to a sink.
#pragma once

#include <rowmill/sparse/top_k.hpp>

#include "spgemm/driver.hpp"
#include "spgemm/sinks/passing_sinks.hpp"

namespace rowmill::spgemm {

/// Calls `use` with the problem, while the executor's device is current and the floating-point mode is ours.
template <class Use>
auto solve(const any_executor& exec, const factors& given, const multiply_options& options, goal wanted,
           Use use, const context& within = {}) {
  return dispatch_executor(
      exec, [&](const auto& /*held*/) { return use(pose(exec, given, options, wanted, within)); });
}

/// The result, whose entries may be blocks. Fills `size`, if given.
any_csr_arrays form(const problem& prob, product_size* size = nullptr);

product_size count(const problem& prob);

/// A block is complete when it is handed over.
product_size stream(const problem& prob, const block_receiver& receive);

/// The options of a ranking of each row's k best.
multiply_options ranked(multiply_options options, std::int64_t k);

void rank(const problem& prob, const any_top_k_view& best);

/// The same into new arrays.
any_top_k_result rank(const problem& prob, std::int64_t k);

/// The arrays of a ranking, uninitialised.
any_top_k_result allocate_ranks(const any_executor& exec, std::int64_t rows, std::int64_t k, type_id type);

inline any_top_k_view view_of(const any_top_k_result& best) {
  return {best.rows, best.k, elements_of(best.indices), best.scores.data(), best.score_type};
}

/// Writes rows of at most k entries into their places of a ranking.
void write_ranks(const any_executor& exec, std::int64_t first_row, const any_csr_view& rows, bool smallest,
                 const any_top_k_view& best);

/// Refuses points that have no distances.
void require_points(const any_csr_view& queries, const any_csr_view& data, bool transpose_queries,
                    bool transpose_data);

product_size form_dense(const problem& prob, const dense_target& target);

/// Refuses a dense matrix that cannot take a result of that shape and type.
void require_dense_target(const any_executor& exec, const any_mutable_dense_view& c,
                          const any_csr_view& shape);

/// Refuses an operand whose values would change as the result is written.
void require_apart(const any_mutable_dense_view& c, const any_csr_view& operand, const char* name);

/// The caller's receiver as a sink takes it: it waits for each block, and runs in the caller's mode.
template <class Receiver>
Receiver completed(const any_executor& exec, const Receiver& receive) {
  return [&](std::int64_t first_row, const auto& block) {
    fence(exec);
    call_back(receive, first_row, block);
  };
}

}  // namespace rowmill::spgemm
