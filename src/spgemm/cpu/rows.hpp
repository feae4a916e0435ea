// One task's rows: each is measured, cut into pieces if it fits no accumulator, and handed to the one that
// suits it. Counting, filling and refilling walk the rows in the same way.
#pragma once

#include <cstddef>
#include <cstdint>

#include "spgemm/cpu/bitmap.hpp"
#include "spgemm/cpu/partition.hpp"
#include "spgemm/cpu/scattered_rows.hpp"
#include "spgemm/cpu/short_rows.hpp"
#include "spgemm/cpu/sums.hpp"
#include "spgemm/cpu/workspace.hpp"

namespace rowmill::spgemm::cpu {

enum class phase { count, fill, refill };

struct leaves {
  short_row_sorter sort_short_rows = nullptr;
  product_sorter sort_products = nullptr;
  bitmap_leaves bitmap{};
  sum_leaves sums{};
};

/// What all tasks of one phase share.
struct pass {
  phase kind = phase::count;
  window_patterns window;
  leaves leaf;
  const word_masks* masks = nullptr;  ///< Null if there are none.
  std::int64_t strip_columns = 0;
  std::int64_t* counted_offsets = nullptr;
  window_values values;
  window_storage c;
  std::int64_t value_bytes = 0;
};

/// Computes C from one cut to the next. The task's first entry has the position `slot`, and the position
/// after its last is returned; counting writes such a position for each row that ends in the task. Refilling
/// takes positions from C instead, whose rows may have lost entries: their products are skipped.
std::int64_t run_task(const pass& shared, workspace& space, cut from, cut to, std::int64_t slot);

}  // namespace rowmill::spgemm::cpu
