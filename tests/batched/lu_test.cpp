#include <rowmill/batched/lu.hpp>
#include <rowmill/batched/tridiagonal.hpp>

#include <algorithm>

#include "batched/dense.hpp"
#include "support/errors.hpp"
#include "support/executors.hpp"

namespace rowmill::test {
namespace {

using batched::op;

/// Pᵀ·L·U.
dense from_factors(const dense& factors, const dense& pivots) {
  dense lower{factors.rows, pivots.rows};
  dense upper{pivots.rows, factors.cols};
  for (std::int64_t row = 0; row < factors.rows; ++row) {
    for (std::int64_t column = 0; column < factors.cols; ++column) {
      (row > column ? lower : upper)(row, column) = factors(row, column);
      if (row == column) lower(row, row) = 1;
      EXPECT_TRUE(row <= column || std::abs(factors(row, column)) < 1.42) << "a pivot was not the largest";
    }
  }
  dense result = lower * upper;
  for (std::int64_t k = pivots.rows - 1; k >= 0; --k) {
    const auto other = static_cast<std::int64_t>(pivots(k, 0).real());
    for (std::int64_t column = 0; column < result.cols; ++column)
      std::swap(result(k, column), result(other, column));
  }
  return result;
}

struct factored_batch {
  held_batch factors;
  held_batch pivots;

