// Small products that reach every family of GPU kernels, on both sides of every boundary between two.
#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "spgemm/gpu/inspect.hpp"
#include "support/brief.hpp"
#include "support/executors.hpp"
#include "support/products.hpp"

namespace rowmill::test {
namespace {

using namespace spgemm;
using namespace spgemm::gpu;
using columns = std::vector<std::int64_t>;

/// What stands for all the bins of a family. Hashed rows and hubs go by their bins' names.
enum family : int { short_row = row_bin_count, copied, sorted, split, tiled, relayed };

constexpr std::size_t ample = std::size_t{1} << 30;
constexpr std::int64_t widest = INT32_MAX;

/// `runs` runs of `length` neighbouring columns, `gap` apart.
columns runs_of(std::int64_t runs, std::int64_t length, std::int64_t gap, std::int64_t first = 0) {
  columns result;
  for (std::int64_t run = 0; run < runs; ++run) {
    for (std::int64_t column = 0; column < length; ++column) result.push_back(first + (run * gap) + column);
  }
  return result;
}

/// The kernels that took a window's first listed row.
int family_of(const binning& bins) {
  const auto kind = static_cast<int>(
      std::ranges::find_if(bins.found.bins, [](const bin_totals& bin) { return bin.rows > 0; }) -
      bins.found.bins);
  if (has_bin(bins.choice.hubs, kind)) return hub_bin;
  if (kind <= bitmap_lightest) return has_bin(bins.choice.relayed, kind) ? relayed : tiled;
  if (kind <= split_lightest) return split;
  if (kind <= copied_lightest) return copied;
  return kind <= sorted_smallest ? sorted : kind;
}

/// A row of C with these columns, made of `products` products from `entries` rows of B.
struct row_case {
  int entries;
  int products;
  columns result;
  int kind;
};

struct operands {
  row_patterns a;
  row_patterns b;

  void add(const row_case& row) {
    std::mt19937 random{static_cast<unsigned>(b.size())};
    columns deck = row.result;
    std::ranges::shuffle(deck, random);
    a.emplace_back(row.entries);
    std::iota(a.back().begin(), a.back().end(), std::ssize(b));
    for (std::int64_t entry = 0, dealt = 0; entry < row.entries; ++entry) {
      b.emplace_back();
      for (; dealt < row.products * (entry + 1) / row.entries; ++dealt)
        b.back().push_back(deck[dealt % deck.size()]);
      std::ranges::sort(b.back());
    }
  }

  /// Repeats A's rows in runs of five.
  void repeat_to(std::int64_t rows) {
    const std::size_t kinds = a.size();
    while (std::ssize(a) < rows) a.push_back(a[a.size() / 5 % kinds]);
  }

