#include "spgemm/sinks/plan_sink.hpp"

#include <rowmill/core/memory_checks.hpp>

#include <algorithm>
#include <utility>

#include "core/byte_sizes.hpp"
#include "spgemm/methods/block_sums.hpp"
#include "spgemm/methods/saved_terms.hpp"
#include "spgemm/methods/selective.hpp"

namespace rowmill::spgemm {
namespace {

/// A window whose pattern is known, so that only its numeric phase is left.
class known_pattern final : public window_product {
 public:
  explicit known_pattern(std::function<void(const window_values&, const window_storage&)> sum)
      : sum_{std::move(sum)} {}

  window_size count(std::int64_t* /*offsets*/) override { return {window_size::uncounted, 0}; }
  void fill(const window_values& values, const window_storage& c) override { sum_(values, c); }

 private:
  std::function<void(const window_values&, const window_storage&)> sum_;
};

std::int64_t max_window_rows(const problem& prob) {
  return std::min({prob.c.csr.rows, prob.within.rows, needs_of(prob.exec, {}).max_rows});
}

class plan_sink final : public sink {
 public:
  /// Windows are counted into `c`, unless it is null.
  plan_sink(any_csr_arrays* c, std::vector<saved_window>& saved) : c_{c}, saved_{saved} {}

  double take(window& part, std::unique_ptr<window_product> product, double share) override {
    if (c_ != nullptr) {
      std::int64_t* offsets = offsets_of(*c_) + part.rows.first;
      const std::int64_t nnz = part.count(*product, offsets);
      const std::int64_t first = c_->nnz;
      if (first > 0)
        with_kernels(part.work.exec, [&](auto run) {
          run.shift({offsets}, part.rows.size() + 1, first, offsets, type_id::int64);
        });
      if (nnz == 0) return 0;
      c_->nnz += nnz;
    }
    saved_.push_back({part.rows, share, std::move(product)});
    return 0;
  }

 private:
  any_csr_arrays* c_;
  std::vector<saved_window>& saved_;
};

/// All windows are held at once, so each spans as many rows as a back end takes, and has its part of the
/// scratch.
method holding_all(job& work, std::function<std::unique_ptr<window_product>(window&)> start) {
  const std::int64_t rows = max_window_rows(work.prob);
  const std::size_t bytes = less_or_zero(work.memory.room(), kernel_scratch_bytes(rows)) /
                            detail::divide_up(work.all_rows().size(), rows);
  return {.is_optional = false, .start = [rows, bytes, start = std::move(start)](window& part) {
            part.rows.end = part.rows.first + std::min(part.rows.size(), rows);
            const std::size_t least = needs_of(part.work.exec, part.patterns()).min_scratch_bytes;
            part.scratch_bytes = std::max(least, part.scratch_bytes == 0 ? 0 : bytes);
            return start(part);
          }};
}

std::unique_ptr<window_product> sum_blocks_onto(const window& part, const any_csr_arrays& c,
                                                double row_work) {
  const problem& prob = part.work.prob;
  const auto rows_of = [](const any_csr_view& graph) {
    return block_rows<const void>{offsets_of(graph), sparse::columns_of(graph)};
  };
  const bsr_window blocks{
      .a = rows_of(part.work.prepared.a.csr),
      .b = rows_of(part.work.prepared.b.csr),
      .c = {offsets_of(c), sparse::columns_of(c.view())},
      .value_type = prob.c.csr.value_type,
      .shape = {prob.c.block.height, prob.a.block.numbers() / prob.c.block.height, prob.c.block.width},
      .rows = part.rows,
      .max_blocks = entries_of_rows(part.work.exec, c.view(), part.rows).size(),
      .row_blocks = static_cast<double>(c.nnz) / static_cast<double>(c.rows),
      .work = row_work * static_cast<double>(part.rows.size())};
  return std::make_unique<known_pattern>(
      [exec = prob.exec, blocks](const window_values& values, const window_storage& to) {
        bsr_window valued = blocks;
        valued.a.values = values.a;
        valued.b.values = values.b;
        valued.c.values = to.values;
        if (blocks.max_blocks > 0)
          dispatch_executor(exec, [&](const auto& held) { sum_blocks(held, valued); });
      });
}

std::unique_ptr<window_product> sum_entries_onto(const window& part, const any_csr_arrays& c) {
  const any_executor& exec = part.work.exec;
  const index_range entries = entries_of_rows(exec, c.view(), part.rows);
  const mask_pattern mask{entries.first, entries.size(), offsets_of(c) + part.rows.first,
                          elements_of<std::int32_t>(c.columns)};
  const std::shared_ptr<masked_product> sums = dispatch_executor(exec, [&](const auto& held) {
    return analyse_masked(held, part.patterns(), mask, part.scratch_bytes);
  });
  return std::make_unique<known_pattern>(
      [sums, entries](const window_values& values, const window_storage& to) {
        if (entries.size() > 0) sums->run(values, {advanced(to.values, entries.first, to.value_type)});
      });
}

}  // namespace

std::size_t min_saved_bytes(const problem& prob, const operands& prepared) {
  if (prob.has_blocks()) return 0;
  if (needs_panels(prob, prepared.b.csr)) {
    detail::fail(error_kind::overflow, "a plan's right operand has ", prepared.b.csr.nnz,
                 " entries, but this executor plans at most ",
                 std::min<std::int64_t>(needs_of(prob.exec, {}).max_b_entries, INT32_MAX),
                 ": call multiply instead");
  }
  const std::int64_t rows = max_window_rows(prob);
  return detail::divide_up(prob.c.csr.rows, rows) *
         needs_of(prob.exec, patterns_of(prob, prepared.a.csr, prepared.b.csr, {0, rows})).min_scratch_bytes;
}

std::int64_t save_product(job& work, any_csr_arrays& c, std::vector<saved_window>& saved) {
  progress_reporter unwatched{work.exec, {}};
  driver windows{work,
                 unwatched,
                 {holding_all(work, [](window& part) { return start_two_phase(part, part.patterns()); })}};
  plan_sink out{&c, saved};
  windows.run(out, work.all_rows());
  c.columns = std::move(
      allocate_together(work.prob.exec, "the result's pattern", {{c.nnz, sizeof(std::int32_t)}})[0]);
  for (saved_window& part : saved) {
    const window_storage pattern{offsets_of(c) + part.rows.first, c.columns.data()};
    part.product->fill({}, pattern);
    auto listed = if_it_fits([&] {
      return dispatch_executor(work.exec, [&](const auto& held) {
        return save_terms(held, *part.product, window{work, part.rows}.patterns(), pattern,
                          work.memory.room());
      });
    });
    if (listed && *listed) part.product = *std::move(listed);
  }
  return windows.products();
}

void save_sums_onto(job& work, const any_csr_arrays& c, std::int64_t products, progress_reporter& progress,
                    std::vector<saved_window>& saved) {
  const auto volume = static_cast<double>(work.prob.a.block.numbers() * work.prob.c.block.width);
  const double row_work = static_cast<double>(products + c.nnz) * volume / static_cast<double>(c.rows);
  driver windows{work,
                 progress,
                 {work.prob.has_blocks()
                      ? method{.is_optional = false,
                               .start = [&](window& part) { return sum_blocks_onto(part, c, row_work); }}
                      : holding_all(work, [&](window& part) { return sum_entries_onto(part, c); })}};
  plan_sink out{nullptr, saved};
  windows.run(out, work.all_rows());
}

}  // namespace rowmill::spgemm
