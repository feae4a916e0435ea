// The GPU's own methods, which spare a window a pass over its entries.
#include <algorithm>
#include <utility>

#include "core/byte_sizes.hpp"
#include "sparse/kernels/addend.hpp"
#include "sparse/kernels/entries.hpp"
#include "sparse/operand.hpp"
#include "spgemm/gpu/tuning.hpp"
#include "spgemm/method.hpp"
#include "spgemm/methods/dense_sums.hpp"

namespace rowmill::spgemm {
namespace gpu {
namespace {

template <class Real>
void list_elements(const cuda_executor& exec, const any_csr_arrays& rows, std::uint8_t* is_present) {
  const auto* sums = elements_of<Real>(rows.values);
  const sparse::entry_writer out = sparse::entries_of(rows);
  std::int64_t* offsets = offsets_of(rows);
  const auto cols = static_cast<unsigned>(rows.cols);
  const std::int64_t count = rows.rows;
  const std::int64_t nnz = rows.nnz;
  parallel_for(
      range_policy{exec, nnz + 1}, ROWMILL_LAMBDA(std::int64_t at) {
        if (at <= count) offsets[at] = at * cols;
        if (at == nnz) return;
        out.set_column(at, static_cast<unsigned>(at) % cols);
        is_present[at] = marking_plus_times<Real>::has_terms(sums[at]) ? 1 : 0;
      });
}

/// Rows that are nearly full are summed as dense ones, with no symbolic phase.
std::optional<method> offer_full_rows(const cuda_executor& exec, job& work) {
  constexpr std::int64_t max_full_row_cols = 1 << 20;
  const stage_set filters = leading_filters(work.stages.active);
  const any_csr_view& b = work.prepared.b.csr;
  const auto pays = [&work, cols = static_cast<double>(b.cols)](index_range rows) {
    return work.prob.within.always_takes_own ||
           work.profile().products_in(rows) >=
               tuning::min_full_row_products * static_cast<double>(rows.size()) * cols;
  };
  if (filters.within(work.in_place_stages() | (work.can_halve() ? stage_set{stage::band} : stage_set{})) ||
      !is_real(work.sum_type) || work.prepared.b.labels.count > 0 ||
      work.prob.options.semiring != semiring_kind::plus_times ||
      (b.nnz * tuning::max_full_row_sparsity / b.rows < b.cols && !work.prob.within.always_takes_own) ||
      b.cols > max_full_row_cols || !pays(work.all_rows())) {
    return std::nullopt;
  }
  const auto start = [&exec, filters, pays, cols = b.cols](window& part) -> std::unique_ptr<window_product> {
    const job& own = part.work;
    part.rows.end = part.rows.first + std::min(part.rows.size(), INT32_MAX / cols);
    if (!pays(part.rows)) return nullptr;
    const std::int64_t rows = part.rows.size();
    part.admit(rows * cols * own.entry_bytes(), rows * cols);
    any_csr_arrays full = sparse::allocate_csr(own.exec, "a window of the result", rows, cols, rows * cols,
                                               own.column_type, own.sum_type);
    buffer is_present{own.exec, full.nnz, 1};
    sum_densely(exec, {part.patterns(),
                       own.values(),
                       {rows, cols, full.values.data(), cols, 1, own.sum_type, full.memory},
                       own.stages.band.triangle,
                       own.stages.band.origin + part.rows.first,
                       true});
    (own.sum_type == type_id::float64
         ? list_elements<double>
         : list_elements<float>)(exec, full, elements_of<std::uint8_t>(is_present));
    return filtered(part, std::move(full), own.stages.only(filters), std::move(is_present));
  };
  return method{filters, {(b.cols + 1) * work.entry_bytes(), 0, b.cols}, true, start};
}

/// A·B has D's pattern too, and the same sums, when it is written as [A 0]·[B; 0∘D], with those zeros stored.
struct bordered_operands {
  any_csr_arrays a;
  any_csr_arrays b;
};

bordered_operands border(const cuda_executor& exec, const any_csr_view& a, const any_csr_view& b,
                         const any_csr_view& d) {
  constexpr const char* what = "a copy of an operand";
  bordered_operands made{
      sparse::allocate_csr(exec, what, a.rows, b.rows + a.rows, a.nnz + a.rows,
                           sparse::column_type_for(b.rows + a.rows), a.value_type),
      sparse::allocate_csr(exec, what, b.rows + a.rows, b.cols, b.nnz + d.nnz, type_id::int32, b.value_type)};
  const sparse::sorted_rows left{a};
  const sparse::sorted_rows added{d};
  const sparse::entry_writer a_out = sparse::entries_of(made.a);
  const sparse::entry_writer b_out = sparse::entries_of(made.b);
  std::int64_t* a_offsets = offsets_of(made.a);
  std::int64_t* b_offsets = offsets_of(made.b) + b.rows;
  zero_bytes(exec, a_out.values, made.a.values.bytes());
  zero_bytes(exec, advanced(b_out.values, b.nnz, b.value_type), d.nnz * size_of(b.value_type));
  copy_bytes(exec, made.b.offsets.data(), b.memory, b.offsets, b.memory, bytes_of_numbers(b.rows));
  copy_bytes(exec, b_out.columns, b.memory, b.columns, b.memory, b.nnz * sizeof(std::int32_t));
  copy_bytes(exec, b_out.values, b.memory, b.values, b.memory, b.nnz * size_of(b.value_type));
  sparse::for_each_entry(
      exec, left.bounds, 0, a.nnz, ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
        a_out.set_column(entry + row, left.columns[entry]);
        a_out.copy_value(entry + row, a.values, entry);
      });
  parallel_for(
      range_policy{exec, std::max(a.rows + 1, d.nnz)}, ROWMILL_LAMBDA(std::int64_t at) {
        if (at < d.nnz) b_out.set_column(b.nnz + at, added.columns[at]);
        if (at > left.bounds.rows) return;
        a_offsets[at] = left.bounds[at] + at;
        b_offsets[at] = b.nnz + added.bounds[at];
        if (at > 0) a_out.set_column(left.bounds[at] + at - 1, b.rows + at - 1);
      });
  return made;
}

template <class Real>
struct addend_adder {
  window_rows rows;
  sparse::sorted_rows d;
  const Real* addend;
  sparse::typed_factor<Real> beta;
  shared_positions has_terms;

