#include "spgemm/cpu/flagged_rows.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <tuple>
#include <vector>

#include "spgemm/cpu/flagged_sums.hpp"
#include "spgemm/cpu/window_pipeline.hpp"
#include "spgemm/method.hpp"

namespace rowmill::spgemm {
namespace cpu {
namespace {

void widen_in_place(void* columns, std::int64_t count) {
  auto* bytes = static_cast<std::byte*>(columns);
  while (--count >= 0) {
    std::int32_t narrow = 0;
    std::memcpy(&narrow, bytes + (count * sizeof narrow), sizeof narrow);
    static_cast<std::int64_t*>(columns)[count] = narrow;
  }
}

/// Offsets: of the room for a row, of what it holds, and of the result.
constexpr std::size_t flagged_row_bytes = 3 * sizeof(std::int64_t);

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

/// Where no stage needs the sums. The rows are held until they are copied, which the plain product's bound on
/// memory must allow.
bool one_phase_pays(job& work) {
  const any_csr_view& a = work.prepared.a.csr;
  const any_csr_view& b = work.prepared.b.csr;
  const bool is_few =
      a.rows <= tuning::max_one_phase_rows && b.nnz / b.rows * tuning::min_one_phase_sparsity <= b.cols;
  const bool has_short_segments =
      b.nnz <= b.rows * tuning::max_one_phase_segment && a.nnz / a.rows >= tuning::min_one_phase_entries;
  // A mask's row that is no longer than B's rows are is searched for in those.
  const bool is_searched = work.stages.active.has(stage::mask) && !work.stages.mask.complement &&
                           work.prepared.mask->nnz / a.rows <= b.nnz / b.rows;
  if (!(is_few || has_short_segments) || is_searched || products_per_flag(work, work.all_rows()) == 0)
    return false;
  const double bytes = work.profile().cost_of(work.all_rows(), [&](double products) {
    return flagged_row_bytes +
           (std::min(products, static_cast<double>(b.cols)) * static_cast<double>(work.entry_bytes()));
  });
  return 2 * bytes <= static_cast<double>(std::min(work.memory.usual_bytes(), work.memory.room()));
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

bool flags_pay(job& work, index_range rows) {
  if (!can_flag(work) || work.has_long_sums()) return false;
  const double each = products_per_flag(work, rows);
  return each > 0 && each <= tuning::max_products_per_flag;
}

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

}  // namespace cpu

std::optional<method> offer_one_phase(job& work) {
  constexpr stage_set absorbs{stage::scale, stage::mask, stage::allow, stage::band, stage::drop_zeros};
  const stage_set active = work.stages.active;
  if (work.exec.cpu() == nullptr || !cpu::can_flag(work) || !(active - stage::overflow).within(absorbs))
    return std::nullopt;
  if (!work.prob.within.always_takes_own && !cpu::one_phase_pays(work)) return std::nullopt;
  const auto start = [some = active & absorbs](window& part) -> std::unique_ptr<window_product> {
    const window_patterns patterns = part.patterns(part.work.can_halve());
    if (!cpu::flags_fit(part, patterns) || !cpu::rows_suit_threads(part.work, part.rows)) return nullptr;
    return cpu::from_flags(part, patterns, part.work.stages.only(some));
  };
  return method{active & absorbs, {cpu::flagged_row_bytes, work.entry_bytes()}, true, start};
}

}  // namespace rowmill::spgemm
