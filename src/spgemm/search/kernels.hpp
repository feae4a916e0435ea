// The kernels of a search. kernel_definitions.hpp writes the small ones once, for both executors.
#pragma once

#include <memory>

#include "spgemm/backend.hpp"
#include "spgemm/search/search.hpp"

namespace rowmill::spgemm::search {

template <class Executor>
struct kernels {
  const Executor& exec;

  [[nodiscard]] value_survey survey_values(const any_csr_view& matrix) const;

  /// Of the scales of the rows that have entries.
  [[nodiscard]] value_survey survey_scales(const any_csr_view& matrix, line_weights scales) const;

  [[nodiscard]] std::int64_t count_allowed(const std::uint8_t* flags, std::int64_t count) const;

  /// About how many entries the column of one of B's entries has. The best points of a product tend to be as
  /// long.
  [[nodiscard]] double typical_length(const any_csr_view& b) const;

  /// Fills an index from B and its transpose, which it borrows.
  void build(point_index& index, const any_csr_view& b, const any_csr_view& points,
             const index_recipe& recipe) const;

  void plan_queries(const request& all, query_plan* plans) const;

  /// Copies each row's results, from the second search if it had one, to arrays whose offsets are written.
  void pack(const request& all, const search_output& first, const search_output& second,
            const any_csr_arrays& rows) const;
};

extern template struct kernels<cpu_executor>;
extern template struct kernels<cuda_executor>;

/// What each of the CPU's threads holds for it.
std::size_t thread_bytes(std::int64_t longest_query, std::int64_t k);

inline constexpr std::int64_t max_gpu_sorted_k = 256;

/// Searches the request's rows. A row's best k are sorted by column, on a GPU up to that k. All else is in no
/// order.
void run(const cpu_executor& exec, const request& all, const window_patterns& window,
         const search_output& out);
void run(const cuda_executor& exec, const request& all, const window_patterns& window,
         const search_output& out);

}  // namespace rowmill::spgemm::search
