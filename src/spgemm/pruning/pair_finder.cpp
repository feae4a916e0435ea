#include "spgemm/pruning/pair_finder.hpp"

#include <rowmill/core/interruption.hpp>
#include <rowmill/sparse/triplets.hpp>

#include <algorithm>
#include <cmath>

#include "core/byte_sizes.hpp"
#include "sparse/longest_row.hpp"
#include "sparse/ordering.hpp"
#include "spgemm/operand/cache.hpp"

namespace rowmill::spgemm::pruning {
namespace {

/// What each step costs, in scalar products of the plain way. Pruning goes ahead if its estimate is half
/// the cost.
namespace cost {
constexpr double cpu_start = 1 << 16;
constexpr double gpu_start = 1 << 22;
constexpr double gpu_start_beside_top_k = 1 << 26;  ///< Whose own kernel is quick to start, and to run.
constexpr double cpu_a_entry = 24;
constexpr double gpu_a_entry = 128;
constexpr double b_entry = 2;
constexpr double sketch_line = 4;  ///< To clear it, or to compare it with a row.
constexpr double listed_pair = 256;
constexpr double gpu_serial_entry = 1 << 13;  ///< One thread plans a row, however long.
constexpr double max_share = 0.5;

/// Where many products must meet in each entry, the plain way sums them by vectors.
constexpr double vector_product = 0.125;
constexpr double full_entry = 16;
}  // namespace cost

/// With fewer buckets, too many of a row's entries meet one of a column's by chance.
constexpr std::int64_t buckets_per_entry = 3;
constexpr std::int64_t max_sketch_lines = 32;

constexpr std::int64_t max_sampled_rows = 256;
constexpr std::int64_t min_sampled_rows = 24;
constexpr std::int64_t rows_per_sampled_row = 32;

/// What listing, sorting and filtering the pairs hold.
constexpr std::size_t fixed_search_bytes = sparse::min_grouping_bytes + (std::size_t{1} << 20);
constexpr std::size_t min_search_bytes = fixed_search_bytes + (std::size_t{1} << 20);
constexpr std::size_t pair_bytes = 6 * sizeof(std::int32_t);
constexpr std::size_t searched_row_bytes =
    sizeof(row_plan) + (remembered_columns * sizeof(std::int32_t)) + (2 * sizeof(std::int64_t));

double as_real(std::int64_t count) { return static_cast<double>(count); }

std::optional<bar> bar_of(const job& work) {
  const multiply_options& options = work.prob.options;
  if (options.semiring != semiring_kind::plus_times || !is_real(work.sum_type)) return {};
  const double threshold = options.threshold->value().real();
  const double alpha = std::abs(options.alpha.value().real());
  const auto moderate = [](double number) { return number >= min_norm && number <= greatest_norm; };
  if (!moderate(threshold) || !moderate(alpha)) return {};
  if (options.score == score_kind::dot) return bar{threshold / alpha * rounding_margin, false};
  // Dice's score is at most the cosine, and `shrink` only lowers a score.
  if (options.score == score_kind::cosine || options.score == score_kind::dice)
    return bar{threshold * rounding_margin, true};
  // A sum s with s / (|a|² + |b|² − s) > t exceeds t / (1 + t) of |a|² + |b|², which is at least 2|a||b|.
  if (options.score == score_kind::jaccard)
    return bar{2 * threshold / (1 + threshold) * rounding_margin, true};
  return {};
}

real_matrix reader_of(const any_csr_view& matrix) {
  return {offsets_of(matrix), sparse::columns_of(matrix), matrix.values,
          matrix.value_type == type_id::float64};
}

/// 0 if not even a line of them fits for each column.
int buckets_for(const any_csr_view& b, std::size_t bytes) {
  const auto affordable =
      static_cast<std::int64_t>(less_or_zero(bytes / b.cols, sizeof(double)) / line_buckets);
  const std::int64_t useful = detail::divide_up(b.nnz * buckets_per_entry, b.cols * line_buckets);
  return static_cast<int>(std::min({useful, max_sketch_lines, affordable})) * line_buckets;
}

double cost_of_sketches(double count, int buckets) {
  return count * cost::sketch_line * buckets / line_buckets;
}

/// The most that a step of pruning may cost in rows with this many products.
double allowed_cost(double products, std::int64_t rows, std::int64_t cols) {
  const double if_full =
      (cost::vector_product * products) + (cost::full_entry * as_real(rows) * as_real(cols));
  return cost::max_share * std::min(products, if_full);
}

/// What does not depend on B.
double cost_of_rows(const problem& prob, double entries) {
  if (prob.exec.cpu() != nullptr) return cost::cpu_start + (cost::cpu_a_entry * entries);
  const bool ranks_sums = prob.options.top_k && prob.options.score == score_kind::dot;
  return (ranks_sums ? cost::gpu_start_beside_top_k : cost::gpu_start) + (cost::gpu_a_entry * entries);
}

/// Plans some rows, and holds their arrays.
struct row_plans {
  buffer plans;
  buffer weights;
  buffer listed;
  planned_rows rows;
  std::int64_t probed;

