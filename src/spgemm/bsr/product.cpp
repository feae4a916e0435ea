#include "spgemm/bsr/product.hpp"

#include <rowmill/sparse/convert.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sparse/block_operand.hpp"
#include "sparse/operand.hpp"
#include "spgemm/bsr/convert.hpp"
#include "spgemm/bsr/limit.hpp"
#include "spgemm/entry.hpp"
#include "spgemm/passes/passes.hpp"
#include "spgemm/plans/planned_operand.hpp"
#include "spgemm/plans/triple_operands.hpp"
#include "spgemm/request.hpp"

namespace rowmill::spgemm {
namespace {

/// Where a product's progress stands when its pattern is known.
constexpr double block_pattern_share = 0.2;

std::size_t block_bytes(const any_bsr_view& matrix) {
  return bytes_of(matrix.graph) + (matrix.nnz() * size_of(matrix.value_type));
}

template <class Values>
block_rows<Values> rows_of(const any_csr_view& graph, Values* values) {
  return {offsets_of(graph), sparse::columns_of(graph), values};
}

/// All of a product, whose pattern has this size.
bsr_window whole_window(const any_bsr_view& a, const any_bsr_view& b, const any_csr_view& c, void* sums,
                        const product_size& size) {
  const block_shape shape{a.block_height, a.block_width, b.block_width};
  const double volume = static_cast<double>(shape.height * shape.inner) * static_cast<double>(shape.width);
  return {.a = rows_of(a.graph, a.values),
          .b = rows_of(b.graph, b.values),
          .c = rows_of(c, sums),
          .value_type = a.value_type,
          .shape = shape,
          .rows = {0, c.rows},
          .most_blocks = c.nnz,
          .row_blocks = static_cast<double>(c.nnz) / static_cast<double>(std::max<std::int64_t>(c.rows, 1)),
          .work = static_cast<double>(size.products + size.nnz) * volume};
}

/// Sums windows, and reports on them in steps of about a tenth of a second.
class stepped_sums {
 public:
  stepped_sums(const any_executor& exec, progress_reporter& progress, double all_work)
      : exec_{exec}, progress_{progress}, all_work_{all_work} {}

  void sum(bsr_window window) {
    constexpr double cpu_thread_step_work = 0x1p28;
    constexpr double gpu_step_work = 0x1p36;
    constexpr double most_steps = 1000;
    const index_range rows = window.rows;
    if (window.most_blocks == 0) return;
    const double step_work =
        exec_.cpu() != nullptr ? cpu_thread_step_work * thread_count(*exec_.cpu()) : gpu_step_work;
    const double steps = progress_.watched() ? std::clamp(window.work / step_work, 1.0, most_steps) : 1;
    const std::int64_t step_rows = divide_up(rows.size(), static_cast<std::int64_t>(steps));
    const double row_work = window.work / static_cast<double>(rows.size());
    for (std::int64_t first = rows.first; first < rows.end; first += step_rows) {
      if (done_ > 0) progress_.report(std::lerp(block_pattern_share, 1.0, done_ / all_work_));
      window.rows = {first, std::min(first + step_rows, rows.end)};
      window.work = row_work * static_cast<double>(window.rows.size());
      dispatch_executor(exec_, [&](const auto& held) { sum_blocks(held, window); });
      done_ += window.work;
    }
  }

