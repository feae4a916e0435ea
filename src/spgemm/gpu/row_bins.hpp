// The bins of rows, each served by one family of kernels, and the costs that bin a row by its flops, its
// entries and its span of columns.
#pragma once

#include <rowmill/core/macros.hpp>

#include <cstdint>

#include "spgemm/gpu/tuning.hpp"

namespace rowmill::spgemm::gpu {

inline constexpr int warp_size = 32;

/// A word is 32 neighbouring columns; a mask says which of them a row has.
inline constexpr int word_shift = 5;
inline constexpr int word_columns = 1 << word_shift;

/// Short rows are handled where they stand. All others are listed, bin by bin in this order. In the first
/// four ranges, each bin has a quarter of the products of the one before.
enum row_bin : std::uint8_t {
  // Pattern and values from a block's bitmap: where segments are short, and where they are long.
  relayed_heaviest,
  relayed_lightest = relayed_heaviest + 3,
  bitmap_heaviest,
  bitmap_lightest = bitmap_heaviest + 5,
  // Both from blocks' sorts of the terms, a range of columns at a time.
  split_heaviest,
  split_lightest = split_heaviest + 2,
  // A multiple of one row of B.
  copied_heaviest,
  copied_lightest = copied_heaviest + 2,
  // Both from one sort of all the terms. Each bin's team has half the threads of the one before.
  sorted_largest,
  sorted_smallest = sorted_largest + 7,
  // Pattern from a warp's words, kept or hashed again; values from wide strips or one narrow strip.
  rehashed_wide,
  kept_wide,
  rehashed_narrow,
  kept_narrow,
  // Pattern from kept words, values from a subwarp.
  kept_small,
  // Both from sorts by the whole GPU.
  hub_bin,
  row_bin_count,
};

/// A bit for each bin.
using bin_set = unsigned;

ROWMILL_FUNCTION constexpr bin_set bins_from(int first, int last) { return (2U << last) - (1U << first); }
ROWMILL_FUNCTION constexpr bool has_bin(bin_set bins, int kind) { return (bins >> kind & 1U) != 0; }

/// What the device and the scratch allow.
struct bin_limits {
  int sorted_products = 0;  ///< Of one block's sort.
  int hub_entries = 0;      ///< Of a hub's row of A.
};

ROWMILL_FUNCTION constexpr bool is_short(int products, std::int64_t nnz) {
  return products <= tuning::short_row_products && nnz <= tuning::short_row_nnz;
}

/// The products, and the entries of A, that the team of a sorted bin takes.
ROWMILL_FUNCTION constexpr int capacity_of(int sorted) {
  return tuning::max_sorted_products >> (sorted - sorted_largest);
}

ROWMILL_FUNCTION constexpr row_bin sorted_bin(int entries, int products) {
  int kind = sorted_smallest;
  while (capacity_of(kind) < (entries > products ? entries : products)) --kind;
  return static_cast<row_bin>(kind);
}

/// Among bins whose lightest takes up to `most` products.
ROWMILL_FUNCTION constexpr row_bin bin_by_products(int products, int heaviest, int lightest, int most) {
  for (; products > most && lightest > heaviest; most *= 4) --lightest;
  return static_cast<row_bin>(lightest);
}

ROWMILL_FUNCTION constexpr row_bin copied_bin(int products) {
  return bin_by_products(products, copied_heaviest, copied_lightest, tuning::copied_piece_entries);
}

/// Whether a row is best filled by sorting its products, which fall into `places` words or columns.
ROWMILL_FUNCTION constexpr bool is_scattered(int products, int places) {
  return products <= tuning::always_sorted_products || products <= places * tuning::max_sorted_compression;
}

/// For a row whose words fit a warp's table.
ROWMILL_FUNCTION constexpr row_bin bin_of_hashed_row(int entries, int products, int nnz, int words,
                                                     int kept_words) {
  const bool is_kept = words <= kept_words;
  if (products <= tuning::max_filtered_products && is_scattered(products, words))
    return sorted_bin(entries, products);
  if (nnz <= tuning::max_subwarp_entries && words <= tuning::max_subwarp_words && is_kept &&
      products <= entries * tuning::subwarp_lanes)
    return kept_small;
  if (nnz <= tuning::narrow_strip_entries) return is_kept ? kept_narrow : rehashed_narrow;
  return is_kept ? kept_wide : rehashed_wide;
}

/// Whether a row goes to a block without trying a warp's table, to which it would add `work` words.
ROWMILL_FUNCTION constexpr bool is_long(int entries, int products, int work, std::int64_t cols) {
  const int min_shrinkage =
      work <= tuning::max_table_words ? tuning::fitting_min_shrinkage : tuning::hashed_min_shrinkage;
  return work > tuning::max_hashed_words || entries > tuning::max_hashed_entries ||
         (products > tuning::max_filtered_products &&
          products >= (cols >> word_shift) / tuning::unhashed_words_per_product &&
          products >= entries * tuning::unhashed_min_segment && products < work * min_shrinkage);
}

/// Roughly how many tiles a row takes.
ROWMILL_FUNCTION constexpr float tiles_of(float words, float nnz) {
  const float tiles = (words * (1.0F / tuning::max_tile_words)) + (nnz * (1 / tuning::cost::tile_entries));
  return tiles > 1 ? tiles : 1;
}

/// A segment is one row of B within one tile.
ROWMILL_FUNCTION constexpr float tiling_cost(float products, float segments) {
  return (tuning::cost::tiled_product * products) + (tuning::cost::tiled_segment * segments);
}

ROWMILL_FUNCTION constexpr float relaying_cost(float products, float segments) {
  return (tuning::cost::relayed_product * products) + (tuning::cost::relayed_segment * segments);
}

/// For a row that is too much for a warp's table: the method that costs least, by `tuning::cost`.
ROWMILL_FUNCTION constexpr row_bin bin_of_long_row(std::int64_t entries, int products, int span_words,
                                                   const bin_limits& limits) {
  namespace cost = tuning::cost;
  const auto e = static_cast<float>(entries);
  const auto p = static_cast<float>(products);
  const auto words = static_cast<float>(span_words);
  const float nnz = p < words * word_columns ? p : words * word_columns;
  const float tiles = tiles_of(words, nnz);

  row_bin best =
      bin_by_products(products, bitmap_heaviest, bitmap_lightest, tuning::lightest_bitmap_products);
  float least = tiling_cost(p, e * tiles) + (cost::bitmap_word * words);
  const auto consider = [&](row_bin kind, float time) {
    if (time >= least) return;
    least = time;
    best = kind;
  };
  consider(bin_by_products(products, relayed_heaviest, relayed_lightest, tuning::lightest_split_products),
           relaying_cost(p, e * tiles) + (cost::bitmap_word * words));
  const float sorting = cost::sorted_product * p;
  if (entries > limits.sorted_products) {
    if (entries <= limits.hub_entries) consider(hub_bin, cost::hub_product * (p + e));
  } else if (products <= limits.sorted_products) {
    consider(sorted_bin(static_cast<int>(entries), products), sorting);
  } else {
    consider(bin_by_products(products, split_heaviest, split_lightest, tuning::lightest_split_products),
             sorting + (cost::trimmed_segment * e * (1 + (p * (1.0F / tuning::max_sorted_products)))));
  }
  return best;
}

/// The type of CUDA's 64-bit atomics.
using tally = unsigned long long;

struct bin_totals {
  tally rows = 0;
  tally products = 0;
  tally nnz = 0;
  int max_size = 0;  ///< Of a row's products or entries of A, in the bins that blocks take.
  // Of the rows that the pass over long rows must count.
  tally entries = 0;  ///< Of A.
  int max_entries = 0;