  row_plans(const any_executor& exec, const search& all, planned_rows wanted)
      : plans{exec, wanted.count, sizeof(row_plan)},
        weights{exec, wanted.count * all.columns.buckets, sizeof(std::int16_t)},
        listed{exec, wanted.count * remembered_columns, sizeof(std::int32_t)},
        rows{wanted.first,
             wanted.count,
             wanted.stride,
             static_cast<row_plan*>(plans.data()),
             static_cast<std::int16_t*>(weights.data()),
             static_cast<std::int32_t*>(listed.data())},
        probed{with_kernels<kernels>(exec, [&](auto run) { return run.plan_rows(all, rows); })} {}
};

}  // namespace

std::optional<pair_finder> pair_finder::make(job& work, std::size_t bytes, double rival) {
  const problem& prob = work.prob;
  const any_executor& exec = work.exec;
  const any_csr_view& a = work.prepared.a.csr;
  const any_csr_view& b = work.prepared.b.csr;
  const std::optional<bar> limit = bar_of(work);
  if (!limit || bytes < min_search_bytes) return {};
  const detail::matrix_cache* cache = work.prepared.b.cache;
  const unsigned key = work.prepared.b.key;
  std::shared_ptr<const sketched_columns> known =
      cache != nullptr ? cache->find<sketched_columns>(key) : nullptr;
  const int buckets = known ? known->summary.buckets : buckets_for(b, bytes - min_search_bytes);
  if (buckets == 0) return {};

  // The cheapest tests come first: sizes, then A's pattern, then B's norms and a sample of rows.
  double estimated_cost = cost_of_rows(prob, as_real(a.nnz + a.rows));
  const double sketching =
      (cost::b_entry * as_real(b.nnz + b.rows)) + cost_of_sketches(as_real(b.cols), buckets);
  if (cache == nullptr) estimated_cost += sketching;
  const auto pays = [&](double products) {
    return prob.within.always_prunes ||
           estimated_cost <= std::min(allowed_cost(products, a.rows, b.cols), rival * products);
  };
  if (!pays(work.prepared.max_products())) return {};
  const double products = work.profile().products_in(work.all_rows());
  if (!pays(products)) return {};
  const std::int64_t longest = sparse::longest_row(exec, a);
  if (exec.cuda() != nullptr) estimated_cost += cost::gpu_serial_entry * as_real(longest);
  if (longest > max_pruned_row_entries || !pays(products)) return {};

  search all{reader_of(a), reader_of(b), {.buckets = buckets}, *limit};
  const auto measure = [&](const any_executor& on) {
    auto made = std::make_shared<sketched_columns>();
    made->scales = {on, b.cols, sizeof(double)};
    all.columns.scales = static_cast<double*>(made->scales.data());
    all.columns.largest_norm =
        with_kernels<kernels>(on, [&](auto run) { return run.measure_columns(all, b); });
    return made;
  };
  const auto sketch = [&](const any_executor& on, std::shared_ptr<sketched_columns> made) {
    if (all.columns.largest_norm <= greatest_norm) {
      made->sketches = {on, b.cols, static_cast<std::size_t>(buckets)};
      all.columns.sketches = static_cast<std::uint8_t*>(made->sketches.data());
      with_kernels<kernels>(on, [&](auto run) { run.sketch_columns(all, b); });
    }
    made->summary = all.columns;
    return made;
  };
  if (cache != nullptr && !known) {
    if (!cache->would_have_paid(key, allowed_cost(products, a.rows, b.cols) - estimated_cost, sketching))
      return {};
    known =
        cache->get<sketched_columns>(key, [&](const any_executor& own) { return sketch(own, measure(own)); });
  }
  const auto made = known ? nullptr : measure(exec);
  if (known) all.columns = known->summary;
  if (all.columns.largest_norm > greatest_norm) return {};
  const std::int64_t stride = detail::divide_up(
      a.rows, std::clamp(a.rows / rows_per_sampled_row, min_sampled_rows, max_sampled_rows));
  const row_plans sample{exec, all, {.count = detail::divide_up(a.rows, stride), .stride = stride}};
  const double rows_per_sample = as_real(a.rows) / as_real(sample.rows.count);
  estimated_cost += cost_of_sketches(as_real(sample.probed) * rows_per_sample, buckets);
  if (!pays(products)) return {};

  if (made) known = sketch(exec, made);
  const double listed = as_real(with_kernels<kernels>(exec, [&](auto run) {
    return run.find_pairs(all, sample.rows, sample.probed, {.enough = sample.probed});
  }));
  estimated_cost = cost::listed_pair * listed * rows_per_sample;
  if (!pays(products)) return {};

  pair_finder finder{work, all};
  finder.columns_ = known;
  const std::size_t held_bytes = made ? made->scales.bytes() + made->sketches.bytes() : 0;
  finder.search_bytes_ = (bytes - held_bytes - fixed_search_bytes) / 2;
  finder.pairs_per_row_ = listed / as_real(sample.rows.count);
  return finder;
}

searched_rows pair_finder::find(index_range offered, std::int64_t max_pairs) {
  const std::size_t row_bytes = searched_row_bytes + (all_.columns.buckets * sizeof(std::int16_t));
  const auto max_rows = std::min<std::int64_t>(
      {offered.size(), static_cast<std::int64_t>(search_bytes_ / row_bytes), INT32_MAX});
  const std::int64_t room = std::min(max_pairs, static_cast<std::int64_t>(search_bytes_ / pair_bytes));
  while (true) {
    interruption_scope::check();
    // Rows like the latest would fill half the room.
    const double fitting = as_real(room) / (2 * std::max(pairs_per_row_, 1.0));
    searched_rows rows{static_cast<std::int64_t>(std::clamp(fitting, 1.0, as_real(max_rows)))};
    const std::int64_t listed = search_rows(offered.first, room, rows);
    if (listed >= 0) pairs_per_row_ = as_real(listed) / as_real(rows.count);
    if (listed <= room || rows.count == 1) return rows;
  }
}

std::int64_t pair_finder::search_rows(std::int64_t first_row, std::int64_t room, searched_rows& rows) const {
  const any_executor& exec = work_->exec;
  const std::int64_t cols = work_->prepared.b.csr.cols;
  const row_plans planned{exec, all_, {first_row, rows.count}};
  std::int64_t enough = planned.probed;
  if (!work_->prob.within.always_prunes) {
    const double allowed =
        allowed_cost(work_->profile().products_in({first_row, first_row + rows.count}), rows.count, cols);
    if (cost_of_sketches(as_real(planned.probed), all_.columns.buckets) > allowed) return -1;
    enough = std::min(enough, static_cast<std::int64_t>(allowed / cost::listed_pair));
  }

  room = std::min(room, enough);
  const buffer pair_rows{exec, room, sizeof(std::int32_t)};
  const buffer pair_columns{exec, room, sizeof(std::int32_t)};
  const pair_list list{static_cast<std::int32_t*>(pair_rows.data()),
                       static_cast<std::int32_t*>(pair_columns.data()), room, enough};
  const std::int64_t listed = with_kernels<kernels>(
      exec, [&](auto run) { return run.find_pairs(all_, planned.rows, planned.probed, list); });
  if (listed > enough) return -1;
  if (listed <= room) {
    rows.pairs = from_triplets(exec, {.rows = rows.count,
                                      .cols = cols,
                                      .count = listed,
                                      .row_indices = list.rows,
                                      .column_indices = list.columns,
                                      .index_type = type_id::int32,
                                      .memory = exec.memory()});
  }
  return listed;
}

}  // namespace rowmill::spgemm::pruning
