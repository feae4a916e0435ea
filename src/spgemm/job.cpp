#include "spgemm/job.hpp"

#include <rowmill/core/memory_checks.hpp>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "core/byte_sizes.hpp"
#include "sparse/longest_row.hpp"
#include "sparse/operand.hpp"
#include "spgemm/operand/cache.hpp"

namespace rowmill::spgemm {
namespace {

double as_real(std::int64_t count) { return static_cast<double>(count); }

/// What the contract lets a call hold besides copies of its operands.
std::size_t usual_workspace(const problem& prob, const operands& prepared) {
  const std::size_t label_bytes = prepared.b.labels.count * size_of(prepared.b.labels.type);
  return less_or_zero(prob.a.bytes() + prob.b.bytes(), label_bytes) + fixed_workspace_bytes;
}

score_parameters parameters_of(const multiply_options& options, bool are_lines_positive) {
  score_parameters found{.shrink = shrink_of(options)};
  if (options.score == score_kind::jaccard) found.lowest = -1.0 / 3;
  if (options.score == score_kind::dice) found.alpha = found.beta = 0.5;
  if (options.score == score_kind::tversky) {
    found.alpha = options.tversky_alpha.value().real();
    found.beta = options.tversky_beta.value().real();
    found.is_at_most_one = false;
  }
  found.excess = found.alpha + found.beta - 1;
  // α·Σx² + β·Σy² is at least 2√(αβ)·|s|.
  constexpr double clearly = 0.99;
  found.has_positive_divisor = std::abs(found.excess) <= clearly * 2 * std::sqrt(found.alpha * found.beta) ||
                               (found.excess < 0 && are_lines_positive);
  return found;
}

/// Whether no parameter or scale can take a positive score to 0 or below.
bool keeps_scores_positive(const any_executor& exec, const multiply_options& options,
                           const score_parameters& parameters) {
  constexpr double moderate = 0x1p20;
  const auto is_clearly_positive = [&](const optional_vector_view& scales) {
    const any_csr_view row{
        .nnz = scales.size, .values = scales.data, .value_type = scales.type, .memory = scales.memory};
    return !scales ||
           with_kernels<stage_kernels>(exec, [&](auto run) { return run.min_value(row); }) >= 1 / moderate;
  };
  return parameters.has_positive_divisor && std::max(parameters.shrink, parameters.excess) <= moderate &&
         is_clearly_positive(options.row_scale) && is_clearly_positive(options.column_scale);
}

}  // namespace

work_profile::work_profile(const any_executor& exec, const operands& prepared, std::int64_t rows,
                           bool has_terms)
    : group_rows_{std::max<std::int64_t>(rows, 1)}, row_products_{0} {
  constexpr std::int64_t max_groups = 256;
  if (!has_terms || prepared.a.csr.nnz == 0) return;
  const any_csr_view& a = prepared.a.csr;
  group_rows_ = detail::divide_up(a.rows, max_groups);
  std::vector<std::int64_t> sampled(detail::divide_up(a.rows, group_rows_));
  const buffer sums{exec, std::ssize(sampled), sizeof(std::int64_t)};
  zero_bytes(exec, sums.data(), sums.bytes());
  with_kernels(exec, [&](auto run) {
    run.sample_products(a, prepared.b.csr, group_rows_, std::ssize(sampled), elements_of(sums));
  });
  copy_bytes(exec, sampled.data(), memory_kind::host, sums.data(), exec.memory(), sums.bytes());
  row_products_.resize(sampled.size());
  for (std::int64_t group = 0; group < std::ssize(sampled); ++group)
    row_products_[group] =
        as_real(sampled[group]) / as_real(std::min(group_rows_, a.rows - (group * group_rows_)));
}

job::job(const problem& given, budget& workspace, operands ready, delivery wanted)
    : prob{given},
      memory{workspace},
      exec{workspace.exec()},
      prepared{std::move(ready)},
      result{wanted},
      sum_type{prob.wanted == goal::size ? type_id::none : prob.c.csr.value_type} {
  const multiply_options& options = prob.options;
  stage_set& active = stages.active;
  active = sum_type == type_id::none ? prob.stages - stage::top_k : prob.stages;
  active.set(stage::score, active.has(stage::score) && prob.has_terms());
  active.set(stage::per_column, wanted.column_thresholds != nullptr);
  const bool of_float_scores = active.has(stage::score) && sum_type == type_id::float32;

  stages.scale = {prob.alpha};
  if (prepared.add) stages.add = {*prepared.add, prob.beta, operators_of(options.semiring).addition};
  if (prepared.mask) stages.mask = {sparse::sorted_rows{*prepared.mask}, options.complement_mask};
  stages.allow = {static_cast<const std::uint8_t*>(options.allow.data), prob.within.is_transposed};
  stages.weights = {line_weights{options.row_scale}, line_weights{options.column_scale},
                    options.score == score_kind::dot ? shrink_of(options) : 0, of_float_scores};
  stages.band = {options.triangle, options.drop_diagonal, prob.within.origin};
  if (options.threshold) stages.threshold = {*options.threshold, options.relative_to, of_float_scores};
  stages.top_k = {options.top_k.value_or(unbounded), rank_order{options}};
  stages.per_column = {wanted.column_thresholds, stages.top_k.order};
  if (active.has(stage::score)) set_up_score();
  if (prob.wanted == goal::result && !prob.inner) {
    if (sum_type == type_id::int64 && (reads_values(options.semiring) || prepared.add)) set_up_overflow();
    drop_idle_filters();
  }
  // A window that is likely to lose no entry has the result's types, so that it can become the result.
  const bool loses_most = active.has_any({stage::threshold, stage::top_k, stage::per_column});
  column_type = loses_most ? sparse::column_type_for(prob.c.csr.cols) : prob.c.csr.column_type;
  memory.open(usual_workspace(prob, prepared));
  if (result.is_collected && prob.stored_type() == sum_type && !memory.is_limited() && exec.cuda() != nullptr)
    defer_few_drops();
}

/// Stages that can drop only few entries need no windows: the result is written whole, and they close its
/// gaps in place.
void job::defer_few_drops() {
  stage_set few = in_place_stages() - stage::overflow;
  few.set(stage::band, stages.band.triangle == triangle_kind::both);
  few.set(stage::mask, stages.mask.complement);
  if (!stages.active.has_any(position_stages) || !stages.active.within(few) || prob.c.csr.rows > INT32_MAX)
    return;
  const std::int64_t drops =
      (stages.band.drop_diagonal ? prob.c.csr.rows : 0) + (prepared.mask ? prepared.mask->nnz : 0);
  // If more are dropped than the result may keep room for, all that was written is workspace.
  const std::size_t bytes = prob.entry_bytes((min_entries_per_spare + 1) * drops);
  memory.grow_to(bytes);
  if (bytes <= memory.room()) deferred = std::exchange(stages.active, {});
}

void job::set_up_score() {
  const operand& a = prepared.a;
  const operand& b = prepared.b;
  stage_set& active = stages.active;
  const unsigned flags = a.line_flags | b.line_flags;
  const bool has_fill = (flags & line_was_filled) != 0;
  const score_kind kind = prob.options.score;
  stages.score = {kind == score_kind::dice || kind == score_kind::tversky ? score_kind::jaccard : kind,
                  parameters_of(prob.options, (flags & line_may_score_zero) == 0 && !active.has(stage::add)),
                  as_real(prob.inner_size()),
                  sum_type == type_id::float32,
                  has_fill,
                  has_fill || (flags & line_is_undefined) != 0 || active.has(stage::add),
                  prob.within.is_panel,
                  a.lines,
                  b.lines,
                  b.labels,
                  {sparse::sorted_rows{a.stored}, sparse::sorted_rows{b.stored},
                   sparse::sorted_rows{prepared.b_columns}, sparse::sorted_rows{stages.add.d}}};
  sum_type = type_id::float64;

  // Pairs with no shared position are left out where none could be kept, or push another out.
  if (!result.is_dense && !active.has_any({stage::threshold, stage::top_k, stage::per_column})) return;
  const bool are_all_positive = (flags & line_may_score_zero) == 0 && !active.has(stage::add) &&
                                keeps_scores_positive(exec, prob.options, stages.score.parameters);
  const bool only_positive_pass =
      active.has(stage::threshold) && !active.has(stage::relative) && stages.threshold.real >= 0;
  const bool zeros_count =
      active.has_any({stage::top_k, stage::relative}) &&
      (prob.within.is_panel || !(are_all_positive && stages.top_k.order.prefers_larger()));
  active.set(stage::unshared,
             prob.options.score == score_kind::pearson
                 ? !(only_positive_pass && are_all_positive)
                 : !only_positive_pass && (zeros_count || (flags & line_is_not_finite) != 0));
}

void job::set_up_overflow() {
  const any_csr_view& a = prepared.a.csr;
  const any_csr_view& b = prepared.b.csr;
  magnitudes_ = {exec, 1, sizeof(magnitudes)};
  exact = exact_product_of(prob.options, prob.alpha, prob.beta, prob.has_terms() ? a : any_csr_view{},
                           {b, prepared.b.labels}, b.values, stages.add.d);
  exact.is_transposed = prob.within.is_transposed;
  exact.is_inner = prob.within.is_inner;
  exact.largest = elements_of<magnitudes>(magnitudes_);
  exact.max_terms = as_real(std::min({prob.inner_size(), a.nnz, b.nnz}));
  find_magnitudes(exec, exact, a, b, stages.add.d);
  magnitudes found;
  copy_bytes(exec, &found, memory_kind::host, exact.largest, exec.memory(), sizeof found);
  if (!exact.surely_fits(found) && prob.has_terms()) exact.max_terms = as_real(sparse::longest_row(exec, a));
  if (exact.surely_fits(found)) return;

  stage_set& active = stages.active;
  active.set(stage::overflow, true);
  active.set(stage::saturate, active.has_any(value_stages));
  const bool prefers_larger = stages.top_k.order.prefers_larger();
  exact.tolerates_low = !active.has(stage::relative) && prefers_larger;
  exact.tolerates_high = !active.has(stage::threshold) && !prefers_larger;
}

/// Sums of positive terms are positive, so no zero need be looked for. One pass over the operands shows that.
void job::drop_idle_filters() {
  stage_set& active = stages.active;
  const bool has_low_threshold =
      active.has(stage::threshold) && !active.has(stage::relative) && stages.threshold.real <= 0;
  if ((!active.has(stage::drop_zeros) && !has_low_threshold) || !prob.has_terms() || is_complex(sum_type) ||
      active.has_any({stage::scale, stage::add, stage::score, stage::weights})) {
    return;
  }
  const any_csr_view& a = prepared.a.csr;
  const any_csr_view& b = prepared.b.csr;
  const bool aliased = a.values == b.values && a.nnz == b.nnz;
  if (reads_values(prob.options.semiring)) {
    if (profile().products_in(all_rows()) < as_real(a.nnz + (aliased ? 0 : b.nnz))) return;
    const auto min_of = [&](const any_csr_view& matrix) {
      return with_kernels<stage_kernels>(exec, [&](auto run) { return run.min_value(matrix); });
    };
    const double min_a = min_of(a);
    if (min_a <= 0 || min_a * (aliased ? min_a : min_of(b)) <= FLT_MIN) return;
  }
  active.set(stage::drop_zeros, false);
  if (has_low_threshold) active.set(stage::threshold, false);
}

stage_set job::in_place_stages() const {
  stage_set some{stage::scale, stage::overflow};
  some.set(stage::score, !stages.score.may_drop && !stages.score.in_float);
  return some;
}

bool needs_panels(const problem& prob, const any_csr_view& b) {
  return b.cols > std::min<std::int64_t>(prob.within.cols, INT32_MAX) ||
         b.nnz > std::min(prob.within.b_entries, needs_of(prob.exec, {}).max_b_entries);
}

std::int64_t max_panel_entries(const problem& prob, const any_csr_view& b) {
  constexpr std::int64_t min_panels = 16;
  const std::int64_t wanted = prob.within.b_entries != unbounded ? prob.within.b_entries : b.nnz / min_panels;
  return std::min(std::max(wanted, std::min(b.rows, b.nnz)), needs_of(prob.exec, {}).max_b_entries);
}

bool job::has_long_sums() const {
  constexpr double many_terms = 8;
  const any_csr_view& a = prepared.a.csr;
  const any_csr_view& b = prepared.b.csr;
  return as_real(a.nnz) / as_real(a.rows) * as_real(b.nnz) / as_real(prob.c.csr.cols) >=
         many_terms * as_real(prob.inner_size());
}

const work_profile& job::profile() {
  if (!profile_) profile_.emplace(exec, prepared, prob.c.csr.rows, prob.has_terms());
  return *profile_;
}

struct job::grouped_columns {
  std::optional<any_csr> by_tilt;
  any_csr by_index;
};

column_groups job::groups() {
  const operand& b = prepared.b;
  const auto make = [&](const any_executor& on) {
    return with_kernels<line_kernels>(on, [&](auto run) {
      return std::make_shared<grouped_columns>(grouped_columns{
          b.lines.tilts != nullptr ? std::optional{run.group_by_tilt(b.lines, b.csr.cols)} : std::nullopt,
          run.group_by_tilt({.squares = b.lines.squares}, b.csr.cols)});
    });
  };
  if (!groups_) groups_ = b.cache != nullptr ? b.cache->get<grouped_columns>(b.key, make) : make(exec);
  return {groups_->by_tilt ? groups_->by_tilt->view() : any_csr_view{}, groups_->by_index};
}

window_patterns patterns_of(const problem& prob, const any_csr_view& a, const any_csr_view& b,
                            index_range rows) {
  const semiring_kind semiring = prob.options.semiring;
  const type_id type =
      prob.wanted == goal::plan ? prob.c.csr.value_type : product_value_type(semiring, a.value_type);
  return {{rows.size(), a.nnz, offsets_of(a) + rows.first, a.columns, a.column_type == type_id::int64},
          {b.rows, b.cols, b.nnz, offsets_of(b), static_cast<const std::int32_t*>(b.columns)},
          type,
          semiring};
}

window_needs needs_of(const any_executor& exec, const window_patterns& window) {
  return dispatch_executor(exec, [&](const auto& held) { return needs_of(held, window); });
}

window_patterns window::patterns(bool halved) const {
  const any_csr_view& a = work.prepared.a.csr;
  window_patterns found = patterns_of(work.prob, a, work.prepared.b.csr, rows);
  found.a.nnz = entries_of_rows(work.exec, a, rows).size();
  const band_stage& band = work.stages.band;
  if (halved) found.half = half_of(band.triangle, band.origin + rows.first, band.drop_diagonal);
  return found;
}

void window::fit_back_end() {
  const auto needs_with = [&](std::int64_t count) {
    return needs_of(work.exec, patterns_of(work.prob, work.prepared.a.csr, work.prepared.b.csr, {0, count}));
  };
  std::int64_t count = std::min(rows.size(), needs_with(1).max_rows);
  std::size_t least = needs_with(count).min_scratch_bytes;
  while (least > scratch_bytes && count > min_window_rows(work.all_rows().size())) {
    const std::size_t halved = needs_with(detail::divide_up(count, 2)).min_scratch_bytes;
    if (halved == least) break;
    count = detail::divide_up(count, 2);
    least = halved;
  }
  rows.end = rows.first + count;
  scratch_bytes = std::max(scratch_bytes, least);
}

void window::admit(std::size_t bytes, std::int64_t entries) {
  const std::size_t held = less_or_zero(work.memory.spent_bytes(), spent_before + scratch_bytes);
  load = std::max({load, static_cast<double>(held + bytes) / static_cast<double>(room + 1),
                   as_real(entries) / as_real(work.prob.within.c_entries)});
  if (load > 1 && rows.size() > 1) work.memory.exceed();
}

std::int64_t window::count(window_product& product, std::int64_t* offsets) {
  const window_size size = product.count(offsets);
  if (size.products != window_size::uncounted) products = size.products;
  return size.nnz;
}

any_csr_arrays window::form(std::unique_ptr<window_product> product, type_id column_type, type_id value_type,
                            const window_values& values) {
  any_csr_arrays* stored = product->stored(!work.memory.is_limited());
  if (stored != nullptr && stored->column_type == column_type && stored->value_type == value_type)
    return std::move(*stored);
  any_csr_arrays formed{.rows = rows.size(),
                        .cols = work.prob.c.csr.cols,
                        .offsets = buffer{work.exec, rows.size() + 1, sizeof(std::int64_t)},
                        .column_type = column_type,
                        .value_type = value_type,
                        .memory = work.exec.memory()};
  formed.nnz = count(*product, offsets_of(formed));
  const std::size_t value_bytes = work.prob.c.block.numbers() * size_of(value_type);
  admit(array_request{formed.nnz, size_of(column_type) + value_bytes + 1}.bytes(), formed.nnz);
  auto arrays = allocate_together(work.exec, "a window of the result",
                                  {{formed.nnz, size_of(column_type)}, {formed.nnz, value_bytes}});
  formed.columns = std::move(arrays[0]);
  formed.values = std::move(arrays[1]);
  if (formed.nnz > 0) product->fill(values, storage_of(formed));
  return formed;
}

}  // namespace rowmill::spgemm
