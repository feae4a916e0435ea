// The calls for neighbours: each poses queries·dataᵀ with a distance in place of each sum.
#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/neighbours.hpp>

#include <cmath>
#include <utility>

#include "sparse/operand.hpp"
#include "spgemm/calls/product.hpp"
#include "spgemm/search/kernels.hpp"
#include "spgemm/tiles/offload.hpp"

namespace rowmill {

void spgemm::require_points(const any_csr_view& queries, const any_csr_view& data, bool transpose_queries,
                            bool transpose_data) {
  for (const type_id type : {queries.value_type, data.value_type}) {
    if (spgemm::is_real(type)) continue;
    detail::fail(error_kind::invalid_type, "distances need f32 or f64 values, not ", name_of(type));
  }
  const std::int64_t given = transpose_queries ? queries.rows : queries.cols;
  const std::int64_t expected = transpose_data ? data.rows : data.cols;
  if (given != expected)
    detail::fail(error_kind::invalid_argument, "the queries have ", given, " features, but the data has ",
                 expected);
}

namespace {

template <class Executor, class Use>
auto solve_distances(const Executor& exec, const optional_csr_view& queries, const any_csr_view& data,
                     std::optional<std::int64_t> k, double radius, const neighbour_options& options,
                     Use use) {
  if (static_cast<std::size_t>(options.metric) >= choices_of<metric_kind>.size())
    detail::fail(error_kind::invalid_argument, "there is no metric number ",
                 static_cast<int>(options.metric));
  if (k && *k < 1) detail::fail(error_kind::invalid_argument, "k must be at least 1, not ", *k);
  if (!(radius >= 0))
    detail::fail(error_kind::invalid_argument, "the radius must be at least 0, not ",
                 sparse::describe({.real = radius}));
  const multiply_options product{.transpose_a = queries ? options.transpose_queries : options.transpose_data,
                                 .transpose_b = !options.transpose_data,
                                 .drop_diagonal = !queries,
                                 .top_k = k,
                                 .progress = options.progress,
                                 .repeats = options.repeats,
                                 .smallest = k.has_value(),
                                 .allow = options.allow};
  const any_csr_view& asked = queries ? *queries : data;
  spgemm::require_points(asked, data, product.transpose_a, options.transpose_data);
  return spgemm::solve(exec, {asked, data}, product, spgemm::goal::result, use,
                       {.distance = {{options.metric, radius}}});
}

void require_enough_points(const spgemm::problem& prob, std::int64_t k) {
  const optional_vector_view& allow = prob.options.allow;
  const std::int64_t points =
      !allow ? prob.c.csr.cols : spgemm::with_kernels<spgemm::search::kernels>(prob.exec, [&](auto run) {
        return run.count_allowed(static_cast<const std::uint8_t*>(allow.data), allow.size);
      });
  const bool excludes_itself = prob.options.drop_diagonal;
  if (k <= points - (excludes_itself ? 1 : 0)) return;
  detail::fail(error_kind::invalid_argument, "k is ", k, ", but the data has only ", points,
               allow ? " allowed" : "", points == 1 ? " point" : " points",
               excludes_itself ? ", and none is its own neighbour" : "");
}

}  // namespace

any_top_k_result nearest(const any_executor& exec, const optional_csr_view& queries, const any_csr_view& data,
                         std::int64_t k, const neighbour_options& options) {
  return solve_distances(exec, queries, data, k, HUGE_VAL, options, [&](const spgemm::problem& prob) {
    require_enough_points(prob, k);
    return rank(prob, k);
  });
}

any_csr within(const any_executor& exec, const optional_csr_view& queries, const any_csr_view& data,
               double radius, const neighbour_options& options) {
  return solve_distances(exec, queries, data, std::nullopt, radius, options,
                         [](const spgemm::problem& prob) { return any_csr{form(prob), structure::sorted}; });
}

any_top_k_result nearest(const offload_executor& exec, const optional_csr_view& queries,
                         const any_csr_view& data, std::int64_t k, const neighbour_options& options) {
  return solve_distances(exec, queries, data, k, HUGE_VAL, options, [&](const spgemm::problem& prob) {
    require_enough_points(prob, k);
    return rank(exec, prob, k);
  });
}

any_csr within(const offload_executor& exec, const optional_csr_view& queries, const any_csr_view& data,
               double radius, const neighbour_options& options) {
  return solve_distances(
      exec, queries, data, std::nullopt, radius, options,
      [&](const spgemm::problem& prob) { return any_csr{form(exec, prob), structure::sorted}; });
}

}  // namespace rowmill
