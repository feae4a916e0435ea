// Puts one row through the stages while it is in the cache: a tight loop for each filter, and then top-k.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "sparse/kernels/addend.hpp"
#include "spgemm/cpu/select_best.hpp"
#include "spgemm/stages/epilogue.hpp"

namespace rowmill::spgemm::cpu {

template <class Value, class Index>
struct row_entries {
  Index* columns = nullptr;
  Value* values = nullptr;
  std::int64_t count = 0;

  [[nodiscard]] row_entries after(std::int64_t entries) const {
    return {columns + entries, values + entries, 0};
  }

  /// Appends some entries, which may lie further on in the same arrays.
  void append(const row_entries& from, index_range some) {
    if (columns + count != from.columns + some.first) {
      std::memmove(columns + count, from.columns + some.first, some.size() * sizeof(Index));
      std::memmove(values + count, from.values + some.first, some.size() * sizeof(Value));
    }
    count += some.size();
  }

  /// The first entry from `first` on whose column is not below this one.
  [[nodiscard]] std::int64_t find(std::int64_t first, std::int64_t column) const {
    return std::lower_bound(columns + first, columns + count, column) - columns;
  }
};

/// Replaces a row's sums by their scores, by vectors. The lines are plain.
void score_by_vectors(const score_stage& score, vector_level level, std::int64_t row,
                      const std::int32_t* lines, double* sums, std::int64_t count);

/// One thread's. Stages may be any `filter_stages`, `add` and `relative`.
template <class Value, class Index>
class row_filter {
  using entries = row_entries<Value, Index>;

 public:
  row_filter(const epilogue& stages, vector_level level, selection_scratch scratch)
      : stages_{stages},
        level_{level},
        scratch_{scratch},
        k_{stages.active.has(stage::top_k) ? stages.top_k.k : INT64_MAX} {
    if (stages.active.has(stage::relative)) stages_.threshold.row_bounds = &bound_;
  }
  row_filter(const row_filter&) = delete;
  row_filter& operator=(const row_filter&) = delete;

  /// Writes what stays of a row to `out`, and returns how many entries that is. `out` has room for all of the
  /// row and its part of D. Without D it may lie before the row in the same arrays. The row itself is spoilt.
  [[gnu::always_inline]] std::int64_t apply(std::int64_t row, entries given, entries out) {
    // What top-k follows is best left where it is.
    const auto filter = [&](stage_set some) __attribute__((always_inline)) {
      stages_.for_each_filter(some, [&](const auto& stage) __attribute__((always_inline)) {
        given = keep_if(stage, row, given, given.count > k_ ? given.after(0) : out);
      });
    };
    stage_set left = stages_.active;
    if (left.has_any({stage::add, stage::relative})) [[unlikely]]
      left = apply_leading(row, given, out);
    filter(left);
    if constexpr (is_ordered<Value>) {
      while (given.count > k_)
        given = best_of_runs(given, given.count > scratch_.capacity ? given.after(0) : out);
    }
    out.append(given, {0, given.count});
    return given.count;
  }

 private:
  /// Up to D and the row's measure. It returns the stages that are left.
  stage_set apply_leading(std::int64_t row, entries& given, entries out) {
    stage_set left = stages_.active;
    const auto filter_before = [&](stage next) {
      stages_.for_each_filter(left.before(next),
                              [&](const auto& stage) { given = keep_if(stage, row, given, given.after(0)); });
      left = left - left.before(next);
    };
    if (left.has(stage::add)) {
      if (left.has(stage::scale)) filter_before(stage::add);
      given = merged(row, given, out);
    }
    if (left.has(stage::relative)) {
      filter_before(stage::relative);
      bound_ = stages_.threshold.bound_of(given.values, given.count);
      stages_.threshold.first_row = row;
    }
    return left;
  }

