// The scratch of one thread, and how large it is made.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "spgemm/cpu/kept_patterns.hpp"
#include "spgemm/cpu/product_list.hpp"
#include "spgemm/cpu/row_group.hpp"

namespace rowmill::spgemm::cpu {

/// Laid over the columns at hand. Between rows, it is all zero.
struct bitmap {
  std::uint64_t* words = nullptr;
  std::uint8_t* flags = nullptr;  ///< Raised for each word that may have a bit; null if all are to be read.
  std::int64_t first_word = 0;    ///< The number of `words[0]` among all of B's columns.
};

/// A row that fits neither limit is cut into pieces that fit one.
struct workspace_limits {
  std::int64_t sorted_products = 0;
  std::int64_t dense_columns = 0;  ///< What the bitmap and the dense sums span.
};

struct workspace {
  segment* segments = nullptr;        ///< A batch of them.
  segment* spare_segments = nullptr;  ///< The same in the word masks, or in one tile.
  product_list list;
  std::int32_t* columns = nullptr;  ///< C's columns on their way: a batch, or one for each listed product.
  bitmap marks;
  word_list found;
  kept_patterns room_to_keep;
  void* sums = nullptr;  ///< Allocated apart, once counting has shown how many are needed.
  lane_space lanes;      ///< Likewise, if rows go in groups.

  // Arrays are cleared only as far as rows have reached, so that unused pages stay untouched.
  std::int64_t cleared_words = 0;
  std::int64_t cleared_sums = 0;
  std::int64_t widest_strip = 0;  ///< Of those that were counted.

  /// Clears the marks that a span of so many words reads.
  void clear_marks(std::int64_t words) {
    const std::int64_t read = words + word_bits;
    if (read <= cleared_words) return;
    std::fill(marks.words + cleared_words, marks.words + read, 0);
    std::fill(marks.flags + cleared_words, marks.flags + read, 0);
    cleared_words = read;
  }
};

/// The limits with which any row is done in time proportional to its products, give or take a logarithm.
workspace_limits min_limits(const window_patterns& window);

/// The limits that are worth having and fit in `bytes`, dense sums included. No row has more products than
/// `heaviest_row`.
workspace_limits limits_within(const window_patterns& window, std::int64_t heaviest_row, std::size_t bytes);

std::size_t workspace_bytes(workspace_limits limits, type_id value_type);
std::size_t bytes_with_sums(workspace_limits limits, type_id value_type);

/// Lays out a workspace, without its sums, in `workspace_bytes` of memory.
workspace make_workspace(void* memory, workspace_limits limits, type_id value_type);

}  // namespace rowmill::spgemm::cpu
