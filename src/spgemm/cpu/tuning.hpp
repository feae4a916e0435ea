// The tuning knobs of SpGEMM on the CPU. None of them changes a bit of the result. A *product* is one scalar
// multiply-add, the unit in which flops are counted.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rowmill::spgemm::cpu {

inline constexpr std::size_t cache_line = 64;

constexpr std::size_t whole_lines(std::size_t bytes) {
  return (bytes + cache_line - 1) / cache_line * cache_line;
}

namespace tuning {

// Load balancing. Work is counted in products.

/// Cost, in products, of an entry or a row of A beyond its own products: a look-up in B, or an offset of C.
inline constexpr std::int64_t overhead_work = 4;
/// Minimum products per thread. Less is done sooner than a thread is woken.
inline constexpr std::int64_t min_thread_work = 1 << 15;
/// Tasks per thread. Equal work takes unequal time; with this many, the last one to finish is not long alone.
inline constexpr int tasks_per_thread = 32;
/// Products from which a lone thread has several tasks, so that it can be stopped between them.
inline constexpr std::int64_t min_interruptible_work = 1 << 27;
/// Maximum tasks, which are numbered with an `int`. Beyond it they grow longer.
inline constexpr std::int64_t max_tasks = 1 << 20;
/// Row blocks per task. Work is summed over blocks of rows, and only those that hold a cut are walked again,
/// serially.
inline constexpr int blocks_per_task = 16;
/// Minimum work per row block. A smaller one would cost more to find than to weigh.
inline constexpr std::int64_t min_block_work = 1024;
/// Minimum products per row of B in each part of a split row, since each part searches all its rows of B.
inline constexpr std::int64_t min_split_segment = 128;
/// The products that are sampled to split a row into parts of equal work.
inline constexpr int split_samples = 1024;
/// Minimum products of a row that is split. A lighter one is computed sooner than its sample is taken and
/// sorted.
inline constexpr std::int64_t min_split_products = 1 << 15;
/// A block with less than a task's work over this is not walked: a cut at its start is near enough.
inline constexpr std::int64_t light_blocks_per_task = 8;

// Prefetching rows of B.

/// Prefetch distance, in entries of A: more than most rows have, so that the row of B arrives in time.
inline constexpr std::int64_t prefetch_entries = 32;

/// Entries of B that a cache holds. With more, short rows prefetch if most of `jump_samples` rows of A name
/// rows of B that lie over `jump_rows` from those that the row before named.
inline constexpr std::int64_t cached_entries = 1 << 16;
inline constexpr std::int64_t jump_samples = 64;
inline constexpr std::int64_t jump_rows = 1 << 12;
/// Entries of B from which it comes from memory, and its rows are worth prefetching whole.
inline constexpr std::int64_t uncached_entries = 1 << 20;
/// Entries prefetched per row of B. Along a longer row, the hardware prefetcher takes over.
inline constexpr std::int64_t max_fetched_entries = 48;
/// Largest stride, in rows of B, that the hardware prefetcher follows along a long row of A.
inline constexpr std::int64_t stride_rows = 4;
/// The entries of a row of B that are tried first for the edge of a piece: two lines.
inline constexpr std::int64_t guessed_entries = 32;
/// Entries per row of A from which repeated rows prefetch: they then read more streams than the hardware
/// follows.
inline constexpr std::int64_t followed_entries = 32;

// Repeated rows.

/// Minimum rows of A. With fewer, too many are the first of their shape.
inline constexpr std::int64_t min_repeating_rows = 4096;
/// The rows that are sampled: some stretches of neighbours, among which a grid's period shows.
inline constexpr std::int64_t shape_stretches = 6;
inline constexpr std::int64_t shape_stretch_rows = 48;
/// Minimum sampled rows per distinct shape. A row that has no known shape is listed in vain.
inline constexpr std::int64_t rows_per_shape = 4;
/// Maximum products in a shape. Longer rows gain little, since word masks find their pattern in a small part
/// of their time.
inline constexpr std::int64_t max_shape_products = 2048;
/// Room for the columns of all shapes: a 27-point grid squared has the most, with its edges and faces.
inline constexpr std::int64_t shape_columns = 1 << 16;
/// The hashes that are remembered: several times as many as there can be shapes.
inline constexpr std::size_t shape_sightings = 2048;
/// The rows that are taken at once, to spread the cost of starting.
inline constexpr std::int64_t batch_rows = 64;

// Short rows.

/// Base-2 logarithm of the maximum products in a short row. A longer network costs more than a bitmap.
inline constexpr int short_row_bits = 6;
inline constexpr int short_row_products = 1 << short_row_bits;

/// Mean entries per row of B up to which few rows need a second step to be listed.
inline constexpr std::int64_t one_step_entries = 3;

/// Consecutive short rows after which more are listed without first being measured.
inline constexpr std::int64_t trusted_short_rows = 16;

// Scattered rows.

/// Products per row up to which a sorting network's keys stay in L1; beyond, a radix sort is faster.
inline constexpr std::int64_t max_network_products = 2048;
/// Products per row below which a comparison sort is done before a radix sort has cleared its counters.
inline constexpr std::int64_t min_radix_products = 96;
/// Pairs of keys in one bucket, per key, up to which an insertion sort beats the passes of a radix sort.
inline constexpr std::int64_t max_bucket_pairs = 4;
/// Products up to which a network counts a row sooner than a hash set does.
inline constexpr std::int64_t min_hashed_products = 256;
/// Slots of the hash set that counts a row, per product. A probe that goes on is mispredicted.
inline constexpr std::int64_t hash_slots_per_product = 8;
/// Columns spanned per product from which a row is sorted: a dense accumulator would miss the cache.
inline constexpr std::int64_t scattered_columns = 128;
/// The same at any compression ratio: the products are sorted sooner than the bitmap's flags are scanned.
inline constexpr std::int64_t hypersparse_columns = 8192;
/// Products per entry of C from which the compression ratio counts as high. A bitmap pays by entry, a sort by
/// product.
inline constexpr std::int64_t meeting_products = 2;
/// Products sorted at once, so that the passes of a radix sort stay within the caches.
inline constexpr std::int64_t ample_sort_products = 1 << 16;
/// More are sorted at once, so many for each entry of A's row, where each piece would search too many rows of
/// B.
inline constexpr std::int64_t sorted_products_per_entry = 32;
/// Entries of A's row per product that there must be room to sort. Each piece of a row searches all its rows
/// of B, and this keeps the searches within a constant factor of the products, whatever the limit on scratch.
inline constexpr std::int64_t entries_per_sorted_product = 64;
/// Products per spare place in a piece's list, since pieces of equal width have unequal products.
inline constexpr std::int64_t products_per_spare_place = 4;

// Dense rows.

/// Bounds on the columns that the dense accumulator and its bitmap span. A wider one outgrows the last cache.
inline constexpr std::int64_t min_dense_columns = 1 << 12;
inline constexpr std::int64_t max_dense_columns = 1 << 22;
/// Entries of A whose rows of B are located at once: enough to overlap the misses, and few enough to cache.
inline constexpr std::int64_t batch_entries = 512;
/// Columns that are read back from a bitmap at once, so that they are still cached when their sums are read.
inline constexpr std::int64_t batch_columns = 1024;
/// Set bits per word from which vectors list its columns faster than a loop over the bits.
inline constexpr int crowded_word_columns = 6;
/// The same for the words that a word of flags names.
inline constexpr int crowded_flag_words = 4;

/// Words of a bitmap whose scan costs as much as raising one flag, which lets the scan skip them.
inline constexpr std::int64_t words_per_flag = 3;
/// Columns whose scan costs as much as finding where one segment begins and ends.
inline constexpr std::int64_t columns_per_bound = 512;
/// Entries from which a segment is added by vectors, and checked for having the same columns as the next.
inline constexpr std::int64_t min_regular_segment = 12;
/// Consecutive columns, at a segment's start or middle, from which it is checked for runs all along. Shorter
/// runs, as a node's unknowns make, are too often straddled by a vector.
inline constexpr int run_columns = 10;
static_assert(run_columns <= min_regular_segment);
/// Rows of a supernode of B, which have the same columns, that are added at once: the unknowns of a node in
/// three dimensions.
inline constexpr int alike_rows = 3;
/// Bytes of a tile's sums, which lie mostly in L1,
inline constexpr std::int64_t tile_bytes = 64 << 10;
/// unless its segments would then have fewer entries than this on average.
inline constexpr std::int64_t min_tile_segment = 128;
/// Marks per word from which the symbolic phase keeps a row's pattern for the numeric one.
inline constexpr std::int64_t marks_per_kept_word = 5;

/// Bytes of kept patterns per entry of A: as much as A itself.
inline constexpr std::size_t kept_bytes_per_entry = 12;

// Groups of rows in the lanes of vectors.

/// Rows of B that a group may name, and those after which a merge that does not seem to pay is given up.
inline constexpr std::int64_t max_group_steps = 1536;
inline constexpr std::int64_t judged_group_steps = 96;
/// Rows of a group that must share each product of B, on average, and more for each vector that their sums
/// take.
inline constexpr double min_group_sharing = 1.75;
inline constexpr double sharing_per_vector = 0.5;
/// They must be one more for every so many columns of their span, whose sums crowd the second cache.
inline constexpr double group_columns_per_sharing = 24 * 1024;
/// Minimum products per entry of A, since merging costs a few products for each.
inline constexpr std::int64_t min_group_segment = 6;
/// Columns that a sampled group may span. The sums of twice as many outgrow the last cache.
inline constexpr std::int64_t max_group_columns = 1 << 16;
/// Groups that are sampled, of which one in so many must pay.
inline constexpr std::int64_t sampled_groups = 16;
inline constexpr std::int64_t groups_per_paying_one = 4;
/// Rows after which a group is tried again. The distance doubles with each that does not pay, up to this.
inline constexpr std::int64_t max_ungrouped_rows = 256;

// Masked products.

/// Matches that are listed before their terms are added: they stay in the first-level cache.
inline constexpr std::int64_t batch_matches = 512;
/// Bounds on the columns that the table of a mask's row spans. A wider one outgrows the caches.
inline constexpr std::int64_t min_table_columns = 1 << 12;
inline constexpr std::int64_t max_table_columns = 1 << 18;
/// Maximum columns of the table per entry of the mask. A small mask is not worth clearing a larger table for.
inline constexpr std::int64_t table_columns_per_entry = 16;
/// Cost of searching a row of B for one column, in look-ups in the table, and in counts.
inline constexpr std::int64_t lookups_per_search = 12;
inline constexpr std::int64_t counts_per_search = 24;
/// Entries of B's row that a search for where the mask's row begins must skip, to pay.
inline constexpr std::int64_t min_skipped_entries = 48;
/// Entries up to which a mask's row is sought in `searches_at_once` rows of B together, so that their waits
/// for memory overlap.
inline constexpr std::int64_t max_sought_columns = 4;
inline constexpr std::int64_t searches_at_once = 16;
static_assert(max_sought_columns * searches_at_once <= batch_matches);

// Top-k.

/// Maximum columns of B, and maximum k. Beyond them a thread's accumulator outgrows the last cache, and its
/// heap outgrows L1.
inline constexpr std::int64_t max_ranked_columns = 1 << 20;
inline constexpr std::int64_t max_ranked_entries = 1024;
/// Entries of a row from which scoring by vectors pays for its start.
inline constexpr std::int64_t min_vector_scored_entries = 16;
/// Sums whose scanning and clearing cost as much as walking one product again.
inline constexpr std::int64_t scanned_columns_per_product = 8;
/// Sums whose clearing, once, costs less than ranking spares on one product.
inline constexpr std::int64_t cleared_columns_per_product = 32;

// Word masks.

/// Products per entry of B above which masks are made. Making them costs about as much as marking B twice.
inline constexpr std::int64_t min_mask_reuse = 6;
/// Masks must save at least one mark in this many.
inline constexpr std::int64_t min_mask_saving = 3;
/// The entries of A that are sampled to find that out.
inline constexpr std::int64_t mask_samples = 64;
/// A row of B that has columns in one of this many words keeps its empty words too, and is marked by vectors.
inline constexpr std::int64_t gapless_words = 4;
/// Fewer words than this are marked sooner one by one.
inline constexpr std::int64_t min_gapless_words = 16;

// Rows with a fused epilogue.

/// Maximum columns per product, since a row reads a flag for every column.
inline constexpr std::int64_t max_flags_per_product = 64;
/// The same for the sums that each thread clears before its first row.
inline constexpr std::int64_t max_cleared_sums_per_product = 4;
/// With no stage to fuse, one phase still pays for so few rows that neither packing B nor grouping rows can,
/// if B has at most one entry in so many columns: fuller rows are added by vectors.
inline constexpr std::int64_t max_one_phase_rows = 32;
inline constexpr std::int64_t min_one_phase_sparsity = 8;
/// It also pays where B's mean row is this short and A's this long, since each phase then waits for B's
/// offsets.
inline constexpr std::int64_t max_one_phase_segment = 4;
inline constexpr std::int64_t min_one_phase_entries = 16;
/// A thread's fair shares of the products that one row may have. Splitting it takes two phases and searches.
inline constexpr double max_flagged_imbalance = 2.5;
/// Prefetch distance in entries of A, and entries prefetched per row of B. The hardware follows a longer row
/// by itself.
inline constexpr std::int64_t filtered_prefetch_entries = 3;
inline constexpr std::int64_t max_filtered_fetched_entries = 64;
/// Minimum rows per thread. Stages take whole rows, so with fewer the threads are better off splitting rows
/// by columns.
inline constexpr std::int64_t min_epilogue_rows_per_thread = 8;
/// Products per column above which a symbolic phase on words of B costs less than a flag for each product.
inline constexpr double max_products_per_flag = 4;
/// Entries of C that are made at once, and stay in L1 and L2.
inline constexpr std::int64_t chunk_entries = 2048;
/// Products per search below which it is quicker to store rows and copy them than to find their lengths
/// beforehand.
inline constexpr double min_products_per_search = 2;
/// Entries from which a run is found by a search and moved whole.
inline constexpr std::int64_t min_moved_run_entries = 24;
/// Entries of a row that top-k takes at once, so that their digits stay in the cache.
inline constexpr std::int64_t selected_run_entries = 1 << 15;
/// Entries up to which the best one is found sooner without vectors.
inline constexpr std::int64_t max_scalar_selected_entries = 24;

// Dense results.

/// Maximum rows per group. More rows use a slab of B more often, but their sums must stay in the last cache.
inline constexpr std::int64_t max_group_rows = 128;
/// Minimum groups per thread, since groups take unequal time.
inline constexpr std::int64_t min_groups_per_thread = 4;
/// Bytes of a slab of B, which stays in a core's own cache,
inline constexpr double slab_bytes = 128 << 10;
/// unless a row's sums would then be fetched for fewer terms than this each.
inline constexpr double min_slab_products_per_element = 1;

// Block matrices.

/// Matrix blocks, and bytes, per batch. A leaf may pass over a batch many times, so it must stay in L1.
inline constexpr std::int64_t batch_blocks = 64;
inline constexpr std::int64_t batch_block_bytes = 16 << 10;
/// The table of guessed slots has 2 to this power cells for each block, so that few share one,
inline constexpr int spare_guess_bits = 5;
/// but no more than 2 to this power in all, which fills the first-level cache.
inline constexpr int max_guess_bits = 13;

}  // namespace tuning
}  // namespace rowmill::spgemm::cpu
