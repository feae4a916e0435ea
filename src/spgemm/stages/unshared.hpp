// The pairs that share no position, which are outside the product's pattern but have a score all the same: 0,
// or under Pearson's minus the product of the two lines' tilts. So each row meets the columns in one of two
// orders from its best such pair to its worst, and stops at the first that cannot be kept.
#pragma once

#include <rowmill/parallel/range.hpp>

#include <cmath>
#include <cstdint>

#include "spgemm/stages/kernels.hpp"

namespace rowmill::spgemm {

struct unshared_walk {
  window_rows rows;
  epilogue stages;
  sparse::sorted_rows by_tilt;
  sparse::sorted_rows by_index;
  stage_set judges;    ///< The filters that a pair must pass here.
  std::int64_t quota;  ///< So many of a row's best pairs are enough.
  bool selects;        ///< The row's entries are its best already, and a pair must beat the worst.
  bool keeps_zeros;    ///< An exact 0 may change what else is kept.
  bool drops_sums;     ///< A filter may have dropped a shared pair for its value.

  unshared_walk(const window_rows& own, const epilogue& all, const column_groups& groups)
      : rows{own}, stages{all}, by_tilt{groups.by_tilt}, by_index{groups.by_index} {
    const stage_set active = all.active;
    // A row's measure takes in pairs that the threshold will drop.
    const bool is_relative = active.has(stage::relative);
    judges = active & (is_relative ? position_stages : filter_stages - mapping_filters);
    selects = active.has(stage::top_k) && !is_relative;
    keeps_zeros = is_relative || selects;
    drops_sums = judges.has_any(value_stages - stage::top_k);
    quota = active.has(stage::top_k) ? all.top_k.k : INT64_MAX;
    if (is_relative && all.score.kind != score_kind::pearson) quota = active.has(stage::top_k) ? quota : 1;
    if (is_relative && all.score.kind == score_kind::pearson &&
        (all.threshold.relative_to == measure_kind::sum || !all.top_k.order.prefers_larger())) {
      quota = INT64_MAX;
    }
  }

  /// Calls `emit(column, score)` for the pairs of one of the window's rows that may be kept, and perhaps
  /// more.
  template <class Emit>
  ROWMILL_FUNCTION void operator()(std::int64_t own_row, Emit emit) const {
    const score_stage& score = stages.score;
    const rank_order order = stages.top_k.order;
    const std::int64_t row = rows.rows.first + own_row;
    if (score.rows.squares[row] == 0) return;
    const index_range own{rows.offsets[own_row], rows.offsets[own_row + 1]};
    const bool is_full = selects && own.size() == quota;
    // A row that has lost no entry knows its shared pairs, at far less cost than the operands.
    const auto is_shared = [&](std::int64_t column, std::int64_t line) {
      if (is_full || drops_sums) return score.share(row, column, line);
      const std::int64_t place = sparse::partition_point(
          own.first, own.end, [&](std::int64_t at) { return rows.columns()[at] < column; });
      return place < own.end && rows.columns()[place] == column;
    };
    const auto offer = [&](std::int64_t column, std::int64_t line, double value) {
      const bool is_taken = stages.keeps(judges, row, column, value) && !is_shared(column, line);
      if (is_taken) emit(column, value);
      return is_taken;
    };
    if (stages.active.has(stage::mask) && !stages.mask.complement) return offer_masked(row, offer);

    const std::int64_t worst = worst_key(own_row);
    std::int64_t bar = is_full ? worst : nan_key;
    const double tilt =
        score.kind == score_kind::pearson && score.rows.squares[row] > 0 ? score.rows.tilts[row] : 0;
    const sparse::sorted_rows& groups = tilt != 0 ? by_tilt : by_index;
    const auto squares_of = [&](std::int64_t group) {
      return score.columns.squares[groups.columns[groups.bounds[group]]];
    };
    const std::int64_t defined = groups.bounds.rows - (squares_of(groups.bounds.rows - 1) == 0 ? 1 : 0);
    const std::int64_t finite = defined - (defined > 0 && std::isnan(squares_of(defined - 1)) ? 1 : 0);
    const bool falls = (tilt < 0) == order.prefers_larger();

    for (std::int64_t step = 0, taken = 0; step < defined; ++step) {
      const std::int64_t group = falls && step < finite ? finite - 1 - step : step;
      double value = score.unshared(row, groups.columns[groups.bounds[group]]);
      if (order.key(value) < bar) return;
      if (judges.has(stage::threshold) && !stages.threshold.for_row<double>(row)(0, value)) {
        if (order.prefers_larger()) return;
        continue;
      }
      const bool pushes_nothing_out =
          selects && !score.is_panel && step + 1 == defined && worst > order.key(value);
      if (value == 0 && (!keeps_zeros || pushes_nothing_out || judges.has(stage::drop_zeros))) continue;
      std::int64_t in_group = 0;
      for (std::int64_t at = groups.bounds[group]; at < groups.bounds[group + 1] && in_group < quota; ++at)
        in_group += offer(score.labels[groups.columns[at]], groups.columns[at], value) ? 1 : 0;
      if (value != 0 || !stages.active.has(stage::drop_zeros)) taken += in_group;
      if (taken >= quota) bar = order.key(value);
    }
  }

 private:
  template <class Offer>
  ROWMILL_FUNCTION void offer_masked(std::int64_t row, Offer offer) const {
    const sparse::sorted_rows& mask = stages.mask.mask;
    for (std::int64_t entry = mask.bounds[row]; entry < mask.bounds[row + 1]; ++entry) {
      const std::int64_t line = stages.score.labels.find(mask.columns[entry]);
      if (!stages.score.is_defined(row, line)) continue;
      const double value = stages.score.unshared(row, line);
      if (value != 0 || keeps_zeros) offer(mask.columns[entry], line, value);
    }
  }

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t worst_key(std::int64_t own_row) const {
    std::int64_t worst = INT64_MAX;
    for (std::int64_t entry = rows.offsets[own_row]; selects && entry < rows.offsets[own_row + 1]; ++entry) {
      const std::int64_t key = stages.top_k.order.key(static_cast<const double*>(rows.arrays.values)[entry]);
      worst = key < worst ? key : worst;
    }
    return worst;
  }
};

/// Counts each row's pairs or, once there is room for them, writes them.
struct unshared_lister {
  unshared_walk walk;
  std::int64_t* offsets;
  sparse::entry_writer out;

  ROWMILL_FUNCTION void operator()(std::int64_t row) const {
    const bool writes = out.columns != nullptr;
    if (writes && offsets[row] == offsets[row + 1]) return;
    std::int64_t next = writes ? offsets[row] : 0;
    walk(row, [&](std::int64_t column, double score) {
      if (writes) {
        out.set_column(next, column);
        static_cast<double*>(out.values)[next] = score;
      }
      ++next;
    });
    if (!writes) offsets[row] = next;
  }
};

template <class Executor>
void stage_kernels<Executor>::list_unshared(const window_rows& rows, const epilogue& stages,
                                            const column_groups& groups, const any_csr_arrays& pairs) const {
  parallel_for(range_policy{exec, rows.rows.size()}.set_schedule(schedule::dynamic),
               unshared_lister{{rows, stages, groups}, offsets_of(pairs), sparse::entries_of(pairs)});
}

}  // namespace rowmill::spgemm
