// A dense result is the reference's sparse one, densified.
#include <rowmill/core/copy.hpp>
#include <rowmill/core/subview.hpp>
#include <rowmill/sparse/multiply_dense.hpp>
#include <rowmill/testing/tracked_executor.hpp>

#include <limits>
#include <numeric>

#include "support/brief.hpp"
#include "support/errors.hpp"
#include "support/executors.hpp"
#include "support/suggested_limit.hpp"
#include "support/uploaded_case.hpp"

namespace rowmill::test {
namespace {

/// Stores every element, so that comparing two of these compares all bits.
host_matrix densified(const host_matrix& sparse, semiring_kind semiring) {
  const float zero = semiring == semiring_kind::min_plus    ? HUGE_VALF
                     : semiring == semiring_kind::max_times ? -HUGE_VALF
                                                            : 0;
  host_matrix full = all_ones(sparse.rows, sparse.cols, sparse.value_type());
  std::visit(
      [&]<class Values>(Values& elements) {
        std::ranges::fill(elements, static_cast<Values::value_type>(zero));
        for (std::int64_t row = 0; row < sparse.rows; ++row) {
          for (std::int64_t entry = sparse.offsets[row]; entry < sparse.offsets[row + 1]; ++entry)
            elements[(row * sparse.cols) + sparse.columns[entry]] = std::get<Values>(sparse.values)[entry];
        }
      },
      full.values);
  return full;
}

class dense_product : public on_each_executor {
 protected:
  static void fetch_rows(const any_dense_view& rows, std::int64_t first_row, host_matrix& full) {
    const auto size = static_cast<std::int64_t>(size_of(rows.value_type));
    const extents<4> shape{rows.rows, rows.cols, 1, 1};
    const void* to =
        std::visit([&](auto& all) -> void* { return all.data() + (first_row * full.cols); }, full.values);
    detail::copy_elements(
        exec(), {to, shape, {full.cols * size, size, size}, memory_kind::host},
        {rows.values, shape, {rows.row_stride * size, rows.column_stride * size, size}, rows.memory}, size);
    fence(exec());
  }

  /// In rows with gaps between them, in columns, and in blocks.
  static void expect_right(const any_csr_view& a, const any_csr_view& b, const multiply_options& options,
                           const host_matrix& sparse) {
    const host_matrix expected = densified(sparse, options.semiring);
    const auto [rows, cols, type] = std::tuple{expected.rows, expected.cols, expected.value_type()};
    for (const auto& [row_stride, column_stride] : {std::pair{cols + 1, std::int64_t{1}}, {1, rows}}) {
      any_csr_arrays room = upload(exec(), all_ones(rows, cols + 1, type)).release();
      void* const values = room.values.data();
      const product_size size = multiply_dense(
          exec(), a, b, {rows, cols, values, row_stride, column_stride, type, room.memory}, options);
      EXPECT_EQ(size.bytes, rows * cols * size_of(type));
      host_matrix found = all_ones(rows, cols, type);
      fetch_rows({rows, cols, values, row_stride, column_stride, type, room.memory}, 0, found);
      EXPECT_TRUE(same_bits(found, expected)) << "row stride " << row_stride;
    }
    host_matrix found = all_ones(rows, cols, type);
    multiply_dense_in_blocks(
        exec(), a, b,
        [&](std::int64_t first_row, const any_dense_view& block) { fetch_rows(block, first_row, found); },
        options);
    EXPECT_TRUE(same_bits(found, expected)) << "in blocks";
  }