  factored_batch(const any_executor& exec, const std::vector<dense>& a, type_id type,
                 batch_layout layout = {})
      : factors{exec, a, type, layout},
        pivots{exec, {a.size(), dense{std::min(a[0].rows, a[0].cols), 1}}, type_id::int32, layout} {}
};

class batched_lu : public on_each_executor {};
ROWMILL_TEST_ON_EACH_EXECUTOR(batched_lu);

TEST_P(batched_lu, factors_square_tall_and_wide_matrices) {
  std::size_t turn = 0;
  for (const type_id type : floating_types) {
    for (const auto& [rows, cols] : {std::pair{0, 0}, {1, 1}, {2, 2}, {5, 5}, {7, 3}, {3, 7}, {33, 33}}) {
      const auto a = random_batch(rows > 7 ? 5 : 70, rows, cols, type);
      const factored_batch lu{exec(), a, type, every_layout[turn++ % every_layout.size()]};
      batched::lu(exec(), lu.factors.out(), lu.pivots.out());
      std::vector<dense> products;
      std::ranges::transform(lu.factors.fetch(), lu.pivots.fetch(), std::back_inserter(products),
                             from_factors);
      EXPECT_LE(error_of(products, a), tolerance_of(type)) << name_of(type) << ", " << rows << " x " << cols;
    }
  }
}

TEST_P(batched_lu, solves_with_every_op) {
  for (const type_id type : floating_types) {
    for (const std::int64_t size : {1, 5, 33}) {
      auto a = random_batch(9, size, size, type);
      for (dense& each : a) {
        for (std::int64_t row = 0; row < size; ++row) each(row, (row + 2) % size) += 2.0 * size;
      }
      const factored_batch lu{exec(), a, type};
      batched::lu(exec(), lu.factors.out(), lu.pivots.out());
      for (const op how : every_op) {
        auto b = random_batch(9, size, 1 + int(how), type);
        const held_batch x{exec(), b, type, batch_layout::with_gaps};
        batched::lu_solve(exec(), how, lu.factors.in(), lu.pivots.in(), x.out());
        for (std::size_t index = 0; index < a.size(); ++index)
          b[index] = solve(applied(how, a[index]), b[index]);
        EXPECT_LE(error_of(x.fetch(), b), tolerance_of(type))
            << name_of(type) << ", " << size << ", " << int(how);
      }
    }
  }
}

TEST_P(batched_lu, names_the_first_singular_matrix_and_factors_the_rest) {
  const dense badly_scaled{3, 3, {1e-100, 1, 0, 2e-100, 1, 0, 0, 0, 1e100}};
  const dense lost_to_rounding{3, 3, {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}};
  for (const dense& bad : {dense{3, 3}, lost_to_rounding, dense{3, 3, {1, 0, NAN, 0, 1, 0, 0, 0, 1}}}) {
    const factored_batch lu{exec(), {badly_scaled, bad, bad, badly_scaled}, type_id::float64};
    EXPECT_THAT([&] { batched::lu(exec(), lu.factors.out(), lu.pivots.out()); },
                fails_with(error_kind::invalid_argument, "matrix 1 of the batch is singular"));
    EXPECT_EQ(from_factors(lu.factors.fetch()[3], lu.pivots.fetch()[3]).values, badly_scaled.values);
  }
}

TEST_P(batched_lu, tells_a_singular_chain_from_one_that_is_held_weakly) {
  for (const type_id type : floating_types) {
    const bool is_single = type == type_id::float32 || type == type_id::complex64;
    for (const std::int64_t size : {3, 10, 40, 40, 40, 40}) {
      const dense links = random_dense(size, 1, type);
      dense a{size, size};
      for (std::int64_t row = 1; row < size; ++row) {
        const scalar link = (links(row, 0) + 1.1) / 3.0;
        a(row, row - 1) = a(row - 1, row) = -link;
        a(row - 1, row - 1) += link;
        a(row, row) += link;
      }
      dense held = a;
      held(0, 0) += is_single ? 1e-4 : 1e-13;
      const factored_batch lu{exec(), {held, 0x1p-90 * held, a}, type};
      EXPECT_THAT([&] { batched::lu(exec(), lu.factors.out(), lu.pivots.out()); },
                  fails_with(error_kind::invalid_argument, "matrix 2 of the batch is singular"))
          << name_of(type) << " " << size;
    }
  }
}

TEST_P(batched_lu, solves_many_systems_with_one_matrix) {
  constexpr type_id type = type_id::complex128;
  const dense matrix = random_dense(4, 4, type);
  const held_batch a{exec(), {matrix}, type};
  const held_batch pivots{exec(), {dense{4, 1}}, type_id::int32};
  auto expected = random_batch(9, 4, 2, type);
  const held_batch b{exec(), expected, type};
  batched::lu(exec(), a.out(), pivots.out());
  batched::lu_solve(exec(), op::none, a.in(), pivots.in(), b.out());
  for (dense& each : expected) each = solve(matrix, each);
  EXPECT_LE(error_of(b.fetch(), expected), 1e-10);
}

TEST_P(batched_lu, refuses_bad_pivots_and_shapes) {
  const dense identity{2, 2, {1, 0, 0, 1}};
  const held_batch a{exec(), {identity, identity}, type_id::float64};
  const held_batch b{exec(), {identity, identity}, type_id::float64};
  const held_batch pivots{exec(), {dense{2, 1, {0, 1}}, dense{2, 1, {1, 2}}}, type_id::int32};
  const held_batch few{exec(), {dense{1, 1}, dense{1, 1}}, type_id::int32};
  constexpr error_kind bad = error_kind::invalid_argument;
  EXPECT_THAT([&] { batched::lu_solve(exec(), op::none, a.in(), pivots.in(), b.out()); },
              fails_with(bad, "matrix 1 of the batch has singular factors, or a pivot outside its 2 rows"));
  EXPECT_EQ(b.fetch()[1].values, identity.values);
  EXPECT_THAT([&] { batched::lu(exec(), a.out(), few.out()); }, fails_with(bad, "shape (2, 2), not (2, 1)"));
  EXPECT_THAT([&] { batched::lu_solve(exec(), op::none, a.in(), pivots.in(), a.out()); },
              fails_with(bad, "B overlaps A"));
}

TEST(batched_lu_on_views, takes_any_extent_of_0) {
  const cpu_executor cpu;
  for (const auto& [count, size, columns] : {extents<3>{0, 2, 2}, {3, 0, 2}, {3, 1, 0}}) {
    for (const std::int64_t matrices : {count, std::int64_t{1}}) {
      const array<double, 3> a{cpu, matrices, size, size};
      const array<int, 2> pivots{cpu, matrices, size};
      const array<double, 3> b{cpu, count, size, columns};
      for (std::int64_t at = 0; at < a.size(); ++at) a.data()[at] = static_cast<double>(at + 1);
      EXPECT_NO_THROW(batched::lu(cpu, a, pivots));
      EXPECT_NO_THROW(batched::lu_solve(cpu, op::none, a, pivots, b));
      EXPECT_NO_THROW(batched::solve_tridiagonal(cpu, 1, a, a, a, b, b));
    }
  }
}

TEST(batched_lu_on_views, names_the_shapes_that_were_passed) {
  const cpu_executor cpu;
  const array<double, 3> many{cpu, 37, 5, 5};
  const array<double, 3> one{cpu, 1, 5, 5};
  const array<double, 3> small{cpu, 1, 4, 4};
  const array<int, 2> pivots{cpu, 1, 5};
  const array<int, 3> deep{cpu, 1, 5, 2};
  constexpr error_kind bad = error_kind::invalid_argument;
  EXPECT_THAT([&] { batched::lu(cpu, many, pivots); }, fails_with(bad, "(37, 5), not (1, 5)"));
  EXPECT_THAT([&] { batched::lu_solve(cpu, op::none, one, deep, many); },
              fails_with(bad, "(1, 5), not (1, 5, 2)"));
  EXPECT_THAT([&] { batched::lu_solve(cpu, op::none, small, pivots, many); },
              fails_with(bad, "A, 1 matrix of 4 x 4"));
  EXPECT_THAT([&] { batched::solve_tridiagonal(cpu, 1, small, one, one, many, many); },
              fails_with(bad, "are 1 matrix of 4 x 4"));
}

}  // namespace
}  // namespace rowmill::test