  ROWMILL_FUNCTION void operator()(std::int64_t row, std::int64_t entry) const {
    const std::int64_t column = d.columns[entry];
    const std::int64_t* offsets = rows.offsets + (row - rows.rows.first);
    const std::int64_t place = sparse::partition_point(
        offsets[0], offsets[1], [&](std::int64_t at) { return rows.columns()[at] < column; });
    if (place == offsets[1] || rows.columns()[place] != column) return;
    Real& value = static_cast<Real*>(rows.arrays.values)[place];
    const Real sum = sparse::with_addend(&value, beta, addend, entry);
    // An entry with no terms holds α·0 now, which changes nothing but the sign of a zero.
    value = sum == 0 && value == 0 && !has_terms(row, column, column)
                ? sparse::with_addend<Real>(nullptr, beta, addend, entry)
                : sum;
  }
};

class bordered_window final : public window_product {
 public:
  bordered_window(const cuda_executor& exec, window& part, std::shared_ptr<const bordered_operands> operands)
      : exec_{exec}, work_{part.work}, rows_{part.rows}, operands_{std::move(operands)} {
    window_patterns patterns = patterns_of(work_.prob, operands_->a.view(), operands_->b.view(), rows_);
    const window_patterns plain = part.patterns(work_.can_halve());
    patterns.a.nnz = plain.a.nnz + rows_.size();
    patterns.half = plain.half;
    sums_ = analyse(exec, patterns, std::max(part.scratch_bytes, needs_of(exec, patterns).min_scratch_bytes));
    added_ = entries_of_rows(exec, work_.stages.add.d, rows_);
  }

