// SpGEMM with a fused epilogue on the CPU: a thread applies the stages to each row as it is summed, so only
// the entries that stay reach memory. Rows come from the two-phase product or, where they are dense enough,
// from a dense accumulator with no symbolic phase.
#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "sparse/longest_row.hpp"
#include "spgemm/cpu/flagged_sums.hpp"
#include "spgemm/cpu/product.hpp"
#include "spgemm/method.hpp"

namespace rowmill::spgemm {
namespace cpu {
namespace {

/// A row that tasks share goes to the one in which it begins.
std::vector<std::int64_t> whole_task_rows(const task_list& tasks) {
  std::vector<std::int64_t> rows;
  for (const cut place : tasks.cuts()) rows.push_back(place.row + (place.column > 0 ? 1 : 0));
  return rows;
}

row_pipeline pipeline_of(window& part, const task_list& tasks, const std::int64_t* room, bool is_exact,
                         const epilogue& stages,
                         std::function<std::int64_t(int, int, const row_chunk&)> make) {
  const job& work = part.work;
  const any_csr_view shape{.rows = part.rows.size(),
                           .cols = work.prob.c.csr.cols,
                           .nnz = room[part.rows.size()],
                           .offsets = room,
                           .column_type = work.column_type,
                           .value_type = work.sum_type};
  part.products = tasks.products();
  return {*work.exec.cpu(),
          {part.rows, shape, tasks.threads(), whole_task_rows(tasks), std::move(make), is_exact},
          stages};
}

std::unique_ptr<window_product> stored(window& part, row_pipeline& rows) {
  part.admit((rows.max_entries() * part.work.entry_bytes()) + bytes_of_numbers(2 * part.rows.size()) +
                 rows.scratch_bytes(),
             rows.max_entries());
  return rows.run();
}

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

void widen_in_place(void* columns, std::int64_t count) {
  auto* bytes = static_cast<std::byte*>(columns);
  while (--count >= 0) {
    std::int32_t narrow = 0;
    std::memcpy(&narrow, bytes + (count * sizeof narrow), sizeof narrow);
    static_cast<std::int64_t*>(columns)[count] = narrow;
  }
}

/// Whether the threads' flags and sums fit the window's scratch.
bool flags_fit(const window& part, const window_patterns& patterns) {
  return thread_count(*part.work.exec.cpu()) *
             (flagged_sums::bytes_for(patterns) + task_list::thread_bytes) <=
         part.scratch_bytes;
}

std::unique_ptr<window_product> from_flags(window& part, window_patterns patterns, const epilogue& stages) {
  const job& work = part.work;
  const cpu_executor& exec = *work.exec.cpu();
  const task_list tasks{exec, patterns, thread_count(exec), /*splits_rows=*/false};
  const std::int64_t rows = part.rows.size();
  const std::int64_t cols = patterns.b.cols;
  // The flags drop entries for their columns at next to no cost, unless D is to bring some back.
  const stage_set by_flags =
      stages.active.has(stage::add) ? stage_set{} : stage_set{stage::mask, stage::band};
  const bool has_mask = (stages.active & by_flags).has(stage::mask);
  const bool drops_diagonal = work.stages.band.drop_diagonal && by_flags.has(stage::band);
  const sparse::sorted_rows& mask = stages.mask.mask;

  const buffer bounds{exec, rows + 1, sizeof(std::int64_t)};
  std::int64_t* room = elements_of(bounds);
  const std::vector<std::int64_t> task_rows = whole_task_rows(tasks);
  tasks.threads().run(tasks.size(), [&](int /*worker*/, int task) {
    for (std::int64_t row = task_rows[task]; row < task_rows[task + 1]; ++row) {
      const std::int64_t of_c = part.rows.first + row;
      const std::int64_t most =
          has_mask && !stages.mask.complement ? mask.bounds[of_c + 1] - mask.bounds[of_c] : cols;
      std::int64_t products = 0;
      for (std::int64_t entry = patterns.a.offsets[row];
           entry < patterns.a.offsets[row + 1] && products < most; ++entry)
        products += products_of(patterns, entry, entry + 1);
      room[row] = std::min(products, most);
    }
  });
  room[rows] = 0;
  std::exclusive_scan(room, room + rows + 1, room, std::int64_t{0});

  patterns.half.slanted = true;
  const std::size_t worker_bytes = flagged_sums::bytes_for(patterns);
  const buffer scratch{exec, tasks.workers(), worker_bytes};
  std::vector<flagged_sums> sums;
  for (int worker = 0; worker < tasks.workers(); ++worker)
    sums.emplace_back(patterns, work.values(), vector_level_of(exec),
                      elements_of<std::byte>(scratch) + (worker * worker_bytes));
  tasks.threads().run(tasks.workers(), [&](int /*worker*/, int owner) { sums[owner].clear(); });
  const auto make = [&](int worker, int /*task*/, const row_chunk& chunk) {
    const flagged_sums& own = sums[worker];
    const std::int64_t row = part.rows.first + chunk.rows.first;
    auto* columns = static_cast<std::int32_t*>(chunk.columns);
    const column_range range = own.add_row(chunk.rows.first);
    if (const std::int64_t diagonal = work.stages.band.origin + row; drops_diagonal)
      own.drop({&diagonal}, 0, 1);
    if (has_mask && stages.mask.complement) own.drop(mask.columns, mask.bounds[row], mask.bounds[row + 1]);
    const std::int64_t count =
        has_mask && !stages.mask.complement
            ? own.take(range, mask.columns, mask.bounds[row], mask.bounds[row + 1], columns, chunk.values)
            : own.take(range, columns, chunk.values);
    if (work.column_type == type_id::int64) widen_in_place(chunk.columns, count);
    return count;
  };
  row_pipeline made = pipeline_of(part, tasks, room, false, stages.only(stages.active - by_flags), make);
  return stored(part, made);
}

bool can_flag(const job& work) {
  return work.prob.wanted == goal::result && !work.prob.has_blocks() && work.prepared.b.labels.count == 0;
}

/// Zero if the products are too few to pay for clearing the sums and for reading the flags.
double products_per_flag(job& work, index_range rows) {
  const auto columns = static_cast<double>(work.prepared.b.csr.cols + word_bits);
  const double products = work.profile().products_in(rows);
  const double each = products / static_cast<double>(rows.size()) / columns;
  const int workers = workers_for(products, thread_count(*work.exec.cpu()));
  return products * tuning::max_cleared_sums_per_product >= workers * columns &&
                 each * tuning::max_flags_per_product >= 1
             ? each
             : 0;
}

bool flags_pay(job& work, index_range rows) {
  if (!can_flag(work) || work.has_long_sums()) return false;
  const double each = products_per_flag(work, rows);
  return each > 0 && each <= tuning::max_products_per_flag;
}

/// Whether no row is so heavy that the threads had better share it, at the cost of a symbolic phase.
bool rows_suit_threads(job& work, index_range rows) {
  const double products = work.profile().products_in(rows);
  double heaviest = 0;
  std::ignore =
      work.profile().cost_of(rows, [&](double each) { return heaviest = std::max(heaviest, each); });
  return heaviest * workers_for(products, thread_count(*work.exec.cpu())) <=
         tuning::max_flagged_imbalance * products;
}

}  // namespace
}  // namespace cpu

std::optional<method> offer_one_phase(job& work) {
  constexpr stage_set absorbs{stage::scale, stage::mask, stage::allow, stage::band, stage::drop_zeros};
  const stage_set active = work.stages.active;
  if (work.exec.cpu() == nullptr || !cpu::can_flag(work) || !(active - stage::overflow).within(absorbs))
    return std::nullopt;
  const any_csr_view& a = work.prepared.a.csr;
  const any_csr_view& b = work.prepared.b.csr;
  if (!work.prob.within.always_takes_own) {
    const bool is_few = a.rows <= cpu::tuning::max_one_phase_rows &&
                        b.nnz / b.rows * cpu::tuning::min_one_phase_sparsity <= b.cols;
    const bool has_short_segments = b.nnz <= b.rows * cpu::tuning::max_one_phase_segment &&
                                    a.nnz / a.rows >= cpu::tuning::min_one_phase_entries;
    // A mask's row that is no longer than B's rows are is searched for in those.
    const bool is_searched = active.has(stage::mask) && !work.stages.mask.complement &&
                             work.prepared.mask->nnz / a.rows <= b.nnz / b.rows;
    if (!(is_few || has_short_segments) || is_searched || cpu::products_per_flag(work, work.all_rows()) == 0)
      return std::nullopt;
  }
  const auto start = [some = active & absorbs](window& part) -> std::unique_ptr<window_product> {
    const window_patterns patterns = part.patterns(part.work.can_halve());
    if (!cpu::flags_fit(part, patterns) || !cpu::rows_suit_threads(part.work, part.rows)) return nullptr;
    return cpu::from_flags(part, patterns, part.work.stages.only(some));
  };
  return method{active & absorbs, {3 * sizeof(std::int64_t), work.entry_bytes()}, true, start};
}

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
