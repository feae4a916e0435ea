// Whether a search beats forming a product's rows. All costs are in scalar products of the plain way, and
// only steer.
#pragma once

#include <algorithm>
#include <cmath>

#include "spgemm/job.hpp"
#include "spgemm/search/index.hpp"

namespace rowmill::spgemm::search {

struct step_costs {
  double start;
  double indexed_entry;  ///< For each entry, row and column of B.
  double posting;
  double cell;       ///< To scan it.
  double tile;       ///< For each query,
  double tile_term;  ///< and for each of its entries.
  double query;
  double verified_pair;   ///< For each of the k places,
  double verified_entry;  ///< and for each entry of a typical point.
};

inline constexpr step_costs cpu_costs{1 << 16, 24, 0.3, 0.03, 20, 4, 300, 120, 3};
inline constexpr step_costs gpu_costs{1 << 26, 40, 0.3, 0.03, 600, 4, 4000, 60, 2};

inline const step_costs& step_costs_of(const job& work) {
  return work.exec.cpu() != nullptr ? cpu_costs : gpu_costs;
}

/// From sizes alone.
inline bool may_pay(const job& work) {
  const step_costs& each = step_costs_of(work);
  return work.prepared.max_products() >
         each.start + (each.query * static_cast<double>(work.prepared.a.csr.rows));
}

struct search_costs {
  double saving = 0;  ///< Once there is an index.
  double index = 0;
  double postings = 0;

  [[nodiscard]] bool repays_own_index() const { return postings > 4 * index; }
};

inline search_costs costs_of(job& work) {
  const step_costs& each = step_costs_of(work);
  const any_csr_view& a = work.prepared.a.csr;
  const any_csr_view& b = work.prepared.b.csr;
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  const double products = work.profile().products_in(work.all_rows());
  const double tiles = std::ceil(real(b.cols) / max_tile_cells);
  const double places = real(a.rows) * real(std::min(work.stages.top_k.k, b.cols));
  const double searching =
      each.start + (each.posting * products) + std::min(each.cell * real(a.rows) * real(b.cols), products) +
      (tiles * ((each.tile * real(a.rows)) + (each.tile_term * real(a.nnz)))) + (each.query * real(a.rows)) +
      (places * (each.verified_pair + (each.verified_entry * real(b.nnz) / real(b.cols))));
  return {products - searching, each.indexed_entry * real(b.nnz + b.rows + b.cols), each.posting * products};
}

}  // namespace rowmill::spgemm::search
