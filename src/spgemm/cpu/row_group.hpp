// A few neighbouring rows of A, merged. Where they name the same rows of B, as those of a mesh or a band do,
// each such row is then read once for all of them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "spgemm/cpu/segments.hpp"
#include "spgemm/cpu/tuning.hpp"

namespace rowmill::spgemm::cpu {

inline constexpr int group_rows = 8;

/// One thread's scratch. All but the sums have a fixed size.
struct row_group {
  /// A row of B, and a bit for each of the group's rows that names it.
  struct step {
    std::int64_t b_row;
    unsigned owners;
  };

  std::int64_t count = 0;
  column_range span;
  step steps[tuning::max_group_steps];
  std::int32_t entries[tuning::max_group_steps][group_rows];  ///< For each step, from the group's first in A.

  /// Merges the rows from one on, each in its stored order. Returns whether each product of the steps stands
  /// for `min_sharing` of the rows' own.
  bool merge(const window_patterns& window, std::int64_t row, double min_sharing);
};

/// What a thread needs to multiply groups whose columns span at most `columns`.
struct lane_space {
  std::int64_t columns = 0;
  double min_sharing = 0;
  row_group* group = nullptr;
  std::uint64_t* words =
      nullptr;           ///< `group_rows` for each word of the span. Between groups, they are all zero,
  void* sums = nullptr;  ///< as are these, for each column.
  std::int64_t cleared_columns = 0;

  [[nodiscard]] std::size_t bytes(type_id value_type) const;

  /// In so many bytes.
  void lay_out(void* memory);
};

/// From a sample of groups; with no columns if too few would pay.
lane_space plan_lanes(const window_patterns& window, vector_level level, row_group& scratch);

}  // namespace rowmill::spgemm::cpu
