// The GPU's bins and launch choices, which need no GPU.
#include <gtest/gtest.h>

#include <set>

#include "spgemm/gpu/hub_batches.hpp"
#include "spgemm/gpu/long_row_schedule.hpp"
#include "spgemm/gpu/saved_term_costs.hpp"

namespace rowmill::spgemm::gpu {
namespace {

constexpr device_limits h100{.multiprocessors = 132, .shared_bytes_per_block = 227 * 1024};

TEST(gpu_bins, follow_products_entries_and_words) {
  EXPECT_TRUE(is_short(81, 25));
  EXPECT_FALSE(is_short(40, 40));
  EXPECT_FALSE(is_short(1000, 10));
  EXPECT_EQ(capacity_of(bin_of_hashed_row(16, 256, 256, 255, 64)), 256);
  EXPECT_EQ(bin_of_hashed_row(16, 600, 256, 255, 64), rehashed_wide);
  EXPECT_EQ(bin_of_hashed_row(27, 729, 125, 30, 48), kept_narrow);
  EXPECT_EQ(bin_of_hashed_row(27, 729, 125, 50, 48), rehashed_narrow);
  EXPECT_EQ(bin_of_hashed_row(81, 6561, 375, 37, 64), kept_wide);
  EXPECT_EQ(bin_of_hashed_row(81, 500, 27, 9, 64), kept_small);
  EXPECT_EQ(bin_of_hashed_row(81, 500, 27, 9, 0), rehashed_narrow);
}

TEST(gpu_bins, give_a_long_row_its_cheapest_method_among_those_that_fit) {
  constexpr bin_limits roomy{.sorted_products = 4096, .hub_entries = 1'000'000};
  EXPECT_EQ(bin_of_long_row(20, 2000, 1000, roomy), bitmap_lightest);
  EXPECT_EQ(bin_of_long_row(20, INT32_MAX, 1'000'000, roomy), bitmap_heaviest);
  EXPECT_EQ(capacity_of(bin_of_long_row(20, 2000, 1'000'000, roomy)), 2048);
  EXPECT_EQ(bin_of_long_row(20, 5000, 1'000'000, roomy), split_lightest);
  EXPECT_EQ(bin_of_long_row(20, 3000, 1'000'000, {.sorted_products = 2048}), split_lightest);
  EXPECT_EQ(bin_of_long_row(5000, 10'000, 100, roomy), relayed_lightest);
  EXPECT_EQ(bin_of_long_row(5000, 10'000, 1'000'000, roomy), hub_bin);
  EXPECT_EQ(bin_of_long_row(5000, 10'000, 1'000'000, {.sorted_products = 4096}), relayed_lightest);
}

TEST(gpu_bins, sort_no_more_than_the_card_holds) {
  const window_patterns window{{}, {}, type_id::complex128};
  EXPECT_EQ(limits_of_bins(window, 0, h100).sorted_products, tuning::max_sorted_products);
  EXPECT_EQ(limits_of_bins(window, 0, {40, 64 * 1024}).sorted_products, 2048);
}

TEST(gpu_bins, keep_from_the_table_what_a_bitmap_does_better) {
  EXPECT_TRUE(is_long(40, 2000, 2000, 20'000));
  EXPECT_FALSE(is_long(40, 500, 500, 20'000)) << "scattered";
  EXPECT_FALSE(is_long(40, 2000, 2000, 2'000'000)) << "too wide";
  EXPECT_FALSE(is_long(40, 2000, 300, 20'000)) << "packs well";
  EXPECT_FALSE(is_long(27, 729, 260, 46'656)) << "packs well enough, and fits";
  EXPECT_FALSE(is_long(300, 2000, 2000, 20'000)) << "short segments";
  EXPECT_TRUE(is_long(4000, 20'000, 20'000, 2'000'000));
}

bitmap_plan bitmaps_of(const row_histogram& found, std::int64_t cols, std::size_t spare_bytes) {
  return plan_bitmaps({{.rows = 103}, {.cols = cols}}, found, {}, spare_bytes, h100);
}

row_histogram mixed_rows() {
  row_histogram found;
  found.bins[bitmap_heaviest] = {.rows = 3, .products = 9'000'000, .nnz = 120'000, .entries = 9000};
  found.bins[bitmap_lightest] = {.rows = 100, .products = 200'000, .nnz = 150'000, .entries = 2000};
  found.bins[kept_wide] = {7, 40'000, 2'100};
  found.bins[kept_narrow] = {50, 30'000, 5'000};
  return found;
}

/// Checks that the tasks name each piece of each row once, and returns the rows.
std::set<int> rows_covered(const task_list& work) {
  std::set<std::pair<int, int>> pieces;
  std::set<int> rows;
  for (int number = 0; number < work.tasks; ++number) {
    const task_group& group = work.group_of(number);
    const task own = group.at(number);
    EXPECT_TRUE(pieces.emplace(own.listed, own.piece).second);
    EXPECT_LT(own.piece, group.pieces);
    EXPECT_LE(group.piece_begin(own.piece, 977), group.piece_begin(own.piece + 1, 977));
    EXPECT_EQ(group.piece_begin(group.pieces, 977), 977);
    rows.insert(own.listed);
  }
  return rows;
}

TEST(gpu_schedule, covers_each_piece_of_each_row_once) {
  const row_histogram found = mixed_rows();
  EXPECT_EQ(rows_covered(bitmaps_of(found, 60'000, 1 << 20).work).size(), 103);
  EXPECT_EQ(rows_covered(plan_wide_strips(found, h100).work).size(), 7);
  const std::set<int> narrow = rows_covered(plan_narrow_strips(found, h100).work);
  EXPECT_EQ(*narrow.begin(), 110);
  EXPECT_EQ(*narrow.rbegin(), 159);
}

TEST(gpu_schedule, leaves_small_rows_to_strips_while_they_are_few) {
  row_histogram found;
  found.bins[kept_small] = {1000, 500'000, 27'000};
  EXPECT_EQ(rows_covered(plan_narrow_strips(found, h100).work).size(), 1000);
  found.bins[kept_small] = {100'000, 50'000'000, 2'700'000};
  EXPECT_EQ(plan_narrow_strips(found, h100).work.tasks, 0);
}

TEST(gpu_schedule, makes_a_bitmap_index_where_words_are_full_or_steps_few) {
  const auto pays = [](std::int64_t rows, std::int64_t inner, std::int64_t nnz, double segment = 0,
                       std::size_t bytes = SIZE_MAX) {
    return bitmap_index_pays({{.rows = rows, .nnz = nnz}, {.rows = inner, .cols = rows, .nnz = nnz}}, bytes,
                             [&] { return segment; });
  };
  EXPECT_TRUE(pays(500, 1100, 24'000));
  EXPECT_FALSE(pays(500, 1100, 24'000, 0, 100'000));
  EXPECT_FALSE(pays(500, 1100, 12'000));
  EXPECT_FALSE(pays(2000, 20'000, 2'000'000, 100));
  EXPECT_TRUE(pays(2000, 20'000, 2'000'000, 500)) << "A names the long rows";
  EXPECT_TRUE(pays(2000, 20'000, 12'000'000));
  EXPECT_FALSE(pays(70'000, 2000, 140'000'000)) << "too wide";
}

TEST(gpu_schedule, takes_a_bin_another_way_if_one_row_would_keep_the_gpu_waiting) {
  const auto choice = [](tally rows, int entries, int hub_entries) {
    row_histogram found;
    found.bins[bitmap_heaviest] = {.rows = rows,
                                   .products = rows * entries * 50,
                                   .max_size = entries * 50,
                                   .entries = rows * entries,
                                   .max_entries = entries};
    const auto [hubs, relayed] =
        choose_for_long_rows({{}, {.cols = 5000}}, found, {4096, hub_entries}, 1 << 30);
    return std::pair{has_bin(hubs, bitmap_heaviest), has_bin(relayed, bitmap_heaviest)};
  };
  EXPECT_EQ(choice(10'000, 500, 1 << 20), std::pair(false, false));
  EXPECT_EQ(choice(1, 500, 1 << 20), std::pair(false, true));
  EXPECT_EQ(choice(1, 50'000, 1 << 20), std::pair(true, false));
  EXPECT_EQ(choice(1, 50'000, 0), std::pair(false, true));
}

TEST(gpu_schedule, launches_a_sorted_bin_of_few_rows_with_the_larger_one) {
  const auto launches = [](tally small_rows) {
    row_histogram found;
    found.bins[sorted_largest] = {.rows = 5, .max_size = 3000};
    found.bins[sorted_smallest] = {.rows = small_rows};
    std::vector<std::pair<int, int>> rows_and_threads;
    for (const sorted_plan& plan : plan_sorted_rows({.cols = 1000}, found, false, h100)) {
      if (plan.rows.rows > 0) rows_and_threads.emplace_back(plan.rows.rows, plan.threads);
    }
    return rows_and_threads;
  };
  EXPECT_EQ(launches(100), (std::vector{std::pair{105, 384}}));
  EXPECT_EQ(launches(100'000), (std::vector{std::pair{5, 384}, std::pair{100'000, 4}}));
}

TEST(gpu_schedule, saves_the_terms_of_scattered_rows_but_not_of_a_mesh) {
  const auto saves = [](row_bin kind, tally nnz, std::size_t room) {
    row_histogram found;
    found.bins[kind] = {.rows = 100'000, .products = 50'000'000, .nnz = nnz};
    return saving_terms_pays({.a = {.nnz = 2'000'000}, .b = {}}, found, {}, room);
  };
  EXPECT_TRUE(saves(sorted_largest, 49'000'000, 1 << 30));
  EXPECT_FALSE(saves(sorted_largest, 49'000'000, 400'000'000));
  EXPECT_FALSE(saves(kept_wide, 3'000'000, 1 << 30));
}

TEST(gpu_schedule, cuts_heavy_rows_only_as_far_as_scratch_allows) {
  EXPECT_GT(bitmaps_of(mixed_rows(), 60'000, 1 << 20).work.groups[0].pieces, 16);
  for (const int more : {0, 1, 7, 100})
    EXPECT_LE(bitmaps_of(mixed_rows(), 60'000, more * sizeof(int)).work.tasks, 103 + more);
  EXPECT_EQ(bitmaps_of(mixed_rows(), INT32_MAX, 0).tile_words, tuning::max_bitmap_words);
}

TEST(gpu_schedule, keeps_bitmaps_only_where_they_fit_and_pay) {
  EXPECT_EQ(bitmaps_of(mixed_rows(), 30'000, 1 << 20).kept_rows, 103);
  EXPECT_EQ(bitmaps_of(mixed_rows(), 60'000, 1 << 20).kept_rows, 3) << "the heavy rows alone";
  EXPECT_EQ(bitmaps_of(mixed_rows(), 60'000, 21'000).kept_rows, 2);
  EXPECT_EQ(bitmaps_of(mixed_rows(), 60'000'000, 1 << 30).kept_rows, 0);
}

TEST(gpu_schedule, fills_heavy_and_light_rows_in_blocks_that_fit_the_card) {
  const task_list work = bitmaps_of(mixed_rows(), 60'000, 1 << 20).work;
  for (const int kilobytes : {48, 64, 227}) {
    const auto plans = plan_tiles(mixed_rows(), work, 0, {132, kilobytes * 1024});
    const tile_plan& heavy = plans[0];
    const tile_plan& light = plans[1];
    EXPECT_EQ(light.tasks, 100);
    EXPECT_EQ(light.first_task, heavy.tasks);
    EXPECT_EQ(heavy.tasks + light.tasks, work.tasks);
    EXPECT_LT(heavy.table_bytes + heavy.pool_bytes, kilobytes * 1024);
  }
}

TEST(gpu_schedule, cuts_tiles_whose_marks_and_even_sums_fit_the_pool) {
  const tile_plan plan = plan_tiles(mixed_rows(), bitmaps_of(mixed_rows(), 60'000, 0).work, 0, h100)[1];
  for (const int words : {1, 100, 3000, 3100, 70'000, 1 << 26}) {
    for (const double density : {0.001, 0.3, 8.0, 31.0}) {
      const int nnz = static_cast<int>(words * density) + 1;
      const int width = tile_words(words, nnz, 16, plan.pool_bytes);
      EXPECT_GE(width, 1);
      EXPECT_LE(12 * (width + 3), plan.pool_bytes);
      EXPECT_LE(width * (8 + (16 * density)), plan.pool_bytes);
    }
  }
  EXPECT_EQ(tile_words(500, 2000, 8, plan.pool_bytes), 500);
}

TEST(gpu_schedule, skips_the_pass_over_short_rows_on_small_matrices) {
  const auto skips = [](std::int64_t rows, std::int64_t entries) {
    return lists_every_row({{.rows = rows, .nnz = rows * entries}, {.nnz = rows * entries}}, h100);
  };
  EXPECT_TRUE(skips(10'000, 7));
  EXPECT_FALSE(skips(10'000, 2));
  EXPECT_FALSE(skips(100'000, 7));
  EXPECT_FALSE(skips(10'000, 700));
}

TEST(gpu_schedule, packs_and_keeps_words_only_where_they_fit_and_pay) {
  const window_patterns mesh{{.rows = 1000, .nnz = 27'000}, {.rows = 1000, .cols = 1000, .nnz = 27'000}};
  row_histogram found{.listed_rows = 1000, .sampled_shared_words = 170};
  for (const std::size_t spare : {0, 100'000, 220'000, 500'000, 10'000'000}) {
    const hash_plan plan = plan_hashing(mesh, found, false, spare, h100);
    EXPECT_LE(plan.bytes, spare);
    EXPECT_EQ(plan.pack_b, spare >= 220'000);
    EXPECT_EQ(plan.kept_words > 0, spare >= 500'000);
  }
  found.sampled_shared_words = 3;
  EXPECT_FALSE(plan_hashing(mesh, found, false, 10'000'000, h100).pack_b);
}

TEST(gpu_schedule, batches_hubs_within_their_scratch) {
  const window_patterns graph{
      {}, {.rows = 1'000'000, .cols = INT32_MAX, .nnz = 3'000'000}, type_id::complex128};
  EXPECT_EQ(max_hub_entries(graph, 500'000), 0);
  for (const std::size_t bytes : {3'000'000, 50'000'000, 1'000'000'000}) {
    const int entries = std::min(100'000, max_hub_entries(graph, bytes));
    const int products = std::min(300'000, max_hub_products(graph, entries, bytes));
    ASSERT_GE(products, entries);
    std::vector<hub_part> parts;
    for (int part = 0; part < 60; ++part)
      parts.push_back({.first_entry = 0,
                       .row = part * 9 / 10,
                       .entries = entries >> (part % 3),
                       .first_column = 0,
                       .last_column = 0,
                       .products = products >> (part % 4)});
    const hub_plan plan = plan_hubs(graph, parts, bytes);
    EXPECT_LE(plan.bytes, bytes);
    EXPECT_EQ(plan.keeps_keys, bytes > 50'000'000);
    int next = 0;
    for (const hub_batch& batch : plan.batches) {
      EXPECT_EQ(std::exchange(next, next + batch.parts), batch.first_part);
      EXPECT_LE(batch.first_key + batch.products, plan.keys);
      for (int part = batch.first_part + 1; part < next; ++part) {
        EXPECT_NE(parts[part].row, parts[part - 1].row);
        EXPECT_EQ(parts[part].products_before, parts[part - 1].products_before + parts[part - 1].products);
      }
    }
    EXPECT_EQ(next, 60);
  }
}

TEST(gpu_schedule, stages_short_rows_within_shared_memory) {
  EXPECT_EQ(short_stage_entries({.short_nnz = 13'000, .short_max_warp_nnz = 416}, 1000, 8), 416);
  const int entries = short_stage_entries({.short_nnz = 80'000, .short_max_warp_nnz = 2560}, 1000, 16);
  EXPECT_LE(entries * 20 * tuning::short_fill_warps, tuning::block_shared_bytes);
  EXPECT_EQ(entries % 4, 0);
}

TEST(gpu_schedule, takes_top_k_by_bands_only_for_long_rows) {
  const window_patterns documents{{.rows = 40'000, .nnz = 1'600'000},
                                  {.rows = 200'000, .cols = 40'000, .nnz = 1'600'000}};
  const band_plan plan = plan_bands(documents.b);
  EXPECT_EQ(plan.width % band_granule, 0);
  EXPECT_GE(plan.bands * plan.width, 40'000);
  const std::size_t table = plan.cells * sizeof(int);
  EXPECT_TRUE(bands_pay(documents, 440'000'000, 32, table, h100));
  EXPECT_FALSE(bands_pay(documents, 440'000'000, 33, table, h100));
  EXPECT_FALSE(bands_pay(documents, 440'000'000, 10, table - 1, h100));
  EXPECT_FALSE(bands_pay(documents, 20'000'000, 10, table, h100));
}

}  // namespace
}  // namespace rowmill::spgemm::gpu
