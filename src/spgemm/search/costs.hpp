// Whether a search beats forming a product's rows. Costs are nanoseconds of one core, or of a whole GPU, as
// measured on text, names and ratings. They only steer.
#pragma once

#include <algorithm>
#include <cmath>

#include "spgemm/job.hpp"
#include "spgemm/search/index.hpp"

namespace rowmill::spgemm::search {

/// A cost that is either so much for each scalar product or, where rows are full, less for each and some for
/// each cell.
struct sum_cost {
  double sparse_product;
  double dense_product;
  double cell;

  [[nodiscard]] double of(double products, double cells) const {
    return std::min(sparse_product * products, (dense_product * products) + (cell * cells));
  }
};

struct step_costs {
  sum_cost formed;  ///< The other methods'.
  sum_cost fused;   ///< That of `offer_largest`.
  double score;     ///< A factor on both.

  sum_cost postings;
  double start;
  double indexed_entry;  ///< For each entry, row and column of B.
  double scanned_cell;
  double query;
  double tile;            ///< For each query,
  double tile_term;       ///< and for each of its entries.
  double verified_pair;   ///< For each of the k places,
  double verified_entry;  ///< and for each entry of a point.
};

inline constexpr step_costs cpu_costs{.formed = {3, 0.9, 0.9},
                                      .fused = {3, 0.45, 0.12},
                                      .score = 1.3,
                                      .postings = {0.6, 0.05, 0.25},
                                      .start = 10'000,
                                      .indexed_entry = 40,
                                      .scanned_cell = 0.02,
                                      .query = 1500,
                                      .tile = 100,
                                      .tile_term = 15,
                                      .verified_pair = 220,
                                      .verified_entry = 2};
inline constexpr step_costs gpu_costs{.formed = {0.018, 0.0018, 0.018},
                                      .fused = {0.011, 0.0015, 0.012},
                                      .score = 1.4,
                                      .postings = {0.003, 0.0025, 0.0005},
                                      .start = 500'000,
                                      .indexed_entry = 0.5,
                                      .scanned_cell = 0,
                                      .query = 70,
                                      .tile = 8,
                                      .tile_term = 0.05,
                                      .verified_pair = 6,
                                      .verified_entry = 0.04};

inline const step_costs& step_costs_of(const job& work) {
  return work.exec.cpu() != nullptr ? cpu_costs : gpu_costs;
}

/// From sizes alone.
inline bool may_pay(const job& work) {
  const step_costs& each = step_costs_of(work);
  return work.prepared.max_products() * each.formed.sparse_product >
         each.start + (each.query * static_cast<double>(work.prepared.a.csr.rows));
}

struct search_costs {
  double otherwise = 0;
  double searching = 0;  ///< Once there is an index.
  double indexing = 0;

  [[nodiscard]] double saving() const { return otherwise - searching; }
};

/// The points that are verified have `point_entries` each, or B's mean if that is 0.
inline search_costs costs_of(job& work, double point_entries = 0) {
  constexpr std::int64_t max_fused_k = 32;
  constexpr double fused_cells_per_product = 8;
  const step_costs& each = step_costs_of(work);
  const any_csr_view& a = work.prepared.a.csr;
  const any_csr_view& b = work.prepared.b.csr;
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  const std::int64_t k = work.stages.active.has(stage::top_k) ? std::min(work.stages.top_k.k, b.cols) : 1;
  const double products = work.profile().products_in(work.all_rows());
  const double cells = real(a.rows) * real(b.cols);
  const bool fuses = k <= max_fused_k && products * fused_cells_per_product >= cells &&
                     !work.stages.active.has(stage::weights);
  const double tiles = std::ceil(real(b.cols) / max_tile_cells(work.exec));
  // A threshold is a bar from the first tile on, which lets more terms be skipped.
  const double read_share =
      work.stages.active.has(stage::threshold) && work.stages.threshold.real > 0 ? 0.6 : 1;
  // A short query is looked up in a long point.
  const double verified = std::min(std::max(point_entries, real(b.nnz) / real(b.cols)),
                                   max_scanned_skew * real(a.nnz) / real(a.rows));
  return {(fuses ? each.fused : each.formed).of(products, cells) *
              (work.stages.active.has(stage::score) ? each.score : 1),
          each.start + (read_share * each.postings.of(products, cells)) +
              std::min(each.scanned_cell * cells, products) + (each.query * real(a.rows)) +
              (tiles * ((each.tile * real(a.rows)) + (each.tile_term * real(a.nnz)))) +
              (real(a.rows) * real(k) * (each.verified_pair + (each.verified_entry * verified))),
          each.indexed_entry * real(b.nnz + b.rows + b.cols)};
}

}  // namespace rowmill::spgemm::search
