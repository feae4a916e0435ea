// Count, then fill. A product waits between the two with its windows counted; blocks wait as a plan. What the
// driver can only stream is streamed twice: once to be counted, and once to be copied.
#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/bsr_plan.hpp>
#include <rowmill/sparse/caller_arrays.hpp>

#include <optional>
#include <utility>
#include <vector>

#include "core/byte_sizes.hpp"
#include "sparse/output_csr.hpp"
#include "spgemm/calls/limit.hpp"
#include "spgemm/calls/plan.hpp"
#include "spgemm/calls/product.hpp"
#include "spgemm/calls/triple.hpp"
#include "spgemm/sinks/csr_sink.hpp"

namespace rowmill::spgemm {

class counted_result {
 public:
  explicit counted_result(any_executor on) : exec{std::move(on)} {}
  counted_result(const counted_result&) = delete;
  counted_result& operator=(const counted_result&) = delete;
  virtual ~counted_result() = default;

  /// The arrays suit the result.
  virtual void fill(const output_csr& c) = 0;

  void note_operand(const matrix& operand, const char* name) { operands.emplace_back(operand).name = name; }

  any_executor exec;
  result_shape shape;
  std::vector<matrix> operands;
};

namespace {

/// Writes indices, with `more` added to each, from position `first` of an array on.
void write_indices(const any_executor& exec, sparse::index_reader from, std::int64_t count, std::int64_t more,
                   const output_array& to, std::int64_t first = 0) {
  if (count == 0) return;
  with_kernels(exec,
               [&](auto run) { run.shift(from, count, more, advanced(to.data, first, to.type), to.type); });
}

/// Completes a pattern whose columns are in place and count from 0.
void finish_pattern(const any_executor& exec, sparse::index_reader offsets, const result_shape& shape,
                    const output_csr& c) {
  const int base = c.layout.base;
  write_indices(exec, offsets, shape.rows + 1, base, c.offsets);
  if (base != 0) write_indices(exec, {c.columns.data, c.columns.type}, shape.nnz, base, c.columns);
}

result_shape csr_shape(const problem& prob, std::int64_t nnz) {
  return {prob.c.csr.rows, prob.c.csr.cols, nnz, 1, 1, prob.c.csr.value_type};
}

class counted_windows final : public counted_result {
 public:
  /// A triple product comes with its A·P.
  counted_windows(const problem& prob, any_csr_arrays inner, const std::function<bool(double)>& progress)
      : counted_result{prob.exec},
        inner_{std::move(inner)},
        prob_{prob},
        progress_{exec, progress},
        memory_{exec, prob.options.memory_limit} {
    if (prob_.inner) prob_.b.csr = inner_.view(structure::sorted);
    prob_.inner = nullptr;
    progress_.report(0);
    prepare_within_limit(work_, prob_, memory_, {});
    rows_.emplace(windows_.emplace(work_.value(), progress_));
    shape = csr_shape(prob_, rows_->nnz());
  }

  void fill(const output_csr& c) override {
    rows_.value().write(sparse::entries_of(c, shape.value_type));
    finish_pattern(exec, {rows_.value().offsets()}, shape, c);
    progress_.report(1);
  }

 private:
  any_csr_arrays inner_;
  problem prob_;
  progress_reporter progress_;
  budget memory_;
  std::optional<job> work_;
  std::optional<driver> windows_;
  std::optional<counted_rows> rows_;
};

class counted_stream final : public counted_result {
 public:
  explicit counted_stream(const problem& prob)
      : counted_result{prob.exec}, prob_{prob}, progress_{exec, prob.options.progress} {
    prob_.options.progress = progress_.part(0, first_share);
    shape = csr_shape(prob_, stream(prob_, [](std::int64_t, const any_csr_view&) {}).nnz);
  }

  void fill(const output_csr& c) override {
    const int base = c.layout.base;
    zero_bytes(exec, c.offsets.data, size_of(c.offsets.type));
    write_indices(exec, {c.offsets.data, c.offsets.type}, 1, base, c.offsets);
    std::int64_t next = 0;
    prob_.options.progress = progress_.part(first_share, 1);
    stream(prob_, [&](std::int64_t first_row, const any_csr_view& block) {
      if (block.nnz > shape.nnz - next)
        detail::fail(error_kind::invalid_argument, "an operand has changed since the product was counted");
      write_indices(exec, {block.offsets}, block.rows + 1, next + base, c.offsets, first_row);
      write_indices(exec, sparse::columns_of(block), block.nnz, base, c.columns, next);
      copy_bytes(exec, advanced(c.values.data, next, shape.value_type), block.memory, block.values,
                 block.memory, block.nnz * size_of(shape.value_type));
      next += block.nnz;
    });
  }

 private:
  static constexpr double first_share = 0.5;

