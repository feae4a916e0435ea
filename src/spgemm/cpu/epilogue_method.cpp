// SpGEMM with a fused epilogue on the CPU: a thread applies the stages to each row as it is summed, so only
// the entries that stay reach memory. Rows come from the two-phase product or, where they are dense enough,
// from a dense accumulator with no symbolic phase.
#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "sparse/longest_row.hpp"
#include "spgemm/cpu/flagged_rows.hpp"
#include "spgemm/cpu/product.hpp"
#include "spgemm/cpu/window_pipeline.hpp"
#include "spgemm/method.hpp"

namespace rowmill::spgemm {
namespace cpu {
namespace {

/// Rows that the two-phase product has counted, on their way through the stages. As a window it needs stages
/// of which `can_predict_lengths` holds, and then writes the rows once, where they belong.
class counted_rows final : public window_product {
 public:
  counted_rows(window& part, const window_patterns& patterns, const epilogue& stages)
      : work_{part.work},
        rows_{part.rows},
        active_{stages.active},
        patterns_{patterns},
        product_{analyse_chunked(*work_.exec.cpu(), patterns, part.scratch_bytes)},
        counted_{count_sums()},
        pipeline_{pipeline_of(part, product_->tasks(), elements_of(counted_), true, stages,
                              std::bind_front(&counted_rows::make, this))} {}

  window_size count(std::int64_t* offsets) override {
    const std::vector<std::int64_t> task_rows = whole_task_rows(product_->tasks());
    std::vector<std::int64_t> firsts(task_rows.size());
    const auto for_each_task = [&](auto visit) {
      product_->tasks().threads().run(product_->tasks().size(), [&](int /*worker*/, int task) {
        visit(task, task_rows[task], task_rows[task + 1]);
      });
    };
    for_each_task([&](int task, std::int64_t first, std::int64_t end) {
      std::int64_t entries = 0;
      for (std::int64_t row = first; row < end; ++row) offsets[row + 1] = entries += length_of(row);
      firsts[task + 1] = entries;
    });
    std::inclusive_scan(firsts.begin(), firsts.end(), firsts.begin());
    for_each_task([&](int task, std::int64_t first, std::int64_t end) {
      for (std::int64_t row = first; row < end; ++row) offsets[row + 1] += firsts[task];
    });
    offsets[0] = 0;
    return {product_->tasks().products(), firsts.back()};
  }

  void fill(const window_values& values, const window_storage& c) override {
    if (pipeline_.is_idle() && work_.prepared.b.labels.count == 0) return product_->fill(values, c);
    ready().run(c);
  }

  row_pipeline& ready() {
    product_->begin_chunks(work_.values(), {.offsets = elements_of(counted_),
                                            .wide_columns = work_.column_type == type_id::int64,
                                            .value_type = work_.sum_type});
    return pipeline_;
  }

  [[nodiscard]] std::size_t scratch_bytes() const { return pipeline_.scratch_bytes(); }

 private:
  buffer count_sums() {
    buffer offsets{work_.exec, rows_.size() + 1, sizeof(std::int64_t)};
    product_->count(elements_of(offsets));
    return offsets;
  }

  std::int64_t make(int worker, int task, const row_chunk& chunk) {
    product_->fill_chunk(worker, task, chunk);
    const column_labels labels = work_.prepared.b.labels;
    const std::int64_t nnz = elements_of(counted_)[chunk.rows.end] - elements_of(counted_)[chunk.rows.first];
    const sparse::index_reader ranks{chunk.columns, work_.column_type};
    const sparse::entry_writer real{.columns = chunk.columns, .column_type = work_.column_type};
    for (std::int64_t at = 0; labels.count > 0 && at < nnz; ++at) real.set_column(at, labels[ranks[at]]);
    return nnz;
  }

  [[nodiscard]] bool has_terms(std::int64_t row, std::int64_t column) const {
    const window_patterns& all = patterns_;
    const std::int64_t line = work_.prepared.b.labels.find(column);
    for (std::int64_t entry = all.a.offsets[row]; entry < all.a.offsets[row + 1]; ++entry) {
      const auto [begin, length] = whole_row(all.b, all.a.column(entry));
      const std::int64_t place = count_below(all.b.columns + begin, length, line);
      if (place < length && all.b.columns[begin + place] == line) return true;
    }
    return false;
  }