  /// With enough empty rows, the product begins with the pass over short rows.
  [[nodiscard]] operands diluted() const {
    operands result = *this;
    result.a.resize(a.size() + b.size());
    return result;
  }
};

host_matrix part_within(const host_matrix& whole, column_band half) {
  host_matrix part{.rows = whole.rows, .cols = whole.cols, .column_type = whole.column_type};
  std::visit(
      [&]<class Values>(const Values& values) {
        Values kept;
        for (std::int64_t row = 0; row < whole.rows; ++row) {
          for (std::int64_t entry = whole.offsets[row]; entry < whole.offsets[row + 1]; ++entry) {
            const std::int64_t column = whole.columns[entry];
            if (column - row < half.first || column - row > half.last) continue;
            part.columns.push_back(column);
            kept.push_back(values[entry]);
          }
          part.offsets.push_back(part.nnz());
        }
        part.values = std::move(kept);
      },
      whole.values);
  return part;
}

/// Counts, fills and refills one window within its scratch, and compares the bits.
std::optional<binning> run_part(const host_matrix& a, const host_matrix& b, std::size_t more_scratch,
                                column_band half) {
  const auto tracker = std::make_shared<tracking_resource<device_memory>>(default_device_resource());
  const cuda_executor plain{};
  const cuda_executor tracked{.memory = tracker};
  const any_csr a_owner = upload(plain, a);
  const any_csr b_owner = upload(plain, with_column_type(b, type_id::int32));
  const any_csr_view left = a_owner;
  const any_csr_view right = b_owner;
  const bool wide = a.column_type == type_id::int64;
  const window_patterns window{
      {a.rows, a.nnz(), static_cast<const std::int64_t*>(left.offsets), left.columns, wide},
      {b.rows, b.cols, b.nnz(), static_cast<const std::int64_t*>(right.offsets),
       static_cast<const std::int32_t*>(right.columns)},
      a.value_type(),
      semiring_kind::plus_times,
      half};
  const std::size_t scratch = needs_of(tracked, window).min_scratch_bytes + more_scratch;

  const auto product = analyse(tracked, window, scratch);
  any_csr_arrays c{.rows = a.rows,
                   .cols = b.cols,
                   .offsets = {plain, a.rows + 1, 8},
                   .column_type = a.column_type,
                   .value_type = a.value_type(),
                   .memory = memory_kind::device};
  auto* offsets = static_cast<std::int64_t*>(c.offsets.data());
  const window_size size = product->count(offsets);
  std::int64_t products = 0;
  for (const std::int64_t row : a.columns) products += b.offsets[row + 1] - b.offsets[row];
  if (size.products != window_size::uncounted) {
    EXPECT_EQ(size.products, products);
  }
  c.nnz = size.nnz;
  c.columns = {plain, c.nnz, size_of(c.column_type)};
  c.values = {plain, c.nnz, size_of(c.value_type)};
  const window_storage storage{offsets, c.columns.data(), wide, c.values.data()};
  product->fill({left.values, right.values}, storage);
  EXPECT_TRUE(same_bits(download(plain, c.view()), part_within(expected_product(a, b), half)));

  // Another product writes the same columns alone.
  zero_bytes(plain, c.columns.data(), c.columns.bytes());
  const auto pattern = analyse(plain, {.a = window.a, .b = window.b, .half = half}, scratch);
  pattern->count(offsets);
  pattern->fill({}, {offsets, c.columns.data(), wide, nullptr});

  const host_matrix changed = with_random_values(a, a.value_type(), 99);
  const any_csr changed_owner = upload(plain, changed);
  product->refill({changed_owner.view().values, right.values}, storage);
  EXPECT_TRUE(same_bits(download(plain, c.view()), part_within(expected_product(changed, b), half)))
      << "after refill";
  EXPECT_LE(tracker->peak_bytes(), scratch);
  return binning_of(*product);
}

/// Runs halves whose diagonal begins amid B's columns, or leaves most rows nothing; then the whole window.
/// If tests are brief, they take turns at the halves.
std::optional<binning> run_window(const host_matrix& a, const host_matrix& b,
                                  std::size_t more_scratch = ample) {
  columns all = b.columns;
  std::ranges::sort(all);
  const std::int64_t middle = all.empty() ? 0 : all[all.size() / 2];
  const std::array halves{
      half_of(triangle_kind::upper, middle, false), half_of(triangle_kind::lower, middle, true),
      half_of(triangle_kind::upper, b.cols - 1, false), half_of(triangle_kind::lower, -a.rows / 2, false)};
  static std::size_t turn = 0;
  for (std::size_t left = is_brief() ? 1 : halves.size(); left > 0; --left) {
    SCOPED_TRACE(testing::Message() << "half " << turn % halves.size());
    run_part(a, b, more_scratch, halves.at(turn++ % halves.size()));
  }
  return run_part(a, b, more_scratch, {});
}

binning bins_of(std::int64_t cols, const operands& patterns, std::size_t more_scratch = ample) {
  return run_window(from_pattern(std::ssize(patterns.b), patterns.a), from_pattern(cols, patterns.b),
                    more_scratch)
      .value();
}

class gpu_families : public on_executor<cuda_executor> {
 protected:
  /// Runs each row alone, where it must have its family, then all together in every type.
  static void expect_right(std::int64_t cols, const std::vector<row_case>& rows) {
    operands all;
    for (const row_case& row : rows) {
      SCOPED_TRACE(testing::Message() << row.entries << " entries, " << row.products << " products, "
                                      << row.result.size() << " columns");
      all.add(row);
      if (is_brief()) continue;
      operands one;
      one.add(row);

      EXPECT_EQ(family_of(bins_of(cols, one.diluted())), row.kind);
    }
    expect_right_in_every_type(cols, all);
    if (!is_brief()) bins_of(cols, all.diluted());
  }

