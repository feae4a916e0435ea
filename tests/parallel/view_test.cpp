#include <rowmill/sparse/graph.hpp>

#include <numeric>
#include <type_traits>
#include <utility>

#include "parallel/kernel_test.hpp"

namespace rowmill::test {
namespace {

static_assert(std::is_trivially_copyable_v<view<const float, 3, device_memory, strided>>);
static_assert(!std::is_copy_constructible_v<array<int>>);
static_assert(std::is_convertible_v<view<int, 2>, view<const int, 2, host_memory, strided>>);
static_assert(!std::is_convertible_v<view<const int>, view<int>>);
static_assert(!std::is_convertible_v<view<int, 1, device_memory>, view<int>>);
static_assert(!std::is_convertible_v<view<int, 2, host_memory, column_major>, view<int, 2>>);

template <class Layout, class... Cuts>
using layout_after = typename decltype(subview(view<int, 3, host_memory, Layout>{}, Cuts{}...))::layout;
static_assert(std::is_same_v<layout_after<row_major, int, slice, all_t>, row_major>);
static_assert(std::is_same_v<layout_after<row_major, slice, slice, all_t>, strided>);
static_assert(std::is_same_v<layout_after<row_major, all_t, int, all_t>, strided>);
static_assert(std::is_same_v<layout_after<column_major, all_t, slice, int>, column_major>);
static_assert(std::is_same_v<layout_after<column_major, int, all_t, all_t>, strided>);

/// 0, 1, 2, ... in the order of memory.
template <class Layout = row_major, class... Extents>
tested_array<int, sizeof...(Extents), Layout> counting(Extents... shape) {
  tested_array<int, sizeof...(Extents), Layout> result{exec, "counting", uninitialized, shape...};
  const auto host = create_mirror_view(result);
  std::iota(host.data(), host.data() + host.size(), 0);
  deep_copy(exec, result, host);
  return result;
}

ROWMILL_KERNEL_TEST(views_follow_their_layouts) {
  const auto by_rows = counting(2, 3, 4);
  const auto by_columns = counting<column_major>(2, 3, 4);
  const auto rows = by_rows.view();
  const auto columns = by_columns.view();
  const tested_array<int> result{exec, 4};
  const auto found = result.view();
  parallel_for(
      range_policy{exec, 1}, ROWMILL_LAMBDA(int64_t) {
        found(0) = rows(1, 0, 2);
        found(1) = columns(1, 0, 2);
        found(2) = subview(rows, all, 2, slice{1, 3})(1, 1);
        found(3) = subview(subview(columns, 1, all, all), std::pair{1, 3}, 3)[1];
      });
  EXPECT_EQ(elements_of(result), (std::vector{14, 13, 22, 23}));

  const auto column = subview(rows, 1, all, 0);
  EXPECT_EQ(column.stride(0), 4);
  EXPECT_EQ(column.stride(1) * column.extent(1) * column.extent(5), 1);
  const auto element = subview(column, 2);
  EXPECT_EQ(element.size() * element.extent(0) * element.stride(0), 1);
  EXPECT_STREQ(element.label(), "counting");
}

static_assert(std::is_same_v<default_executor, tested_executor> && std::is_same_v<default_memory, space>);

ROWMILL_KERNEL_TEST(views_and_ranges_have_four_indices) {
  const auto by_rows = counting(2, 3, 4, 5);
  const tested_array<int, 4, column_major> by_columns{exec, 2, 3, 4, 5};
  deep_copy(exec, by_columns, by_rows);
  const std::vector<int> turned = elements_of(by_columns);
  for (int at = 0; at < 120; ++at)
    EXPECT_EQ(turned[at], (at % 2 * 60) + (at / 2 % 3 * 20) + (at / 6 % 4 * 5) + (at / 24));

  const auto rows = by_rows.view();
  const auto columns = by_columns.view();
  int64_t agreeing = 0;
  parallel_scan(
      md_range_policy{exec, {0, 0, 0, -1}, {2, 3, 4, 4}},
      ROWMILL_LAMBDA(int64_t i, int64_t j, int64_t k, int64_t l, int64_t& before, bool final) {
        if (final) rows(i, j, k, l + 1) += columns(i, j, k, l + 1) - (2 * static_cast<int>(before));
        ++before;
      },
      agreeing);
  EXPECT_EQ(agreeing, rows.size());
  EXPECT_EQ(elements_of(by_rows), std::vector<int>(120, 0));

  deep_copy(exec, subview(rows, all, slice{1, 3}, slice{0, 3}, slice{2, 4}), 1);
  EXPECT_THAT([&] { deep_copy(exec, rows, subview(columns, all, all, all, slice{0, 4})); },
              fails_with(error_kind::invalid_argument, "2 x 3 x 4 x 4"));
  std::vector<int> host(120);
  deep_copy(exec, view<int, 4, host_memory, column_major>{host.data(), 2, 3, 4, 5}, rows);
  for (int at = 0; at < 120; ++at) EXPECT_EQ(host[at], at / 2 % 3 > 0 && at / 6 % 4 < 3 && at / 48 == 1);
}

ROWMILL_KERNEL_TEST(arrays_start_as_zeros_and_move_out_empty) {
  counting(50, 2);
  tested_array<int, 2> first{exec, "first", 50, 2};
  const auto before = first.view();
  const tested_array<int, 2> second = std::exchange(first, {});
  EXPECT_EQ(elements_of(second), std::vector<int>(100, 0));
  EXPECT_EQ(first.view().size(), 0);
  EXPECT_EQ(before.label(), second.label().data());
  EXPECT_THAT([] { counting(-2, -3); }, fails_with(error_kind::invalid_argument, "-2"));
  EXPECT_THAT([] { counting(INT64_MAX, 3); }, fails_with(error_kind::overflow, " x 3"));
}

ROWMILL_KERNEL_TEST(deep_copies_cross_layouts_and_memories) {
  const auto source = counting(2, 3);
  const tested_array<int, 2, column_major> turned{exec, 2, 3};
  deep_copy(exec, turned, source);
  EXPECT_EQ(elements_of(turned), (std::vector{0, 3, 1, 4, 2, 5}));

  std::vector<int> host(6, -1);
  const view<int, 1, host_memory, strided> backwards{&host[5], {3}, {-2}};
  deep_copy(exec, backwards, subview(turned.view(), 1, all));
  EXPECT_EQ(host, (std::vector{-1, 5, -1, 4, -1, 3}));
  deep_copy(exec, subview(turned.view(), 0, all), backwards);
  deep_copy(exec, subview(turned.view(), all, 1), 7);
  EXPECT_EQ(elements_of(turned), (std::vector{3, 3, 7, 7, 5, 5}));

  const auto line = counting(6);
  deep_copy(exec, subview(line.view(), slice{1, 6}), subview(line.view(), slice{0, 5}));
  EXPECT_EQ(elements_of(line), (std::vector{0, 0, 1, 2, 3, 4}));

  const auto large = counting(30, 41, 52);
  const array<int, 3, host_memory, column_major> large_turned{cpu_executor{}, 30, 41, 52};
  deep_copy(exec, large_turned, large);
  EXPECT_EQ(large_turned.view()(29, 3, 50), (((29 * 41) + 3) * 52) + 50);
  const tested_array<int, 3> back{exec, 30, 41, 52};
  deep_copy(exec, back, large_turned);
  EXPECT_TRUE(elements_of(back) == elements_of(large));

  const tested_array<char> letters{exec, 3};
  deep_copy(exec, letters, 'a');
  EXPECT_EQ(elements_of(letters), std::vector<char>(3, 'a'));
  EXPECT_THAT(
      [&] { deep_copy(exec, turned, counting(3, 2)); },
      fails_with(error_kind::invalid_argument, "cannot copy view \"counting\" of 3 x 2 to a view of 2 x 3"));
}

ROWMILL_KERNEL_TEST(mirrors_copy_only_across_memories) {
  constexpr bool on_host = space::kind == memory_kind::host;
  const auto source = counting(4, 5);
  EXPECT_EQ(create_mirror_view(source).data() == source.data(), on_host);
  EXPECT_EQ(create_mirror_view_and_copy(exec, source).data() == source.data(), on_host);
  EXPECT_NE(create_mirror(source).data(), source.data());
  EXPECT_EQ(create_mirror(source)(3, 4), 0);
  EXPECT_EQ(create_mirror_view_and_copy(exec, subview(source.view(), all, 2))(3), 17);
}

ROWMILL_KERNEL_TEST(bounds_are_checked) {
  const auto source = counting(4, 5);
  const auto host = create_mirror_view_and_copy(exec, source);
  EXPECT_THAT([&] { host(1, 5); },
              fails_with(error_kind::invalid_argument,
                         "index 5 is outside dimension 1 of view \"counting\", whose extent is 5"));
  EXPECT_THAT([&] { subview(source.view(), slice{2, 9}, 0); },
              fails_with(error_kind::invalid_argument, "[2, 9)"));
#ifdef __CUDACC__
  EXPECT_THAT([&] { source.view()(0, 0); }, fails_with(error_kind::invalid_argument, "in GPU memory"));
#endif
}

ROWMILL_KERNEL_TEST(graphs_keep_order_repeats_and_empty_rows) {
  const std::vector<std::vector<int>> rows{{}, {4, 0, 4}, {}, {1}, {}};
  const crs_graph from_rows{exec, rows};
  const crs_graph from_arrays{exec, std::vector{0, 0, 3, 3, 4, 4}, std::vector{4, 0, 4, 1}, 9};
  EXPECT_EQ(from_rows.cols(), 5);
  EXPECT_EQ(from_arrays.cols(), 9);
  for (const auto& graph : {from_rows.view(), from_arrays.view()}) {
    int digits = 0;
    parallel_reduce(
        range_policy{exec, graph.rows()},
        ROWMILL_LAMBDA(int64_t index, int& sum) {
          const auto row = graph.row(index);
          for (int entry = 0, scale = 1; entry < row.length; ++entry, scale *= 10) sum += scale * row(entry);
        },
        digits);
    EXPECT_EQ(digits, 405);
    const auto mirrored = create_mirror_view_and_copy(exec, graph);
    EXPECT_EQ(mirrored.view().columns().data() == graph.columns().data(), space::kind == memory_kind::host);
    ASSERT_EQ(mirrored.view().rows(), 5);
    for (int64_t index = 0; index < 5; ++index) {
      const auto row = mirrored.view().row(index);
      EXPECT_EQ(std::vector(row.columns, row.columns + row.length), rows[index]);
    }
  }
  EXPECT_EQ((crs_graph{exec, std::vector<std::vector<int>>{}}.rows()), 0);
  EXPECT_THAT([&] { crs_graph(exec, rows, 4); }, fails_with(error_kind::invalid_matrix, "(row 1, column 4)"));
  EXPECT_THAT([&] { crs_graph(exec, std::vector{0, 2}, std::vector{1}); },
              fails_with(error_kind::invalid_matrix, "last offset is 2"));
}

}  // namespace
}  // namespace rowmill::test