 private:
  const any_executor& exec_;
  progress_reporter& progress_;
  double all_work_;
  double done_ = 0;
};

}  // namespace

bsr_product::bsr_product(const any_executor& exec, const bsr_factors& factors,
                         const bsr_multiply_options& options, bsr_goal goal)
    : exec_{exec}, given_{exec, factors, options, goal} {
  progress_reporter progress{exec_, options.progress};
  progress.report(0);
  if (goal == bsr_goal::plan) counted_.emplace(exec);
  const std::size_t room = prepare_operands(options.memory_limit);
  find_patterns(room,
                progress_between(options.progress, 0, goal == bsr_goal::result ? block_pattern_share : 1));
  if (r_) cut_batches(room);
}

/// Returns what a limit leaves for the rest, or 0 if there is none.
std::size_t bsr_product::prepare_operands(std::size_t limit) {
  const bool is_plan = given_.goal == bsr_goal::plan;
  std::size_t room = 0;
  if (limit != 0) {
    std::size_t held = 0;
    if (is_plan)
      given_.for_each_operand([&](const block_use& use) { held += pattern_bytes(use.matrix.graph); });
    room = room_within_limit(exec_, given_, held, limit);
  }
  if (is_plan) {
    given_.for_each_operand([&](block_use& use) {
      any_csr_view& graph = use.matrix.graph;
      graph = copies_.emplace_back(sparse::duplicate(own(), graph), graph.known);
    });
  }

  bsr_request used = given_;
  renumbering_.emplace(exec_, used.a, used.b).apply(own(), used.a, used.b);
  const bool with_values = given_.goal != bsr_goal::size;
  a_.emplace(own(), used.a, with_values);
  b_.emplace(own(), used.b, with_values);
  if (used.r) r_.emplace(own(), *used.r, with_values);
  if (used.d) d_.emplace(own(), *used.d, with_values);
  return room;
}

void bsr_product::find_patterns(std::size_t room, const std::function<bool(double)>& progress) {
  const auto within = [&](multiply_options options, double from, double to) {
    options.memory_limit = room;
    options.progress = progress_between(progress, from, to);
    return options;
  };
  const double outer_start = r_ ? 0.5 : 0;
  if (r_) {
    inner_ =
        pattern_of(own(), a_->graph(), b_->graph(), within(pattern_with({}), 0, outer_start), &inner_size_);
  }
  const any_csr_view left = r_ ? r_->graph() : a_->graph();
  const any_csr_view right = r_ ? inner_.view() : b_->graph();
  const multiply_options options =
      within(pattern_with(d_ ? optional_csr_view{d_->graph()} : std::nullopt), outer_start, 1);
  if (given_.goal == bsr_goal::size) {
    c_size_ = estimate(own(), left, right, options);
    return;
  }
  if (d_) {
    with_terms_ =
        pattern_of(own(), left, right, within(pattern_within(d_->graph()), outer_start, outer_start));
  }
  c_ = pattern_of(own(), left, right, options, &c_size_);
  // Cutting or renumbering the inner columns may have widened them.
  const type_id column_type = sparse::column_type_for(c_size_.cols, given_.column_type);
  if (c_.view().column_type != column_type) c_ = convert(own(), c_, type_id::none, column_type);
}

void bsr_product::cut_batches(std::size_t room) {
  if (room == 0) {
    const std::size_t operand_bytes =
        block_bytes(given_.r->matrix) + block_bytes(given_.a.matrix) + block_bytes(given_.b.matrix);
    const std::size_t workspace = default_triple_workspace_bytes(operand_bytes);
    // Every batch goes over all of the result, so batches stay large even if the pattern has used up the
    // workspace.
    constexpr std::size_t least_part = 4;
    room = given_.goal == bsr_goal::plan
               ? most_addressed_bytes
               : std::max(less_or_zero(workspace, bytes_of(inner_)), workspace / least_part);
  }
  any_bsr_view largest{inner_, given_.a.height, given_.b.width, nullptr, given_.a.matrix.value_type};
  const any_csr_view inner = largest.graph;
  const auto most_blocks = static_cast<std::int64_t>(room / size_of(largest.value_type)) /
                           largest.block_height / largest.block_width;
  const auto offset = [&](std::int64_t row) { return sparse::fetch(exec_, {inner.offsets}, row); };
  largest.graph.nnz = 0;
  for (batch last{}; last.entries.end < inner.nnz; batches_.push_back(last)) {
    const std::int64_t first = last.entries.end;
    if (inner.nnz - first <= most_blocks) {
      last = {{last.rows.end, inner.rows}, {first, inner.nnz}};
    } else {
      const std::int64_t end = sparse::first_failing(last.rows.end + 1, inner.rows, [&](std::int64_t row) {
        return offset(row + 1) - first <= most_blocks;
      });
      last = {{last.rows.end, end}, {first, offset(end)}};
    }
    largest.graph.nnz = std::max(largest.graph.nnz, last.entries.size());
  }
  inner_values_ = allocate_blocks(own(), "A·P", largest);
}

any_bsr_view bsr_product::result_shape() const {
  return {c_, given_.block_height(), given_.block_width(), nullptr, given_.a.matrix.value_type};
}

product_size bsr_product::size() const {
  const block_use& last = r_ ? *given_.r : given_.a;
  const std::int64_t width = given_.block_width();
  const std::int64_t nnz = detail::count_elements(extents<3>{c_size_.nnz, last.height, width});
  const std::size_t column_bytes = size_of(sparse::column_type_for(c_size_.cols, given_.column_type));
  return {c_size_.rows * last.height, c_size_.cols * width, nnz,
          ((inner_size_.products * given_.a.height * given_.a.width) +
           (c_size_.products * last.height * last.width)) *
              width,
          bytes_of_numbers(c_size_.rows + 1) + (c_size_.nnz * column_bytes) +
              (nnz * size_of(last.matrix.value_type))};
}

any_bsr bsr_product::form(const bsr_multiply_options& options) && {
  const any_bsr_view shape = result_shape();
  buffer sums = allocate_blocks(exec_, "the result", shape);
  const auto given = [](const block_use& use) { return any_values{use.matrix.values}; };
  progress_reporter progress{exec_, options.progress};
  compute({takes_r() ? std::optional{given(*given_.r)} : std::nullopt, given(given_.a), given(given_.b)},
          sums.data(), {options.alpha, options.beta, d_ ? given(*given_.d) : any_values{}}, progress);
  progress.report(1);
  return any_bsr{{std::move(c_), shape.block_height, shape.block_width, std::move(sums), shape.value_type}};
}

void bsr_product::compute(const bsr_values& values, void* sums, const run_options<any_values>& options,
                          progress_reporter& progress) const {
  const any_bsr_view c = result_shape();
  const any_bsr_view a = a_->with(exec_, values.a.data);
  const any_bsr_view b = b_->with(exec_, values.b.data);
  if (!r_) {
    const bsr_window whole = whole_window(a, b, c_, sums, c_size_);
    stepped_sums{exec_, progress, whole.work}.sum(whole);
  } else {
    const any_bsr_view r = r_->with(exec_, values.r.value_or(values.b).data);
    const any_bsr_view product{inner_, a.block_height, b.block_width, inner_values_.data(), c.value_type};
    const bsr_window inner = whole_window(a, b, inner_, inner_values_.data(), inner_size_);
    bsr_window outer = whole_window(r, product, c_, sums, c_size_);
    outer.resumes = batches_.size() != 1;
    if (outer.resumes) zero_bytes(exec_, sums, c.nnz() * size_of(c.value_type));
    stepped_sums steps{exec_, progress, inner.work + outer.work};
    for (const auto& [rows, entries] : batches_) {
      bsr_window first = inner;
      bsr_window second = outer;
      const double share = static_cast<double>(entries.size()) / static_cast<double>(inner.most_blocks);
      first.rows = second.inner_rows = rows;
      first.c.origin = second.b.origin = entries.first;
      first.most_blocks = entries.size();
      first.work *= share;
      second.work *= share;
      steps.sum(first);
      steps.sum(second);
    }
  }

  const sparse::factor alpha = sparse::factor_of(options.alpha, c.value_type, "alpha");
  if (!alpha.is_one) with_passes(exec_, [&](auto pass) { pass.scale(sums, c.value_type, c.nnz(), alpha); });
  if (!d_) return;
  const sparse::factor beta = sparse::factor_of(options.beta, c.value_type, "beta");
  const any_bsr_view d = beta.is_zero
                             ? any_bsr_view{d_->graph(), c.block_height, c.block_width, nullptr, c.value_type}
                             : d_->with(exec_, options.add.data);
  with_layout_kernels(exec_, [&](auto run) { run.add_addend(d, beta, with_terms_, c_, sums); });
}

}  // namespace rowmill::spgemm
