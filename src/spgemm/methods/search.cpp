// The method that searches an index of B: for every distance, and for a product's top-k where that pays.
// search/search.hpp has the idea.
#include <rowmill/sparse/transpose.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/byte_sizes.hpp"
#include "sparse/longest_row.hpp"
#include "sparse/operand.hpp"
#include "sparse/scratch.hpp"
#include "spgemm/method.hpp"
#include "spgemm/operand/cache.hpp"
#include "spgemm/search/costs.hpp"
#include "spgemm/search/kernels.hpp"

namespace rowmill::spgemm {
namespace search {
namespace {

/// A product's values and scales must be within these, or their inverses, so that no sum leaves float's
/// range.
constexpr double max_product_value = 0x1p45;
constexpr double max_product_scale = 0x1p30;
constexpr std::int64_t max_product_query_entries = 1 << 16;

/// Beyond it, the size of a Euclidean or Manhattan line could overflow.
constexpr double max_coordinate = 1e140;

/// A row of `within` has room for so many results at first.
constexpr std::int64_t first_places = 64;
constexpr std::size_t place_bytes = sizeof(std::int32_t) + sizeof(double);

template <class Function>
auto with_search(const any_executor& exec, Function function) {
  return with_kernels<kernels>(exec, function);
}

bool is_within(const value_survey& found, double bound) {
  return found.least >= 1 / bound && found.greatest <= bound;
}

/// An index, and what B's values span. It has no arrays if they cannot be indexed.
struct surveyed_index : point_index {
  value_survey values;
  bool is_usable = false;
  double typical_length = 0;
};

/// Bᵀ as the caller gave it, if it did.
std::optional<any_csr_view> given_points(const job& work) {
  const any_csr_view& given = work.prob.b.csr;
  const bool serves = work.prob.options.transpose_b && given.known == structure::sorted &&
                      given.cols == work.prepared.b.csr.rows;
  return serves ? std::optional{given} : std::nullopt;
}

std::shared_ptr<surveyed_index> make_index(const any_executor& exec, const job& work,
                                           const index_recipe& recipe) {
  auto made = std::make_shared<surveyed_index>();
  const any_csr_view& b = work.prepared.b.csr;
  const std::optional<any_csr_view> given = given_points(work);
  with_search(exec, [&](auto run) {
    made->values = run.survey_values(given.value_or(b));
    const bool has_sizes = recipe.kind == measure::euclidean || recipe.kind == measure::manhattan;
    made->is_usable = is_distance(recipe.kind)
                          ? made->values.greatest <= (has_sizes ? max_coordinate : DBL_MAX)
                          : is_within(made->values, max_product_value);
    if (!made->is_usable) return;
    const any_csr_view points = given ? *given : made->points.emplace(transpose(exec, b)).view();
    if (recipe.scales.data != nullptr) {
      const value_survey scales = run.survey_scales(points, recipe.scales);
      made->is_usable = scales.not_positive == 0 && is_within(scales, max_product_scale);
    }
    if (!made->is_usable) return;
    run.build(*made, b, points, recipe);
    if (!is_distance(recipe.kind)) made->typical_length = run.typical_length(b);
  });
  return made;
}

/// An index depends on the values' measures, which the operand's key tells, and on these.
unsigned cache_key(const job& work, const index_recipe& recipe) {
  return ((work.prepared.b.key + 1) << 8U) | (static_cast<unsigned>(recipe.kind) << 1U) |
         (recipe.is_shrunk ? 1U : 0U);
}

/// Null unless B is a `prepared_matrix`, and the index would serve other calls.
const detail::matrix_cache* cache_for(const job& work, const index_recipe& recipe) {
  return recipe.scales.data == nullptr && recipe.allowed == nullptr ? work.prepared.b.cache : nullptr;
}

std::shared_ptr<const surveyed_index> index_for(const any_executor& exec, const job& work,
                                                const index_recipe& recipe) {
  const auto make = [&](const any_executor& on) { return make_index(on, work, recipe); };
  const detail::matrix_cache* cache = cache_for(work, recipe);
  return cache != nullptr ? cache->get<surveyed_index>(cache_key(work, recipe), make) : make(exec);
}

bool repays_own_index(job& work) {
  const search_costs costs = costs_of(work);
  const any_csr_view& b = work.prepared.b.csr;
  const double for_lines =
      costs.indexing * static_cast<double>(b.rows + b.cols) / static_cast<double>(b.nnz + b.rows + b.cols);
  if (costs.searching < 2 * for_lines) return false;
  const std::int64_t allowed =
      with_search(work.exec, [&](auto run) { return run.count_allowed(work.stages.allow.flags, b.cols); });
  const double share = static_cast<double>(allowed) / static_cast<double>(b.cols);
  return costs.searching * (1 - share) > 2 * (for_lines + (share * costs.indexing));
}

/// An index of the allowed points alone is smaller, but serves one call.
index_recipe recipe_for(job& work, measure kind) {
  const epilogue& stages = work.stages;
  index_recipe recipe{kind, static_cast<double>(work.prob.inner_size()), stages.score.columns.squares,
                      shrink_of(work.prob.options) > 0, stages.weights.columns};
  if (stages.active.has(stage::allow) && !stages.allow.is_transposed &&
      (cache_for(work, recipe) == nullptr || repays_own_index(work)))
    recipe.allowed = stages.allow.flags;
  return recipe;
}

request request_for(const job& work, measure kind, const surveyed_index& index) {
  const epilogue& stages = work.stages;
  request all{.kind = kind,
              .index = index.view,
              .queries = real_rows{work.prepared.a.csr},
              .terms = real_rows{work.prepared.b.csr},
              .length = static_cast<double>(work.prob.inner_size()),
              .stages = stages.only((stages.active & filter_stages) - stage::top_k),
              .alpha = work.prob.options.alpha.value().real(),
              .in_float = work.sum_type == type_id::float32,
              .k = stages.active.has(stage::top_k) ? stages.top_k.k : 0,
              .rows = {}};
  if (stages.active.has(stage::threshold)) all.floor = stages.threshold.real;
  return all;
}

std::unique_ptr<window_product> search_window(window& part, request all) {
  const job& work = part.work;
  const any_executor& exec = work.exec;
  part.rows.end = part.rows.first + std::min<std::int64_t>(part.rows.size(), INT32_MAX);
  all.rows = part.rows;
  const std::int64_t rows = part.rows.size();
  const buffer plans{exec, rows, sizeof(query_plan)};
  all.plans = elements_of<query_plan>(plans);
  with_search(exec, [&](auto run) { run.plan_queries(all, elements_of<query_plan>(plans)); });

  any_csr_arrays found{.rows = rows,
                       .cols = work.prob.c.csr.cols,
                       .offsets = buffer{exec, rows + 1, sizeof(std::int64_t)},
                       .column_type = work.column_type,
                       .value_type = work.sum_type,
                       .memory = exec.memory()};
  std::int64_t* offsets = offsets_of(found);
  const std::int64_t places = all.k > 0 ? all.k : std::min(first_places, found.cols);
  const auto search_into = [&](buffer& room, std::int64_t count, const std::int64_t* starts) {
    room = {exec, count, place_bytes};
    auto* merits = elements_of<double>(room);
    const search_output out{places, offsets, reinterpret_cast<std::int32_t*>(merits + count), merits, starts};
    dispatch_executor(exec, [&](const auto& held) { run(held, all, part.patterns(), out); });
    return out;
  };
  buffer first_room;
  buffer second_room;
  zero_bytes(exec, offsets + rows, sizeof(std::int64_t));
  const search_output first = search_into(first_room, rows * places, nullptr);
  with_kernels(exec, [&](auto run) { run.exclusive_scan(offsets, rows + 1); });
  found.nnz = sparse::fetch(exec, {offsets}, rows);
  const bool overflows = all.k == 0 && sparse::longest_row(exec, found.view()) > places;
  part.admit(found.nnz * ((2 * work.entry_bytes()) + (overflows ? place_bytes : 0)), found.nnz);
  const search_output second = overflows ? search_into(second_room, found.nnz, offsets) : first;

  found.columns = {exec, found.nnz, size_of(found.column_type)};
  found.values = {exec, found.nnz, size_of(found.value_type)};
  with_search(exec, [&](auto run) { run.pack(all, first, second, found); });
  first_room = {};
  second_room = {};
  if (all.k == 0 || (exec.cpu() == nullptr && all.k > max_gpu_sorted_k))
    found = sparse::sorted_in_place(exec, std::move(found), repeats_kind::sum).release();
  return std::make_unique<stored_window>(exec, std::move(found));
}

method method_of(const job& work, const request& all, std::shared_ptr<const surveyed_index> index) {
  const std::int64_t places = all.k > 0 ? all.k : first_places;
  return {
      work.stages.active - stage::unshared,
      {sizeof(query_plan) + (4 * sizeof(std::int64_t)) + (places * (place_bytes + (2 * work.entry_bytes()))),
       0, places},
      !is_distance(all.kind),
      [all, owner = std::move(index)](window& part) { return search_window(part, all); }};
}

[[noreturn]] void fail_values(const char* name, const value_survey& found) {
  if (found.greatest > DBL_MAX)
    detail::fail(error_kind::invalid_argument, name, " NaN or infinity, which has no distance");
  detail::fail(error_kind::invalid_argument, name, " ", sparse::describe({.real = found.greatest}),
               ", which is too large for this metric: scale the points to below 1e140");
}

/// The index counts as an operand, like B's transpose, and not as workspace.
method offer_distances(job& work, const distance_request& wanted) {
  const auto kind =
      static_cast<measure>(static_cast<int>(measure::euclidean) + static_cast<int>(wanted.metric));
  const any_csr_view& a = work.prepared.a.csr;
  if (work.prob.c.csr.cols > INT32_MAX ||
      (a.nnz > max_query_entries && sparse::longest_row(work.exec, a) > max_query_entries)) {
    detail::fail(error_kind::overflow, "a search takes at most ", INT32_MAX,
                 " points, and queries of at most ", max_query_entries, " entries");
  }
  auto index = index_for(work.prob.exec, work, recipe_for(work, kind));
  if (!index->is_usable) fail_values("the data contains", index->values);
  const value_survey queries = with_search(work.exec, [&](auto run) { return run.survey_values(a); });
  if (queries.greatest > (kind <= measure::manhattan ? max_coordinate : DBL_MAX))
    fail_values("the queries contain", queries);

  request all = request_for(work, kind, *index);
  all.are_values_positive = queries.not_positive + index->values.not_positive == 0;
  all.radius = all.in_float ? static_cast<float>(wanted.radius) : wanted.radius;
  all.floor = -((all.radius * (1 + FLT_EPSILON)) + (all.in_float ? FLT_TRUE_MIN : 0));
  return method_of(work, all, std::move(index));
}

std::optional<measure> measure_of(const job& work) {
  constexpr stage_set works_with{stage::scale, stage::mask,    stage::allow,     stage::band,
                                 stage::score, stage::weights, stage::threshold, stage::drop_zeros,
                                 stage::top_k, stage::unshared};
  const epilogue& stages = work.stages;
  const stage_set active = stages.active;
  const double alpha = work.prob.options.alpha.value().real();
  // A triangle's bar would come too late for half of the rows.
  if (!active.has(stage::top_k) || !active.within(works_with) || !stages.top_k.order.prefers_larger() ||
      stages.band.triangle != triangle_kind::both ||
      work.prob.options.semiring != semiring_kind::plus_times || !is_real(work.sum_type) ||
      work.prepared.b.labels.count > 0 || !(alpha >= 1 / max_product_scale && alpha <= max_product_scale)) {
    return std::nullopt;
  }
  if (!active.has(stage::score)) return measure::sum;
  if (!stages.score.follows_formula()) return std::nullopt;
  if (stages.score.kind == score_kind::cosine) return measure::cosine_score;
  if (stages.score.kind == score_kind::jaccard && stages.weights.columns.data == nullptr)
    return measure::tversky_score;
  return std::nullopt;
}

/// Whether the queries' values allow the bounds, and most products are positive.
bool suits_queries(const job& work, const value_survey& queries, const value_survey& points) {
  constexpr double min_positive_share = 0.4;
  const auto negative = [](const value_survey& found) {
    return static_cast<double>(found.not_positive) / static_cast<double>(found.count);
  };
  const double positive =
      (negative(queries) * negative(points)) + ((1 - negative(queries)) * (1 - negative(points)));
  if (positive < min_positive_share && !work.prob.within.always_searches) return false;
  if (work.stages.weights.rows.data == nullptr) return true;
  const value_survey scales = with_search(
      work.exec, [&](auto run) { return run.survey_scales(work.prepared.a.csr, work.stages.weights.rows); });
  return scales.not_positive == 0 && is_within(scales, max_product_scale);
}

/// The most that making an index of B holds.
std::size_t index_bytes(const any_executor& exec, const any_csr_view& b) {
  any_csr_view points = b;
  std::swap(points.rows, points.cols);
  points.column_type = sparse::column_type_for(points.cols);
  const std::int64_t segments = std::min(b.nnz, b.rows * detail::divide_up(b.cols, max_tile_cells(exec) / 2));
  const std::size_t posting_bytes =
      sizeof(std::int32_t) + 1 + (cells_per_dense_posting(exec) * sizeof(std::int16_t));
  return (2 * bytes_of(points)) + bytes_of(b) +
         std::max(transpose_scratch_bytes(exec, b), transpose_scratch_bytes(exec, points)) +
         (b.nnz * posting_bytes) + (segments * sizeof(segment)) +
         bytes_of_numbers((2 * b.rows) + (16 * b.cols));
}

/// A `prepared_matrix` gets its index once the calls that went without would together have repaid it.
bool pays(job& work, const index_recipe& recipe) {
  const detail::matrix_cache* cache = cache_for(work, recipe);
  const unsigned key = cache_key(work, recipe);
  if (const auto known = cache != nullptr ? cache->find<surveyed_index>(key) : nullptr)
    return costs_of(work, known->typical_length).saving() > 0;
  const search_costs hoped = costs_of(work);
  if (hoped.saving() <= (cache != nullptr ? 0 : hoped.indexing) ||
      (cache != nullptr && !cache->would_have_paid(key, hoped.saving(), hoped.indexing)))
    return false;
  const auto length = if_it_fits([&] {
    return with_search(work.exec, [&](auto run) { return run.typical_length(work.prepared.b.csr); });
  });
  return length && costs_of(work, *length).saving() > (cache != nullptr ? 0 : hoped.indexing);
}

std::optional<method> offer_top_k(job& work) {
  const std::optional<measure> kind = measure_of(work);
  const bool is_forced = work.prob.within.always_searches;
  if (!kind || (!is_forced && !may_pay(work))) return std::nullopt;
  const any_csr_view& a = work.prepared.a.csr;
  const index_recipe recipe = recipe_for(work, *kind);
  if (!is_forced && !pays(work, recipe)) return std::nullopt;
  const std::int64_t longest = sparse::longest_row(work.exec, a);
  if (longest > max_product_query_entries) return std::nullopt;
  const std::size_t bytes =
      (cache_for(work, recipe) == nullptr ? index_bytes(work.exec, work.prepared.b.csr) : 0) +
      work.min_window_bytes +
      (work.exec.cpu() != nullptr
           ? thread_count(*work.exec.cpu()) * thread_bytes(longest, work.stages.top_k.k)
           : 0);
  work.memory.grow_to(2 * bytes);
  if (bytes > work.memory.room()) return std::nullopt;

  const value_survey queries = with_search(work.exec, [&](auto run) { return run.survey_values(a); });
  if (!is_within(queries, max_product_value)) return std::nullopt;
  auto index = if_it_fits([&] { return index_for(work.exec, work, recipe); }).value_or(nullptr);
  if (!index || !index->is_usable || !suits_queries(work, queries, index->values)) return std::nullopt;
  request all = request_for(work, *kind, *index);
  all.are_values_positive = queries.not_positive + index->values.not_positive == 0;
  return method_of(work, all, std::move(index));
}

}  // namespace
}  // namespace search

std::optional<method> offer_distances(job& work) {
  if (!work.stages.active.has(stage::distance)) return std::nullopt;
  return search::offer_distances(work, *work.prob.within.distance);
}

std::optional<method> offer_search(job& work) { return search::offer_top_k(work); }

double share_left_by_search(job& work) {
  if (!search::measure_of(work) || !search::may_pay(work)) return 1;
  const search::search_costs costs = search::costs_of(work);
  const double indexing = work.prepared.b.cache != nullptr ? 0 : costs.indexing;
  if (costs.saving() <= indexing) return 1;
  // Full rows come of a few frequent terms, which a threshold lets a search skip too.
  constexpr double share_beside_full_rows = 0.1;
  const double products = work.profile().products_in(work.all_rows());
  const bool has_full_rows =
      products >= static_cast<double>(work.all_rows().size()) * static_cast<double>(work.prob.c.csr.cols);
  const double searching = costs.searching * (has_full_rows ? share_beside_full_rows : 1);
  return (searching + indexing) / (products * search::step_costs_of(work).formed.sparse_product);
}

}  // namespace rowmill::spgemm
