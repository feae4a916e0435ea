// A row's k best are among its panels' k best, and all other options but a relative threshold judge each
// entry alone. So joining panels is a selection from their rows side by side.
#include "spgemm/tiles/panels.hpp"

#include <rowmill/parallel/range.hpp>
#include <rowmill/sparse/check.hpp>
#include <rowmill/sparse/select_entries.hpp>
#include <rowmill/sparse/stack.hpp>

#include <utility>

#include "sparse/operand.hpp"
#include "spgemm/calls/product.hpp"
#include "spgemm/tiles/offload.hpp"

namespace rowmill {
namespace spgemm {
namespace {

/// The scores that pass `filter_for(values, count)` of their row. They are judged in double.
template <class Value, class FilterFor>
any_csr kept_scores(const cpu_executor& exec, const any_csr_view& scores, FilterFor filter_for) {
  const std::int64_t* bounds = offsets_of(scores);
  const auto* values = static_cast<const Value*>(scores.values);
  any_csr_arrays kept = sparse::allocate_csr(exec, "the result", scores.rows, scores.cols, 0,
                                             scores.column_type, scores.value_type);
  std::int64_t* offsets = offsets_of(kept);
  const auto for_each_kept = [&](std::int64_t row, auto use) {
    const auto passes = filter_for(values + bounds[row], bounds[row + 1] - bounds[row]);
    for (std::int64_t entry = bounds[row]; entry < bounds[row + 1]; ++entry) {
      if (passes(0, double{values[entry]})) use(entry);
    }
  };
  offsets[scores.rows] = 0;
  parallel_for(range_policy{exec, scores.rows}, [&](std::int64_t row) {
    offsets[row] = 0;
    for_each_kept(row, [&](std::int64_t /*entry*/) { ++offsets[row]; });
  });
  kernels<cpu_executor>{exec}.exclusive_scan(offsets, scores.rows + 1);
  kept.nnz = offsets[scores.rows];
  kept.columns = {exec, kept.nnz, size_of(kept.column_type)};
  kept.values = {exec, kept.nnz, sizeof(Value)};
  const sparse::entry_writer out = sparse::entries_of(kept);
  parallel_for(range_policy{exec, scores.rows}, [&](std::int64_t row) {
    std::int64_t next = offsets[row];
    for_each_kept(row, [&](std::int64_t entry) {
      out.set_column(next, sparse::columns_of(scores)[entry]);
      out.copy_value(next++, values, entry);
    });
  });
  return {std::move(kept), structure::sorted};
}

template <class FilterFor>
any_csr filtered_scores(const cpu_executor& exec, const any_csr_view& scores, FilterFor filter_for) {
  return scores.value_type == type_id::float32 ? kept_scores<float>(exec, scores, filter_for)
                                               : kept_scores<double>(exec, scores, filter_for);
}

template <class Executor, class Use>
auto solve_part(const Executor& exec, const any_csr_view& a, const any_csr_view& b,
                const multiply_options& options, const detail::product_part& part, Use use) {
  if (goes_by_columns(options)) {
    detail::fail(error_kind::invalid_argument, "a product in chunks cannot take ",
                 detail::option_with_choice("per", "column"),
                 ": for each column's best, pass the transposes of B and A");
  }
  context within{.origin = part.diagonal, .is_panel = part.is_panel};
  if (part.metric) {
    require_points(a, b, options.transpose_a, !options.transpose_b);
    within.distance = {*part.metric};
  }
  return solve(exec, {a, b}, part.is_panel ? options_of_panel(options) : options, goal::result, use, within);
}

}  // namespace

multiply_options options_of_panel(multiply_options options) {
  // With a score they choose the pairs with no shared position, and `context::is_panel` stops there.
  if (options.relative_to == measure_kind::none || options.score != score_kind::dot) return options;
  options.relative_to = measure_kind::none;
  options.threshold.reset();
  options.top_k.reset();
  options.drop_zeros = options.smallest = false;
  return options;
}

}  // namespace spgemm

any_csr detail::join_panels(const cpu_executor& exec, std::span<const any_csr_view> panels,
                            const multiply_options& options, bool all) {
  using namespace spgemm;
  const default_fp_mode mode;
  any_csr joined = hstack(exec, panels);
  const bool is_relative = options.relative_to != measure_kind::none && options.threshold;
  if (is_relative && !all) return joined;
  const type_id type = joined.view().value_type;
  const bool is_scored = options.score != score_kind::dot && is_real(type);
  multiply_options selection{.drop_zeros = is_relative && options.drop_zeros,
                             .top_k = options.top_k,
                             .smallest = options.top_k && options.smallest};
  if (is_relative && is_scored) {
    const threshold_stage threshold{*options.threshold, options.relative_to, type == type_id::float32};
    joined = filtered_scores(exec, joined, [&](const auto* values, std::int64_t count) {
      return threshold_stage::in_row{threshold.bound_of(values, count), 0, true};
    });
  } else if (is_relative) {
    selection.threshold = options.threshold;
    selection.relative_to = options.relative_to;
  }
  if (!stages_of(selection).empty()) joined = select_entries(exec, joined, selection);
  if (!all || !is_scored || !(options.top_k || options.threshold)) return joined;
  return filtered_scores(exec, joined, [](auto... /*row*/) { return padding_stage{}; });
}

any_top_k_result detail::rank_rows(const any_executor& exec, const any_csr_view& best, std::int64_t k,
                                   bool smallest) {
  const spgemm::row_slice rows{exec, sparse::checked(exec, best), {0, best.rows}};
  if (best.value_type != type_id::int64 && !spgemm::is_real(best.value_type))
    fail(error_kind::invalid_type, "cannot rank ", name_of(best.value_type), " values");
  if (const std::int64_t longest = max_row_length(exec, rows.view); longest > k)
    fail(error_kind::invalid_argument, "cannot rank a row of ", longest, " entries in ", k, " places");
  any_top_k_result ranks = spgemm::allocate_ranks(exec, best.rows, k, best.value_type);
  spgemm::write_ranks(exec, 0, rows.view, smallest, spgemm::view_of(ranks));
  return ranks;
}

any_csr detail::multiply_part(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                              const multiply_options& options, const product_part& part) {
  return spgemm::solve_part(exec, a, b, options, part, [](const spgemm::problem& prob) {
    return any_csr{form(prob), structure::sorted};
  });
}

any_csr detail::multiply_part(const offload_executor& exec, const any_csr_view& a, const any_csr_view& b,
                              const multiply_options& options, const product_part& part) {
  return spgemm::solve_part(exec, a, b, options, part, [&](const spgemm::problem& prob) {
    return any_csr{form(exec, prob), structure::sorted};
  });
}

product_size detail::multiply_part_in_blocks(const any_executor& exec, const any_csr_view& a,
                                             const any_csr_view& b, const block_receiver& receive,
                                             const multiply_options& options, const product_part& part) {
  return spgemm::solve_part(exec, a, b, options, part,
                            [&](const spgemm::problem& prob) { return stream(prob, receive); });
}

product_size detail::multiply_part_in_blocks(const offload_executor& exec, const any_csr_view& a,
                                             const any_csr_view& b, const block_receiver& receive,
                                             const multiply_options& options, const product_part& part) {
  return spgemm::solve_part(exec, a, b, options, part,
                            [&](const spgemm::problem& prob) { return stream(exec, prob, receive); });
}

}  // namespace rowmill