  window_size count(std::int64_t* offsets) override {
    const window_size size = sums_->count(offsets);
    nnz_ = size.nnz;
    return {size.products - added_.size(), size.nnz};
  }

  void fill(const window_values& /*values*/, const window_storage& c) override {
    sums_->fill({operands_->a.values.data(), operands_->b.values.data()}, c);
    const window_rows rows{rows_, nnz_, c};
    if (work_.stages.active.has(stage::scale)) map_rows(exec_, rows, work_.stages.only(stage::scale));
    c.value_type == type_id::float64 ? add<double>(rows) : add<float>(rows);
  }

 private:
  template <class Real>
  void add(const window_rows& rows) const {
    const auto& [d, beta, addition] = work_.stages.add;
    const shared_positions has_terms{sparse::sorted_rows{work_.prepared.a.csr},
                                     sparse::sorted_rows{work_.prepared.b.csr}};
    sparse::for_each_entry(
        exec_, sparse::bounds_of(d), added_.first, added_.end,
        addend_adder<Real>{rows, sparse::sorted_rows{d}, static_cast<const Real*>(d.values), beta.as<Real>(),
                           has_terms});
  }

  const cuda_executor& exec_;
  const job& work_;
  index_range rows_;
  std::shared_ptr<const bordered_operands> operands_;
  std::unique_ptr<window_product> sums_;
  index_range added_{};
  std::int64_t nnz_ = 0;
};

/// Where the result dwarfs the operands, copying those costs less than moving its entries apart for D's.
std::optional<method> offer_bordered(const cuda_executor& exec, job& work) {
  const stage_set active = work.stages.active;
  const any_csr_view& a = work.prepared.a.csr;
  const any_csr_view& b = work.prepared.b.csr;
  const any_csr_view& d = work.stages.add.d;
  if (active.has(stage::score) || !is_real(work.sum_type) ||
      work.prob.options.semiring != semiring_kind::plus_times || work.prepared.b.labels.count > 0 ||
      !std::isfinite(work.prob.options.alpha.value().real()) ||
      b.nnz + d.nnz > needs_of(exec, {}).max_b_entries) {
    return std::nullopt;
  }
  const std::size_t bytes = bytes_of(a) + bytes_of(b) + bytes_of(d) + (a.rows * work.entry_bytes());
  const double entries = work.profile().cost_of(
      work.all_rows(), [&](double products) { return std::min(products, static_cast<double>(b.cols)); });
  const bool pays = entries * static_cast<double>(work.entry_bytes()) >=
                    std::max<double>(tuning::min_bordered_growth * bytes, tuning::min_bordered_bytes);
  if (!(pays || work.prob.within.always_takes_own) ||
      bytes + work.min_window_bytes > work.memory.room() / 2) {
    return std::nullopt;
  }
  const auto start = [&exec, operands = std::shared_ptr<const bordered_operands>{}](window& part) mutable {
    const job& own = part.work;
    if (!operands)
      operands = std::make_shared<bordered_operands>(
          border(exec, own.prepared.a.csr, own.prepared.b.csr, own.stages.add.d));
    part.fit_back_end();
    return std::make_unique<bordered_window>(exec, part, operands);
  };
  stage_set absorbs{stage::scale, stage::add};
  absorbs.set(stage::band, work.can_halve());
  return method{.absorbs = absorbs, .start = start};
}

}  // namespace
}  // namespace gpu

std::optional<method> offer_own(const cuda_executor& exec, job& work) {
  return work.stages.active.has(stage::add) ? gpu::offer_bordered(exec, work)
                                            : gpu::offer_full_rows(exec, work);
}

}  // namespace rowmill::spgemm
