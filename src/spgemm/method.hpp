// The one seam between the driver and all that computes. A method offers itself for a job, names the stages
// that it absorbs, and then starts windows. The driver applies the stages that are left. A method names the
// stages beside which it works, so one that it does not know makes it decline: slower, and never skipped.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "spgemm/job.hpp"

namespace rowmill::spgemm {

/// Bytes of workspace, roughly. An entry is counted for each scalar product, up to the longest possible row.
struct window_cost {
  std::size_t row_bytes = 0;
  std::size_t entry_bytes = 0;
  std::int64_t max_row_entries = unbounded;
};

struct method {
  stage_set absorbs{};
  window_cost cost{};

  /// Whether it only buys speed, and the next method could do with less memory.
  bool is_optional = true;

  /// May take fewer of the window's rows. An optional one returns null for rows that it does not suit.
  std::function<std::unique_ptr<window_product>(window&)> start;
};

/// Those that offer themselves, in the order in which each window tries them.
std::vector<method> methods_for(job& work);

// Best first.

std::optional<method> offer_no_terms(job& work);
std::optional<method> offer_distances(job& work);
std::optional<method> offer_panels(job& work);
std::optional<method> offer_dense(job& work);
std::optional<method> offer_one_phase(job& work);
std::optional<method> offer_masked(job& work);
std::optional<method> offer_pruned(job& work);
std::optional<method> offer_search(job& work);
std::optional<method> offer_strips(job& work);
std::optional<method> offer_largest(job& work);
std::optional<method> offer_own(const cpu_executor& exec, job& work);
std::optional<method> offer_own(const cuda_executor& exec, job& work);
std::optional<method> offer_two_phase(job& work);

/// What a search would cost, as a share of summing every product; 1 if there can be none.
double share_left_by_search(job& work);

/// Whether `offer_dense` takes a dense result with these stages.
bool sums_densely(const problem& prob, const operands& prepared, stage_set stages);

/// The back end's count and fill of some patterns, whose columns come out as they really are.
std::unique_ptr<window_product> start_two_phase(window& part, const window_patterns& patterns);

/// The leading stages of these that one pass over the entries can apply.
stage_set leading_filters(stage_set stages);

/// That pass, on some rows of the window with their real columns.
std::unique_ptr<window_product> filtered(window& part, any_csr_arrays rows, const epilogue& stages,
                                         buffer is_present = {});

/// Applies the stages that a method left.
std::unique_ptr<window_product> with_stages(window& part, std::unique_ptr<window_product> sums,
                                            stage_set left);

/// Has `finish` called on the rows once they are filled.
std::unique_ptr<window_product> after_fill(std::unique_ptr<window_product> sums, index_range rows,
                                           std::function<void(const window_rows&)> finish);

}  // namespace rowmill::spgemm
