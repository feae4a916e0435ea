// Rows on both sides of every threshold between two accumulators, and within each.
#include <algorithm>
#include <limits>
#include <random>

#include "back_end.hpp"
#include "spgemm/cpu/accumulators.hpp"
#include "spgemm/cpu/tuning.hpp"
#include "support/reference_product.hpp"

namespace rowmill::test {
namespace {

namespace tuning = spgemm::cpu::tuning;

/// Operands in which each row of A has rows of B to itself.
struct operands {
  row_patterns a;
  row_patterns b;
  std::int64_t cols = 1;
  std::mt19937_64 random{1};

  void add_row(const row_patterns& segments) {
    a.push_back(stepped(std::ssize(b), std::ssize(segments)));
    for (const auto& columns : segments) {
      b.push_back(columns);
      if (!columns.empty()) cols = std::max(cols, columns.back() + 1);
    }
  }

  /// Exactly `products` products, in at most `distinct` columns that span exactly `width`.
  void add_row(std::int64_t products, std::int64_t distinct, std::int64_t width,
               std::int64_t longest_segment = 12) {
    row_patterns segments(products == 0 ? 2 : 1);
    for (std::int64_t made = 0; made < products; ++made) {
      const std::int64_t pick =
          made < 2 ? made * (distinct - 1) : static_cast<std::int64_t>(random() % distinct);
      const std::int64_t column = distinct == 1 ? 0 : pick * (width - 1) / (distinct - 1);
      if (std::ssize(segments.back()) == longest_segment || std::ranges::count(segments.back(), column) > 0) {
        segments.emplace_back();
      }
      segments.back().insert(std::ranges::upper_bound(segments.back(), column), column);
    }
    add_row(segments);
  }
};

TEST_P(at_each_level, short_rows_of_every_length) {
  operands made;
  for (std::int64_t products = 0; products <= tuning::short_row_products + 2; ++products) {
    for (int row = 0; row < 19; ++row) made.add_row(products, 1 + row * 3, 500);
  }
  expect_right(made.a, made.cols, made.b);
}

TEST_P(at_each_level, long_segments_over_several_tiles) {
  const std::int64_t width = 3 * tuning::tile_bytes / sizeof(float);
  operands made;
  made.add_row({stepped(37, width / 11, 11), stepped(width / 2, 3000), stepped(40, 2000), {}, {width + 5}});
  made.a.push_back(made.a.back());
  made.add_row({stepped(1, 2000), stepped(1, 2000), stepped(1, 2000), stepped(width, 2000)});
  expect_right(made.a, made.cols, made.b);
}

TEST_P(at_each_level, short_rows_among_empty_and_long_ones) {
  operands made;
  for (int row = 0; row < 600; ++row) {
    made.add_row(static_cast<std::int64_t>(made.random() % (row % 50 < 40 ? 40 : 150)), 30, 300);
    if (row % 11 == 0) made.a.emplace_back();
    if (row % 97 == 0) made.a.resize(made.a.size() + 40);
  }
  expect_right(made.a, made.cols, made.b, 4);
}

TEST_P(at_each_level, short_rows_that_name_many_empty_rows) {
  operands made;
  for (const std::int64_t entries : {tuning::batch_entries / 3, tuning::batch_entries - 1,
                                     tuning::batch_entries, tuning::batch_entries + 1}) {
    row_patterns segments(entries);
    segments.front() = segments[entries / 2] = segments.back() = {3, 9, 20000};
    for (int row = 0; row < 4; ++row) made.add_row(segments);
  }
  expect_right(made.a, made.cols, made.b);
}

TEST_P(at_each_level, short_rows_up_to_the_last_column) {
  constexpr std::int64_t most = spgemm::cpu::max_short_row_columns;
  for (const std::int64_t cols : {most, most + 1, std::int64_t{INT32_MAX}}) {
    operands made;
    for (std::int64_t products = 2; products <= tuning::short_row_products; ++products)
      made.add_row(products, 9, cols);
    made.add_row(row_patterns(tuning::short_row_products, {cols - 1}));
    expect_right(made.a, cols, made.b);
  }
}

TEST_P(at_each_level, short_rows_that_jump_about_in_a_large_operand) {
  const host_matrix a = random_matrix(100'000, std::vector<std::int64_t>(500, 4));
  const host_matrix b = random_matrix(100'000, 50, 7);
  ASSERT_TRUE(spgemm::cpu::jumps_about(host_window{a, b}.patterns));
  expect_right(a, b);
}

TEST_P(at_each_level, longer_rows_that_fetch_from_all_over_a_large_operand) {
  constexpr std::int64_t b_rows = 80'000;
  for (const auto& [cols, entries] : {std::pair{3000, 700}, {3000, 8}, {5'000'000, 8}}) {
    const host_matrix b = random_matrix(cols, std::vector<std::int64_t>(b_rows, 14));
    const host_matrix a = random_matrix(b_rows, std::vector<std::int64_t>(100, entries));
    ASSERT_EQ(spgemm::cpu::length_to_fetch(host_window{a, b}.patterns), 14);
    expect_back_end_gives({.threads = 2, .vectors = GetParam()}, 1 << 26, a, b, reference_product(a, b));
  }
}

TEST_P(at_each_level, marking_stops_only_when_the_span_is_full) {
  operands made;
  for (const std::int64_t width : {1, 64, 65, 200}) {
    for (const std::int64_t late : {std::int64_t{0}, width / 2, width - 1}) {
      row_patterns segments(2 * tuning::batch_entries + 5, stepped(0, width));
      for (auto& columns : segments) std::erase(columns, late);
      segments[tuning::batch_entries + (late == 0 ? 0 : tuning::batch_entries)] = {late};
      made.add_row(segments);
    }
    expect_right(from_pattern(std::ssize(made.b), made.a), from_pattern(made.cols, made.b));
  }
}

TEST_P(at_each_level, rows_of_one_node_share_their_pattern) {
  row_patterns nodes;
  for (std::int64_t node = 0; node < 30; ++node) {
    std::vector<std::int64_t> columns = stepped(node, 14 + node % 2 * 30, 1 + node / 10 % 2);
    nodes.insert(nodes.end(), 1 + node % 5, columns);
    // The same length and ends, but another column between them.
    if (node / 10 == 1) ++columns[5];
    nodes.push_back(columns);
  }
  row_patterns a = nodes;
  for (auto& columns : a) std::erase_if(columns, [&](std::int64_t row) { return row >= std::ssize(nodes); });
  expect_right(a, 200, nodes);
}

TEST_P(at_each_level, dense_rows_of_runs_with_gaps) {
  operands made;
  for (std::int64_t run = tuning::run_columns - 1; run < 2 * tuning::run_columns; ++run) {
    std::vector<std::int64_t> columns = stepped(0, 4 * run);
    for (std::int64_t& column : columns) column += column / run;
    made.add_row({columns, stepped(3, 40), columns, columns, columns});
  }
  expect_right(made.a, made.cols, made.b);
}

TEST_P(at_each_level, a_diagonal_operand_and_nearly_diagonal_ones) {
  row_patterns diagonal;
  row_patterns a;
  for (std::int64_t row = 0; row < 200; ++row) {
    diagonal.push_back({row});
    a.push_back(stepped(row % 7, row % 5 * 22, 2));
  }
  expect_right(a, 230, diagonal, 2);
  row_patterns swapped = diagonal;
  std::swap(swapped[198], swapped[6]);
  expect_right(a, 200, swapped);
  diagonal[6] = {6, 7};
  diagonal[7] = {};
  expect_right(a, 200, diagonal);
}

TEST_P(at_each_level, a_diagonal_operand_does_not_need_sorted_rows) {
  const row_entries rows{{{0, 1}, {2, -2}}, {{2, 3}, {1, 4}}, {{1, 5}, {1, 6}}, {{0, 7}}};
  expect_right(from_rows(3, rows), identity(3));
}

TEST_P(at_each_level, rows_with_one_segment) {
  operands made;
  for (const std::int64_t length : {1, 63, 64, 65, 500, 5000}) made.add_row({stepped(length, length, 7)});
  expect_right(made.a, made.cols, made.b, 5);
}

TEST_P(at_each_level, scattered_rows_of_every_network_size) {
  operands made;
  for (std::int64_t size = tuning::short_row_products; size <= 2 * tuning::max_network_products; size *= 2) {
    for (const std::int64_t products : {size - 1, size, size + 1, size * 3 / 2}) {
      made.add_row(products, products * 2, 1 << 20);
      made.add_row(products, products * 2, INT32_MAX);
    }
  }
  expect_right(made.a, made.cols, made.b);
}

TEST_P(at_each_level, scattered_rows_whose_columns_differ_only_in_the_bits_that_keys_drop) {
  operands made;
  for (const std::int64_t products :
       {tuning::min_radix_products - 1, tuning::min_radix_products, std::int64_t{700}}) {
    made.add_row({stepped(1, products - 11, 2), stepped(0, 10), {INT32_MAX - 1}});
  }
  expect_right(made.a, made.cols, made.b);
}

TEST_P(at_each_level, long_scattered_rows_with_even_columns_or_crowded_ones) {
  constexpr std::int64_t products = 3 * tuning::max_network_products;
  operands made;
  for (const std::int64_t distinct : {products / 20, products / 2, products * 50})
    made.add_row(products, distinct, INT32_MAX);
  made.add_row({stepped(1000, products), stepped(1001, 100, 2), {0, INT32_MAX - 1}});
  expect_right(made.a, made.cols, made.b);
}

TEST_P(at_each_level, rows_between_scattered_and_dense) {
  constexpr std::int64_t products = 100;
  operands made;
  for (const std::int64_t spread : {tuning::scattered_columns, tuning::hypersparse_columns}) {
    for (const std::int64_t distinct : {10, 50, 400}) {
      for (const std::int64_t beyond : {-1, 0, 0, -1})
        made.add_row(products, distinct, products * spread + beyond);
    }
  }
  expect_right(made.a, made.cols, made.b, 3);
}

TEST_P(at_each_level, dense_rows_from_sparse_words_to_full_ones) {
  operands made;
  for (const std::int64_t distinct : {1, 2, 40, 200, 350, 1500, 3000}) {
    for (const std::int64_t longest_segment : {1, 7, 300})
      made.add_row(3 * distinct + 70, distinct, 3000, longest_segment);
  }
  for (const std::int64_t beyond : {-1, 0, 1}) {
    made.add_row({stepped(63, tuning::batch_columns + beyond), stepped(64, 100)});
    made.add_row(row_patterns(tuning::batch_entries + beyond, {5, 64, 2047}));
  }
  for (std::int64_t length = 1; length < 40; ++length)
    made.add_row({stepped(length, length), stepped(2, 70), stepped(1, length, 2)});
  expect_right(made.a, made.cols, made.b);
}

TEST_P(at_each_level, dense_rows_marked_by_word_masks) {
  constexpr std::int64_t few = tuning::min_gapless_words;
  const row_patterns b{{},
                       {63, 64},
                       stepped(0, 200),
                       stepped(70, 8 * (few - 1), 8),
                       stepped(128, 8 * few, 8),
                       stepped(5, few, 64 * tuning::gapless_words),
                       stepped(5, few, 64 * (tuning::gapless_words + 1)),
                       stepped(900, 700, 5),
                       {0, 1, 2, 4000, 4001, 4002, 5999}};
  row_patterns a;
  for (unsigned chosen = 0; chosen < 1U << b.size(); chosen += 5) {
    a.emplace_back();
    for (std::int64_t row = 0; row < std::ssize(b); ++row) {
      if ((chosen >> row & 1) != 0) a.back().push_back(row);
    }
  }
  expect_right(a, 6000, b);
}

TEST_P(at_each_level, rows_around_the_width_of_a_strip) {
  for (const std::int64_t dense_width : {tuning::min_dense_columns, tuning::max_dense_columns}) {
    operands made;
    for (const std::int64_t width : {dense_width - 1, dense_width, dense_width + 1, 3 * dense_width}) {
      made.add_row(2 * tuning::max_network_products, 3000, width, 100);
    }
    expect_right(from_pattern(std::ssize(made.b), made.a, type_id::float32),
                 from_pattern(made.cols, made.b, type_id::float32));
  }
}

TEST_P(at_each_level, a_row_too_long_to_sort_and_too_wide_for_a_strip) {
  operands made;
  made.add_row(tuning::ample_sort_products + 1000, 50'000, INT32_MAX, 40);
  row_patterns lopsided(90, stepped(1000, 800, 3));
  lopsided.push_back({0, INT32_MAX - 1});
  made.add_row(lopsided);
  expect_right(from_pattern(std::ssize(made.b), made.a), from_pattern(made.cols, made.b));
}

TEST_P(at_each_level, special_values_reach_only_their_own_entries) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const std::int64_t length : {3, 100}) {
    for (const std::int64_t step : {1, 2, 100'000}) {
      row_entries b(3);
      for (std::int64_t index = 0; index < length; ++index) {
        b[0].emplace_back(index * step, 0.0);
        b[1].emplace_back((index + 1) * step, index == 1 ? infinity : 0.0);
        b[2].emplace_back(index * step, index == 0 ? std::numeric_limits<double>::quiet_NaN() : 1.0);
      }
      const row_entries a{
          {{0, -1}}, {{0, -1}, {1, -1}}, {{0, infinity}, {1, 1}}, {{1, 2}, {2, 1}}, {{0, -1}, {1, -1}}};
      expect_right(from_rows(3, a), from_rows((length + 1) * step, b));
    }
  }
}

TEST_P(at_each_level, empty_operands) {
  expect_right(row_patterns(5), 0, {});
  expect_right({{0, 1}, {1}}, 0, row_patterns(2));
  expect_right({{0}, {0}}, 9, {{}, {1, 2}});
}

}  // namespace
}  // namespace rowmill::test
