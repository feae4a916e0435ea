// All of the back end that sees a value: a few loops, compiled for each semiring and level. Each adds terms
// in the order in which it is given them.
#pragma once

#include <cstdint>
#include <span>

#include "spgemm/cpu/product_list.hpp"
#include "spgemm/cpu/segments.hpp"

namespace rowmill::spgemm::cpu {

/// Segments of B, and the entries of A that scale them.
struct scaled_segments {
  std::span<segment> segments;
  const void* scales = nullptr;  ///< One for each segment.
  const right_pattern* b = nullptr;
  const void* b_values = nullptr;
};

/// One sum for each column from `first_column` on.
struct dense_sums {
  void* sums = nullptr;
  std::int64_t first_column = 0;
};

struct sum_leaves {
  /// Sets sums to what they are before their first term.
  void (*clear)(void* sums, std::int64_t count);

  /// Writes each product's term, and perhaps an overrun. Returns the number of products.
  std::int64_t (*list_terms)(const scaled_segments& from, void* terms);

  /// Follows `list.order` through `products` terms, and writes the sums and columns of their `entries`.
  void (*add_in_order)(const product_list& list, std::int64_t products, std::int64_t entries, void* values,
                       std::int32_t* columns);

  /// Writes the values of a row that has only one segment.
  void (*scale)(const scaled_segments& from, void* values);

  void (*add_dense)(const scaled_segments& from, dense_sums to);

  /// Moves the sums of some columns to `values`, and clears them.
  void (*take_dense)(dense_sums from, std::span<const std::int32_t> columns, void* values);
};

sum_leaves sum_leaves_for(type_id value_type, vector_level level);

}  // namespace rowmill::spgemm::cpu
