// Launch configurations, from sizes and the histogram of the bins alone. Plain host code, so it is tested
// without a GPU.
#pragma once

#include <rowmill/core/detail/function_ref.hpp>

#include <cstddef>
#include <cstdint>

#include "core/gpu_runtime.hpp"
#include "spgemm/backend.hpp"
#include "spgemm/gpu/tasks.hpp"

namespace rowmill::spgemm::gpu {

using rowmill::gpu::device_limits;

/// Rows, tasks and positions in B are ints in the kernels; these leave room to overshoot by a batch.
inline constexpr std::int64_t max_rows_per_window = std::int64_t{1} << 29;
inline constexpr std::int64_t max_b_entries = (std::int64_t{1} << 31) - (1 << 20);

/// What a block may ask for beside its static shared memory.
inline int max_dynamic_bytes(const device_limits& device) { return device.shared_bytes_per_block - 1024; }

inline std::int64_t resident_warps(const device_limits& device) {
  return std::int64_t{device.multiprocessors} * tuning::resident_warps;
}

/// The scratch that a window cannot do without, if `listed_rows` of its rows are not short.
std::size_t min_scratch_bytes(std::int64_t rows, std::int64_t listed_rows);

inline std::int64_t words_across(const right_pattern& b) { return (b.cols + word_columns - 1) >> word_shift; }

/// Whether B's bitmap index fits, and beats binning the rows. Where sizes leave that open, it calls for the
/// mean length of the rows of B that A names.
bool bitmap_index_pays(const window_patterns& window, std::size_t scratch_bytes,
                       detail::function_ref<double()> mean_segment);

/// Wide pages share the cost of reading A, if there are warps enough.
int bitmap_index_page_words(const window_patterns& window, const device_limits& device);

/// Whether the pass that picks out short rows costs more, in its launch and its wait, than it can save.
bool lists_every_row(const window_patterns& window, const device_limits& device);

/// The blocks that count short rows, if `tiles` would give every row a thread.
std::int64_t short_count_blocks(std::int64_t tiles, const device_limits& device);

/// Entries of C that a warp of short rows stages in shared memory.
int short_stage_entries(const row_histogram& found, std::int64_t rows, std::size_t value_bytes);

/// How many rows ahead of its own a warp of short rows prefetches.
int short_rows_ahead(const device_limits& device);

/// The most entries of A in a short row.
int short_row_ways(const left_pattern& a, const device_limits& device);

/// The threads of the teams that count light rows, or 0 if those are too few for a pass of their own.
int light_team_threads(const row_histogram& found);

struct hash_plan {
  bool pack_b = false;
  int kept_words = 0;  ///< Room for each listed row; the rows of one warp share theirs.
  std::int64_t all_kept_words = 0;
  int rows_per_warp = 0;
  std::size_t bytes = 0;  ///< Of packed B and the kept words.
};

/// How to count the listed rows, with at most `spare_bytes` of optional scratch.
hash_plan plan_hashing(const window_patterns& window, const row_histogram& found, bool every_row_is_listed,
                       std::size_t spare_bytes, const device_limits& device);

/// Whether a hashed bin's values are left to strips. Small rows' are if they are few.
bool sums_by_strips(const row_histogram& found, int kind, const device_limits& device);

/// A warp for each task.
task_list plan_copies(const row_histogram& found);

struct strip_plan {
  task_list work;  ///< A warp for each task.
  int entries = 0;
  int warps = 0;
};

strip_plan plan_wide_strips(const row_histogram& found, const device_limits& device);
strip_plan plan_narrow_strips(const row_histogram& found, const device_limits& device);

/// A band's width is a multiple of this.
inline constexpr int band_granule = 4 * warp_size;

/// Top-k cuts B's columns into bands of one width.
struct band_plan {
  int width = 0;
  int bands = 0;
  std::int64_t cells = 0;  ///< In the table of where B's rows cross the bands' edges.
};

band_plan plan_bands(const right_pattern& b);

/// Whether top-k by bands can be done, and beats forming the rows.
bool bands_pay(const window_patterns& window, std::int64_t products, std::int64_t k,
               std::size_t scratch_bytes, const device_limits& device);

}  // namespace rowmill::spgemm::gpu
