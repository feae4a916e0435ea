// The kinds of row, each served by one family of kernels, and the rules that tell them apart.
#pragma once

#include <rowmill/core/macros.hpp>

#include <cstdint>

#include "spgemm/gpu/tuning.hpp"

namespace rowmill::spgemm::gpu {

inline constexpr int warp_size = 32;

/// A word is 32 neighbouring columns; a mask says which of them a row has.
inline constexpr int word_shift = 5;
inline constexpr int word_columns = 1 << word_shift;

/// Short rows are handled where they stand. All others are listed, class by class in this order, which puts
/// the heaviest first.
enum row_class : std::uint8_t {
  // Pattern and values from a block's bitmap. Each class has a quarter of the products of the last.
  bitmap_heaviest,
  bitmap_lightest = bitmap_heaviest + 5,
  // Pattern from a block's sort, values from strips.
  sparse_large,
  sparse_medium,
  sparse_small,
  // Pattern from a warp's words, kept or hashed again; values from wide strips or one narrow strip.
  rehashed_wide,
  kept_wide,
  rehashed_narrow,
  kept_narrow,
  // Pattern from kept words, values from a crew of a few lanes.
  kept_small,
  // Pattern and values from a warp's sort of the products.
  scattered_large,
  scattered_medium,
  scattered_small,
  // Pattern and values from the whole GPU, one row at a time.
  hub_class,
  row_class_count,
};

/// The most products in a row of a sparse or a scattered class.
ROWMILL_FUNCTION constexpr int most_products_in(int kind) {
  switch (kind) {
    case sparse_large: return 8192;
    case sparse_medium: return 4096;
    case sparse_small: return 1024;
    default: return tuning::most_scattered_products >> (kind - scattered_large);
  }
}

ROWMILL_FUNCTION constexpr bool is_short(std::int64_t entries, int products) {
  return entries <= tuning::short_row_entries && products <= tuning::short_row_products;
}

/// Whether a row's terms can be sorted by keys of 32 bits, which hold a column and a term's number.
/// `span_words` runs from the row's first word to its last.
ROWMILL_FUNCTION constexpr bool fits_sort_keys(row_class scattered, int span_words) {
  return span_words <= (1 << (32 - word_shift)) / tuning::most_scattered_products
                           << (scattered - scattered_large);
}

ROWMILL_FUNCTION constexpr row_class scattered_class(int products) {
  return products <= most_products_in(scattered_small)    ? scattered_small
         : products <= most_products_in(scattered_medium) ? scattered_medium
                                                          : scattered_large;
}

/// Whether a row is best filled by sorting its products, which fall into `places` words or columns.
ROWMILL_FUNCTION constexpr bool is_scattered(int products, int places, int span_words) {
  return products <= tuning::most_scattered_products &&
         (products <= tuning::always_scattered_products ||
          products <= places * tuning::scattered_products_per_place) &&
         fits_sort_keys(scattered_class(products), span_words);
}

/// For a row whose words fit a warp's table.
ROWMILL_FUNCTION constexpr row_class class_of_hashed_row(std::int64_t entries, int products, int nnz,
                                                         int words, int span_words, int kept_words) {
  if (is_scattered(products, words, span_words)) return scattered_class(products);
  if (nnz <= tuning::most_crew_entries && words <= tuning::most_crew_words && words <= kept_words &&
      entries <= tuning::most_crew_segments && products <= entries * tuning::crew_lanes)
    return kept_small;
  if (nnz <= tuning::narrow_strip_entries) return words <= kept_words ? kept_narrow : rehashed_narrow;
  return words <= kept_words ? kept_wide : rehashed_wide;
}

/// Whether a row goes to a block without trying a warp's table, to which it would add `work` words.
ROWMILL_FUNCTION constexpr bool is_long(std::int64_t entries, int products, int work, std::int64_t cols) {
  const int least_shrinkage =
      work <= tuning::most_table_words ? tuning::fitting_least_shrinkage : tuning::hashed_least_shrinkage;
  return work > tuning::most_hashed_words ||
         (products > tuning::most_scattered_products &&
          products >= (cols >> word_shift) / tuning::unhashed_words_per_product &&
          products >= entries * tuning::unhashed_least_segment && products < work * least_shrinkage);
}

/// For a row that is too much for a warp's table.
ROWMILL_FUNCTION constexpr row_class class_of_long_row(int products, int span_words) {
  if (products <= most_products_in(sparse_large) &&
      span_words > tuning::free_bitmap_words + (products * tuning::bitmap_words_per_product)) {
    return products <= most_products_in(sparse_small)    ? sparse_small
           : products <= most_products_in(sparse_medium) ? sparse_medium
                                                         : sparse_large;
  }
  int kind = bitmap_lightest;
  for (int most = tuning::lightest_bitmap_products; products > most && kind > bitmap_heaviest; most *= 4)
    --kind;
  return static_cast<row_class>(kind);
}

/// The type of CUDA's 64-bit atomics.
using tally = unsigned long long;

struct class_totals {
  tally rows = 0;
  tally products = 0;
  tally nnz = 0;
  tally entries = 0;  ///< Of A, for the bitmap classes.

  ROWMILL_FUNCTION class_totals& operator+=(const class_totals& more) {
    return *this = {rows + more.rows, products + more.products, nnz + more.nnz, entries + more.entries};
  }
};

struct hub_row {
  std::int64_t first_entry;
  int entries;
  int row;
  int products;
  int nnz;
};

/// What the counting kernels tell the host. It starts as zeros.
struct census {
  tally short_products = 0;
  tally short_nnz = 0;
  int short_most_entries = 0;   ///< In a short row of A.
  int short_most_warp_nnz = 0;  ///< In the short rows of C that one warp takes.
  int listed_rows = 0;
  int sampled_shared_words = 0;  ///< Of `sampled_pairs` pairs of B's neighbouring entries.
  int sampled_neighbours = 0;    ///< Of the same pairs.
  int twin_rows = 0;             ///< Of a packed B: those with the pattern of the row before.
  int hub_count = 0;             ///< Rows long enough to be hubs; only the first `most_hubs` are described.
  hub_row hubs[tuning::most_hubs]{};
  class_totals classes[row_class_count]{};
  int placed[row_class_count]{};  ///< Rows put into their class's list so far.
};

/// A row in its class's list.
struct alignas(8) listed_row {
  int row;
  int slot;  ///< Its place before the list was put in order, which is where its kept words are.
};

/// What counting found out about a listed row.
struct alignas(4) row_summary {
  row_class kind;
  std::uint8_t kept_words;
  std::uint16_t first_kept = 0;  ///< Within the room of the warp that counted it.
};

}  // namespace rowmill::spgemm::gpu
