// Making a plan. plan_run.cpp runs it.
#include "spgemm/calls/plan.hpp"

#include <rowmill/core/memory_checks.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/byte_sizes.hpp"
#include "sparse/longest_row.hpp"
#include "sparse/operand.hpp"
#include "spgemm/calls/limit.hpp"
#include "spgemm/calls/product.hpp"
#include "spgemm/calls/triple.hpp"

namespace rowmill::spgemm {
namespace {

/// Where progress stands when the operands are prepared, and when the pattern is known.
constexpr double prepared_share = 0.1;
constexpr double planned_share = 0.9;
constexpr double run_once_share = 0.2;

/// Blocks are cut to the largest inner size that divides both operands'.
std::pair<operand_use, operand_use> uses_of(const problem& prob) {
  const multiply_options& options = prob.options;
  const block_size a = prob.a.block.transposed_if(options.transpose_a);
  const block_size b = prob.b.block.transposed_if(options.transpose_b);
  const std::int64_t inner = std::gcd(a.width, b.height);
  return {{block_size{a.height, inner}.transposed_if(options.transpose_a), options.transpose_a,
           options.conjugate_a},
          {block_size{inner, b.width}.transposed_if(options.transpose_b), options.transpose_b,
           options.conjugate_b}};
}

/// The operands' type, if runs read them.
type_id read_type(const problem& prob) {
  return prob.wanted != goal::size && reads_values(prob.options.semiring) ? prob.c.csr.value_type
                                                                          : type_id::none;
}

/// D's, likewise.
type_id addend_type(const problem& prob) {
  return prob.wanted != goal::size && prob.options.add ? prob.c.csr.value_type : type_id::none;
}

/// The product of two sorted graphs, with no stages, for its windows to be saved.
problem with_graphs(const problem& prob, any_csr_view a, any_csr_view b) {
  const auto [left, right] = uses_of(prob);
  a.summed = b.summed = {};
  problem graphs{
      prob.exec,
      {a, left.part},
      {b, right.part},
      {},
      prob.c,
      {.transpose_a = left.transposed, .transpose_b = right.transposed, .semiring = prob.options.semiring},
      {},
      goal::plan,
      prob.within};
  graphs.was_cut = prob.has_blocks();
  return graphs;
}

/// The pattern of the result. That of blocks comes from their prepared graphs.
problem pattern_of(const problem& prob, const operands& prepared, const optional_csr_view& d) {
  problem pattern = prob;
  pattern.wanted = prob.wanted == goal::size ? goal::size : goal::pattern;
  pattern.options.semiring = semiring_kind::pattern;
  pattern.options.add = d;
  pattern.options.progress = {};
  pattern.stages = prob.stages - stage::scale;
  pattern.c = {without_values(prob.c.csr)};
  if (!prob.has_blocks()) return pattern;
  pattern.options.transpose_a = pattern.options.transpose_a && !prob.has_terms();
  pattern.options.transpose_b = pattern.options.transpose_b && !prob.has_terms();
  pattern.a = without_values(prepared.a.csr);
  pattern.b = without_values(prepared.b.csr);
  return pattern;
}

/// The entries of D that have a term.
problem terms_within(problem pattern) {
  pattern.options.mask = std::exchange(pattern.options.add, std::nullopt);
  pattern.options.complement_mask = pattern.options.drop_diagonal = false;
  pattern.options.triangle = triangle_kind::both;
  pattern.stages = stage::mask;
  return pattern;
}

const char* name_of_call(const problem& prob) { return prob.wanted == goal::plan ? "plan" : "product"; }

}  // namespace

problem pose_plan(const any_executor& exec, factors given, std::optional<type_id> value_type,
                  multiply_options options, const context& within) {
  const auto valued = [&](any_csr_view entries) {
    entries.values = &unread_array;
    entries.value_type = value_type.value_or(entries.value_type);
    return entries;
  };
  given.a.csr = valued(given.a.csr);
  given.b.csr = valued(given.b.csr);
  if (given.r) given.r->csr = valued(given.r->csr);
  if (options.add) options.add = valued(*options.add);
  return pose(exec, given, options, goal::plan, within);
}

std::size_t min_plan_limit(const problem& prob) {
  const any_executor& exec = prob.exec;
  const bool borrows = prob.wanted != goal::plan;
  const auto [left, right] = uses_of(prob);
  const type_id type = read_type(prob);
  const problem graphs = with_graphs(prob, planned_operand::graph_shape(prob.a, left),
                                     planned_operand::graph_shape(prob.b, right));
  operands prepared = rehearse(graphs);
  std::size_t held = planned_operand::max_bytes(exec, prob.a, left, type, borrows) +
                     planned_operand::max_bytes(exec, prob.b, right, type, borrows,
                                                same_pattern_arrays(prob.a.csr, prob.b.csr)) +
                     prepared.peak_bytes +
                     kernel_scratch_bytes(graphs.a.csr.rows + graphs.a.csr.nnz + graphs.b.csr.nnz);
  optional_csr_view d;
  std::size_t scratch = 0;
  if (prob.options.add) {
    const matrix given{*prob.options.add, prob.c.block};
    d = planned_operand::graph_shape(given, {given.block});
    held += planned_operand::max_bytes(exec, given, {given.block}, addend_type(prob), borrows) +
            bytes_of_numbers(d->rows + 1 + (3 * d->nnz));
    scratch = sufficient_limit(terms_within(pattern_of(prob, prepared, d)));
    if (prepared.b.labels.count > 0) {
      any_csr_view& b = prepared.b.csr;
      b.cols += d->nnz;
      held += bytes_of_numbers(b.cols) +
              distinct_columns_bytes(exec, type_id::int64, b.cols, prob.c.csr.cols) +
              (b.nnz * sizeof(std::int32_t));
    }
  }
  if (prob.has_terms()) scratch = std::max(scratch, min_saved_bytes(graphs, prepared));
  if (!prob.has_terms() || prob.has_blocks() || !(prob.stages - stage::scale).empty())
    scratch = std::max(scratch, sufficient_limit(pattern_of(prob, prepared, d)));
  return held + scratch;
}

plan::plan(const problem& given)
    : exec_{given.exec},
      options_{inner_options(given.options)},
      shape_{given.c},
      origin_{given.within.origin},
      is_inner_{given.within.is_inner} {
  progress_reporter whole{exec_, given.options.progress};
  whole.report(0);
  std::optional<any_csr> inner_pattern;
  problem prob = given;
  if (given.inner) {
    prob = plan_inner(given, whole, inner_pattern);
  } else if (given.wanted == goal::result) {
    prob.options.progress = whole.part(0, run_once_share);
  }
  memory_.emplace(exec_, prob.options.memory_limit);
  if (memory_->is_limited()) memory_->require(min_plan_limit(prob), name_of_call(prob));
  progress_reporter progress{exec_, prob.options.progress};
  const problem graphs = prepare_operands(prob);
  progress.report(prepared_share);
  find_pattern(prob, graphs, progress);
  if (inner_) size_.products += inner_->size().products;
  progress.report(1);
}

/// Plans A·P, keeps room for its values, and returns the product of R and that. A limit is shared between
/// them.
problem plan::plan_inner(const problem& prob, progress_reporter& progress, std::optional<any_csr>& pattern) {
  problem inner = *prob.inner;
  problem outer = prob;
  outer.inner = nullptr;
  takes_r_ = !prob.options.transpose_a;
  if (const std::size_t limit = prob.options.memory_limit; limit != 0) {
    const product_estimate product = estimate_inner(prob);
    const std::size_t for_inner = min_plan_limit(inner);
    const std::size_t for_outer = product.max_of([&](const matrix& shape) {
      outer.b.csr = without_values(shape.csr);
      return min_plan_limit(outer);
    });
    const std::size_t needed =
        for_inner + for_outer + pattern_bytes(product.shape.csr) + product.shape.bytes();
    if (needed > limit) fail_limit(limit, "plan", needed);
    inner.options.memory_limit = for_inner + ((limit - needed) / 2);
    outer.options.memory_limit = for_outer + ((limit - needed) / 2);
  }
  inner.options.progress = progress.part(0, inner_share);
  outer.options.progress = progress.part(inner_share, 1);
  inner_ = std::make_unique<plan>(inner);
  any_csr_arrays product = inner_->make_result();
  inner_values_ = std::move(product.values);
  product.value_type = type_id::none;
  outer.b.csr = pattern.emplace(std::move(product), structure::sorted);
  return outer;
}

/// Returns the product of the prepared graphs.
problem plan::prepare_operands(const problem& prob) {
  const any_executor& own = memory_->exec();
  const bool borrows = prob.wanted != goal::plan;
  const auto [left, right] = uses_of(prob);
  const type_id type = read_type(prob);
  a_.emplace(own, prob.a, left, borrows);
  const bool aliased =
      same_pattern_arrays(prob.a.csr, prob.b.csr) || (!borrows && same_pattern(own, prob.a.csr, prob.b.csr));
  b_.emplace(own, prob.b, right, borrows, aliased ? &*a_ : nullptr);
  for (const matrix* given : {&prob.a, &prob.b})
    require_unambiguous(prob.options, given->name, given->csr.summed);
  if (type != type_id::none && needs_unique_entries(prob.options)) {
    require_unambiguous(prob.options, prob.a.name, a_->find_repeat(exec_));
    require_unambiguous(prob.options, prob.b.name, b_->find_repeat(exec_));
  }
  if (prob.options.add) {
    matrix d{*prob.options.add, prob.c.block};
    d.name = "D";
    d_.emplace(own, d, operand_use{d.block}, borrows);
    if (type != type_id::none && needs_unique_entries(prob.options))
      require_unambiguous(prob.options, d.name, d.csr.summed ? d.csr.summed : d_->find_repeat(exec_));
    d_->bind(own, d_->graph(), addend_type(prob), options_);
  }
  const problem graphs = with_graphs(prob, a_->graph(), b_->graph());
  prepared_ = prepare(own, graphs);
  inner_numbers_ = left.part.numbers() / prob.c.block.height;
  if (prob.has_terms()) {
    a_->bind(own, prepared_.a.csr, type, options_);
    b_->bind(own, prepared_.b.csr, type, options_);
  }
  if (type == type_id::int64 || addend_type(prob) == type_id::int64) {
    notes_ = {own, 1, sizeof(overflow_notes)};
    clear_notes();
    max_terms_ = prob.has_terms()
                     ? static_cast<double>(sparse::longest_row(own, prepared_.a.csr) * inner_numbers_)
                     : 0;
  }
  return graphs;
}

void plan::find_pattern(const problem& prob, const problem& graphs, progress_reporter& progress) {
  const any_executor& own = memory_->exec();
  problem pattern = pattern_of(prob, prepared_, d_ ? optional_csr_view{d_->graph()} : std::nullopt);
  if (d_ && prob.wanted != goal::size) {
    d_in_result_ = {own, d_->graph().nnz, sizeof(std::int64_t)};
    d_in_product_ = {own, d_->graph().nnz, sizeof(std::int64_t)};
  }
  memory_->open(0);
  pattern.options.memory_limit = memory_->room();
  const bool d_adds_nothing = !d_ || (prob.wanted != goal::size && lies_within_product(pattern));
  const bool is_plain =
      d_adds_nothing && prob.has_terms() && !prob.has_blocks() && !prob.stages.has_any(position_stages);

  product_size found;
  pattern.options.progress = progress.part(prepared_share, planned_share);
  if (prob.wanted == goal::size) {
    found = count(pattern);
  } else if (!is_plain) {
    adopt_pattern(form(pattern, &found), prob);
  }
  if (prob.has_terms() && prob.wanted != goal::size) {
    job work{graphs, *memory_, prepared_};
    // With no limit, a plan is to hold no more than A, B and C do, unless more spares its runs work.
    const std::size_t operand_bytes = prob.a.bytes() + prob.b.bytes() +
                                      ((prob.a.csr.nnz + prob.b.csr.nnz) * size_of(shape_.csr.value_type));
    memory_->open(std::max({less_or_zero(operand_bytes, memory_->bytes_in_use()), fixed_workspace_bytes,
                            min_saved_bytes(graphs, prepared_)}));
    if (is_plain) {
      // A GPU keeps long rows' bitmaps, or a list of the terms.
      constexpr double bytes_per_product = 32;
      if (exec_.cuda() != nullptr) {
        const double wanted = bytes_per_product * work.profile().products_in(work.all_rows());
        memory_->grow_to(static_cast<std::size_t>(std::min<double>(wanted, max_addressed_bytes)));
      }
      c_ = {.rows = shape_.csr.rows,
            .cols = shape_.csr.cols,
            .offsets = std::move(allocate_together(exec_, "the result's array of row offsets",
                                                   {{shape_.csr.rows + 1, sizeof(std::int64_t)}})[0]),
            .memory = exec_.memory()};
      found.products = save_product(work, c_, saved_);
      found.nnz = c_.nnz;
    } else {
      progress_reporter of_runs{exec_, prob.wanted == goal::result ? prob.options.progress : nullptr};
      save_sums_onto(work, c_, found.products, of_runs, saved_);
    }
  }
  size_ = prob.size_with(found.nnz, found.products * prob.c.block.numbers() * inner_numbers_);
  if (d_in_result_.data() != nullptr)
    with_kernels(own, [&](auto run) { run.locate(d_->graph(), result_rows(), elements_of(d_in_result_)); });
}

/// Finds which entries of D have a term. If all do, D adds nothing to the pattern.
bool plan::lies_within_product(const problem& pattern) {
  const any_csr_view& d = d_->graph();
  problem masked = terms_within(pattern);
  if (memory_->is_limited()) masked.options.memory_limit -= bytes_of_numbers(d.rows + 1 + d.nnz);
  const any_csr_arrays with_terms = form(masked);
  with_kernels(exec_, [&](auto run) { run.locate(d, with_terms.view(), elements_of(d_in_product_)); });
  return with_terms.nnz == d.nnz;
}

void plan::adopt_pattern(any_csr_arrays found, const problem& prob) {
  c_ = std::move(found);
  operand& b = prepared_.b;
  if (!prob.has_terms() || prob.has_blocks() || (b.labels.count == 0 && c_.column_type == type_id::int32))
    return;
  const any_executor& own = memory_->exec();
  with_kernels(own, [&](auto run) {
    // D may use columns that B does not, so they join the labels, and B is numbered anew.
    if (const column_labels old = b.labels; d_ && old.count > 0) {
      const any_csr_view& d = d_->graph();
      const buffer both{own, old.count + d.nnz, sizeof(std::int64_t)};
      run.shift({old.columns, old.type}, old.count, 0, both.data(), type_id::int64);
      run.shift(sparse::columns_of(d), d.nnz, 0, elements_of(both) + old.count, type_id::int64);
      const auto labels =
          std::make_shared<any_csr>(distinct_columns(own, {both.data()}, old.count + d.nnz, c_.cols));
      const auto columns = std::make_shared<buffer>(own, b.csr.nnz, sizeof(std::int32_t));
      b.labels = labels_in(*labels);
      run.rank_columns({b.csr, old}, b.csr.nnz, b.labels, {}, columns->data(), type_id::int32);
      prepared_.owners.insert(prepared_.owners.end(), {labels, columns});
      b.csr.cols = b.labels.count;
      b.csr.columns = columns->data();
    }
    buffer narrow{exec_, c_.nnz, sizeof(std::int32_t)};
    b.labels.count > 0 ? run.rank_columns(c_.view(), c_.nnz, b.labels, {}, narrow.data(), type_id::int32)
                       : run.label_columns(c_.view(), c_.nnz, narrow.data(), type_id::int32);
    c_.columns = std::move(narrow);
    c_.column_type = type_id::int32;
  });
}

std::size_t plan::bytes() const {
  return memory_->bytes_in_use() + c_.offsets.bytes() + c_.columns.bytes() +
         (inner_ ? inner_->bytes() + inner_values_.bytes() : 0);
}

any_csr_arrays plan::make_result() const {
  const type_id column_type = shape_.csr.column_type;
  auto arrays = allocate_together(exec_, "the result",
                                  {{c_.rows + 1, sizeof(std::int64_t)},
                                   {c_.nnz, size_of(column_type)},
                                   {size_.nnz, size_of(shape_.csr.value_type)}});
  any_csr_arrays c{c_.rows,
                   c_.cols,
                   c_.nnz,
                   std::move(arrays[0]),
                   std::move(arrays[1]),
                   std::move(arrays[2]),
                   column_type,
                   shape_.csr.value_type,
                   c_.memory};
  copy_bytes(exec_, c.offsets.data(), c.memory, c_.offsets.data(), c.memory, c.offsets.bytes());
  with_kernels(exec_,
               [&](auto run) { run.label_columns(result_rows(), c.nnz, c.columns.data(), column_type); });
  zero_bytes(exec_, c.values.data(), c.values.bytes());
  return c;
}

any_csr_arrays plan::run_once(const problem& prob) && {
  buffer sums =
      std::move(allocate_together(exec_, "the result", {{size_.nnz, size_of(shape_.csr.value_type)}})[0]);
  progress_reporter progress{exec_, prob.options.progress};
  progress.advance(run_once_share);
  compute({prob.a.csr.values, prob.b.csr.values}, d_ ? prob.options.add->values : nullptr, prob.alpha,
          prob.beta, sums.data(), [&](double share) { progress.advance(share * (1 - run_once_share)); });
  check();
  progress.report(1);
  c_.values = std::move(sums);
  c_.value_type = shape_.csr.value_type;
  return std::move(c_);
}

}  // namespace rowmill::spgemm
