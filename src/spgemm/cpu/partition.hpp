// Load balancing: splits a window into tasks of equal flops. A *cut* falls between two rows, or between two
// columns of a row that is heavier than a task: never between entries of A, which would change the order of a
// sum.
#pragma once

#include <cstdint>
#include <span>

#include "spgemm/backend.hpp"
#include "spgemm/cpu/threads.hpp"

namespace rowmill::spgemm::cpu {

/// A place in C. A task reaches from one cut to the next, in the order in which C is stored.
struct cut {
  std::int64_t row = 0;
  std::int64_t column = 0;
};

/// Rows of A, from `first_row` to the next block's.
struct row_block {
  std::int64_t first_row = 0;
  std::int64_t work = 0;
};

struct window_work {
  std::int64_t products = 0;
  std::int64_t total = 0;
  std::int64_t heaviest_block = 0;  ///< So no row has more products.
};

/// What the rows cost apart from their products.
inline std::int64_t overhead_of(const left_pattern& a, std::int64_t first_row, std::int64_t end_row) {
  return tuning::overhead_work * (a.offsets[end_row] - a.offsets[first_row] + end_row - first_row);
}

/// Divides the rows among all blocks but the last, which marks their end, and finds the work of each.
window_work weigh_blocks(const window_patterns& window, const team& threads, std::span<row_block> blocks);

/// Writes rising cuts, from the window's start to its end. Some tasks may be empty.
void place_cuts(const window_patterns& window, std::span<const row_block> blocks, std::int64_t total_work,
                bool splits_rows, std::span<cut> cuts);

}  // namespace rowmill::spgemm::cpu
