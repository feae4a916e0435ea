// One row of a masked product. Each entry of A meets the mask's row with a row of B, from the shorter side:
// B's columns are looked up in a table of the mask's, or the mask's columns are searched for in B's row.
#pragma once

#include <cstdint>
#include <span>

#include "spgemm/cpu/sums.hpp"

namespace rowmill::spgemm::cpu {

/// The scratch of one thread.
struct mask_workspace {
  match* matches = nullptr;  ///< Room for `tuning::batch_matches`.

  /// At a column's low bits, 1 more than the slot of a mask entry with those bits. All 0 between rows.
  std::uint32_t* table = nullptr;
  std::uint32_t low_bits = 0;
};

/// Some neighbouring entries of one of the mask's rows, at least one, and where their results go.
struct masked_row {
  std::int64_t row = 0;
  std::span<const std::int32_t> columns;
  void* sums = nullptr;             ///< Or null.
  std::uint8_t* reached = nullptr;  ///< Or null.
};

struct masked_pass {
  window_patterns window;
  window_values values;
  sum_leaves leaves;
};

/// Whether `count_masked_row` can stand in: the terms need only be counted, and no columns share a place.
bool can_count(const window_patterns& window, std::uint32_t low_bits);

/// It uses the table for a counter at each column, which may hold anything between rows.
void count_masked_row(const masked_pass& pass, const mask_workspace& space, const masked_row& row);

void sum_masked_row(const masked_pass& pass, const mask_workspace& space, const masked_row& row);

}  // namespace rowmill::spgemm::cpu
