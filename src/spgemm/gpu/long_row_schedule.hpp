// Launch configurations for the rows that blocks take: by bitmaps, or by sorting. Plain host code, so it is
// tested without a GPU.
#pragma once

#include <array>

#include "spgemm/gpu/schedule.hpp"

namespace rowmill::spgemm::gpu {

/// The edges of 32 equal shares of the products, at which pieces are cut.
inline constexpr int quantile_count = warp_size + 1;

/// Cells in the index of B's rows, and their bytes.
inline std::int64_t index_cells(const right_pattern& b) { return b.nnz >> tuning::index_cell_shift; }
inline std::size_t index_bytes(const right_pattern& b) { return sizeof(int) * index_cells(b); }

/// The shared memory in which so many threads sort their terms: a key, a counter and a value for each.
ROWMILL_FUNCTION constexpr int sorting_bytes(int threads, std::size_t value_bytes) {
  return threads * tuning::sorted_products_per_thread * static_cast<int>((3 * sizeof(int)) + value_bytes);
}

/// Given what is left for hubs, which may be any of so many rows.
bin_limits limits_of_bins(const window_patterns& window, std::size_t hub_bytes, const device_limits& device);

/// A row's bin suits it among many like it. Where one row would keep the GPU waiting, its whole bin goes
/// another way.
struct long_row_choice {
  bin_set hubs = 0;
  bin_set relayed = 0;
};

long_row_choice choose_for_long_rows(const window_patterns& window, const row_histogram& found,
                                     const bin_limits& limits, std::size_t hub_bytes);

struct bitmap_plan {
  task_list work;     ///< A block for each task.
  bool runs = false;  ///< Most of B's entries are in the column after the last one's.
  // For counting.
  int warps = 0;
  int tile_words = 0;

  /// The first so many rows keep their bitmaps, which are as wide as B, from counting to filling.
  int kept_rows = 0;
  std::int64_t row_words = 0;
};

/// The blocks that fill some of the bitmap tasks.
struct tile_plan {
  int first_task = 0;
  int tasks = 0;
  int warps = 0;  ///< A power of two.
  int table_bytes = 0;
  int pool_bytes = 0;
  bool is_relayed = false;
};

/// Neighbouring bins that want the same blocks share a launch. Those that are left over have no tasks.
std::array<tile_plan, bitmap_lightest + 1> plan_tiles(const row_histogram& found, const task_list& work,
                                                      bin_set relayed, const device_limits& device);

/// Cuts the rows that have bitmaps into tasks. Beside a count for each row, they take at most
/// `spare_bytes`.
bitmap_plan plan_bitmaps(const window_patterns& window, const row_histogram& found, long_row_choice choice,
                         std::size_t spare_bytes, const device_limits& device);

/// The same for split rows.
task_list plan_split_rows(const row_histogram& found, bin_set hubs, const bin_limits& limits,
                          std::size_t spare_bytes);

/// Neighbouring sorted bins that share a launch, and the threads of each row's team.
struct sorted_plan {
  task_group rows;
  int threads = 0;
  int warp_products = 0;  ///< If it is not 0, a warp sorts each row, which has at most so many.
};

/// Those that are left over have no rows.
std::array<sorted_plan, sorted_smallest - sorted_largest + 1> plan_sorted_rows(const right_pattern& b,
                                                                               const row_histogram& found,
                                                                               bool uncounted,
                                                                               const device_limits& device);

/// The width of the next tile, if a piece's last `words` words hold `nnz` entries, evenly spread. A word
/// takes 8 bytes of the pool, and while it is marked 4 more.
ROWMILL_FUNCTION constexpr int tile_words(int words, int nnz, int value_bytes, int pool_bytes) {
  const float marks = 4.0F * static_cast<float>(words);
  const float sums = static_cast<float>(nnz) * static_cast<float>(value_bytes);
  const float tiles = ((2 * marks) + (sums > marks ? sums : marks)) /
                      static_cast<float>(pool_bytes - (4 * warp_size * value_bytes));
  if (tiles <= 1) return words;
  return ((words - 1) / (static_cast<int>(tiles * tuning::tile_slack) + 1)) + 1;
}

}  // namespace rowmill::spgemm::gpu
