#include "spgemm/gpu/schedule.hpp"

#include <rowmill/parallel/detail/index_box.hpp>

#include <algorithm>
#include <bit>
#include <climits>
#include <utility>

namespace rowmill::spgemm::gpu {
namespace {

using detail::divide_up;

strip_plan plan_strips(const row_histogram& found, int first, int last, int entries, int warps,
                       const device_limits& device) {
  const auto all_products = static_cast<std::int64_t>(totals_of(found, first, last).products);
  const std::int64_t task_products =
      std::max<std::int64_t>(tuning::min_strip_products, all_products / resident_warps(device));
  const auto cut = [&](const bin_means& mean, task_group& group) {
    const std::int64_t strips = divide_up(mean.nnz, entries);
    const std::int64_t for_balance =
        std::min(mean.products / task_products, std::max(strips, mean.nnz / warp_size));
    group.min_strips = static_cast<int>(std::max<std::int64_t>(1, for_balance));
    group.pieces = static_cast<int>(std::max(strips / tuning::strips_per_task, for_balance));
    group.bundle_shift = std::countr_zero(static_cast<unsigned>(warps));
  };
  if (!sums_by_strips(found, last, device)) --last;
  return {.work = list_tasks(found, bins_from(first, last), cut), .entries = entries, .warps = warps};
}

}  // namespace

std::size_t min_scratch_bytes(std::int64_t rows, std::int64_t listed_rows) {
  const std::int64_t scan = 8192 + (rows / 16);
  const std::int64_t counts_and_list = 2 * sizeof(int) * (rows + 1);
  return sizeof(row_histogram) + scan + counts_and_list +
         ((sizeof(row_summary) + sizeof(listed_row)) * listed_rows);
}

bool bitmap_index_pays(const window_patterns& window, std::size_t scratch_bytes,
                       detail::function_ref<double()> mean_segment) {
  const left_pattern& a = window.a;
  const right_pattern& b = window.b;
  const std::int64_t words = words_across(b);
  const std::int64_t padded_words = words + tuning::bitmap_index_page_words;
  if (words > tuning::max_bitmap_index_words || b.nnz == 0 ||
      a.nnz < a.rows * tuning::min_bitmap_index_row_entries ||
      a.nnz < b.rows * tuning::min_bitmap_index_reuse ||
      std::max(a.rows, b.rows) * padded_words > max_b_entries) {
    return false;
  }
  const std::size_t bytes = padded_words * sizeof(unsigned) * ((3 * b.rows) + a.rows);
  if (min_scratch_bytes(a.rows, 0) + bytes > scratch_bytes) return false;
  const double word_entries = static_cast<double>(b.nnz) / static_cast<double>(b.rows * words);
  if (a.nnz * words <= tuning::few_bitmap_index_steps) return word_entries >= 1;
  const double least = tuning::min_bitmap_index_step_products;
  return word_entries >= least || (word_entries * tuning::max_bitmap_index_skew >= least &&
                                   mean_segment() >= least * static_cast<double>(words));
}

int bitmap_index_page_words(const window_patterns& window, const device_limits& device) {
  const std::int64_t pages = words_across(window.b) / tuning::bitmap_index_page_words;
  return window.a.rows * pages >= 2 * resident_warps(device) ? tuning::bitmap_index_page_words : 1;
}

bool lists_every_row(const window_patterns& window, const device_limits& device) {
  const left_pattern& a = window.a;
  return a.rows <= resident_warps(device) * tuning::few_rows_per_warp &&
         a.nnz > a.rows * tuning::few_rows_min_entries && window.b.nnz <= tuning::few_rows_max_b_entries;
}

std::int64_t short_count_blocks(std::int64_t tiles, const device_limits& device) {
  constexpr int max_tiles =
      INT_MAX / (tuning::short_count_threads * tuning::short_row_products);  // For int totals.
  const std::int64_t wanted =
      std::int64_t{device.multiprocessors} * tuning::short_count_blocks_per_multiprocessor;
  return divide_up(tiles, std::min<std::int64_t>(divide_up(tiles, wanted), max_tiles));
}

int short_stage_entries(const row_histogram& found, std::int64_t rows, std::size_t value_bytes) {
  // A few warps far above the mean write straight to C rather than cost all the others their occupancy.
  const auto mean = static_cast<std::int64_t>(found.short_nnz) / divide_up(rows, warp_size);
  const auto fitting = static_cast<std::int64_t>(tuning::block_shared_bytes / tuning::short_fill_warps /
                                                 (sizeof(int) + value_bytes));
  const auto wanted = std::min<std::int64_t>(found.short_max_warp_nnz, 2 * (mean + warp_size));
  return static_cast<int>(std::min(divide_up(wanted, 4), fitting / 4) * 4);
}

int short_rows_ahead(const device_limits& device) {
  return device.multiprocessors * tuning::short_rows_ahead;
}

int short_row_ways(const left_pattern& a, const device_limits& device) {
  const double wanted =
      std::max<double>(tuning::ways_per_mean_entry * static_cast<double>(a.nnz) / static_cast<double>(a.rows),
                       a.rows <= resident_warps(device) * warp_size ? tuning::small_product_ways : 0);
  return *std::find_if(tuning::merge_ways.begin() + 1, tuning::merge_ways.end() - 1,
                       [&](int ways) { return ways >= wanted; });
}

int light_team_threads(const row_histogram& found) {
  if (found.light_rows < std::max(tuning::min_light_rows, found.listed_rows / tuning::rows_per_light_row))
    return 0;
  const auto mean = static_cast<int>(found.light_products / found.light_rows);
  const int products = std::min(mean + (mean / 8), tuning::max_light_products);
  return capacity_of(sorted_bin(0, products)) / tuning::sorted_products_per_thread;
}

hash_plan plan_hashing(const window_patterns& window, const row_histogram& found, bool every_row_is_listed,
                       std::size_t spare_bytes, const device_limits& device) {
  const left_pattern& a = window.a;
  const right_pattern& b = window.b;
  const std::int64_t listed = found.listed_rows;
  constexpr std::size_t word_bytes = 2 * sizeof(int);
  hash_plan plan;

  // Without a first pass there is no sample yet, and B is small.
  const bool clustered =
      every_row_is_listed || found.sampled_shared_words >= tuning::min_shared_words * tuning::sampled_pairs;
  const std::size_t packed_bytes = (word_bytes * b.nnz) + (sizeof(int) * b.rows);
  plan.pack_b = clustered && a.nnz >= tuning::packing_min_reuse * b.rows &&
                b.nnz >= tuning::packing_min_row_length * b.rows &&
                a.nnz >= tuning::packing_min_products * b.rows / b.nnz && packed_bytes <= spare_bytes;
  if (plan.pack_b) plan.bytes = packed_bytes;

  plan.rows_per_warp = static_cast<int>(
      std::clamp<std::int64_t>(listed / (8 * resident_warps(device)), 1, tuning::max_hashed_rows_per_warp));
  const std::int64_t block_rows = std::int64_t{plan.rows_per_warp} * tuning::hash_warps;
  const std::int64_t places = divide_up(listed, block_rows) * block_rows;
  const auto fitting = static_cast<std::int64_t>((spare_bytes - plan.bytes) / word_bytes) / places;
  if (fitting >= tuning::min_kept_words) {
    // A hashed row's products are several to a word. Long rows need some room too, and a sort's key has a
    // word and its place in 32 bits.
    const std::int64_t mean_words = a.nnz / listed * (b.nnz / b.rows) / tuning::max_sorted_compression;
    const std::int64_t to_spell =
        words_across(b) > UINT32_MAX / (tuning::max_spelt_words + 1)
            ? 0
            : std::min<std::int64_t>({mean_words, words_across(b), fitting / 4 * 3, tuning::max_spelt_words});
    plan.kept_words =
        static_cast<int>(std::max(std::min<std::int64_t>(tuning::max_kept_words, fitting), to_spell));
    plan.all_kept_words = plan.kept_words * places;
    plan.bytes += word_bytes * plan.all_kept_words;
  }
  return plan;
}

bool sums_by_strips(const row_histogram& found, int kind, const device_limits& device) {
  return kind != kept_small ||
         std::cmp_less(found.bins[kind].rows, resident_warps(device) * tuning::min_subwarp_rows_per_warp);
}

task_list plan_copies(const row_histogram& found) {
  return list_tasks(found, bins_from(copied_heaviest, copied_lightest),
                    [](const bin_means& mean, task_group& group) {
                      group.pieces = static_cast<int>(divide_up(mean.products, tuning::copied_piece_entries));
                    });
}

strip_plan plan_wide_strips(const row_histogram& found, const device_limits& device) {
  return plan_strips(found, rehashed_wide, kept_wide, tuning::wide_strip_entries, tuning::wide_strip_warps,
                     device);
}

strip_plan plan_narrow_strips(const row_histogram& found, const device_limits& device) {
  return plan_strips(found, rehashed_narrow, kept_small, tuning::narrow_strip_entries,
                     tuning::narrow_strip_warps, device);
}

band_plan plan_bands(const right_pattern& b) {
  // As many bands for each warp, so that they finish together.
  const std::int64_t rounds = divide_up(b.cols, std::int64_t{tuning::band_columns} * tuning::band_warps);
  const std::int64_t width = divide_up(b.cols, rounds * tuning::band_warps * band_granule) * band_granule;
  const std::int64_t bands = divide_up(b.cols, width);
  return {static_cast<int>(width), static_cast<int>(bands), b.rows * (bands + 1)};
}

bool bands_pay(const window_patterns& window, std::int64_t products, std::int64_t k,
               std::size_t scratch_bytes, const device_limits& device) {
  const left_pattern& a = window.a;
  const right_pattern& b = window.b;
  if (k > warp_size || b.nnz == 0 || b.cols > INT32_MAX - tuning::band_columns) return false;
  if (a.rows < device.multiprocessors && b.cols > tuning::widest_lone_row) return false;
  const band_plan plan = plan_bands(b);
  return plan.cells * sizeof(int) <= scratch_bytes && plan.cells <= products &&
         a.nnz <= products / plan.bands && a.rows * b.cols / tuning::band_columns_per_product <= products;
}

}  // namespace rowmill::spgemm::gpu
