// Applies the stages that a method did not absorb. Each step takes the window as the last one left it.
#include <utility>

#include "core/byte_sizes.hpp"
#include "sparse/operand.hpp"
#include "spgemm/method.hpp"

namespace rowmill::spgemm {
namespace {

class finished_window final : public window_product {
 public:
  finished_window(std::unique_ptr<window_product> sums, index_range rows,
                  std::function<void(const window_rows&)> finish)
      : sums_{std::move(sums)}, rows_{rows}, finish_{std::move(finish)} {}

  window_size count(std::int64_t* offsets) override {
    const window_size size = sums_->count(offsets);
    nnz_ = size.nnz;
    return size;
  }

  void fill(const window_values& values, const window_storage& c) override {
    sums_->fill(values, c);
    finish_({rows_, nnz_, c});
  }

  [[nodiscard]] bool has_values() const override { return sums_->has_values(); }

 private:
  std::unique_ptr<window_product> sums_;
  index_range rows_;
  std::function<void(const window_rows&)> finish_;
  std::int64_t nnz_ = 0;
};

void map_in_place(const job& work, const window_rows& rows, stage_set some) {
  if (some.empty() || rows.entries.size() == 0) return;
  const sparse::entry_writer& arrays = rows.arrays;
  if (some.within(stage::scale)) {
    return with_kernels(work.exec, [&](auto run) {
      run.scale(advanced(arrays.values, rows.entries.first, arrays.value_type), arrays.value_type,
                rows.entries.size(), work.prob.alpha);
    });
  }
  dispatch_executor(work.exec, [&](const auto& held) { map_rows(held, rows, work.stages.only(some)); });
}

void recompute(const job& work, const window_rows& rows, bool saturates) {
  exact_product product = work.exact;
  product.saturates = saturates;
  std::int64_t first_overflow = unbounded;
  const buffer found{work.exec, 1, sizeof first_overflow};
  copy_bytes(work.exec, found.data(), work.exec.memory(), &first_overflow, memory_kind::host, found.bytes());
  with_kernels<stage_kernels>(
      work.exec, [&](auto run) { run.recompute(product, rows, work.stages, elements_of(found)); });
  first_overflow = sparse::fetch(work.exec, {found.data()}, 0);
  if (first_overflow == unbounded) return;
  sparse::sorted_rows pattern{any_csr_view{}};
  pattern.bounds = rows.bounds();
  pattern.columns = rows.columns();
  fail_overflow(work.exec, pattern, work.prob.within.origin + rows.rows.first, first_overflow, product);
}

/// Null if no row has any.
std::optional<any_csr> unshared_pairs(window& part, const any_csr_arrays& kept) {
  job& work = part.work;
  const column_groups groups = work.groups();
  any_csr_arrays pairs{.rows = kept.rows,
                       .cols = kept.cols,
                       .offsets = buffer{work.exec, kept.rows + 1, sizeof(std::int64_t)},
                       .column_type = kept.column_type,
                       .value_type = kept.value_type,
                       .memory = kept.memory};
  const auto list = [&] {
    with_kernels<stage_kernels>(
        work.exec, [&](auto run) { run.list_unshared({part.rows, kept}, work.stages, groups, pairs); });
  };
  zero_bytes(work.exec, offsets_of(pairs) + kept.rows, sizeof(std::int64_t));
  list();
  with_kernels(work.exec, [&](auto run) { run.exclusive_scan(offsets_of(pairs), kept.rows + 1); });
  pairs.nnz = sparse::fetch(work.exec, {pairs.offsets.data()}, kept.rows);
  if (pairs.nnz == 0) return std::nullopt;
  // They are sorted, and then merged with the others.
  part.admit(((3 * pairs.nnz) + kept.nnz) * work.entry_bytes());
  pairs.columns = {work.exec, pairs.nnz, size_of(pairs.column_type)};
  pairs.values = {work.exec, pairs.nnz, size_of(pairs.value_type)};
  list();
  return sparse::sorted_in_place(work.exec, std::move(pairs), repeats_kind::sum);
}

}  // namespace

std::unique_ptr<window_product> after_fill(std::unique_ptr<window_product> sums, index_range rows,
                                           std::function<void(const window_rows&)> finish) {
  return std::make_unique<finished_window>(std::move(sums), rows, std::move(finish));
}

stage_set leading_filters(stage_set stages) {
  for (const stage barrier : {stage::add, stage::saturate, stage::relative}) {
    if (stages.has(barrier)) stages = stages.before(barrier);
  }
  return stages & filter_stages;
}

std::unique_ptr<window_product> filtered(window& part, any_csr_arrays rows, const epilogue& stages,
                                         buffer is_present) {
  const any_executor& exec = part.work.exec;
  if (rows.nnz == 0 || (stages.active.empty() && is_present.data() == nullptr))
    return std::make_unique<stored_window>(exec, std::move(rows));
  const auto guard = [&](std::size_t bytes) {
    if (bytes > part.work.memory.room()) part.admit(bytes);
    return less_or_zero(part.work.memory.room(), bytes);
  };
  return dispatch_executor(exec, [&](const auto& held) {
    return filter_rows(held, {part.rows, std::move(rows), std::move(is_present)}, stages, guard);
  });
}

std::unique_ptr<window_product> with_stages(window& part, std::unique_ptr<window_product> sums,
                                            stage_set left) {
  job& work = part.work;
  const auto form = [&] { return part.form(std::move(sums)); };
  const auto store = [&](any_csr_arrays rows) {
    sums = std::make_unique<stored_window>(work.exec, std::move(rows));
  };
  const auto add = [&](any_csr_arrays rows, index_range of_d, const add_stage& addend) {
    sums = with_kernels<stage_kernels>(work.exec,
                                       [&](auto run) { return run.add(std::move(rows), of_d, addend); });
  };
  const auto filter = [&](stage_set some) {
    if (!some.empty()) sums = filtered(part, form(), work.stages.only(some));
    left = left - some;
  };

  if (left.has(stage::add)) {
    any_csr_arrays rows = form();
    map_in_place(work, {part.rows, rows}, left & stage::scale);
    add(std::move(rows), part.rows, work.stages.add);
    left = left - stage_set{stage::scale, stage::add};
  }
  if (left.has(stage::saturate)) {
    any_csr_arrays rows = form();
    map_in_place(work, {part.rows, rows}, left & stage::scale);
    recompute(work, {part.rows, rows}, true);
    store(std::move(rows));
    left = left - stage_set{stage::scale, stage::saturate};
  }
  if (!left.within(work.in_place_stages())) filter(leading_filters(left));
  if (left.has(stage::unshared)) {
    any_csr_arrays rows = form();
    if (const auto pairs = unshared_pairs(part, rows)) {
      add(std::move(rows), {0, part.rows.size()}, {*pairs});
      store(form());
      left = left | (work.stages.active & stage::top_k) | stage::padding;
    } else {
      store(std::move(rows));
    }
    // What needs the whole row waits until the panels are joined.
    if (work.prob.within.is_panel) left = left.has(stage::relative) ? stage_set{} : left - stage::padding;
  }
  if (left.has(stage::relative)) {
    any_csr_arrays rows = form();
    const buffer bounds{work.exec, rows.rows, sizeof(double)};
    epilogue bounded = work.stages.only((left & filter_stages) - stage::padding);
    with_kernels<stage_kernels>(work.exec, [&](auto run) {
      run.bound_rows({part.rows, rows}, bounded.threshold, elements_of<double>(bounds));
    });
    bounded.threshold.row_bounds = elements_of<double>(bounds);
    bounded.threshold.first_row = part.rows.first;
    sums = filtered(part, std::move(rows), bounded);
    left = left - bounded.active;
  }
  filter(left & stage::top_k);
  filter(left & stage::padding);

  if (!left.has_any(work.in_place_stages())) return sums;
  return after_fill(std::move(sums), part.rows, [&work, left](const window_rows& rows) {
    map_in_place(work, rows, left & mapping_filters);
    if (left.has(stage::overflow)) recompute(work, rows, false);
  });
}

}  // namespace rowmill::spgemm
