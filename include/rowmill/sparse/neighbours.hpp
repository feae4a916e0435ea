// Exact nearest neighbours of sparse points, which are the rows of matrices. See docs/guide/neighbours.md.
#pragma once

#include <rowmill/sparse/top_k.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <functional>

namespace rowmill {

/// The distances of `scipy.spatial.distance`. One that is not defined is 1, or 0 between equal points.
enum class metric_kind {
  euclidean,
  manhattan,
  cosine,
  correlation,
  jaccard,  ///< Takes every nonzero as true.
  dice,     ///< Likewise.
};

template <>
inline constexpr std::array<option_choice, 6> choices_of<metric_kind>{
    {{"euclidean"}, {"manhattan"}, {"cosine"}, {"correlation"}, {"jaccard"}, {"dice"}}};

struct neighbour_options {
  metric_kind metric = metric_kind::euclidean;

  /// The points are that matrix's columns. Without queries, `transpose_data` serves both sides.
  bool transpose_queries = false;
  bool transpose_data = false;

  /// A bool or a byte for each point of the data: only those that are not 0 can be neighbours.
  optional_vector_view allow{};

  repeats_kind repeats = repeats_kind::unspecified;

  /// As for `multiply`.
  std::function<bool(double)> progress{};
};

/// The k nearest points of `data` for each query, nearest first; a tie goes to the lower index. The result's
/// scores are the distances. With no `queries`, each point gets its neighbours among the others.
///
/// Values are finite, and float or double in both. It is an error if there are fewer than k points to choose
/// from. If `data` is a `prepared_matrix`, its index for each metric is built once.
[[nodiscard]] any_top_k_result nearest(const any_executor& exec, const optional_csr_view& queries,
                                       const any_csr_view& data, std::int64_t k,
                                       const neighbour_options& options = {});

/// A row for each query, with the distance of each point that is at most `radius` away. A distance of 0 is
/// stored. Beside float the radius is rounded to float, as the distances are.
[[nodiscard]] any_csr within(const any_executor& exec, const optional_csr_view& queries,
                             const any_csr_view& data, double radius, const neighbour_options& options = {});

template <executor Executor, csr_on<Executor> Data>
  requires std::floating_point<typename Data::value_type>
[[nodiscard]] auto nearest(const Executor& exec, const optional_csr_view& queries, const Data& data,
                           std::int64_t k, const neighbour_options& options = {}) {
  return top_k_result<typename Data::value_type, typename Executor::memory_space>{
      nearest(any_executor{exec}, queries, data.erased(), k, options)};
}

/// The queries have the data's type of columns.
template <executor Executor, csr_on<Executor> Data>
  requires std::floating_point<typename Data::value_type>
[[nodiscard]] auto within(const Executor& exec, const optional_csr_view& queries, const Data& data,
                          double radius, const neighbour_options& options = {}) {
  return csr_matrix_like<Data, typename Executor::memory_space>{
      within(any_executor{exec}, queries, data.erased(), radius, options)};
}

}  // namespace rowmill