  static void expect_right(product_case product) {
    product.is_dense = true;
    const uploaded_case given{exec(), product};
    expect_right(given.a, given.b, given.options, reference_result(product));
  }
};
ROWMILL_TEST_ON_EACH_EXECUTOR(dense_product);

TEST_P(dense_product, has_the_sparse_bits_in_every_type) {
  for (const type_id type : value_types) {
    const host_matrix a =
        with_column_type(random_matrix(7, 90, 70, type), column_types.at(size_of(type) / 16));
    const host_matrix b = random_matrix(90, 1300, 150, type, 2);
    expect_right({a, b});
    expect_right({a, b, {.alpha = -3}});
  }
  expect_right(
      {random_matrix(7, 90, 70), random_matrix(90, 1300, 150), {.semiring = semiring_kind::plus_pair}});
}

TEST_P(dense_product, takes_every_option) {
  const host_matrix a = random_matrix(30, 25, 4);
  const host_matrix b = random_matrix(25, 40, 8, type_id::float64, 2);
  const host_matrix other = random_matrix(30, 40, 20, type_id::float64, 3);
  for (const multiply_options& options : std::initializer_list<multiply_options>{
           {.alpha = -0.0},
           {.alpha = -0.0, .drop_zeros = true},
           {.alpha = std::numeric_limits<double>::infinity(), .drop_diagonal = true},
           {.semiring = semiring_kind::min_plus},
           {.semiring = semiring_kind::max_times},
           {.semiring = semiring_kind::pattern},
           {.threshold = 0},
           {.top_k = 2},
           {.top_k = 2, .per = axis_kind::column},
           {.score = score_kind::jaccard},
           {.drop_diagonal = true, .triangle = triangle_kind::upper, .score = score_kind::pearson},
           {.alpha = -2, .triangle = triangle_kind::lower}}) {
    expect_right({a, b, options});
  }
  expect_right({a, b, {.beta = -2}, other});
  expect_right({a, b, {.semiring = semiring_kind::pattern}, {}, other});
}

TEST_P(dense_product, tells_a_zero_sum_from_no_term) {
  const double infinity = std::numeric_limits<double>::infinity();
  const host_matrix a = from_rows(3, {{{0, -1}}, {{0, infinity}}, {{1, 1}, {2, -1}}});
  const host_matrix b = from_rows(3, {{{0, 0}}, {{1, 5}}, {{1, 5}}});
  expect_right({a, b});
  expect_right({a, b, {.alpha = -1}});
  expect_right({a, b, {.score = score_kind::cosine}});
}

TEST_P(dense_product, mirrors_a_gram_matrix) {
  for (const type_id type : {type_id::float32, type_id::complex128}) {
    const host_matrix x = random_matrix(400, 45, 30, type);
    const any_csr stored = upload(exec(), x);
    for (const multiply_options& options :
         std::initializer_list<multiply_options>{{.transpose_a = true},
                                                 {.transpose_a = true, .conjugate_a = true},
                                                 {.transpose_a = true, .alpha = -2, .drop_diagonal = true}}) {
      expect_right(stored, stored, options, reference_result({x, x, options}));
      if (is_brief()) return;
    }
  }
}

TEST_P(dense_product, goes_through_a_large_b_in_slabs) {
  expect_right({random_matrix(5, 3000, 2500), random_matrix(3000, 100, 80, type_id::float64, 2)});
}

TEST_P(dense_product, takes_empty_and_very_wide_operands) {
  for (const auto& [rows, inner, cols] : {std::tuple{0, 3, 4}, {3, 0, 4}, {3, 4, 0}})
    expect_right({all_ones(rows, inner), all_ones(inner, cols)});
  expect_right({all_ones(1, 2), from_pattern(300'000, {{5, 299'999}, {5}})});
}

TEST_P(dense_product, keeps_to_the_limit_that_it_suggests) {
  const product_case product{random_matrix(200, 50, 5), random_matrix(50, 500, 10)};
  const uploaded_case given{exec(), product};
  for (multiply_options options :
       {multiply_options{}, multiply_options{.score = score_kind::cosine}, multiply_options{.top_k = 3},
        multiply_options{.top_k = 3, .per = axis_kind::column}}) {
    const tracked_executor tracked{exec()};
    const auto stream = [&](const multiply_options& with) {
      multiply_dense_in_blocks(
          tracked.exec(), given.a, given.b, [](std::int64_t, const any_dense_view&) {}, with);
    };
    options.memory_limit = suggested_limit(options, stream);
    stream(options);
    EXPECT_LE(tracked.peak_bytes(), options.memory_limit);
    expect_right({product.a, product.b, options});
  }
}

TEST_P(dense_product, reports_progress_and_stops) {
  const uploaded_case given{exec(), {random_matrix(200, 50, 5), random_matrix(50, 500, 10)}};
  std::int64_t rows = 0;
  const auto receive = [&](std::int64_t /*first_row*/, const any_dense_view& block) { rows += block.rows; };
  const multiply_options options{.memory_limit = 150'000, .progress = [](double done) { return done < 0.5; }};
  EXPECT_THAT([&] { multiply_dense_in_blocks(exec(), given.a, given.b, receive, options); },
              fails_with(error_kind::cancelled, "cancelled"));
  EXPECT_GE(rows, 100);
  EXPECT_LT(rows, 200);
}

TEST_P(dense_product, refuses_a_result_that_does_not_fit) {
  const any_csr a = upload(exec(), all_ones(2, 2));
  const buffer room{exec(), 6, sizeof(double)};
  const auto into = [&](std::int64_t cols, std::int64_t row_stride, type_id type) {
    return [=, &a, &room] {
      multiply_dense(exec(), a, a, {2, cols, room.data(), row_stride, 1, type, exec().memory()});
    };
  };
  EXPECT_THAT(into(3, 3, type_id::float64),
              fails_with(error_kind::invalid_argument, "is 2 x 3, but the product is 2 x 2"));
  EXPECT_THAT(into(2, 2, type_id::float32),
              fails_with(error_kind::invalid_type, "has f32 values, but the product has f64"));
  EXPECT_THAT(into(2, 1, type_id::float64), fails_with(error_kind::invalid_argument, "overlap"));
}

TEST(typed_dense_product, returns_an_array_or_fills_a_view) {
  const cpu_executor cpu;
  const csr_matrix<double> a{upload(cpu, from_rows(2, {{{0, 1}, {1, 2}}, {{1, 3}}}), structure::sorted)};
  const auto c = multiply_dense<column_major>(cpu, a, a, {.alpha = 2});
  EXPECT_THAT(std::vector(c.data(), c.data() + 4), ::testing::ElementsAre(2, 0, 16, 18));
  const array<std::int64_t, 2> counts{cpu, 2, 3};
  const product_size size =
      multiply_dense(cpu, a.graph(), a.graph(), subview(counts.view(), all, slice{1, 3}),
                     {.semiring = semiring_kind::plus_pair});
  EXPECT_EQ(size.products, 4);
  EXPECT_THAT(std::vector(counts.data(), counts.data() + 6), ::testing::ElementsAre(0, 1, 2, 0, 0, 1));
}

}  // namespace
}  // namespace rowmill::test
