#include "spgemm/calls/product.hpp"

#include <rowmill/core/detail/function_ref.hpp>
#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <algorithm>
#include <utility>

#include "core/byte_sizes.hpp"
#include "spgemm/calls/limit.hpp"
#include "spgemm/calls/plan.hpp"
#include "spgemm/calls/transposed_problem.hpp"
#include "spgemm/calls/triple.hpp"
#include "spgemm/sinks/csr_sink.hpp"
#include "spgemm/sinks/narrow_kernels.hpp"

namespace rowmill::spgemm {
namespace {

/// Of the work, as progress is reported, where a second sweep follows the transposed product.
constexpr double threshold_pass_share = 0.5;

/// Prepares a CSR product, and calls `use` with its driver. Selection by columns keeps a column's first
/// entries in the order of top-k, so a first sweep over Cᵀ need only find where each column is cut off.
void drive(const problem& prob, delivery result, detail::function_ref<void(driver&)> use,
           const std::function<void(job&)>& adjust = {}) {
  progress_reporter progress{prob.exec, prob.options.progress};
  progress.report(0);
  if (!goes_by_columns(prob.options)) {
    budget memory{prob.exec, prob.options.memory_limit};
    std::optional<job> work;
    prepare_within_limit(work, prob, memory, result);
    if (adjust) adjust(*work);
    driver windows{*work, progress};
    use(windows);
    return progress.report(1);
  }

  problem by_rows = prob;
  multiply_options& options = by_rows.options;
  options.top_k.reset();
  if (std::exchange(options.relative_to, measure_kind::none) != measure_kind::none) options.threshold.reset();
  by_rows.stages = prob.stages & (stages_of(options) | stage::scale);
  options.progress = progress.part(threshold_pass_share, 1);
  const array_request request{prob.c.csr.cols, sizeof(column_threshold)};
  const delivery of_columns{.is_streamed = true};
  result.column_thresholds = reinterpret_cast<const column_threshold*>(&unread_array);
  if (options.memory_limit != 0) {
    const std::size_t needed =
        request.bytes() +
        std::max(transposed_problem{prob}.sufficient_limit(of_columns), sufficient_limit(by_rows, result));
    if (options.memory_limit < needed) fail_limit(options.memory_limit, "product", needed);
    options.memory_limit -= request.bytes();
  }
  const buffer column_thresholds =
      std::move(allocate_together(prob.exec, "a cutoff for each column", {request})[0]);
  drive(
      transposed_problem{prob}.start(prob.exec, options.memory_limit, progress.part(0, threshold_pass_share)),
      of_columns, [&](driver& windows) {
        pass_on(windows, [&](std::int64_t first_column, const any_csr_view& columns) {
          with_kernels<stage_kernels>(prob.exec, [&](auto run) {
            run.find_column_thresholds(columns, windows.work().stages.top_k.order,
                                       elements_of<column_threshold>(column_thresholds) + first_column);
          });
        });
      });
  result.column_thresholds = elements_of<column_threshold>(column_thresholds);
  drive(by_rows, result, use);
}

/// Selection by columns in one sweep, if Cᵀ fits the workspace that a call without a limit has.
std::optional<any_csr_arrays> form_transposed(const problem& prob, product_size* size) {
  const any_csr_view& c = prob.c.csr;
  const double entries = static_cast<double>(c.cols) * static_cast<double>(std::min(c.rows, prob.a.csr.nnz));
  budget allowed{prob.exec};
  allowed.open((2 * (prob.a.bytes() + prob.b.bytes())) + fixed_workspace_bytes);
  allowed.grow_to(static_cast<std::size_t>(
      std::min<double>(4 * entries * static_cast<double>(prob.entry_bytes()), max_addressed_bytes)));
  // A result that is narrowed afterwards is workspace too.
  const std::size_t cap = allowed.workspace_bytes() / (prob.stored_type() != c.value_type ? 2 : 1);
  const budget capped{prob.exec, cap};
  progress_reporter progress{prob.exec, prob.options.progress};
  return if_it_fits([&] {
    transposed_problem transposed{prob};
    const any_csr columns{form(transposed.start(capped.exec(), cap / 4 * 3, progress.part(0, 1)), size),
                          structure::sorted};
    any_csr rows = transpose(prob.exec, columns);
    if (rows.view().column_type != c.column_type)
      rows = convert(prob.exec, rows, c.value_type, c.column_type);
    if (size != nullptr) *size = prob.size_with(rows.view().nnz, size->products);
    return std::move(rows).release();
  });
}

/// Only lines that store something have a score.
std::int64_t max_scored_pairs(const problem& prob) {
  const multiply_options& options = prob.options;
  const std::int64_t cols = std::min({prob.c.csr.cols, prob.b.csr.nnz, options.top_k.value_or(unbounded)});
  const std::int64_t pairs =
      detail::count_elements(extents<2>{std::min(prob.c.csr.rows, prob.a.csr.nnz), cols});
  return options.mask && !options.complement_mask ? std::min(pairs, options.mask->nnz) : pairs;
}

/// Whether it is Xᵀ·X or X·Xᵀ under stages that treat (i, j) and (j, i) alike, and the second is sooner
/// copied than summed.
bool pays_to_mirror(job& work) {
  constexpr double min_products_per_element = 4;
  constexpr stage_set symmetric{stage::scale,     stage::band,       stage::score,
                                stage::threshold, stage::drop_zeros, stage::unshared};
  const problem& prob = work.prob;
  const multiply_options& options = prob.options;
  const auto rows = static_cast<double>(prob.c.csr.rows);
  return prob.has_terms() && same_arrays(prob.a.csr, prob.b.csr) &&
         options.transpose_a != options.transpose_b && options.conjugate_a == options.conjugate_b &&
         options.semiring == commuted(options.semiring) && options.triangle == triangle_kind::both &&
         options.tversky_alpha.value() == options.tversky_beta.value() &&
         work.stages.active.within(symmetric) &&
         work.profile().products_in(work.all_rows()) >= min_products_per_element * rows * rows;
}

}  // namespace

any_csr_arrays form(const problem& prob, product_size* size) {
  if (prob.inner) return form_triple(prob, size);
  if (prob.has_blocks()) {
    plan once{prob};
    if (size != nullptr) *size = once.size();
    return std::move(once).run_once(prob);
  }
  if (goes_by_columns(prob.options) && prob.options.memory_limit == 0 && prob.within.rows == unbounded) {
    if (auto c = form_transposed(prob, size)) return *std::move(c);
  }
  any_csr_arrays c;
  drive(prob, {.is_collected = true}, [&](driver& windows) {
    c = collect(windows);
    if (size != nullptr) *size = prob.size_with(c.nnz, windows.products());
  });
  return c;
}

product_size count(const problem& prob) {
  if (prob.has_blocks()) return plan{prob}.size();
  product_size size = prob.size_with(0, 0);
  if (goes_by_columns(prob.options)) {
    transposed_problem transposed{prob};
    const std::size_t limit = prob.options.memory_limit;
    if (limit != 0 && limit < transposed.sufficient_limit({}))
      fail_limit(limit, "product", transposed.sufficient_limit({}));
    size = count(transposed.start(prob.exec, limit, prob.options.progress));
    return prob.size_with(size.nnz, size.products);
  }
  drive(prob, {}, [&](driver& windows) {
    if (!prob.has_terms() && !prob.options.add) return;
    const std::int64_t nnz = prob.may_leave_pattern ? max_scored_pairs(prob) : count_entries(windows);
    size = prob.size_with(nnz, windows.products());
  });
  return size;
}

product_size stream(const problem& prob, const block_receiver& receive) {
  if (prob.inner) return stream_triple(prob, receive);
  product_size size;
  drive(prob, {.is_streamed = true}, [&](driver& windows) {
    const std::int64_t nnz = pass_on(windows, completed(prob.exec, receive));
    size = prob.size_with(nnz, windows.products());
  });
  return size;
}

any_top_k_result allocate_ranks(const any_executor& exec, std::int64_t rows, std::int64_t k, type_id type) {
  const std::int64_t places = detail::count_elements(extents<2>{rows, k});
  auto arrays =
      allocate_together(exec, "the result", {{places, sizeof(std::int64_t)}, {places, size_of(type)}});
  return {rows, k, std::move(arrays[0]), std::move(arrays[1]), type};
}

void write_ranks(const any_executor& exec, std::int64_t first_row, const any_csr_view& rows, bool smallest,
                 const any_top_k_view& best) {
  with_kernels<stage_kernels>(exec, [&](auto run) {
    run.rank_rows(rows, {best.k, rank_order{{.smallest = smallest}}}, best.indices + (first_row * best.k),
                  advanced(best.scores, first_row * best.k, best.score_type));
  });
}

void rank(const problem& prob, const any_top_k_view& best) {
  drive(prob, {.is_streamed = true}, [&](driver& windows) {
    pass_on(windows, [&](std::int64_t first_row, const any_csr_view& rows) {
      write_ranks(prob.exec, first_row, rows, prob.options.smallest, best);
    });
  });
}

any_top_k_result rank(const problem& prob, std::int64_t k) {
  any_top_k_result best = allocate_ranks(prob.exec, prob.c.csr.rows, k, prob.c.csr.value_type);
  rank(prob, view_of(best));
  return best;
}

product_size form_dense(const problem& prob, const dense_target& target) {
  const any_csr_view& c = prob.c.csr;
  const std::int64_t elements = detail::count_elements(extents<2>{c.rows, c.cols});
  product_size size{c.rows, c.cols, elements, 0, array_request{elements, size_of(c.value_type)}.bytes()};
  if (prob.inner) {
    size.products = write_dense_triple(prob, target);
    return size;
  }
  bool mirrors = false;
  const auto choose_half = [&](job& work) {
    mirrors = (target.is_in_place() || target.is_narrow) && pays_to_mirror(work);
    if (!mirrors) return;
    work.stages.band.triangle = triangle_kind::upper;
    work.stages.active.set(stage::band, true);
  };
  drive(
      prob, {.is_dense = true, .is_streamed = !target.is_in_place()},
      [&](driver& windows) {
        write_dense(windows, target);
        const auto mirror = [&](auto run) { run.mirror(target.matrix); };
        if (mirrors) {
          target.is_narrow ? with_kernels<narrow_kernels>(prob.exec, mirror)
                           : with_kernels<stage_kernels>(prob.exec, mirror);
        }
        size.products = windows.products();
      },
      choose_half);
  return size;
}

}  // namespace rowmill::spgemm