  problem prob_;
  progress_reporter progress_;
};

std::unique_ptr<counted_result> count_posed(const problem& prob) {
  if (goes_by_columns(prob.options) || (prob.inner && prob.options.memory_limit != 0))
    return std::make_unique<counted_stream>(prob);
  const std::function<bool(double)>& callback = prob.options.progress;
  if (!prob.inner) return std::make_unique<counted_windows>(prob, any_csr_arrays{}, callback);

  const auto between = [&](double from, double to) -> std::function<bool(double)> {
    if (!callback) return {};
    return [=](double done) { return callback(std::lerp(from, to, done)); };
  };
  budget held{prob.exec};
  held.stay_within_half();
  problem inner = *prob.inner;
  inner.exec = held.exec();
  inner.options.progress = between(0, inner_share);
  auto counted = if_it_fits(
      [&] { return std::make_unique<counted_windows>(prob, form(inner), between(inner_share, 1)); });
  if (counted) return *std::move(counted);
  problem again = prob;
  again.options.progress = between(inner_share, 1);
  return std::make_unique<counted_stream>(again);
}

counted_product count_csr(const any_executor& exec, const factors& given, const multiply_options& options) {
  std::unique_ptr<counted_result> counted = solve(exec, given, options, goal::result, count_posed);
  counted->note_operand(given.a, "A");
  counted->note_operand(given.b, given.is_triple ? "P" : "B");
  if (given.r) counted->note_operand(*given.r, "R");
  if (options.add) counted->note_operand(*options.add, "D");
  if (options.mask) counted->note_operand(*options.mask, "the mask");
  return counted_product{std::move(counted)};
}

template <class Plan>
class counted_blocks final : public counted_result {
 public:
  counted_blocks(const any_executor& on, Plan plan, const optional_bsr_view& r, const any_bsr_view& a,
                 const any_bsr_view& b, const bsr_multiply_options& options)
      : counted_result{on},
        plan_{std::move(plan)},
        r_{r},
        a_{values_of(a)},
        b_{values_of(b)},
        formula_{options.alpha, options.beta, options.add ? values_of(*options.add) : any_values{}} {
    shape = plan_.shape();
    note_operand(a, "A");
    note_operand(b, is_triple ? "P" : "B");
    if (r) note_operand(*r, "R");
    if (options.add) note_operand(*options.add, "D");
  }

  void fill(const output_csr& c) override {
    const detail::block_transposer transposer{exec, shape, c.layout.column_major};
    plan_.fill_pattern(c);
    run({c.values.data, shape.values(), shape.value_type, exec.memory()});
    plan_.check();
    transposer.transpose_in_place(c.values.data);
  }

 private:
  static constexpr bool is_triple = std::is_same_v<Plan, any_bsr_triple_product_plan>;

  void run(any_mutable_values c) {
    if constexpr (is_triple) {
      if (r_) return plan_.run(values_of(*r_), a_, b_, c, formula_);
    }
    plan_.run(a_, b_, c, formula_);
  }

  Plan plan_;
  optional_bsr_view r_;
  any_values a_;
  any_values b_;
  run_options<any_values> formula_;
};

/// A plan gets α and β when it runs.
bsr_multiply_options without_factors(bsr_multiply_options options) {
  options.alpha = options.beta = 1;
  return options;
}

}  // namespace
}  // namespace rowmill::spgemm

namespace rowmill {

counted_product::counted_product(std::unique_ptr<spgemm::counted_result> counted)
    : counted_{std::move(counted)}, shape_{counted_->shape} {}
counted_product::counted_product(counted_product&&) noexcept = default;
counted_product& counted_product::operator=(counted_product&&) noexcept = default;
counted_product::~counted_product() = default;

void counted_product::fill(const output_csr& c) {
  if (!counted_) {
    detail::fail(error_kind::invalid_argument,
                 "a counted product can be filled only once: count it again, or make a plan");
  }
  sparse::require_output(counted_->exec, c, shape_);
  for (const spgemm::matrix& operand : counted_->operands)
    detail::require_apart(c, shape_, operand.csr, operand.block.numbers(), operand.name);
  const std::unique_ptr<spgemm::counted_result> counted = std::move(counted_);
  dispatch_executor(counted->exec, [&](const auto& /*with its device current*/) { counted->fill(c); });
}

counted_product count_product(const any_executor& exec, const any_csr_view& a, const any_csr_view& b,
                              const multiply_options& options) {
  return spgemm::count_csr(exec, {a, b}, options);
}

counted_product count_triple_product(const any_executor& exec, const optional_csr_view& r,
                                     const any_csr_view& a, const any_csr_view& p,
                                     const multiply_options& options) {
  return spgemm::count_csr(exec, {a, p, true, r ? std::optional<spgemm::matrix>{*r} : std::nullopt}, options);
}

counted_product count_product(const any_executor& exec, const any_bsr_view& a, const any_bsr_view& b,
                              const bsr_multiply_options& options) {
  return counted_product{std::make_unique<spgemm::counted_blocks<any_bsr_multiply_plan>>(
      exec, any_bsr_multiply_plan{exec, a, b, spgemm::without_factors(options)}, std::nullopt, a, b,
      options)};
}

counted_product count_triple_product(const any_executor& exec, const optional_bsr_view& r,
                                     const any_bsr_view& a, const any_bsr_view& p,
                                     const bsr_multiply_options& options) {
  using plan = any_bsr_triple_product_plan;
  const bsr_multiply_options planned = spgemm::without_factors(options);
  return counted_product{std::make_unique<spgemm::counted_blocks<plan>>(
      exec, r ? plan{exec, *r, a, p, planned} : plan{exec, a, p, planned}, r, a, p, options)};
}

result_shape detail::plan_base::shape() const {
  const product_size numbers = size();
  const auto [height, width] = plan().block();
  return {numbers.rows / height, numbers.cols / width, numbers.nnz / (height * width), height, width,
          plan().value_type()};
}

void detail::plan_base::fill_pattern(const output_csr& c) const {
  result_shape pattern = shape();
  pattern.value_type = type_id::none;
  const any_executor& exec = plan().exec();
  sparse::require_output(exec, c, pattern);
  const spgemm::labelled_rows rows = plan().result_rows();
  if (pattern.nnz > 0)
    spgemm::with_kernels(
        exec, [&](auto run) { run.label_columns(rows, pattern.nnz, c.columns.data, c.columns.type); });
  spgemm::finish_pattern(exec, rows.stored.bounds.offsets, pattern, c);
}

}  // namespace rowmill