  template <class Filter>
  [[gnu::always_inline]] entries keep_if(const Filter& stage, std::int64_t row, entries from,
                                         entries to) const {
    if constexpr (std::is_same_v<Filter, score_stage> &&
                  std::is_same_v<entries, row_entries<double, std::int32_t>>) {
      if (stage.is_plain()) {
        if (from.count >= tuning::min_vector_scored_entries) {
          score_by_vectors(stage, level_, row, from.columns, from.values, from.count);
          return from;
        }
        stage.with_kind([&](auto kind) {
          const double squares = stage.rows.squares[row];
          const double sum = stage.sum_of_row(row);
          for (std::int64_t at = 0; at < from.count; ++at) {
            const double score =
                stage.template formula<kind()>(from.values[at], squares, sum, from.columns[at]);
            from.values[at] = stage.settle(score, row, from.columns[at]);
          }
        });
        return from;
      }
    }
    auto keeps = stage.template for_row<Value>(row);
    if constexpr (std::is_same_v<Filter, mask_stage>) {
      if (stage.complement && (keeps.end - keeps.entry + 1) * tuning::min_moved_run_entries <= from.count)
        return without(from, to, {keeps.entry, keeps.end}, keeps.columns);
      if (keeps.end - keeps.entry <= max_merged_mask_ratio * from.count)
        return merged_with_mask(from, to, {keeps.entry, keeps.end}, keeps.columns, stage.complement);
    } else if constexpr (std::is_same_v<Filter, band_stage>) {
      if (stage.triangle == triangle_kind::both && from.count >= tuning::min_moved_run_entries)
        return without(from, to, {0, 1}, {&keeps.dropped});
    }
    for (std::int64_t at = 0; at < from.count; ++at) {
      const Index column = from.columns[at];
      Value value = from.values[at];
      const bool is_kept = keeps(column, value);
      to.columns[to.count] = column;
      to.values[to.count] = value;
      to.count += is_kept ? 1 : 0;
    }
    return to;
  }

  /// A mask's row with more entries than so many for each of the row's is searched, not walked.
  static constexpr std::int64_t max_merged_mask_ratio = 4;

  /// Walks both rows with no branch, since which is ahead is as good as random.
  static entries merged_with_mask(entries from, entries to, index_range mask, sparse::index_reader columns,
                                  bool complement) {
    std::int64_t at = 0;
    while (at < from.count && mask.first < mask.end) {
      const Index column = from.columns[at];
      const std::int64_t listed = columns[mask.first];
      to.values[to.count] = from.values[at];
      to.columns[to.count] = column;
      to.count += static_cast<std::int64_t>(complement ? column < listed : column == listed);
      at += static_cast<std::int64_t>(column <= listed);
      mask.first += static_cast<std::int64_t>(listed <= column);
    }
    if (complement) to.append(from, {at, from.count});
    return to;
  }

  /// Moves the runs of entries between a few columns.
  static entries without(entries from, entries to, index_range dropped, sparse::index_reader columns) {
    std::int64_t at = 0;
    for (std::int64_t entry = dropped.first; entry < dropped.end; ++entry) {
      const std::int64_t place = from.find(at, columns[entry]);
      const bool is_there = place < from.count && from.columns[place] == columns[entry];
      to.append(from, {at, place});
      at = place + (is_there ? 1 : 0);
    }
    to.append(from, {at, from.count});
    return to;
  }

  entries merged(std::int64_t row, entries sums, entries to) const {
    const sparse::sorted_rows d{stages_.add.d};
    const auto* addend = static_cast<const Value*>(stages_.add.d.values);
    const sparse::typed_factor<Value> beta =
        addend != nullptr ? stages_.add.beta.as<Value>() : sparse::typed_factor<Value>{{}, false, true};
    const index_range added{d.bounds[row], d.bounds[row + 1]};
    const bool moves_runs = (added.size() + 1) * tuning::min_moved_run_entries <= sums.count;
    std::int64_t at = 0;
    const auto copy_below = [&](std::int64_t column) {
      if (const std::int64_t first = at; moves_runs)
        return to.append(sums, {first, at = sums.find(first, column)});
      for (; at < sums.count && sums.columns[at] < column; ++at, ++to.count) {
        to.columns[to.count] = sums.columns[at];
        to.values[to.count] = sums.values[at];
      }
    };
    for (std::int64_t entry = added.first; entry < added.end; ++entry) {
      const std::int64_t column = d.columns[entry];
      copy_below(column);
      const bool is_there = at < sums.count && sums.columns[at] == column;
      to.columns[to.count] = static_cast<Index>(column);
      to.values[to.count++] = sparse::with_addend<Value>(is_there ? sums.values + at++ : nullptr, beta,
                                                         addend, entry, stages_.add.addition);
    }
    copy_below(INT64_MAX);
    return to;
  }

  /// The best k of each run that the scratch has room for.
  entries best_of_runs(entries row, entries to) const {
    for (std::int64_t first = 0; first < row.count; first += scratch_.capacity) {
      const std::int64_t count = std::min(scratch_.capacity, row.count - first);
      if (count <= k_) {
        to.append(row, {first, row.count});
        break;
      }
      for (const std::int32_t at : select_best<Value>({row.values + first, static_cast<std::size_t>(count)},
                                                      stages_.top_k, level_, scratch_)) {
        to.columns[to.count] = row.columns[first + at];
        to.values[to.count++] = row.values[first + at];
      }
    }
    return to;
  }

  epilogue stages_;
  vector_level level_;
  selection_scratch scratch_;
  std::int64_t k_;
  double bound_ = 0;
};

}  // namespace rowmill::spgemm::cpu
