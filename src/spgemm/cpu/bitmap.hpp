// The pattern of a dense row. Products set bits, which are read back already sorted. A flag for each word
// lets the reading skip thousands of empty columns at a step.
#pragma once

#include <cstdint>
#include <span>

#include "spgemm/cpu/segments.hpp"
#include "spgemm/cpu/word_masks.hpp"

namespace rowmill::spgemm::cpu {

/// One thread's bitmap, laid over the columns at hand. Between rows, it is all zero.
struct bitmap {
  std::uint64_t* words = nullptr;
  std::uint8_t* flags = nullptr;  ///< 255 for each word that may have a bit set.
  std::int64_t first_word = 0;    ///< The number of `words[0]` among all of B's columns.
};

struct bitmap_leaves {
  void (*mark_columns)(bitmap marks, const std::int32_t* b_columns, std::span<const segment> segments);

  /// Marks all products of a row of A.
  void (*mark_masks)(bitmap marks, const word_masks& b, const left_pattern& a, std::int64_t row);

  /// Moves what is marked in the first `words` to `found`, and returns the number of columns.
  std::int64_t (*collect)(bitmap marks, std::int64_t words, word_list& found);

  /// Lists the columns of words from the front of `found`, and drops those words, until it has a batch.
  /// Returns how many it listed. `crowded` says that a word has many.
  std::int64_t (*take_columns)(word_list& found, bool crowded, std::int32_t* columns);
};

bitmap_leaves bitmap_leaves_for(vector_level level);

}  // namespace rowmill::spgemm::cpu
