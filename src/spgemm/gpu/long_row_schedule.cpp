#include "spgemm/gpu/long_row_schedule.hpp"

#include <rowmill/parallel/detail/index_box.hpp>

#include <algorithm>
#include <span>
#include <utility>

#include "spgemm/gpu/hub_batches.hpp"

namespace rowmill::spgemm::gpu {

using detail::divide_up;

bin_limits limits_of_bins(const window_patterns& window, std::size_t hub_bytes, const device_limits& device) {
  bin_limits limits{.sorted_products = tuning::max_sorted_products};
  const std::size_t value_bytes = std::max(size_of(window.value_type), sizeof(std::int64_t));
  while (sorting_bytes(limits.sorted_products / tuning::sorted_products_per_thread, value_bytes) >
         max_dynamic_bytes(device))
    limits.sorted_products /= 2;
  // Only a row with more entries than a block sorts can cost least as a hub.
  if (can_list_hubs(window.a.nnz / limits.sorted_products, hub_bytes))
    limits.hub_entries = max_hub_entries(window, hub_bytes);
  return limits;
}

long_row_choice choose_for_long_rows(const window_patterns& window, const row_histogram& found,
                                     const bin_limits& limits, std::size_t hub_bytes) {
  namespace cost = tuning::cost;
  const auto all_products = static_cast<float>(totals_of(found, 0, hub_bin).products + found.short_products);
  auto hubs = static_cast<std::int64_t>(found.bins[hub_bin].rows);
  long_row_choice choice{.hubs = hubs > 0 ? bins_from(hub_bin, hub_bin) : 0};
  for (int kind = relayed_heaviest; kind <= split_lightest; ++kind) {
    const bin_totals& totals = found.bins[kind];
    if (totals.rows == 0) continue;
    const auto products = static_cast<float>(totals.products);
    const auto entries = static_cast<float>(totals.entries);
    // The other rows' work hides that much of the wait for the longest.
    const float hidden = cost::mean_product * (all_products - products);
    const float tiles =
        tiles_of(0, std::min(products / static_cast<float>(totals.rows), static_cast<float>(window.b.cols)));
    const float tiled =
        std::max(tiling_cost(products, entries * tiles),
                 (cost::serial_tiled_entry * static_cast<float>(totals.max_entries)) - hidden);
    const float relayed =
        std::max(relaying_cost(products, entries * tiles),
                 (cost::serial_relayed_product * static_cast<float>(totals.max_size) / tiles) +
                     (cost::serial_relayed_entry * static_cast<float>(totals.max_entries)) - hidden);
    const float split = (cost::serial_split_entry * static_cast<float>(totals.max_entries)) - hidden;
    const bool is_split = kind >= split_heaviest;
    const bool is_relayed = !is_split && (kind <= relayed_lightest || relayed < tiled);
    const float by_blocks = is_split ? split : is_relayed ? relayed : tiled;
    const float as_hubs =
        (choice.hubs == 0 ? cost::hub_start : 0) + (cost::hub_product * (products + (entries / 2)));
    const std::int64_t more_hubs = hubs + static_cast<std::int64_t>(totals.rows);
    if (as_hubs < by_blocks && totals.max_entries <= limits.hub_entries &&
        can_list_hubs(more_hubs, hub_bytes)) {
      choice.hubs |= bins_from(kind, kind);
      hubs = more_hubs;
    } else if (is_relayed) {
      choice.relayed |= bins_from(kind, kind);
    }
  }
  return choice;
}

bitmap_plan plan_bitmaps(const window_patterns& window, const row_histogram& found, long_row_choice choice,
                         std::size_t spare_bytes, const device_limits& device) {
  const std::int64_t cols = window.b.cols;
  const bin_totals all = totals_of(found, relayed_heaviest, bitmap_lightest);
  const std::int64_t max_tasks = static_cast<std::int64_t>(all.rows + (spare_bytes / sizeof(int)));
  const auto products = static_cast<std::int64_t>(all.products);
  const std::int64_t blocks = tuning::pieces_per_block * resident_warps(device) / tuning::max_bitmap_warps;
  const std::int64_t extra_tasks = std::max<std::int64_t>(0, max_tasks - static_cast<std::int64_t>(all.rows));
  const std::int64_t piece_products = std::max(
      std::clamp<std::int64_t>(products / blocks, tuning::min_piece_products, tuning::max_piece_products),
      (products / (extra_tasks + 1)) + 1);
  bitmap_plan plan;
  plan.work = list_tasks(found, bins_from(relayed_heaviest, bitmap_lightest) & ~choice.hubs,
                         [&](const bin_means& mean, task_group& group) {
                           // Each piece searches all segments, as each tile would.
                           const bool is_relayed = has_bin(choice.relayed, group.kind);
                           const std::int64_t searches = std::max(
                               mean.products / (mean.entries * (is_relayed ? tuning::min_relayed_piece_segment
                                                                           : tuning::min_piece_segment)),
                               divide_up(std::min(mean.products, cols), tuning::max_bitmap_words));
                           group.pieces = static_cast<int>(std::min(
                               {divide_up(mean.products, piece_products),
                                cols / (is_relayed ? word_columns : tuning::min_piece_columns), searches}));
                         });
  for (int group = 0; group < plan.work.group_count; ++group) {
    const std::int64_t words = divide_up(words_across(window.b), plan.work.groups[group].pieces) + 1;
    plan.tile_words =
        std::max(plan.tile_words, static_cast<int>(std::min<std::int64_t>(words, tuning::max_bitmap_words)));
  }
  plan.runs = 2 * found.sampled_neighbours >= tuning::sampled_pairs;
  // Small blocks, unless they would be too few to fill the GPU or too greedy for its shared memory.
  const bool many =
      plan.work.tasks >= resident_warps(device) && plan.tile_words <= tuning::free_bitmap_words + 1;
  const bool few = plan.work.tasks * tuning::max_counting_warps <= 2 * resident_warps(device);
  plan.warps = many  ? tuning::light_bitmap_warps
               : few ? tuning::max_counting_warps
                     : tuning::max_bitmap_warps;

  plan.row_words = words_across(window.b);
  std::int64_t worthy = 0;
  for (const task_group& group : std::span{plan.work.groups}.first(plan.work.group_count)) {
    const auto min_products =
        static_cast<tally>(plan.row_words) * group.rows * tuning::products_per_kept_bitmap_word;
    if (has_bin(choice.relayed, group.kind) || found.bins[group.kind].products >= min_products)
      worthy = group.first_listed + group.rows;
  }
  if (worthy > 0)
    plan.kept_rows = static_cast<int>(std::min(worthy, (max_tasks - plan.work.tasks) / plan.row_words));
  return plan;
}

std::array<tile_plan, bitmap_lightest + 1> plan_tiles(const row_histogram& found, const task_list& work,
                                                      bin_set relayed, const device_limits& device) {
  const int warp_bytes =
      std::min(tuning::tile_bytes_per_warp, max_dynamic_bytes(device) / tuning::max_bitmap_warps);
  std::array<tile_plan, bitmap_lightest + 1> plans{};
  int count = 0;
  for (const task_group& group : std::span{work.groups}.first(work.group_count)) {
    const bin_totals& totals = found.bins[group.kind];
    const bool light = totals.entries <= totals.rows * tuning::light_row_entries;
    const bool is_relayed = has_bin(relayed, group.kind);
    const int warps = light && !is_relayed ? tuning::light_bitmap_warps : tuning::max_bitmap_warps;
    if (count == 0 || plans[count - 1].warps != warps || plans[count - 1].is_relayed != is_relayed) {
      const int table_bytes = warps * tuning::step_table_bytes_per_warp;
      plans[count++] = {group.first_task, 0, warps, table_bytes, (warps * warp_bytes / 16 * 16) - table_bytes,
                        is_relayed};
    }
    plans[count - 1].tasks += group.rows * group.pieces;
  }
  return plans;
}

task_list plan_split_rows(const row_histogram& found, bin_set hubs, const bin_limits& limits,
                          std::size_t spare_bytes) {
  const auto products = static_cast<std::int64_t>(totals_of(found, split_heaviest, split_lightest).products);
  const std::int64_t piece_products = std::max(
      static_cast<std::int64_t>(tuning::aimed_batch_load * static_cast<float>(limits.sorted_products)),
      (products / static_cast<std::int64_t>((spare_bytes / sizeof(int)) + 1)) + 1);
  return list_tasks(found, bins_from(split_heaviest, split_lightest) & ~hubs,
                    [&](const bin_means& mean, task_group& group) {
                      group.pieces = static_cast<int>(divide_up(mean.products, piece_products));
                    });
}

std::array<sorted_plan, sorted_smallest - sorted_largest + 1> plan_sorted_rows(const right_pattern& b,
                                                                               const row_histogram& found,
                                                                               bool uncounted,
                                                                               const device_limits& device) {
  std::array<sorted_plan, sorted_smallest - sorted_largest + 1> plans{};
  sorted_plan* last = nullptr;
  for (int kind = sorted_largest; kind <= sorted_smallest; ++kind) {
    const bin_totals& totals = found.bins[kind];
    if (totals.rows == 0) continue;
    if (uncounted && totals.max_entries == 0) {
      last = nullptr;
      continue;
    }
    // A warp's keys of 32 bits hold a column and a term's number.
    const int warp_products = std::max(capacity_of(kind), 2 * warp_size);
    const bool by_warps = !uncounted && warp_products <= tuning::max_filtered_products &&
                          b.cols * warp_products < std::int64_t{1} << 32;
    const bool is_light = by_warps && capacity_of(kind) <= tuning::max_light_products &&
                          std::cmp_greater_equal(totals.rows, tuning::min_light_rows);
    const int threads =
        is_light   ? capacity_of(kind) / tuning::sorted_products_per_thread
        : by_warps ? warp_size
                   : warp_size * static_cast<int>(divide_up(std::max(totals.max_size, 1),
                                                            warp_size * tuning::sorted_products_per_thread));
    // Rows that would not fill the GPU in larger teams are not worth a launch.
    if (last == nullptr ||
        ((by_warps || threads != last->threads) &&
         std::cmp_greater(totals.rows * last->threads, resident_warps(device) * warp_size))) {
      last = &plans[kind - sorted_largest];
      *last = {{.first_listed = first_listed(found, kind), .kind = static_cast<row_bin>(kind)},
               threads,
               by_warps ? warp_products : 0};
    }
    last->rows.rows += static_cast<int>(totals.rows);
  }
  return plans;
}

}  // namespace rowmill::spgemm::gpu
