// The launches that make up a product, for host code. Each is queued on the executor's stream, whose device
// is current. symbolic.cu has those that never see a value, and numeric.cu the others.
#pragma once

#include <cstdint>

#include "core/gpu_mail.hpp"
#include "spgemm/backend.hpp"
#include "spgemm/gpu/launch_group.hpp"
#include "spgemm/gpu/long_row_schedule.hpp"

namespace rowmill::spgemm::gpu {

struct alignas(8) masked_word {
  int word;
  unsigned mask;
};

/// B's rows as words. A row's words start at its own offset. Null if B is not packed.
struct packed_rows {
  masked_word* words = nullptr;
  int* lengths = nullptr;  ///< Inverted, so negative, for a row with the pattern of the one before.
};

/// What the kernels that hash words share.
struct hash_scratch {
  packed_rows packed;
  row_summary* summaries = nullptr;
  masked_word* kept = nullptr;
  hash_plan plan;
  bin_limits limits{};
  bool has_light_rows = false;  ///< The summaries say which rows are binned already.
};

/// Finds columns in B's long rows in a step or two; see segments.cuh. Null `cells` leave a binary search.
struct row_index {
  int* cells = nullptr;
  unsigned scale = 0;  ///< A column times this is its share of B's width, out of 2^32.
};

/// What the kernels for long rows share.
struct long_row_scratch {
  const listed_row* list;
  row_index index;
  int* quantiles;  ///< See row_index.cuh.
  int* task_counts;
  unsigned* kept;  ///< The bitmaps that rows keep.
};

/// What strips read beside the operands.
struct strip_scratch {
  const listed_row* list;
  row_index index;
  hash_scratch hashed;
  bool has_supernodes;  ///< Many of B's rows repeat the pattern of the one before.
  bool writes_columns;
};

struct ranked_word;

/// See bitmap_index_window.hpp.
struct bitmap_index {
  int words;  ///< Across B, in whole pages.
  int page_words;
  ranked_word* b_words;  ///< Page by page, then row by row. A column's slot is its position in B.
  // Row by row, then word by word.
  unsigned* b_masks;
  unsigned* c_masks;
};

/// Some rows of the list.
struct row_span {
  const listed_row* rows;
  int count;
};

/// Where counting kernels put what they find.
struct count_outputs {
  int* row_counts;  ///< One for each row, and a zero.
  row_histogram* totals;
};

// In the order of their use.

void count_short_rows(const cuda_executor& exec, const window_patterns& window, count_outputs out,
                      int* others);
void pack_rows(const cuda_executor& exec, const right_pattern& b, packed_rows packed, row_histogram* totals);

void count_light_rows(const cuda_executor& exec, const window_patterns& window, const int* others, int count,
                      int threads, row_summary* summaries, count_outputs out);

// For these two, null `others` stands for every row.

void classify_rows(const cuda_executor& exec, const window_patterns& window, const int* others, int count,
                   const hash_scratch& scratch, count_outputs out);

/// The listed rows, before and after they are sorted by bin. Null `others` stands for every row.
struct unordered_rows {
  const int* others = nullptr;
  int count = 0;
  const row_summary* summaries = nullptr;
  listed_row* list = nullptr;
};

/// Follows a pass: it sends the totals, sorts any listed rows, and writes the offsets unless they are null.
void end_pass(const cuda_executor& exec, const rowmill::gpu::mail& totals, count_outputs out,
              std::int64_t rows, std::int64_t* offsets, const unordered_rows& listed = {});

/// Also finds the quantiles.
void build_index(const cuda_executor& exec, const window_patterns& window, const long_row_scratch& scratch);
void count_bitmap_rows(launch_group& group, const window_patterns& window, const long_row_scratch& scratch,
                       const bitmap_plan& plan, count_outputs out);
void count_sorted_rows(launch_group& group, const window_patterns& window, const long_row_scratch& scratch,
                       const sorted_plan& plan, count_outputs out);
/// For more rows than `max_rows_scanned_at_once`.
void scan_counts(const cuda_executor& exec, const int* row_counts, std::int64_t rows, std::int64_t* offsets);

void write_rehashed_columns(launch_group& group, const window_patterns& window, row_span rows,
                            const hash_scratch& scratch, const window_storage& c);

/// Writes values, unless `c.values` is null. It reads C's columns, but not for rows with kept words: theirs
/// it writes, if `scratch.writes_columns`.
void fill_strips(launch_group& group, const window_patterns& window, const window_values& values,
                 const strip_scratch& scratch, const strip_plan& plan, const window_storage& c);

// These write whichever of `c.columns` and `c.values` are not null.

void fill_bitmap_rows(launch_group& group, const window_patterns& window, const window_values& values,
                      const long_row_scratch& scratch, const bitmap_plan& plan, const tile_plan& tiles,
                      const window_storage& c);
void fill_subwarps(launch_group& group, const window_patterns& window, const window_values& values,
                   row_span rows, const hash_scratch& scratch, const window_storage& c);
void fill_light_rows(launch_group& group, const window_patterns& window, const window_values& values,
                     row_span rows, int threads, const window_storage& c);
void fill_sorted_rows(launch_group& group, const window_patterns& window, const window_values& values,
                      const long_row_scratch& scratch, const sorted_plan& plan, const window_storage& c);
void fill_copied_rows(launch_group& group, const window_patterns& window, const window_values& values,
                      const listed_row* list, const task_list& work, const window_storage& c);
void fill_short_rows(launch_group& group, const window_patterns& window, const window_values& values,
                     const row_histogram& found, const window_storage& c);

// In place of all the others but `end_pass`.

/// The mean length of the rows of B that a sample of A's entries name. It waits.
double sample_segments(const cuda_executor& exec, const window_patterns& window);

void count_by_bitmap_index(const cuda_executor& exec, const window_patterns& window,
                           const bitmap_index& b_index, int* row_counts, window_size* totals);
void fill_by_bitmap_index(const cuda_executor& exec, const window_patterns& window,
                          const window_values& values, const bitmap_index& b_index, const window_storage& c);

}  // namespace rowmill::spgemm::gpu
