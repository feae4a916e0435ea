// The inner loops of the numeric phase, plain or masked, compiled for each semiring and vector level. No
// other code of those products sees a value. Each adds terms in the order in which it is given them.
#pragma once

#include <cstdint>
#include <span>

#include "spgemm/cpu/product_list.hpp"
#include "spgemm/cpu/segments.hpp"
#include "spgemm/cpu/shape_cache.hpp"

namespace rowmill::spgemm::cpu {

/// Segments of B, and the entries of A that scale them.
struct scaled_segments {
  std::span<segment> segments;
  const void* scales = nullptr;  ///< One for each segment.
  const right_pattern* b = nullptr;
  const void* b_values = nullptr;
  later_rows later;
};

/// One sum for each column from `first_column` on.
struct dense_sums {
  void* sums = nullptr;
  std::int64_t first_column = 0;
};

/// Neighbouring rows of A, each of which has a shape.
struct shaped_rows {
  std::int64_t first = 0;
  std::int64_t count = 0;
  const shape_id* ids = nullptr;  ///< From the first row's on.
  const row_shape* shapes = nullptr;
};

/// A product whose column is in the mask's row.
struct match {
  std::int64_t a_entry;
  std::int64_t b_entry;
  std::int64_t slot;  ///< Its place in the mask's row.
};

struct sum_leaves {
  /// Sets sums to what they are before their first term.
  void (*clear)(void* sums, std::int64_t count);

  /// These two list columns and terms, as the functions of the same names do.
  std::int64_t (*list_segments)(const scaled_segments& from, const product_list& list, std::int64_t position);
  std::int64_t (*list_rows)(const window_patterns& window, const window_values& values, const row_run& run,
                            const product_list& list, entry_starts& starts);

  /// Follows `list.order` through `products` terms, and writes the sums and columns of their `entries`.
  void (*add_in_order)(const product_list& list, std::int64_t products, std::int64_t entries, void* values,
                       std::int32_t* columns);

  /// Writes the values of a row that has only one segment.
  void (*scale)(const scaled_segments& from, void* values);

  /// Writes the values that `count` entries of A make with a diagonal B.
  void (*scale_columns)(const left_pattern& a, const window_values& from, std::int64_t first,
                        std::int64_t count, void* values);

  /// Adds the rows' products to their cleared `sums` in C.
  void (*add_shaped)(const window_patterns& window, const window_values& values, const shaped_rows& rows,
                     void* sums);

  void (*add_dense)(const scaled_segments& from, dense_sums to);

  /// Moves the sums of some columns to `values`, and clears them.
  void (*take_dense)(dense_sums from, std::span<const std::int32_t> columns, void* values);

  /// Adds the terms of a masked row to its `sums`.
  void (*add_matches)(std::span<const match> matches, const window_values& values, void* sums);
};

/// With no value type, the leaves list and write columns alone.
sum_leaves sum_leaves_for(semiring_kind semiring, type_id value_type, vector_level level);

}  // namespace rowmill::spgemm::cpu
