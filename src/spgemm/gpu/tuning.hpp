// The tuning knobs of SpGEMM on the GPU. None of them changes a bit of the result. A *product* is one scalar
// multiply-add, the unit in which flops are counted. A name that ends in `_warps` or `_threads` is a block's
// size, unless its comment says otherwise.
#pragma once

#include <array>
#include <cstdint>

namespace rowmill::spgemm::gpu::tuning {

// ---- All kernels

/// Bytes of shared memory that every card gives a block without opting in.
inline constexpr int block_shared_bytes = 48 * 1024;
/// Steps of 32 products that a warp fetches before it uses the first, to overlap their latency.
inline constexpr int steps_in_flight = 4;
/// Warps of these kernels that a multiprocessor holds, roughly.
inline constexpr int resident_warps = 32;
/// Threads per block, for kernels that have no reason to prefer another number.
inline constexpr int plain_threads = 256;

/// Shared memory carveout, in percent. Loads in flight need lines of L1, so filling a multiprocessor with
/// warps' shared memory starves them. Short rows come back to each line several times, and need the most L1.
inline constexpr int shared_percent = 80;
inline constexpr int short_fill_shared_percent = 55;
/// The carveout for wide strips, whose occupancy is limited by shared memory sooner.
inline constexpr int wide_strip_shared_percent = 100;

// ---- Short rows

/// The ways of the merges that are compiled. Each takes a cursor, a head and a scale in registers, and a
/// product takes the narrowest that has this many for each entry of A's mean row.
inline constexpr std::array merge_ways{4, 5, 7, 9, 12};
inline constexpr double ways_per_mean_entry = 1.75;
/// The least ways where the GPU holds a thread for each row: registers are then free, and a second pass is
/// not.
inline constexpr int small_product_ways = 9;
/// Maximum products and entries of C in a short row. Past these, one thread's serial merge holds up its warp,
/// and the warp's rows do not fit its shared memory.
inline constexpr int short_row_products = 160;
inline constexpr int short_row_nnz = 32;
/// Entries per row of A and of B up to which the symbolic phase compares all pairs of columns instead of
/// merging.
inline constexpr int max_compared_ways = 5;
/// Prefetch distance into L2, in rows of A per multiprocessor. Further, and they are evicted.
inline constexpr int short_rows_ahead = 480;
inline constexpr int short_count_threads = 256;
inline constexpr int short_fill_warps = 4;
/// Grid size of the symbolic kernel. Its blocks loop over the rows, so that few of them add to the totals.
inline constexpr int short_count_blocks_per_multiprocessor = 32;

/// Rows of A per resident warp, and entries of B, up to which short rows get no kernels of their own, if A's
/// mean entries per row exceed `few_rows_min_entries`.
inline constexpr int few_rows_per_warp = 8;
inline constexpr int few_rows_max_b_entries = 2 * 1024 * 1024;
inline constexpr int few_rows_min_entries = 4;

// ---- Hashing words

inline constexpr int hash_warps = 4;
/// Blocks per multiprocessor: as many as shared memory holds. A few spilt registers cost less than fewer
/// warps would.
inline constexpr int hash_blocks = 10;
/// Rows that a warp hashes in sequence. Neighbouring rows share a block, and with it B's rows in L1; more
/// would leave a long tail.
inline constexpr int max_hashed_rows_per_warp = 8;
/// Slots of a warp's hash table, and the words that it may hold. A larger table would keep fewer warps
/// resident, and a fuller one probes too long.
inline constexpr int table_slots = 512;
inline constexpr int max_table_words = 384;
/// Insertions per row above which the row goes to a block instead.
inline constexpr int max_hashed_words = 8 * 1024;
/// Entries of A above which it does too: a warp waits for memory three times for each 32.
inline constexpr int max_hashed_entries = 384;

/// Pairs of neighbouring entries of B that are sampled, and the fraction of them that must fall into one word
/// for B to count as clustered.
inline constexpr int sampled_pairs = 256;
inline constexpr double min_shared_words = 0.4;
/// Minimum nnz(A) / rows(B), entries per row of B, and products in all, for a clustered B to be compressed
/// into words. Otherwise the pass over B costs more than it saves.
inline constexpr int packing_min_reuse = 6;
inline constexpr int packing_min_row_length = 8;
inline constexpr int packing_min_products = 32 * 1024;
inline constexpr int packed_rows_per_warp = 4;
/// Rows of a supernode of B that a strip adds in one step. Three suit the unknowns of a mesh's node, and more
/// would spill registers.
inline constexpr int max_supernode_rows = 3;
/// Strips look for supernodes if one row of B in this many repeats the pattern of the row before.
inline constexpr int rows_per_pattern_repeat = 4;
/// Words that a row may keep from the symbolic phase to the numeric one, instead of hashing again. Fewer than
/// the minimum are not worth a slot.
inline constexpr int max_kept_words = 64;
inline constexpr int min_kept_words = 16;
/// Words that a row may keep only to spell its columns from, where there is room. A byte counts them.
inline constexpr int max_spelt_words = 255;

/// Threads of a block that sorts rows into bins.
inline constexpr int order_threads = 512;
/// Counts that each thread of such a block turns into offsets, and the rows up to which it does. Every block
/// adds up all the counts before its own, which for more rows would cost more than two launches.
inline constexpr int counts_per_thread = 8;
inline constexpr int max_rows_scanned_at_once = 128 * 1024;

// ---- Sorted rows

/// Terms that a thread holds, and that the largest team does. More would spill registers, or not fit shared
/// memory twice.
inline constexpr int sorted_products_per_thread = 8;
inline constexpr int max_sorted_products = 4096;
/// Threads per block, where a row has a warp or less.
inline constexpr int small_team_threads = 128;
/// Terms of one sum that are added as they are found. A longer run is measured first, so that its loads
/// overlap.
inline constexpr int max_unmeasured_run = 8;
/// Keys in a thread's buckets above which a bitonic sort is quicker than counting within each bucket.
inline constexpr int max_bucket_keys = 384;
/// The part of a batch that a range of columns aims to fill, and how much wider than the last it may be.
inline constexpr float aimed_batch_load = 0.85F;
inline constexpr float max_range_growth = 8;
/// Maximum products per row in the lightest split bin, and in the lightest relayed one.
inline constexpr int lightest_split_products = 16 * 1024;

/// Products per word of the row up to which a sort beats a hash table, and products per row up to which it
/// does at any compression ratio.
inline constexpr int max_sorted_compression = 3;
inline constexpr int always_sorted_products = 64;

/// Maximum products in a light row, which a few lanes count where a warp would mostly wait. They get a pass
/// of their own if one listed row in so many is light, and they are at least so many.
inline constexpr int max_light_products = 128;
inline constexpr int rows_per_light_row = 8;
inline constexpr int min_light_rows = 8192;

/// Entries of a copied row that one warp takes.
inline constexpr int copied_piece_entries = 1024;

/// Maximum products in a row that a warp counts through its Bloom filter.
inline constexpr int max_filtered_products = 512;
/// Bits of the symbolic phase's Bloom filter, and the hits in it that are compared with all other products.
/// With more hits, sorting is quicker.
inline constexpr int filter_bits = 16 * 1024;
inline constexpr int max_suspects = 24;

// ---- Long rows

/// Maximum products per row in the lightest bitmap bin. Rows of one bin are split alike.
inline constexpr int lightest_bitmap_products = 4096;
/// Words in a tile of the symbolic phase, which must fit `block_shared_bytes`.
inline constexpr int max_bitmap_words = 7 * 1024;
/// A row with more products than the filter takes skips the hash table if B's width, in words per product, is
/// at most the first and its mean segment has at least the second's entries, unless compressing B shrinks its
/// work by the third's factor.
inline constexpr int unhashed_words_per_product = 4;
inline constexpr int unhashed_min_segment = 16;
inline constexpr int hashed_min_shrinkage = 3;
/// That factor where the words are sure to fit the table. A mesh's runs of three columns fall just short of
/// the above, since some straddle two words.
inline constexpr int fitting_min_shrinkage = 2;
/// Products per word from which storing a bitmap for the numeric phase beats marking it again.
inline constexpr int products_per_kept_bitmap_word = 2;

/// Warps per block, for most rows and for light ones: those with up to `light_row_entries` entries of A.
/// Small blocks wait less at their barriers, and large ones split B's rows less finely.
inline constexpr int max_bitmap_warps = 8;
inline constexpr int light_bitmap_warps = 4;
inline constexpr int light_row_entries = 64;
/// Warps per block of the symbolic phase, where pieces are too few to fill the GPU otherwise.
inline constexpr int max_counting_warps = 16;
/// Bytes of shared memory per warp. With `resident_warps`, that is all of a Hopper multiprocessor's: wide
/// tiles gain more than L1.
inline constexpr int tile_bytes_per_warp = 6784;
inline constexpr int step_table_bytes_per_warp = 1024;
inline constexpr int max_tile_words = 4095;
/// Factor on the number of tiles. Entries are never spread quite evenly, and a tile that overflows lists its
/// steps twice.
inline constexpr float tile_slack = 1.06F;
/// Steps that a warp of a relay fetches and adds in one turn.
inline constexpr int relay_steps = 8;
inline constexpr int marking_steps_in_flight = 8;
inline constexpr int adding_steps_in_flight = 4;
/// Mean columns per word from which a warp expands each word into column indices; below it, a thread does.
inline constexpr int min_dense_word_columns = 12;

/// Words that cost less to clear and scan than finding a row's span would.
inline constexpr int free_bitmap_words = 2048;
/// Products in one block's piece of a row: enough to pay for finding the piece in B's rows, and few enough
/// that the pieces in flight share their part of B in L2.
inline constexpr int min_piece_products = 8 * 1024;
inline constexpr int max_piece_products = 44 * 1024;
inline constexpr int min_piece_columns = 256;
/// Pieces for each block that the GPU holds, so that the heaviest is a small part of the whole time.
inline constexpr int pieces_per_block = 4;
/// Entries of B for each cell of its index, as a power of two: a cell's columns share a sector or two.
inline constexpr int index_cell_shift = 2;

/// Columns that are sampled for the quantiles at which pieces are cut; one in so many is spread evenly
/// instead. Within this share of B's width from even quantiles, the difference is taken for noise.
inline constexpr int quantile_samples = 512;
inline constexpr int samples_per_even_one = 8;
inline constexpr float max_even_deviation = 0.1F;
/// Products per entry of A that each piece must have, to pay for its searches.
inline constexpr int min_piece_segment = 16;
inline constexpr int min_relayed_piece_segment = 3;
/// Entries of A that a warp samples in a row that has more than a block sorts.
inline constexpr int sampled_entries = 512;

/// What a long row costs, in picoseconds of an H100. Only the ratios matter.
namespace cost {
inline constexpr float tiled_product = 5;
inline constexpr float tiled_segment = 300;
inline constexpr float relayed_product = 22;
inline constexpr float relayed_segment = 150;
inline constexpr float bitmap_word = 10;
inline constexpr float tile_entries = 6000;  ///< Not a time: the sums of one tile.
inline constexpr float sorted_product = 24;
inline constexpr float trimmed_segment =
    150;  ///< For each range of a split row, with those that are tried in vain.
inline constexpr float hub_product = 130;
inline constexpr float mean_product = 8;  ///< In rows of any other kind.

// What one block takes for the longest row, which nothing hides if the product is small.
inline constexpr float serial_tiled_entry = 250'000;
inline constexpr float serial_relayed_product = 2500;
inline constexpr float serial_relayed_entry = 8000;
inline constexpr float serial_split_entry = 250'000;
inline constexpr float hub_start = 150e6;
}  // namespace cost

// ---- Hubs

/// Terms sorted at once: a smaller batch is all launches, and a larger one gains nothing. Keeping the sorted
/// keys for the numeric phase is worth batches of the third size.
inline constexpr int min_hub_batch = 32 * 1024;
inline constexpr int max_hub_batch = 16 * 1024 * 1024;
inline constexpr int min_kept_hub_batch = 1024 * 1024;
/// Batches that a row with all of B's entries may take, each of which searches all its segments.
inline constexpr int max_hub_parts = 128;
/// Products that a warp expands after one search of the whole batch.
inline constexpr int hub_warp_products = 256;
/// Terms of one sum from which a whole warp fetches them, and the terms that each lane fetches at once.
inline constexpr int min_shared_hub_terms = 48;
inline constexpr int hub_terms_in_flight = 8;
inline constexpr int hub_add_warps = 4;

// ---- Strips

/// Sums that a warp holds. Rows that fit the narrow strip leave room for twice the warps.
inline constexpr int narrow_strip_entries = 128;
inline constexpr int wide_strip_entries = 512;
/// Words of a strip up to which a perfect hash is sought, the bytes of its table, and the multipliers that
/// are tried.
inline constexpr int max_mapped_words = 64;
inline constexpr unsigned map_hash_bytes = 2048;
inline constexpr int map_hash_attempts = 12;
inline constexpr int narrow_strip_warps = 4;
inline constexpr int wide_strip_warps = 2;
/// Strips per warp, on average. More than one, so that rows shorter than their bin's mean leave few warps
/// without work.
inline constexpr int strips_per_task = 2;
/// Minimum products per strip, when rows are too few to fill the GPU and are split further.
inline constexpr int min_strip_products = 2048;
/// Factor by which the steps may grow if each takes only one row of B, so that its adds need not be
/// serialized.
inline constexpr float max_padding = 1.5F;
/// Segments in a step above which it pays to find the lanes that meet, so that only those take turns.
inline constexpr int max_serialized_segments = 5;

// ---- Subwarps

/// Lanes per subwarp: enough for a row of A·P in three dimensions.
inline constexpr int subwarp_lanes = 8;
inline constexpr int subwarp_warps = 4;
/// Blocks per multiprocessor. Fewer rows with more loads each find more of B in L2.
inline constexpr int subwarp_blocks = 6;
inline constexpr int subwarp_steps_in_flight = 8;
/// Entries and words of a row of C that a subwarp's shared memory holds. More would leave too little L1.
inline constexpr int max_subwarp_entries = 64;
inline constexpr int max_subwarp_words = 16;
/// Rows per resident warp below which strips take them instead. Subwarps make a quarter of the warps that
/// strips do.
inline constexpr int min_subwarp_rows_per_warp = 2;

// ---- The bitmap index

/// Masks that a thread of the symbolic phase reads, if the block is not too large for that.
inline constexpr int bitmap_index_masks_per_thread = 16;
inline constexpr int max_bitmap_index_count_threads = 1024;
inline constexpr int bitmap_index_warps = 4;
inline constexpr int bitmap_index_page_words = 4;
inline constexpr int bitmap_index_steps_in_flight = 8;
/// Maximum width of B, in words. Each warp adds up the popcounts of the words before its own.
inline constexpr int max_bitmap_index_words = 2048;
/// Minimum mean entries per row of A, and minimum nnz(A) / rows(B). A warp takes 32 entries of A at a time,
/// and B's rows must be read often enough to pay for their index.
inline constexpr int min_bitmap_index_row_entries = 16;
inline constexpr int min_bitmap_index_reuse = 2;
/// Mean products per step from which these kernels beat binning, where a whole warp's step adds one word of
/// one row of B. With at most `few_bitmap_index_steps` steps the longest row decides, and one product is
/// enough.
inline constexpr double min_bitmap_index_step_products = 3.5;
inline constexpr int few_bitmap_index_steps = 2 * 1024 * 1024;
/// A may name B's long rows so much more often than the others, which a sample then finds out.
inline constexpr double max_bitmap_index_skew = 8;

// ---- A plan's saved terms

inline constexpr int saved_term_warps = 4;
/// Terms that a lane fetches in a round, and the rounds of a warp. More would leave a long tail.
inline constexpr int saved_terms_in_flight = 8;
inline constexpr int max_saved_rounds = 4;
inline constexpr int min_saved_share = (saved_terms_in_flight - 1) * 32;
/// Terms sorted at once, and in all: positions and a flag must fit 32 bits.
inline constexpr int saved_batch_terms = 8 * 1024 * 1024;
inline constexpr int max_saved_terms = 1 << 30;
inline constexpr int saving_fixed_bytes = 64 * 1024;
/// The speed-up that is worth the list's memory, and the time of some twenty runs to make it.
inline constexpr float min_saving_gain = 1.2F;

/// What a plan's run costs, in picoseconds of an H100. Only the ratios matter.
namespace run_cost {
inline constexpr float copied_product = 4;  ///< In a short row too.
inline constexpr float relayed_product = 30;
inline constexpr float tiled_product = 5;
inline constexpr float tiled_entry = 4;
inline constexpr float sorted_product = 14;
inline constexpr float subwarp_product = 5;
inline constexpr float strip_product = 1.7F;
inline constexpr float strip_entry = 18;
inline constexpr float bin = 4e6;
inline constexpr float saved_term = 3.3F;
inline constexpr float saved_entry = 2.7F;
/// Terms of an entry at which they cost twice as much, since a warp's then come from as many rows of B.
inline constexpr float scattered_entry_terms = 50;
}  // namespace run_cost

// ---- Masks

/// Entries of the mask per strip. Few, since most masks' rows are short, and a hub's should be shared out.
inline constexpr int masked_strip_entries = 128;
inline constexpr int masked_warps = 4;
/// Entries up to which a row of B is walked whole, without first being cut to the strip.
inline constexpr int masked_untrimmed_entries = 16;
/// Ratio of a segment's length to the strip's from which the segment is searched and not walked. A binary
/// search waits for memory at each halving.
inline constexpr int masked_walk_ratio = 8;

// ---- Dense results

inline constexpr int dense_warps = 4;
/// Bytes of a warp's accumulator. Wider bands keep too few warps resident; narrower ones cut B's rows too
/// fine.
inline constexpr int max_dense_band_bytes = 4096;

// ---- Block matrices

/// Warps per thread block, and bytes per warp. Together they stay below `block_shared_bytes`.
inline constexpr int bsr_warps = 4;
inline constexpr int max_bsr_strip_bytes = 11 << 10;
/// Thread blocks per multiprocessor. More would spill a 6 x 6 matrix block from the registers.
inline constexpr int min_bsr_blocks = 4;

/// Rows and columns of a tile; a larger matrix block is cut into several. A lane takes a column.
inline constexpr int max_tile_height = 8;
inline constexpr int max_tile_width = 32;

/// Slots of a strip per matrix block in the mean row, and their minimum. Room that most rows leave empty
/// would keep other warps out.
inline constexpr double bsr_slots_per_average_block = 1.125;
inline constexpr double min_bsr_slots = 32;

// ---- Filters, and top-k of rows that have been formed

/// Entries of a thread, and blocks on a multiprocessor. Their loads in flight must keep the memory busy.
inline constexpr int filter_steps = 8;
inline constexpr int filter_blocks = 4;
/// Tiles that a lane polls at once in the look-back. A count passes on by only so many warps of tiles for
/// each wait on memory.
inline constexpr int look_back_steps = 4;
/// Entries per row up to which one thread selects, from shared memory.
inline constexpr int max_thread_selected_entries = 32;
inline constexpr int short_selection_threads = 128;
/// Entries per row up to which a warp selects. Longer rows would leave no room for all the warps.
inline constexpr int max_warp_selected_entries = 1024;
/// Entries per row up to which the radix digits fit `block_shared_bytes`. A longer row's lie in global
/// memory.
inline constexpr int max_shared_marks = 11 * 1024;
/// A first selection pays for the second if it keeps at most one entry in this many.
inline constexpr int min_narrowing = 8;

// ---- Methods

/// Products per column of C from which rows get a dense accumulator, if B has an entry in every
/// `max_full_row_sparsity` columns. Below that, finding each band's part of B's rows costs more than the
/// symbolic phase.
inline constexpr double min_full_row_products = 4;
inline constexpr int max_full_row_sparsity = 32;
/// D's pattern joins the operands' if the result is this many times their size, and has so many bytes that
/// the launches do not count.
inline constexpr int min_bordered_growth = 4;
inline constexpr int min_bordered_bytes = 512 << 20;

// ---- Top-k without forming rows

inline constexpr int band_warps = 4;
/// Columns of a warp's accumulator. Wider bands keep too few warps resident; narrower ones cut B's rows too
/// fine.
inline constexpr int band_columns = 768;
/// Maximum elements of C per product, since every column of every row is looked at.
inline constexpr int band_columns_per_product = 8;
/// A row is one block's work, so none of A's may hold this share of its entries, unless it is near the mean.
inline constexpr int min_band_row_shares = 512;
inline constexpr int max_band_row_skew = 8;
/// Maximum columns, for the same reason, when rows are too few to fill the GPU.
inline constexpr int widest_lone_row = 128 * 1024;

}  // namespace rowmill::spgemm::gpu::tuning
