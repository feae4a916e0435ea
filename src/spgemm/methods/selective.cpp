// The methods that never find the product's pattern: they sum onto a mask, onto the pairs that may pass a
// threshold, or keep each row's largest as they go.
#include "spgemm/methods/selective.hpp"

#include <algorithm>
#include <utility>

#include "core/byte_sizes.hpp"
#include "sparse/operand.hpp"
#include "spgemm/method.hpp"
#include "spgemm/pruning/pair_finder.hpp"

namespace rowmill::spgemm {
namespace {

/// Gives rows with int32 columns, numbered as B's are, the job's type of columns and their real numbers.
void restore_columns(const job& work, any_csr_arrays& rows) {
  const column_labels labels = work.prepared.b.labels;
  rows.cols = work.prob.c.csr.cols;
  if (labels.count == 0 && rows.column_type == work.column_type) return;
  buffer real{work.exec, rows.nnz, size_of(work.column_type)};
  with_kernels(work.exec, [&](auto run) {
    run.label_columns({rows.view(), labels}, rows.nnz, real.data(), work.column_type);
  });
  rows.columns = std::move(real);
  rows.column_type = work.column_type;
}

/// Sums onto a graph of the window's rows whose columns are numbered as B's are, and applies some filters.
std::unique_ptr<window_product> sum_onto(window& part, any_csr_arrays rows, bool all_have_terms,
                                         stage_set filters) {
  const job& work = part.work;
  rows.value_type = work.sum_type;
  rows.values = {work.exec, rows.nnz, size_of(work.sum_type)};
  buffer is_present{work.exec, all_have_terms ? 0 : rows.nnz, 1};
  if (rows.nnz > 0) {
    const mask_pattern mask{0, rows.nnz, offsets_of(rows), elements_of<std::int32_t>(rows.columns)};
    dispatch_executor(work.exec, [&](const auto& held) {
      analyse_masked(held, part.patterns(), mask, part.scratch_bytes)
          ->run(work.values(), {rows.values.data(), elements_of<std::uint8_t>(is_present)});
    });
  }
  restore_columns(work, rows);
  return filtered(part, std::move(rows), work.stages.only(filters), std::move(is_present));
}

/// On a GPU one warp walks all of a row of A for each strip of the mask, whereas the whole product shares out
/// long rows. The costs are picoseconds of an H100.
bool is_sooner_masked_afterwards(job& work, std::int64_t mask_row_entries) {
  constexpr double serial_entry = 200e3;
  constexpr double searched_segment = 300;
  constexpr double strip_entries = 128;
  constexpr double long_row_product = 130;
  constexpr double more_launches = 150e6;
  if (work.exec.cuda() == nullptr || work.memory.is_limited() || work.prob.wanted != goal::result)
    return false;
  const any_csr_view& a = work.prepared.a.csr;
  const auto entries = static_cast<double>(a.nnz);
  const double masked =
      std::max(serial_entry * entries / static_cast<double>(a.rows),
               searched_segment * entries * static_cast<double>(mask_row_entries) / strip_entries);
  return masked > more_launches + (long_row_product * entries) &&
         masked > more_launches + (long_row_product * work.profile().products_in(work.all_rows()));
}

/// The window's rows of the mask, but for the columns that B does not use.
any_csr_arrays mask_rows(window& part) {
  const job& work = part.work;
  const row_slice slice{work.exec, *work.prepared.mask, part.rows};
  part.admit(slice.view.nnz * (work.entry_bytes() + (2 * sizeof(std::int64_t))), slice.view.nnz);
  return with_kernels(work.exec, [&](auto run) {
    const column_labels labels = work.prepared.b.labels;
    const any_csr_arrays labelled =
        labels.count > 0 ? run.keep_labelled(slice.view, labels) : any_csr_arrays{};
    const any_csr_view real = labels.count > 0 ? labelled.view() : slice.view;
    any_csr_arrays rows =
        sparse::allocate_csr(work.exec, "a window of the mask", real.rows, work.prepared.b.csr.cols, real.nnz,
                             type_id::int32, type_id::none);
    copy_bytes(work.exec, rows.offsets.data(), rows.memory, real.offsets, rows.memory, rows.offsets.bytes());
    labels.count > 0 ? run.rank_columns(real, real.nnz, labels, {}, rows.columns.data(), type_id::int32)
                     : run.label_columns(real, real.nnz, rows.columns.data(), type_id::int32);
    return rows;
  });
}

}  // namespace

std::optional<method> offer_masked(job& work) {
  const stage_set active = work.stages.active;
  if (!active.has(stage::mask) || work.stages.mask.complement) return std::nullopt;
  // D may have entries outside the mask, so with one the mask is applied again.
  const stage_set filters = leading_filters(active);
  const stage_set absorbs = active.has(stage::add) ? filters : filters | stage::mask;
  const any_csr_view& mask = *work.prepared.mask;
  const std::int64_t row_entries = detail::divide_up(mask.nnz, std::max<std::int64_t>(mask.rows, 1));
  if (is_sooner_masked_afterwards(work, row_entries)) return offer_two_phase(work);
  return method{absorbs,
                {(row_entries + 1) * (work.entry_bytes() + (2 * sizeof(std::int64_t))), 0, row_entries},
                false,
                [filters](window& part) {
                  part.fit_back_end();
                  return sum_onto(part, mask_rows(part), false, filters - stage::mask);
                }};
}

std::optional<method> offer_pruned(job& work) {
  constexpr stage_set works_with{stage::scale,      stage::mask,       stage::allow,
                                 stage::band,       stage::score,      stage::threshold,
                                 stage::drop_zeros, stage::per_column, stage::top_k};
  const stage_set active = work.stages.active;
  if (!active.has(stage::threshold) || !active.within(works_with)) return std::nullopt;
  std::optional<pruning::pair_finder> made = pruning::pair_finder::make(
      work, less_or_zero(work.memory.room(), work.min_window_bytes), share_left_by_search(work));
  if (!made) return std::nullopt;
  const auto start = [finder = *std::move(made), declined_end = std::int64_t{0}](window& part) mutable {
    if (part.rows.first < declined_end) return std::unique_ptr<window_product>{};
    part.fit_back_end();
    const auto max_pairs =
        static_cast<std::int64_t>(part.room / (part.work.entry_bytes() + sizeof(std::int64_t)));
    pruning::searched_rows found =
        finder.find(part.rows, std::min(max_pairs, part.work.prob.within.c_entries));
    part.rows.end = part.rows.first + found.count;
    if (!found.pairs) {
      declined_end = part.rows.end;
      return std::unique_ptr<window_product>{};
    }
    return sum_onto(part, std::move(*found.pairs).release(), true, part.work.stages.active);
  };
  return method{active, {4 * sizeof(std::int64_t), 0, 0}, true, start};
}

std::optional<method> offer_largest(job& work) {
  // The kernels keep so few in registers, or find them by vectors.
  constexpr std::int64_t max_k = 32;
  const epilogue& stages = work.stages;
  const stage_set active = stages.active;
  const std::int64_t k = stages.top_k.k;
  if (!active.has(stage::top_k) || k > max_k || !stages.top_k.order.prefers_larger() ||
      stages.band.triangle != triangle_kind::both)
    return std::nullopt;

  stage_set before = active & stage_set{stage::scale, stage::mask, stage::allow, stage::band, stage::score};
  before.set(stage::drop_zeros, active.has(stage::drop_zeros) && !active.has(stage::relative));
  const bool has_filters = !before.within(work.prepared.b.labels.count == 0 ? stage::band : stage_set{});
  if (has_filters && (!is_real(work.sum_type) || work.prob.options.semiring != semiring_kind::plus_times ||
                      !stages.score.follows_formula()))
    return std::nullopt;
  // A threshold, even one that is relative to the greatest value, may as well come after top-k.
  stage_set works_with = before | stage_set{stage::top_k, stage::threshold, stage::unshared};
  works_with.set(stage::relative,
                 stages.threshold.relative_to == measure_kind::max && !active.has(stage::unshared));
  if (!active.within(works_with)) return std::nullopt;

  const stage_set after = leading_filters(active - before - stage::top_k);
  const auto start = [=](window& part) -> std::unique_ptr<window_product> {
    job& own = part.work;
    const std::int64_t rows = part.rows.size();
    const std::size_t row_bytes =
        (k * (own.entry_bytes() + sizeof(std::int32_t))) + (4 * sizeof(std::int64_t));
    const std::size_t scratch_bytes = part.scratch_bytes + less_or_zero(part.room, rows * row_bytes);
    const window_patterns patterns = part.patterns();
    const auto products = static_cast<std::int64_t>(own.profile().products_in(part.rows));
    if (rows > needs_of(own.exec, patterns).max_rows || !dispatch_executor(own.exec, [&](const auto& held) {
          return can_keep_largest(held, patterns, products, k, scratch_bytes);
        })) {
      return nullptr;
    }
    any_csr_arrays best = sparse::allocate_csr(own.exec, "a window of the result", rows, patterns.b.cols,
                                               rows * k, type_id::int32, own.sum_type);
    if (own.prepared.b.labels.count > 0) zero_bytes(own.exec, best.columns.data(), best.columns.bytes());
    const buffer counts{own.exec, rows, sizeof(std::int32_t)};
    buffer is_present{own.exec, best.nnz, 1};
    const window_filters filters{own.stages.only(before), part.rows.first, own.prepared.b.labels};
    largest_request wanted{k, std::nullopt, has_filters ? &filters : nullptr};
    if (!has_filters && before.has(stage::band)) wanted.diagonal = own.stages.band.origin + part.rows.first;
    dispatch_executor(own.exec, [&](const auto& held) {
      keep_largest(
          held, patterns, own.values(), wanted,
          {elements_of<std::int32_t>(counts), elements_of<std::int32_t>(best.columns), best.values.data()},
          scratch_bytes);
    });
    with_kernels<stage_kernels>(own.exec, [&](auto run) {
      run.lay_out_places(elements_of<std::int32_t>(counts), rows, k, offsets_of(best),
                         elements_of<std::uint8_t>(is_present));
    });
    restore_columns(own, best);
    return filtered(part, std::move(best), own.stages.only(after), std::move(is_present));
  };
  return method{before | after | stage::top_k,
                {4 * sizeof(std::int64_t) + (2 * k * work.entry_bytes()), 0, k},
                true,
                start};
}

}  // namespace rowmill::spgemm