  static void expect_right_in_every_type(std::int64_t cols, const operands& patterns) {
    static int turn = 0;  // If they are brief, the tests take turns at the types.
    for (std::size_t left = is_brief() ? 1 : value_types.size(); left > 0; --left) {
      if (left == value_types.size()) turn = 0;
      const type_id type = value_types.at(turn % value_types.size());
      SCOPED_TRACE(name_of(type));
      const type_id width = column_types.at(turn / 2 % 2);
      run_window(with_column_type(from_pattern(std::ssize(patterns.b), patterns.a, type), width),
                 with_column_type(from_pattern(cols, patterns.b, type, 2), width), turn % 2 == 0 ? 0 : ample);
      ++turn;
    }
  }
};

TEST_F(gpu_families, short_rows_end_at_their_limits) {
  constexpr int most = tuning::short_row_nnz;
  std::vector<row_case> rows{{1, most, runs_of(most, 1, 3), short_row},
                             {1, most + 1, runs_of(most + 1, 1, 40), copied},
                             {5, 5 * most, runs_of(most, 1, 3), short_row},
                             {2, most + 1, runs_of(most + 1, 1, 3), sorted},
                             {9, tuning::short_row_products + 1, runs_of(30, 1, 3), kept_narrow},
                             {10, 30, runs_of(5, 1, 3), sorted}};
  for (int entries = 1; entries <= tuning::small_product_ways; ++entries) {
    for (const int length : {3, 4, 5, 6})  // Compared, and merged.
      rows.push_back({entries, length * entries, runs_of(length + (entries / 2), 1, 7), short_row});
  }
  expect_right(5000, rows);
}

TEST_F(gpu_families, longer_rows_of_a_get_wider_merges) {
  for (const auto& [mean, ways] : {std::pair{2, 5}, {3, 7}, {7, 12}}) {
    operands patterns;
    for (int row = 0; row < 30; ++row)
      patterns.add({mean, 2 * mean, runs_of(mean + 2, 1, 3, row), short_row});
    patterns.add({ways, 9 * ways, runs_of(25, 1, 2), short_row});
    patterns.add({ways + 1, ways + 1, runs_of(3, 1, 2), sorted});
    patterns.repeat_to((resident_warps(rowmill::gpu::limits_of(0)) * warp_size) + 1);
    const row_histogram found =
        run_part(from_pattern(std::ssize(patterns.b), patterns.a), from_pattern(100, patterns.b), ample,
                 mean == 3 ? half_of(triangle_kind::lower, 0, false) : column_band{})
            .value()
            .found;
    EXPECT_EQ(found.short_max_entries, ways);
    EXPECT_GT(found.listed_rows, 0);
  }
}

TEST_F(gpu_families, a_row_with_one_entry_is_a_copy) {
  constexpr int piece = tuning::copied_piece_entries;
  std::vector<row_case> rows;
  for (const int length : {piece, piece + 1, (4 * piece) + 1, 9000})
    rows.push_back({1, length, runs_of(length, 1, 66), copied});
  expect_right(600'000, rows);
}

TEST_F(gpu_families, many_light_rows_are_counted_by_teams_of_every_size) {
  for (const int products : {7, 14, 28, 56, 112}) {
    operands patterns;
    for (int row = 0; row < 20; ++row)
      patterns.add({10, products - (row % 3), runs_of(products - (row / 4), 1, 1003, row), sorted});
    patterns.add({10, products + 20, runs_of(products, 1, 77), sorted});  // Too much for its team.
    patterns.repeat_to(tuning::min_light_rows + 50);
    patterns.a.resize(4 * patterns.a.size());
    EXPECT_EQ(light_team_threads(bins_of(200'000, patterns).found) * tuning::sorted_products_per_thread,
              std::max<int>(32, std::bit_ceil<unsigned>(products)));
  }
}

TEST_F(gpu_families, many_light_rows_are_summed_by_teams_of_every_size) {
  for (const int capacity : {32, 64, 128}) {
    operands patterns;
    patterns.add({capacity, capacity, {7}, sorted});
    patterns.add({capacity, capacity / 2, runs_of(5, 1, 40), sorted});
    patterns.add({13, capacity, runs_of(capacity, 1, 1003), sorted});
    patterns.add({13, capacity - 1, runs_of(capacity / 2, 1, 1003), sorted});
    patterns.repeat_to(2 * tuning::min_light_rows + 1);
    for (const type_id type : {type_id::float32, type_id::complex128}) {
      run_window(from_pattern(std::ssize(patterns.b), patterns.a, type),
                 from_pattern(200'000, patterns.b, type));
      if (is_brief()) break;
    }
  }
}

TEST_F(gpu_families, short_rows_are_staged_or_written_straight) {
  for (const int ways : {4, 5, 7, 9}) {
    operands patterns;
    for (int row = 0; row < 400; ++row)
      patterns.add({1 + (row % ways), 1 + (row % ways), runs_of(2, 1, 5, row), short_row});
    for (int row = 0; row < 40; ++row)
      patterns.add({ways, 72, runs_of(32, 1, 2), short_row});  // Past the stage.
    patterns.a[70].clear();
    patterns.add({20, 0, {0}, sorted});
    expect_right_in_every_type(500, patterns);
  }
}

TEST_F(gpu_families, scattered_rows_fill_every_size_of_a_warps_sort) {
  std::vector<row_case> rows;
  for (const int products : {31, 32, 33, 64, 65, 128, 129, 256, 257, 512})
    rows.push_back({products % 2 == 0 ? 10 : 45, products, runs_of(products * 2 / 3, 1, 1001, 17), sorted});
  rows.push_back({40, 513, runs_of(300, 1, 1001), rehashed_wide});
  rows.push_back({64, 64, {5}, sorted});
  rows.push_back({65, 65, {5}, kept_small});
  rows.push_back({10, 90, runs_of(1, 30, 0), sorted});
  rows.push_back({10, 91, runs_of(1, 30, 0), kept_narrow});
  expect_right(400'000, rows);
}

TEST_F(gpu_families, scattered_rows_count_few_repeats_and_many) {
  std::vector<row_case> rows;
  for (const int repeats : {0, 1, 2, 9, tuning::max_suspects, tuning::max_suspects + 1, 60})
    rows.push_back({11, 99, runs_of(99 - repeats, 1, 1003), sorted});
  rows.push_back({12, 12, {7, 7000}, sorted});
  expect_right(400'000, rows);
}

TEST_F(gpu_families, columns_too_wide_for_a_warps_keys_are_sorted_by_a_block) {
  for (const std::int64_t cols : {(std::int64_t{1} << 25) - 1, std::int64_t{1} << 25, widest}) {
    columns result = runs_of(99, 1, 32, 64);
    result.push_back(cols - 1);
    expect_right(cols, {{10, 128, result, sorted},
                        {12, 30, {0, 5, cols - 2, cols - 1}, sorted},
                        {3, 9, {0, 5, cols - 2, cols - 1}, short_row}});
  }
}

TEST_F(gpu_families, hashed_rows_keep_their_words_or_hash_again) {
  constexpr int capacity = tuning::max_table_words;
  expect_right(1 << 20,
               {{27, 729, runs_of(32, 4, 4096), kept_narrow},
                {27, 729, runs_of(43, 3, 4096), kept_wide},
                {27, 729, runs_of(25, 5, 9214), kept_narrow},
                {90, 600, runs_of(64, 2, 64), kept_narrow},
                {90, 600, runs_of(65, 1, 64), rehashed_narrow},
                {81, 6561, runs_of(25, 15, 3000), kept_wide},
                {20, 6000, runs_of(50, 32, 96), kept_wide},
                {33, 3000, runs_of(tuning::max_spelt_words, 2, 64), rehashed_wide},
                {33, 3000, runs_of(tuning::max_spelt_words + 1, 2, 64), rehashed_wide},
                {33, 3000, runs_of(capacity, 2, 64), rehashed_wide},
                {33, 3000, runs_of(capacity + 1, 2, 64), relayed},
                {tuning::max_hashed_entries, tuning::max_hashed_words - 1, runs_of(40, 1, 64), kept_narrow},
                {tuning::max_hashed_entries + 1, 2000, runs_of(40, 1, 64), sorted}});
}

TEST_F(gpu_families, small_rows_end_at_their_limits) {
  expect_right(1 << 20, {{40, 320, runs_of(16, 4, 4096), kept_small},
                         {40, 321, runs_of(16, 4, 4096), kept_narrow},
                         {40, 320, runs_of(13, 5, 4096), kept_narrow},
                         {40, 320, runs_of(17, 3, 4096), kept_narrow},
                         {300, 600, runs_of(9, 3, 64), kept_small}});
}

TEST_F(gpu_families, many_small_rows_go_to_subwarps) {
  operands patterns;
  for (const int words : {1, 7, 8, 9, 16}) {
    patterns.add({10 + words, 8 * (10 + words), runs_of(words, 1, 46'368 * 32, 5), kept_small});
    patterns.add({33, 6 * 33, runs_of(words, 4, 96, 31 * 32), kept_small});
    for (columns& row : patterns.b) row.erase(std::unique(row.begin(), row.end()), row.end());
  }
  // Segments of every length, so that a subwarp takes some in several steps.
  patterns.add({40, 200, runs_of(1, 40, 0), kept_small});
  for (const int length : {9, 16, 17, 40}) {
    patterns.a.back().push_back(std::ssize(patterns.b));
    patterns.b.push_back(runs_of(1, length, 0, 3));
  }
  const device_limits device = rowmill::gpu::limits_of(0);
  patterns.repeat_to(3 * resident_warps(device));

  for (const auto& [type, width] :
       {std::pair{type_id::float64, type_id::int32}, {type_id::complex64, type_id::int64}}) {
    if (is_brief() && type != type_id::float64) continue;
    const row_histogram found =
        run_window(with_column_type(from_pattern(std::ssize(patterns.b), patterns.a, type), width),
                   with_column_type(from_pattern(1 << 25, patterns.b, type, 2), width))
            .value()
            .found;
    EXPECT_FALSE(sums_by_strips(found, kept_small, device));
  }
}

TEST_F(gpu_families, reused_clustered_rows_of_b_are_packed) {
  operands patterns;
  patterns.add({60, 60 * 70, runs_of(1, 90, 0, 20), kept_narrow});
  patterns.b.push_back(runs_of(1, 17'000, 0));  // Too long to pack.
  patterns.b.push_back(runs_of(1, 5'000, 0, 3));
  for (int row = 0; row < 24; ++row) patterns.a.push_back(runs_of(1, 30 + (row / 2), 0, row / 2));
  for (const row_case& row :
       {row_case{10, 64, {5, 6, 7, 8, 9, 10, 11}, sorted},
        row_case{10, 65, {5, 6, 7, 8, 9, 10, 11}, kept_small}, row_case{10, 90, runs_of(30, 1, 64), sorted},
        row_case{10, 91, runs_of(30, 1, 64), kept_narrow},
        row_case{10, 3600, runs_of(100, 4, 64), rehashed_wide}})
    patterns.add(row);
  patterns.a.push_back({0, 60});
  patterns.a.push_back({1, 61});
  const row_histogram found = bins_of(20'000, patterns).found;
  EXPECT_EQ(totals_of(found, sorted_largest, sorted_smallest).rows, 2);
  EXPECT_EQ(found.bins[rehashed_wide].rows, 2);  // Unpacked, both would be long.
  expect_right_in_every_type(20'000, patterns);
}

TEST_F(gpu_families, supernodes_of_b_are_added_together_and_in_order) {
  for (const int gap : {70, 9000}) {  // For either map of words.
    operands patterns;
    for (int node = 0; node < 30; ++node) {
      for (int copy = 0; copy <= node % 7; ++copy)
        patterns.b.push_back(runs_of(1 + (node % 12), 30, gap, (node % 9 * gap) + (node % 2)));
    }
    const auto b_rows = std::ssize(patterns.b);
    for (int row = 0; row < 24; ++row) {
      patterns.a.push_back(runs_of(1, row % 2 == 0 ? b_rows - row : 20, 0, row));
      if (row % 3 == 0) patterns.a.back().erase(patterns.a.back().begin() + 5);
    }
    const row_histogram found = bins_of(200'000, patterns).found;
    EXPECT_EQ(found.pattern_repeats, b_rows - 30);
    EXPECT_EQ(totals_of(found, rehashed_wide, kept_narrow).rows, 24);
    expect_right_in_every_type(200'000, patterns);
  }
}

TEST_F(gpu_families, thin_long_rows_are_sorted_by_a_block) {
  const auto thin = [](int count) { return runs_of(count, 1, 200, 3); };
  const int most = limits_of_bins({{}, {}, type_id::float64}, 0, rowmill::gpu::limits_of(0)).sorted_products;
  columns crowded = runs_of(1, most * 3 / 4, 0, 800'000);
  crowded.insert(crowded.end(), {0, 1'699'999});
  expect_right(1'700'000, {{30, 1024, thin(900), sorted},
                           {30, 1025, thin(900), sorted},
                           {700, most, thin(most * 3 / 4), sorted},
                           {most, 100, thin(90), sorted},
                           {700, most, runs_of(6, 1, 300'000), sorted},
                           {2, most, crowded, sorted},
                           {3, most + 1, thin(most * 3 / 4), split}});
}

TEST_F(gpu_families, split_rows_find_ranges_that_fit_wherever_columns_crowd) {
  constexpr std::int64_t cols = 1 << 26;
  columns crowded = runs_of(1, 9000, 0, 5'000'000);
  crowded.insert(crowded.end(), {0, cols - 1});
  expect_right(cols, {{300, 8192, runs_of(8192, 1, 8000), split},
                      {100, 70'000, runs_of(8000, 1, 8000), split},
                      {2, 18'004, crowded, split},
                      // Split too, in the runs that have no scratch for hubs.
                      {4096, 5 * 4096, runs_of(5, 1, 16'000'000), hub_bin}});
}

TEST_F(gpu_families, long_rows_are_cut_into_pieces_and_tiles) {
  expect_right(600'000, {{5, 2000, runs_of(512, 1, 33), tiled},
                         {5, 2000, runs_of(513, 1, 33), tiled},
                         {20, 4096, runs_of(2000, 1, 16), tiled},
                         {20, 4097, runs_of(2000, 1, 17), tiled},
                         {30, 30'000, runs_of(900, 5, 600, 31), tiled},
                         {7, 70'000, runs_of(1, 30'000, 0, 569'999), tiled}});
  expect_right(3000, {{550, 90'000, runs_of(1, 3000, 0), tiled}, {9, 4000, runs_of(1500, 1, 2), tiled}});
}

TEST_F(gpu_families, a_long_row_of_a_is_tiled_among_many_and_relayed_alone) {
  operands patterns;
  patterns.add({300, 70'000, runs_of(20'000, 1, 3), relayed});
  EXPECT_EQ(family_of(bins_of(70'000, patterns)), relayed);
  if (is_brief()) return;
  patterns.repeat_to(60);
  EXPECT_EQ(family_of(bins_of(70'000, patterns)), tiled);
}

TEST_F(gpu_families, short_segments_are_added_by_a_relay) {
  expect_right(3000, {{5000, 10'000, runs_of(1, 3000, 0), relayed},
                      {5000, 10'000, {7, 8}, relayed},
                      {5000, 20'000, runs_of(9, 1, 300), relayed},
                      {90, 4000, runs_of(1500, 1, 2), relayed}});
}

TEST_F(gpu_families, a_tile_gives_up_words_where_entries_crowd) {
  columns result = runs_of(1, 12'000, 0, 40'003);
  result.push_back(0);
  result.push_back(199'999);
  expect_right(200'000,
               {{3, 12'002, result, tiled}, {6000, 15'000, result, hub_bin}, {100, 30'000, result, relayed}});
}

TEST_F(gpu_families, a_narrow_and_well_filled_b_has_a_bitmap_index) {
  for (const int cols : {1, 32, 33, 1100}) {
    operands patterns;
    for (int row = 0; row < 70; ++row) {
      const int gap = 1 + (row % 3);
      patterns.b.push_back(row % 9 == 4 ? columns{}
                                        : runs_of((cols + gap - 1 - (row % 2 * cols / 2)) / gap, 1, gap));
    }
    for (const int length : {0, 1, 7, 8, 9, 31, 32, 33, 64, 65, 70})
      patterns.a.push_back(runs_of(1, length, 0));
    patterns.a.push_back({4, 13});
    if (cols == 1) patterns.b.assign(70, {0});
    EXPECT_FALSE(run_window(from_pattern(70, patterns.a), from_pattern(cols, patterns.b)));
    if (cols == 33) expect_right_in_every_type(cols, patterns);
  }
}

TEST_F(gpu_families, a_sample_finds_that_a_names_the_full_rows_of_b) {
  operands patterns;
  for (int row = 0; row < 100; ++row) patterns.b.push_back(runs_of(row < 30 ? 360 : 1, 1, 8, 3 * row));
  for (int row = 0; row < 1100; ++row) patterns.a.push_back(runs_of(1, 20, 0, row % 11));
  EXPECT_FALSE(run_part(from_pattern(100, patterns.a), from_pattern(3201, patterns.b), ample, {}));
}

TEST_F(gpu_families, hubs_take_the_whole_gpu) {
  constexpr int most = tuning::max_sorted_products;
  expect_right(90'000, {{most, 9000, runs_of(3000, 1, 30), relayed},
                        {most + 1, 9000, runs_of(3000, 1, 30), relayed},
                        {2 * most, 9000, runs_of(3000, 1, 30), hub_bin},
                        {2 * most, 5, {0, 31, 32, 89'999}, hub_bin},
                        {20'000, 40'000, {7, 8}, hub_bin},
                        {20, 100, runs_of(50, 1, 3), sorted}});
}

TEST_F(gpu_families, hubs_are_cut_by_columns_until_they_fit_their_scratch) {
  columns crowded = runs_of(1, 12, 0, 77'000);
  crowded.push_back(0);
  operands patterns;
  patterns.add({20'000, 150'000, runs_of(2000, 1, 9), hub_bin});
  patterns.add({9000, 0, {0}, hub_bin});
  patterns.add({20'000, 200'000, crowded, hub_bin});
  for (const std::size_t scratch : {std::size_t{1'600'000}, std::size_t{4'000'000}, ample})
    EXPECT_EQ(family_of(bins_of(200'000, patterns, scratch)), hub_bin);
}

TEST_F(gpu_families, large_rows_reach_the_heaviest_bins) {
  operands patterns;
  patterns.add({40, 300'000, runs_of(20'000, 1, 2), tiled});
  patterns.add({50, 1'100'000, runs_of(1, 40'000, 0), tiled});
  const row_histogram found = bins_of(40'000, patterns).found;
  EXPECT_EQ(found.bins[bitmap_heaviest].rows, 1);
  EXPECT_EQ(found.bins[bitmap_heaviest + 1].rows, 1);
}

TEST_F(gpu_families, a_large_span_may_be_every_column) {
  columns result = runs_of(9000, 1, 238'609);
  result.push_back(widest - 1);
  operands patterns;
  patterns.add({4, 12'000, result, split});
  EXPECT_EQ(family_of(bins_of(widest, patterns)), split);
}

}  // namespace
}  // namespace rowmill::test
