// The pairs whose sum is not positive, which no tile yields. A product has them only among its terms'
// postings. A distance has them wherever two lines share nothing: a query then meets the points from the
// nearest such to the farthest, in the order of their keys, and stops at the first that cannot be kept.
//
// A `Team` is one thread or one block, all of which calls these. It has `size` and `rank()`; the row's
// `bar()`, and its `worst()` result once it has k; and `offer(column, claim)`, which all call, with −1 for
// none.
#pragma once

#include "spgemm/search/search.hpp"

namespace rowmill::spgemm::search {

template <class Team>
ROWMILL_FUNCTION void offer_nonpositive_sums(const request& all, std::int64_t row, Team& team) {
  const index_range entries = all.entries_of(row);
  for (std::int64_t entry = entries.first; entry < entries.end && team.bar() <= 0; ++entry) {
    const index_range postings = all.terms[all.queries.columns[entry]];
    for (std::int64_t first = postings.first; first < postings.end; first += Team::size) {
      const std::int64_t own = first + team.rank();
      team.offer(own < postings.end ? all.terms.columns[own] : -1, {claim::nonpositive, entry});
    }
  }
}

/// A query with no angle or no set is at 0 from the points that equal it.
template <class Team>
ROWMILL_FUNCTION void offer_twins(const request& all, Team& team) {
  const index_view& index = all.index;
  for (std::int64_t first = 0; first < index.undefined_count && (team.worst().column < 0 || team.bar() < 0);
       first += Team::size) {
    const std::int64_t own = first + team.rank();
    team.offer(own < index.undefined_count ? index.undefined[own] : -1, {claim::twin});
  }
}

template <class Team>
ROWMILL_FUNCTION void offer_points_apart(const request& all, std::int64_t row, Team& team) {
  const index_view& index = all.index;
  const line_shape& query = all.plans[row].shape;
  const bool follows_keys = all.kind == measure::euclidean || all.kind == measure::manhattan ||
                            (all.kind == measure::correlation && query.key != 0);
  const bool falls = follows_keys && query.key < 0;
  const std::int64_t steps = follows_keys ? index.count : index.points.bounds.rows;
  const auto position_at = [&](std::int64_t step) { return falls ? steps - 1 - step : step; };
  const auto column_at = [&](std::int64_t step) {
    return follows_keys ? index.column_at(position_at(step)) : step;
  };

  std::int64_t batch = all.k + 1;
  for (std::int64_t step = 0; step < steps;) {
    if constexpr (Team::size == 1) {
      // A few at a time, since the walk may be about to end.
      constexpr std::int64_t max_passed = 64;
      const std::int64_t last = std::min(step + max_passed, steps - 1);
      while (step < last && !all.allows_column(row, column_at(step))) ++step;
    }
    const double key = follows_keys ? index.key_at(position_at(step)) : 0;
    const double merit = -distance_apart(all.kind, query, key);
    if (merit < team.bar()) return;
    // Among equal keys the columns rise, so one that loses a tie speaks for the rest.
    if (const result worst = team.worst();
        !falls && worst.column >= 0 && merit == worst.merit && column_at(step) > worst.column) {
      if (!follows_keys) return;
      step = sparse::partition_point(step, steps, [&](std::int64_t at) { return index.key_at(at) == key; });
      continue;
    }
    if (batch > Team::size) batch = Team::size;
    const std::int64_t own = step + team.rank();
    team.offer(team.rank() < batch && own < steps ? column_at(own) : -1, {claim::apart});
    step += batch;
    batch *= 2;
  }
}

template <class Team>
ROWMILL_FUNCTION void offer_leftovers(const request& all, std::int64_t row, Team& team) {
  if (!is_distance(all.kind)) {
    if (all.floor < 0 && !all.are_values_positive) offer_nonpositive_sums(all, row, team);
    return;
  }
  if (all.plans[row].shape.size == 0) offer_twins(all, team);
  offer_points_apart(all, row, team);
}

}  // namespace rowmill::spgemm::search