  /// The few positions that stages add or drop are looked up in the operands.
  [[nodiscard]] std::int64_t length_of(std::int64_t own_row) const {
    const epilogue& stages = work_.stages;
    const std::int64_t row = rows_.first + own_row;
    const std::int64_t diagonal = active_.has(stage::band) ? stages.band.origin + row : -1;
    const auto with_terms = [&](const sparse::sorted_rows& listed) {
      std::int64_t count = 0;
      for (std::int64_t entry = listed.bounds[row]; entry < listed.bounds[row + 1]; ++entry)
        count += listed.columns[entry] != diagonal && has_terms(own_row, listed.columns[entry]) ? 1 : 0;
      return count;
    };
    std::int64_t length = elements_of(counted_)[own_row + 1] - elements_of(counted_)[own_row];
    if (active_.has(stage::add)) {
      const sparse::sorted_rows d{stages.add.d};
      length += d.bounds[row + 1] - d.bounds[row] - with_terms(d);
    }
    if (active_.has(stage::mask)) length -= with_terms(stages.mask.mask);
    if (diagonal >= 0 && has_terms(own_row, diagonal)) --length;
    return active_.has(stage::top_k) ? std::min(length, stages.top_k.k) : length;
  }

  const job& work_;
  index_range rows_;
  stage_set active_;
  window_patterns patterns_;
  std::unique_ptr<chunked_product> product_;
  buffer counted_;
  row_pipeline pipeline_;
};

/// Whether the rows' lengths after these stages follow from their counts and a few searches.
bool can_predict_lengths(job& work, stage_set stages) {
  const epilogue& all = work.stages;
  const bool is_whole = all.band.triangle == triangle_kind::both;
  stage_set predictable{stage::scale, stage::top_k};
  predictable.set(stage::score, !all.score.may_drop);
  predictable.set(stage::band, is_whole);
  predictable.set(stage::mask, is_whole && all.mask.complement);
  predictable.set(stage::add, !stages.has_any(position_stages));
  if (!stages.within(predictable)) return false;
  if (!stages.has_any({stage::mask, stage::add})) return true;
  const std::int64_t searches =
      sparse::longest_row(work.exec, stages.has(stage::add) ? all.add.d : *work.prepared.mask) *
      work.prepared.a.csr.nnz;
  return static_cast<double>(searches) * tuning::min_products_per_search <=
         work.profile().products_in(work.all_rows());
}

}  // namespace
}  // namespace cpu

std::optional<method> offer_own(const cpu_executor& exec, job& work) {
  const stage_set active = work.stages.active;
  const stage_set halved = work.can_halve() ? stage_set{stage::band} : stage_set{};
  if (active.has(stage::saturate) || active.within(stage_set{stage::scale, stage::overflow} | halved))
    return std::nullopt;
  // A row's measure must wait for the pairs with no shared position.
  const stage_set absorbs =
      (active.has(stage::unshared) && active.has(stage::relative) ? active.before(stage::relative) : active) &
      (filter_stages | stage_set{stage::add, stage::relative});
  const stage_set applied = absorbs.has(stage::add) ? absorbs : absorbs - halved;
  const bool lengths_are_known = cpu::can_predict_lengths(work, applied) &&
                                 !(absorbs.has(stage::top_k) && cpu::flags_pay(work, work.all_rows()));
  const auto start = [=, threads = thread_count(exec)](window& part) -> std::unique_ptr<window_product> {
    // Fewer rows leave threads idle, where the two-phase product would share each row out.
    if (threads > 1 && part.rows.size() < threads * cpu::tuning::min_epilogue_rows_per_thread) return nullptr;
    part.fit_back_end();
    const window_patterns patterns = part.patterns(!halved.empty());
    const epilogue stages = part.work.stages.only(applied);
    if (!lengths_are_known && cpu::flags_pay(part.work, part.rows) && cpu::flags_fit(part, patterns))
      return cpu::from_flags(part, patterns, stages);
    auto rows = std::make_unique<cpu::counted_rows>(part, patterns, stages);
    if (!lengths_are_known) return cpu::stored(part, rows->ready());
    part.admit(rows->scratch_bytes());
    return rows;
  };
  const std::int64_t longest = absorbs.has(stage::top_k) ? work.stages.top_k.k : unbounded;
  return method{absorbs,
                lengths_are_known ? window_cost{sizeof(std::int64_t), 0, longest}
                                  : window_cost{3 * sizeof(std::int64_t), work.entry_bytes(), longest},
                true, start};
}

}  // namespace rowmill::spgemm
