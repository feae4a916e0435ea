// Lets a threshold save work. It finds the few pairs that bounds.hpp cannot rule out, and those are then
// summed as under a mask, so the result has the same bits. Where that would not pay, it says so, and early.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "spgemm/job.hpp"
#include "spgemm/pruning/kernels.hpp"

namespace rowmill::spgemm::pruning {

/// A summary of B's columns, with its arrays.
struct sketched_columns {
  column_summary summary{};
  buffer scales{};
  buffer sketches{};
};

/// Some rows of the product.
struct searched_rows {
  std::int64_t count = 0;

  /// A sorted graph in the numbering of the prepared B. It has only entries of the product, and all that can
  /// pass. There is none if the rows are sooner formed whole.
  std::optional<any_csr> pairs{};
};

class pair_finder {
 public:
  /// None if the options or the values allow no bound, or if it would not pay or not fit. It borrows the job,
  /// and holds at most `bytes` while it searches. It must beat a `rival` that costs that share of the plain
  /// way.
  static std::optional<pair_finder> make(job& work, std::size_t bytes, double rival = 1);

  /// Takes at least the first of the rows, so that there are at most `max_pairs`.
  searched_rows find(index_range offered, std::int64_t max_pairs);

 private:
  pair_finder(job& work, const search& all) : work_{&work}, all_{all} {}

  /// Returns how many pairs it listed for these rows, or would have; -1 if they are not worth it.
  std::int64_t search_rows(std::int64_t first_row, std::int64_t room, searched_rows& rows) const;

  job* work_;
  search all_;
  std::shared_ptr<const sketched_columns> columns_;
  std::size_t search_bytes_ = 0;  ///< For a search's rows, and as much again for its pairs.
  double pairs_per_row_ = 0;      ///< In the latest search.
};

}  // namespace rowmill::spgemm::pruning