  ROWMILL_FUNCTION bin_totals& operator+=(const bin_totals& more) {
    return *this = {rows + more.rows,       products + more.products,
                    nnz + more.nnz,         max_size > more.max_size ? max_size : more.max_size,
                    entries + more.entries, max_entries > more.max_entries ? max_entries : more.max_entries};
  }
};

/// The totals of each bin, and what else the symbolic phase tells the host. It starts as zeros.
struct row_histogram {
  tally short_products = 0;
  tally short_nnz = 0;
  int short_max_entries = 0;   ///< In a short row of A.
  int short_max_warp_nnz = 0;  ///< In the short rows of C that one warp takes.
  int listed_rows = 0;
  int light_rows = 0;            ///< Listed rows that seem to have at most `max_light_products`.
  tally light_products = 0;      ///< What they seem to have.
  int sampled_shared_words = 0;  ///< Of `sampled_pairs` pairs of B's neighbouring entries.
  int sampled_neighbours = 0;    ///< Of the same pairs.
  int pattern_repeats = 0;       ///< Of a packed B: those with the pattern of the row before.
  int longest_entries = 0;       ///< In a row of A, if that is more than a block sorts.
  bin_totals bins[row_bin_count]{};
  int placed[row_bin_count]{};  ///< Rows put into their bin's list so far.
};

/// A row in its bin's list.
struct alignas(8) listed_row {
  int row;
  int slot;  ///< Its place before the list was put in order, which is where its kept words are.
};

/// What counting found out about a listed row.
struct alignas(4) row_summary {
  row_bin kind;
  std::uint8_t kept_words;
  std::uint16_t first_kept = 0;  ///< Within the room of the warp that counted it.
};

}  // namespace rowmill::spgemm::gpu
