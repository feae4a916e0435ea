#include <rowmill/batched/gemm.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "batched/dense.hpp"
#include "support/errors.hpp"
#include "support/executors.hpp"

namespace rowmill::test {
namespace {

using batched::op;

struct gemm_case {
  type_id type = type_id::float64;
  std::int64_t count = 7;
  std::int64_t rows = 3;
  std::int64_t depth = 4;
  std::int64_t cols = 5;
  op op_a = op::none;
  op op_b = op::none;
  scalar alpha = 1;
  scalar beta = 0;
  std::array<batch_layout, 3> layouts{};
};

/// What a factor of 0 must not read is NaN. Returns C.
std::vector<dense> expect_gemm(const any_executor& exec, const gemm_case& of) {
  SCOPED_TRACE(testing::Message{} << name_of(of.type) << ", " << of.count << " of " << of.rows << " x "
                                  << of.depth << " x " << of.cols << ", ops " << int(of.op_a) << int(of.op_b)
                                  << ", layouts " << int(of.layouts[0]) << int(of.layouts[1])
                                  << int(of.layouts[2]));
  auto a = random_batch(of.count, of.rows, of.depth, of.type);
  auto b = random_batch(of.count, of.depth, of.cols, of.type);
  auto c = random_batch(of.count, of.rows, of.cols, of.type);
  std::vector<dense> expected;
  for (std::size_t index = 0; index < c.size(); ++index) {
    expected.push_back((of.alpha * (a[index] * b[index])) + (of.beta * c[index]));
    a[index] = applied(of.op_a, (of.alpha == 0.0 ? NAN : 1) * a[index]);
    b[index] = applied(of.op_b, b[index]);
    c[index] = (of.beta == 0.0 ? NAN : 1) * c[index];
  }
  const held_batch held_a{exec, a, of.type, of.layouts[0]};
  const held_batch held_b{exec, b, of.type, of.layouts[1]};
  const held_batch held_c{exec, c, of.type, of.layouts[2]};
  batched::gemm(exec, of.op_a, of.op_b, of.alpha, held_a.in(), held_b.in(), of.beta, held_c.out());
  c = held_c.fetch();
  EXPECT_LE(error_of(c, expected), tolerance_of(of.type));
  return c;
}

class batched_gemm : public on_each_executor {};
ROWMILL_TEST_ON_EACH_EXECUTOR(batched_gemm);

TEST_P(batched_gemm, multiplies_every_square_size) {
  for (const type_id type : floating_types) {
    for (std::int64_t size = 1; size <= 34; ++size) {
      expect_gemm(exec(),
                  {type, 3 + (400 / size / size), size, size, size, op::none, op::none, 1, size % 2 * 0.5});
    }
  }
}

TEST_P(batched_gemm, takes_every_op_on_scalars_vectors_and_matrices) {
  for (const type_id type : floating_types) {
    const scalar alpha{0.5, is_complex(type) ? -2.0 : 0};
    for (const op op_a : every_op) {
      for (const op op_b : every_op) {
        for (int wide = 0; wide < 8; ++wide) {
          expect_gemm(exec(), {type, 5, wide & 1 ? 6 : 1, wide & 2 ? 3 : 1, wide & 4 ? 9 : 1, op_a, op_b,
                               alpha, -alpha});
        }
      }
    }
  }
}

TEST_P(batched_gemm, takes_any_strides) {
  for (const type_id type : {type_id::float32, type_id::float64, type_id::complex128}) {
    for (const batch_layout a : every_layout) {
      for (const batch_layout b : every_layout) {
        for (const batch_layout c : every_layout) {
          expect_gemm(exec(),
                      {type, 11, 5, 3, 9, op::none, every_op[int(c) % 3], 2, int(a) % 2 * 1.0, {a, b, c}});
        }
      }
    }
  }
}

TEST_P(batched_gemm, cuts_long_batches_into_runs) {
  for (const batch_layout layout : every_layout) {
    expect_gemm(
        exec(),
        {.count = 9001, .rows = 2, .depth = 3, .cols = 3, .beta = 1, .layouts{layout, layout, layout}});
  }
  expect_gemm(exec(), {.count = 1201, .rows = 13, .depth = 9, .cols = 11});
}

TEST_P(batched_gemm, takes_matrices_too_large_for_shared_memory) {
  expect_gemm(exec(), {type_id::complex128, 2, 90, 100, 80, op::conjugate_transpose, op::none, 1, 1});
  expect_gemm(exec(), {.count = 2, .rows = 60, .depth = 70, .cols = 50});
  expect_gemm(exec(), {.count = 2, .rows = 1, .depth = 40000, .cols = 1});
}

TEST_P(batched_gemm, a_factor_of_zero_reads_nothing) {
  for (const type_id type : floating_types) {
    for (const double beta : {0.0, 1.0, 3.0}) expect_gemm(exec(), {.type = type, .alpha = 0, .beta = beta});
  }
}

TEST_P(batched_gemm, takes_empty_extents) {
  expect_gemm(exec(), {.rows = 0});
  expect_gemm(exec(), {.cols = 0});
  expect_gemm(exec(), {.depth = 0});
  expect_gemm(exec(), {.depth = 0, .beta = 2});
  const memory_kind memory = exec().memory();
  const batched::any_batch_view none{0, 2, 2, nullptr, 4, 2, 1, type_id::float32, memory};
  EXPECT_NO_THROW(batched::gemm(exec(), op::none, op::none, 1, none, none, 0,
                                {0, 2, 2, nullptr, 4, 2, 1, type_id::float32, memory}));
}

TEST_P(batched_gemm, repeats_an_operand_whose_batch_stride_is_zero) {
  const auto a = random_batch(1, 4, 4, type_id::float64);
  const auto b = random_batch(1500, 4, 2, type_id::float64);
  const held_batch held_a{exec(), a, type_id::float64};
  const held_batch held_b{exec(), b, type_id::float64};
  const held_batch held_c{exec(), b, type_id::float64};
  batched::any_batch_view repeated = held_a.in();
  repeated.count = std::ssize(b);
  repeated.batch_stride = 0;
  batched::gemm(exec(), op::none, op::none, 1, repeated, held_b.in(), 0, held_c.out());
  std::vector<dense> expected;
  for (const dense& each : b) expected.push_back(a[0] * each);
  EXPECT_LE(error_of(held_c.fetch(), expected), 1e-14);
}

TEST_P(batched_gemm, refuses_what_it_cannot_do) {
  const held_batch a{exec(), random_batch(2, 3, 4, type_id::float64), type_id::float64};
  const held_batch square{exec(), random_batch(2, 3, 3, type_id::float64), type_id::float64};
  const held_batch c{exec(), random_batch(2, 3, 3, type_id::float64), type_id::float64};
  const auto product = [&](batched::any_batch_view left, batched::any_mutable_batch_view result,
                           scalar alpha = 1) {
    return [=, &square] { batched::gemm(exec(), op::none, op::none, alpha, left, square.in(), 0, result); };
  };
  const auto changed = [](auto batch, auto change) {
    change(batch);
    return batch;
  };
  constexpr error_kind bad = error_kind::invalid_argument;
  EXPECT_THAT(product(a.in(), c.out()),
              fails_with(bad, "op(A), 2 matrices of 3 x 4, by op(B), 2 matrices of 3 x 3"));
  EXPECT_THAT(product(square.in(), changed(c.out(), [](auto& it) { it.count = 1; })),
              fails_with(bad, "1 matrix of"));
  EXPECT_THAT(product(c.in(), c.out()), fails_with(bad, "C overlaps A"));
  EXPECT_THAT(product(square.in(), changed(c.out(), [](auto& it) { it.batch_stride = 8; })),
              fails_with(bad, "elements of C overlap"));
  EXPECT_THAT(product(square.in(), c.out(), {0, 1}), fails_with(bad, "alpha is (0, 1)"));
  EXPECT_THAT(product(square.in(), changed(c.out(), [](auto& it) { it.value_type = type_id::float32; })),
              fails_with(error_kind::invalid_type, "C holds f32, but must hold f64"));
  EXPECT_THAT(product(changed(square.in(), [](auto& it) { it.value_type = type_id::int64; }), c.out()),
              fails_with(error_kind::invalid_type, "not i64"));
}

TEST_P(batched_gemm, broadcasts_under_two_indices) {
  constexpr type_id type = type_id::float64;
  using counts = std::array<std::int64_t, 2>;
  const auto grid_of = []<class Void>(batched::basic_batch_view<Void> batch, counts shape) {
    batch.count = shape[1];
    return batched::detail::batch_grid<Void>{batch, shape[0], shape[1] * batch.batch_stride};
  };
  for (const counts whole : {counts{2, 5}, {5, 2}, {0, 3}}) {
    for (int ones = 0; ones < 16; ++ones) {
      const auto shape_at = [&](int bit) {
        return counts{(ones & bit) != 0 ? 1 : whole[0], (ones & 2 * bit) != 0 ? 1 : whole[1]};
      };
      const counts left = shape_at(1);
      const counts right = shape_at(4);
      const auto a = random_batch(10, 3, 4, type);
      const auto b = random_batch(10, 2, 4, type);
      auto expected = random_batch(10, 3, 2, type);
      const held_batch c{exec(), expected, type};
      batched::detail::gemm_on_grids(
          exec(), op::none, op::transpose, 1, grid_of(held_batch{exec(), a, type}.in(), left),
          grid_of(held_batch{exec(), b, type}.in(), right), 1, grid_of(c.out(), whole));
      for (std::int64_t at = 0; at < whole[0] * whole[1]; ++at) {
        const auto in = [&](counts shape) { return (at / whole[1] % shape[0] * shape[1]) + (at % shape[1]); };
        expected[at] = expected[at] + (a[in(left)] * applied(op::transpose, b[in(right)]));
      }
      EXPECT_LE(error_of(c.fetch(), expected), tolerance_of(type)) << ones;
    }
  }
}

TEST(batched_gemm_on_views, takes_rank_4_beside_rank_3) {
  const cpu_executor cpu;
  std::array<double, 12> numbers{1, 2, 3, 10, 100};
  const view<double, 4> a{numbers.data(), 3, 1, 1, 1};
  const view<double, 3> b{&numbers[3], 2, 1, 1};
  const auto into = [&](int first, int outer) {
    return [=, &numbers] {
      batched::gemm(cpu, op::none, op::none, 1, a, b, 0, view<double, 4>{&numbers[first], outer, 2, 1, 1});
    };
  };
  into(6, 3)();
  EXPECT_THAT(numbers, testing::ElementsAre(1, 2, 3, 10, 100, 0, 10, 100, 20, 200, 30, 300));
  EXPECT_THAT(into(4, 3), fails_with(error_kind::invalid_argument, "C overlaps B"));
  EXPECT_THAT(into(6, 2),
              fails_with(error_kind::invalid_argument, "the 3 x 1 matrices of A to the 2 x 2 of C"));
}

TEST(batched_gemm_on_views, takes_rank_4_with_any_extent_of_0) {
  const cpu_executor cpu;
  for (int zeros = 0; zeros < 32; ++zeros) {
    const auto extent = [&](int bit) { return (zeros & bit) != 0 ? 0 : 3; };
    for (int shared = 0; shared < 16; ++shared) {
      const auto count = [&](int bit, int full) { return (shared & bit) != 0 ? 1 : full; };
      const array<double, 4> a{cpu, count(1, extent(1)), count(2, extent(2)), extent(4), extent(8)};
      const array<double, 4> b{cpu, count(4, extent(1)), count(8, extent(2)), extent(8), extent(16)};
      const array<double, 4> c{cpu, extent(1), extent(2), extent(4), extent(16)};
      for (const auto* each : {&a, &b, &c}) std::fill_n(each->data(), each->size(), 2.0);
      batched::gemm(cpu, op::none, op::none, 1, a, b, 0, c);
      EXPECT_EQ(std::count(c.data(), c.data() + c.size(), 4.0 * extent(8)), c.size());
    }
  }
}

TEST(batched_gemm_on_views, shares_a_batch_of_one_matrix) {
  const cpu_executor exec;
  const int m = 2;
  const int k = 3;
  const std::array<double, 6> weights{1, 2, 3, 4, 5, 6};
  const array<double, 2> x{exec, 5, k};
  const array<double, 2> y{exec, 5, m};
  x.view()(4, 2) = 10;

  const rowmill::view<const double, 3> shared{weights.data(), 1, m, k};
  rowmill::batched::gemm(exec, op::none, op::none, 1, shared, x, 0, y);

  EXPECT_EQ(y.view()(4, 1), 60);
}

TEST(batched_gemm_on_views, names_the_shapes_that_were_passed) {
  const cpu_executor cpu;
  const array<double, 4> a{cpu, 2, 3, 4, 6};
  const array<double, 3> shared{cpu, 1, 5, 5};
  const array<double, 4> c{cpu, 2, 3, 6, 5};
  const array<double, 3> flat{cpu, 7, 5, 4};
  constexpr error_kind bad = error_kind::invalid_argument;
  EXPECT_THAT([&] { batched::gemm(cpu, op::transpose, op::none, 1, a, shared, 0, c); },
              fails_with(bad, "op(A), a 2 x 3 batch of 6 x 4 matrices, by op(B), a 1 x 1 batch of 5 x 5"));
  EXPECT_THAT([&] { batched::gemm(cpu, op::none, op::none, 1, shared, shared, 0, flat); },
              fails_with(bad, "op(B), 1 matrix of 5 x 5, into C, 7 matrices of 5 x 4"));
}

TEST(batched_gemm_on_views, takes_each_rank_and_parts_of_one_array) {
  const cpu_executor cpu;
  std::array<double, 6> scalars{2, 3, 1, 4, 5, 6};
  const auto each_third = [&](int first) {
    return view<double, 1, host_memory, strided>{&scalars[first], {2}, {3}};
  };
  batched::gemm(cpu, op::none, op::none, 1, each_third(0), each_third(1), 1, each_third(2));
  EXPECT_THAT(scalars, testing::ElementsAre(2, 3, 7, 4, 5, 26));

  std::array<double, 6> pairs{1, 4, 2, 5, 3, 6};
  const auto column = [&](int first) {
    return view<double, 2, host_memory, strided>{&pairs[first], {1, 3}, {6, 2}};
  };
  const array<double> dot{cpu, 1};
  batched::gemm(cpu, op::transpose, op::none, 1, column(0), column(1), 0, dot);
  EXPECT_EQ(dot.view()(0), 32);
}

TEST(batched_gemm_on_views, needs_no_wide_vectors) {
  for (const type_id type : floating_types) {
    for (std::int64_t size = 1; size <= 13; ++size) {
      expect_gemm(cpu_executor{.vectors = vector_level::baseline},
                  {type, 9, size, 3, size, op::none, op::none, 2, 1});
    }
  }
}

TEST(batched_gemm_on_views, gives_the_same_bits_at_every_thread_count) {
  for (const type_id type : floating_types) {
    const held_batch a{cpu_executor{}, random_batch(50, 9, 9, type), type};
    const auto square = [&](const cpu_executor& cpu) {
      const held_batch c{cpu, a.fetch(), type};
      batched::gemm(cpu, op::none, op::transpose, 0.3, a.in(), a.in(), 0.7, c.out());
      return c.fetch();
    };
    EXPECT_EQ(error_of(square({.threads = 1}), square({.threads = 3})), 0);
  }
}

TEST(batched_gemm_on_views, writes_a_large_result_past_the_caches) {
  const cpu_executor cpu{.threads = 3};
  constexpr std::int64_t count = 2'000'003;
  const std::array<float, 3> row{1, 2, 3};
  const array<float> factors{cpu, count + 2};
  for (std::int64_t index = 0; index < factors.size(); ++index) factors.view()(index) = index % 1000;
  const array<float, 3> c{cpu, count, 3, 3};
  batched::gemm(cpu, op::none, op::transpose, 2,
                view<float, 2, host_memory, strided>{factors.data(), {count, 3}, {1, 1}},
                view<const float, 2, host_memory, strided>{row.data(), {count, 3}, {0, 1}}, 0, c);
  std::int64_t wrong = 0;
  for (std::int64_t at = 0; at < c.size(); ++at) {
    wrong += c.data()[at] != 2 * factors.data()[(at / 9) + (at / 3 % 3)] * row[at % 3] ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace rowmill::test
