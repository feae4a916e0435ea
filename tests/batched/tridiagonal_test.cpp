// The direct call, held to residuals that the batched GEMM forms: the two are tested together.
#include <rowmill/batched/gemm.hpp>
#include <rowmill/batched/tridiagonal.hpp>

#include "batched/dense.hpp"
#include "support/errors.hpp"
#include "support/executors.hpp"

namespace rowmill::test {
namespace {

using batched::op;

/// The blocks that lie outside their lines are NaN.
struct plain_systems {
  std::vector<dense> lower;
  std::vector<dense> diagonal;
  std::vector<dense> upper;

  plain_systems(type_id type, std::int64_t size, std::size_t count, std::size_t length) {
    for (std::size_t row = 0; row < count * length; ++row) {
      lower.push_back((row % length == 0 ? NAN : 1) * random_dense(size, size, type));
      upper.push_back((row % length == length - 1 ? NAN : 1) * random_dense(size, size, type));
      diagonal.push_back(random_dense(size, size, type));
      for (std::int64_t at = 0; at < size; ++at) diagonal.back()(at, size - 1 - at) = 6.0 * size;
    }
  }
};

/// The matrices at one step of every line.
template <class Batch>
Batch at_step(Batch batch, std::int64_t step, std::int64_t length) {
  const std::int64_t bytes = step * batch.batch_stride * static_cast<std::int64_t>(size_of(batch.value_type));
  batch.values = const_cast<char*>(static_cast<const char*>(batch.values)) + bytes;
  batch.count /= length;
  batch.batch_stride *= length;
  return batch;
}

class tridiagonal : public on_each_executor {};
ROWMILL_TEST_ON_EACH_EXECUTOR(tridiagonal);

TEST_P(tridiagonal, leaves_no_residual) {
  std::size_t turn = 0;
  for (const type_id type : floating_types) {
    for (const auto& [size, count, length] :
         {std::array{1, 37, 6}, {1, 3, 1}, {5, 13, 4}, {33, 2, 3}, {10, 4, 3}, {16, 3, 3}, {21, 2, 2}}) {
      const batch_layout layout = every_layout[++turn % every_layout.size()];
      const plain_systems systems{type, size, std::size_t(count), std::size_t(length)};
      const held_batch lower{exec(), systems.lower, type, layout};
      const held_batch diagonal{exec(), systems.diagonal, type};
      const held_batch upper{exec(), systems.upper, type, layout};
      const auto rhs = random_batch(count * length, size, 1 + int(turn % 3), type);
      const held_batch x{exec(), rhs, type, layout};
      const held_batch y{exec(), rhs, type};
      const bool in_place = turn % 2 == 0;
      batched::solve_tridiagonal(exec(), length, lower.in(), diagonal.in(), upper.in(),
                                 in_place ? y.in() : x.in(), y.out());

      batched::gemm(exec(), op::none, op::none, 1, diagonal.in(), y.in(), 0, x.out());
      const auto add = [&, length = length](const held_batch& blocks, int step, int from) {
        batched::gemm(exec(), op::none, op::none, 1, at_step(blocks.in(), step, length),
                      at_step(y.in(), from, length), 1, at_step(x.out(), step, length));
      };
      for (int step = 1; step < length; ++step) {
        add(lower, step, step - 1);
        add(upper, step - 1, step);
      }
      EXPECT_LE(error_of(x.fetch(), rhs), tolerance_of(type)) << name_of(type) << " blocks of " << size;
    }
  }
}

TEST_P(tridiagonal, solves_scalar_lines_of_any_length) {
  std::size_t turn = 0;
  for (const type_id type : floating_types) {
    for (const auto& [count, length] : {std::array{1, 1}, {70, 3}, {33, 8}, {32, 17}, {3, 37}}) {
      plain_systems systems{type, 1, std::size_t(count), std::size_t(length)};
      // A zero pivot in the last line, which then needs a swap of rows.
      if (++turn % 3 == 0 && length > 1) {
        systems.diagonal[(count - 1) * length] = dense{1, 1};
        systems.upper[(count - 1) * length] = systems.lower[((count - 1) * length) + 1] = dense{1, 1, {4}};
      }
      const batch_layout layout = every_layout[turn % every_layout.size()];
      const auto rhs = random_batch(count * length, 1, 1, type);
      const held_batch y{exec(), rhs, type, layout};
      batched::solve_tridiagonal(exec(), length, held_batch{exec(), systems.lower, type, layout}.in(),
                                 held_batch{exec(), systems.diagonal, type}.in(),
                                 held_batch{exec(), systems.upper, type, layout}.in(), y.in(), y.out());
      const auto found = y.fetch();
      std::vector<dense> product;
      for (int row = 0; row < count * length; ++row) {
        dense& sum = product.emplace_back(systems.diagonal[row] * found[row]);
        if (row % length > 0) sum = sum + (systems.lower[row] * found[row - 1]);
        if (row % length < length - 1) sum = sum + (systems.upper[row] * found[row + 1]);
      }
      EXPECT_LE(error_of(product, rhs), tolerance_of(type)) << name_of(type) << " lines of " << length;
    }
  }
}

TEST_P(tridiagonal, takes_constant_scalars_and_leaves_the_solution_if_a_line_is_singular) {
  constexpr type_id type = type_id::float64;
  const held_batch beside{exec(), {dense{1, 1, {-1}}}, type};
  std::vector<dense> diagonal(80, dense{1, 1, {2}});
  const held_batch y{exec(), diagonal, type};
  batched::solve_tridiagonal(exec(), 2, beside.in(), held_batch{exec(), {diagonal[0]}, type}.in(),
                             beside.in(), y.in(), y.out());
  EXPECT_LE(error_of(y.fetch(), diagonal), tolerance_of(type));

  const auto before = y.fetch();
  diagonal[78] = diagonal[79] = dense{1, 1, {1}};
  diagonal[0] = dense{1, 1, {9}};
  const held_batch singular{exec(), diagonal, type};
  EXPECT_THAT(
      [&] {
        batched::solve_tridiagonal(exec(), 2, beside.in(), singular.in(), beside.in(), y.in(), y.out());
      },
      fails_with(error_kind::invalid_argument, "in line 39 is singular"));
  EXPECT_EQ(error_of(y.fetch(), before), 0);
}

TEST_P(tridiagonal, names_a_singular_block_and_refuses_bad_shapes) {
  constexpr type_id type = type_id::float32;
  plain_systems systems{type, 2, 9, 4};
  systems.lower[30] = systems.diagonal[30] = systems.upper[30] = dense{2, 2};
  const held_batch lower{exec(), systems.lower, type};
  const held_batch diagonal{exec(), systems.diagonal, type};
  const held_batch upper{exec(), systems.upper, type};
  const auto rhs = random_batch(36, 2, 1, type);
  const held_batch y{exec(), rhs, type};
  const auto solving = [&](std::int64_t length, const held_batch& above, const held_batch& given) {
    return [&, length] {
      batched::solve_tridiagonal(exec(), length, lower.in(), diagonal.in(), above.in(), given.in(), y.out());
    };
  };
  constexpr error_kind bad = error_kind::invalid_argument;
  EXPECT_THAT(solving(4, upper, y), fails_with(bad, "block row 2 in line 7 is singular"));
  EXPECT_EQ(error_of(y.fetch(), rhs), 0);
  EXPECT_THAT(solving(5, upper, y), fails_with(bad, "36 block rows do not make whole lines of 5"));
  EXPECT_THAT(solving(4, y, y), fails_with(bad, "and 36 matrices of 2 x 1"));
  EXPECT_THAT(solving(4, upper, upper), fails_with(bad, "rhs and solution need"));
}

TEST(tridiagonal_on_views, takes_scalars_as_views_of_rank_1) {
  const std::array<double, 3> beside{-1, -1, -1};
  const std::array<double, 3> diagonal{2, 2, 2};
  std::array<double, 3> y{0, 0, 4};
  const view<const double> off{beside.data(), 3};
  const view<double> solution{y.data(), 3};
  batched::solve_tridiagonal(cpu_executor{}, 3, off, view<const double>{diagonal.data(), 3}, off, solution,
                             solution);
  EXPECT_THAT(y, testing::Pointwise(testing::DoubleEq(), {1, 2, 3}));
}

}  // namespace
}  // namespace rowmill::test
