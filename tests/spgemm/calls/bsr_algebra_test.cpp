// SpMV, sums and transposes of block matrices, held to plain loops over their numbers and to the CSR calls.
#include <rowmill/sparse/add.hpp>
#include <rowmill/sparse/bsr_convert.hpp>
#include <rowmill/sparse/elementwise.hpp>
#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/spmv.hpp>
#include <rowmill/sparse/stack.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <complex>
#include <numeric>

#include "spgemm/calls/block_matrices.hpp"
#include "support/errors.hpp"
#include "support/executors.hpp"
#include "support/same_bits.hpp"

namespace rowmill::test {
namespace {

class bsr_algebra : public on_each_executor {
 protected:
  /// Rows are sorted; unsorted; or unsorted with repeats, as `style` is 0, 1 or 2.
  static any_bsr blocks(block_size size, type_id type, int style, std::uint64_t seed = 1) {
    if (style != 1)
      return random_blocks(exec(), 23 * size.height, 17 * size.width, size, 9, type, seed, style == 2);
    host_matrix pattern = random_matrix(23, 17, 9, type, seed);
    for (std::int64_t& column : pattern.columns) column = 16 - column;
    return upload_blocks(exec(), pattern, size, type, seed);
  }

  /// y = 2·A·x + β·y for two vectors, against sums in long double.
  template <class Value>
  static void expect_spmv(const any_bsr_view& a, int beta) {
    using wide = std::complex<long double>;
    const host_matrix entries = entries_of(exec(), a);
    const auto& values = std::get<std::vector<Value>>(entries.values);
    const auto numbers = [](std::int64_t rows, std::uint64_t seed) {
      return with_random_values(all_ones(rows, 2), type_id_of<Value>, seed);
    };
    const host_matrix x = numbers(a.cols(), 5);
    host_matrix y = numbers(a.rows(), 6);
    auto& before = std::get<std::vector<Value>>(y.values);
    if (beta == 0) std::ranges::fill(before, std::numeric_limits<Value>::quiet_NaN());
    const any_csr held_x = upload(exec(), x);
    any_csr held_y = upload(exec(), y);
    spmv(exec(), 2, a, {a.cols(), 2, held_x.view().values, 2, 1, a.value_type, exec().memory()}, beta,
         {a.rows(), 2, held_y.values(), 2, 1, a.value_type, exec().memory()});
    const auto found = std::get<std::vector<Value>>(download(exec(), held_y).values);
    const long double tolerance = std::is_integral_v<Value> ? 0
                                  : a.value_type == type_id::float32 || a.value_type == type_id::complex64
                                      ? 1e-5
                                      : 1e-13;
    for (std::int64_t at = 0; at < std::ssize(found); ++at) {
      wide sum = beta == 0 ? wide{} : wide(beta) * wide(before[at]);
      long double size = std::abs(sum);
      for (std::int64_t entry = entries.offsets[at / 2]; entry < entries.offsets[(at / 2) + 1]; ++entry) {
        const wide term =
            wide{2} * wide(values[entry]) *
            wide(std::get<std::vector<Value>>(x.values)[(2 * entries.columns[entry]) + (at % 2)]);
        sum += term;
        size += std::abs(term);
      }
      ASSERT_LE(std::abs(wide(found[at]) - sum), tolerance * size)
          << name_of(a.value_type) << " in " << a.block_height << " x " << a.block_width << ", element "
          << at;
    }
  }

  static constexpr std::array<block_size, 6> sizes{{{1, 1}, {3, 3}, {2, 5}, {5, 1}, {11, 8}, {6, 35}}};
};
ROWMILL_TEST_ON_EACH_EXECUTOR(bsr_algebra);

TEST_P(bsr_algebra, spmv_matches_plain_sums) {
  for (int turn = 0; const block_size size : sizes) {
    const int beta = ++turn % 2 * 3;
    expect_spmv<double>(blocks(size, type_id::float64, turn % 3), beta);
    expect_spmv<float>(blocks(size, type_id::float32, 0), 3 - beta);
    expect_spmv<std::complex<double>>(blocks(size, type_id::complex128, 2), beta);
    expect_spmv<std::complex<float>>(blocks(size, type_id::complex64, 1), beta);
    expect_spmv<std::int64_t>(blocks(size, type_id::int64, 2), beta);
  }
  expect_spmv<double>(upload_blocks(exec(), random_matrix(900, {700, 0, 1, 333}), {2, 3}), 1);
  expect_spmv<double>(upload_blocks(exec(), random_matrix(4, {0, 0}), {2, 3}), 3);
  expect_spmv<double>(upload_blocks(exec(), host_matrix{.cols = 4}, {2, 3}), 3);
}

TEST_P(bsr_algebra, sums_and_transposes_have_the_bits_of_csr) {
  for (int turn = 0; const type_id type : value_types) {
    for (const block_size size : sizes) {
      ++turn;
      const any_bsr a = blocks(size, type, (turn + (turn / 6)) % 3);
      const any_bsr b = blocks(size, type, turn % 2 * 2, 2);
      const any_csr plain_a = upload(exec(), entries_of(exec(), a));
      const any_csr plain_b = upload(exec(), entries_of(exec(), b));

      const any_bsr turned = transpose(exec(), a);
      const any_csr expected = transpose(exec(), plain_a);
      EXPECT_EQ(turned.view().block_height, size.width);
      EXPECT_EQ(turned.view().summed.row >= 0, expected.view().summed.row >= 0);
      EXPECT_TRUE(same_bits(entries_of(exec(), turned), download(exec(), expected)));
      for (const auto& [alpha, beta] : {std::pair{1, 1}, {2, -3}, {0, 5}, {7, 0}}) {
        EXPECT_TRUE(same_bits(entries_of(exec(), add(exec(), alpha, a, beta, b)),
                              download(exec(), add(exec(), alpha, plain_a, beta, plain_b))));
      }
    }
  }
}

TEST_P(bsr_algebra, refuses_what_does_not_match) {
  const any_bsr a = blocks({2, 2}, type_id::float64, 0);
  constexpr error_kind bad = error_kind::invalid_argument;
  EXPECT_THAT([&] { add(exec(), 1, a, 1, random_blocks(exec(), 46, 34, {1, 2}, 3)); },
              fails_with(bad, "blocks of 2 x 2 and a matrix of 46 x 17 blocks of 1 x 2"));
  EXPECT_THAT([&] { add(exec(), 1, a, 1, blocks({2, 2}, type_id::float32, 0)); },
              fails_with(error_kind::invalid_type, "f64 and f32"));
  const buffer room{exec(), 100, sizeof(double)};
  const any_mutable_dense_view y{
      46, 1, static_cast<double*>(room.data()) + 50, 1, 1, type_id::float64, exec().memory()};
  EXPECT_THAT(
      [&] { spmv(exec(), 1, a, {17, 1, room.data(), 1, 1, type_id::float64, exec().memory()}, 0, y); },
      fails_with(bad, "x needs 34 rows"));
  const any_bsr outside = upload_blocks(exec(), from_pattern(2, {{0, 2}}), {2, 2});
  EXPECT_THAT([&] { transpose(exec(), outside); },
              fails_with(error_kind::invalid_matrix, "outside the 2 columns"));
  const any_bsr large = add(exec(), std::int64_t{1} << 40, blocks({2, 2}, type_id::int64, 0), 0,
                            blocks({2, 2}, type_id::int64, 0));
  EXPECT_THAT([&] { add(exec(), std::int64_t{1} << 40, large, 1, large); },
              fails_with(error_kind::overflow, "does not fit"));
}

TEST(bsr_algebra_on_the_host, takes_typed_matrices_that_start_empty) {
  const cpu_executor cpu;
  crs_graph<> graph;
  bsr_matrix<double> a;
  EXPECT_FALSE(graph.is_allocated() || a.is_allocated() || graph.view().is_allocated());
  EXPECT_EQ((extents<4>{graph.rows(), graph.view().rows(), a.view().rows(), a.nnz()}), extents<4>{});
  EXPECT_EQ(create_mirror_view_and_copy(cpu, graph.view()).view().rows(), 0);
  const csr_matrix<float> empty;
  const auto unassigned = fails_with(error_kind::invalid_matrix, "has no arrays: assign one");
  EXPECT_THAT([&] { transpose(cpu, a); }, unassigned);
  EXPECT_THAT([&] { transpose(cpu, graph.view()); }, unassigned);
  EXPECT_THAT([&] { multiply(cpu, empty, empty); }, unassigned);
  static_assert(std::is_default_constructible_v<csr_matrix<double, std::int64_t, device_memory>>);

  graph = crs_graph{cpu, std::vector<std::vector<int>>{{1}, {}}};
  a = {cpu, std::move(graph), 2, 2};
  EXPECT_TRUE(a.is_allocated());
}

bsr_matrix<double> one_block() {
  const cpu_executor exec;
  crs_graph graph{exec, std::vector<std::vector<int>>{{1}, {}}};
  bsr_matrix<double> a{exec, std::move(graph), 2, 2};
  std::iota(a.values().data(), a.values().data() + 4, 1.0);
  return a;
}

TEST(bsr_algebra_on_the_host, runs_the_manuals_examples) {
  const bsr_matrix<double> a = one_block();

  const rowmill::cpu_executor cpu;
  const auto symmetric = rowmill::add(cpu, 1, a, 1, rowmill::transpose(cpu, a));
  const rowmill::array<double> x{cpu, a.cols()};
  const rowmill::array<double> y{cpu, a.rows()};
  rowmill::deep_copy(cpu, x, 1.0);
  rowmill::spmv(cpu, 1, symmetric, x, 0, y);

  EXPECT_THAT(std::vector(y.data(), y.data() + 4), testing::ElementsAre(3, 7, 4, 6));

  const array<double, 4> q{cpu, 1, 1, 2, 2};
  const array<double, 4> r{cpu, 1, 1, 2, 2};
  q.view()(0, 0, 1, 1) = 10;
  rowmill::spmv(cpu, 1, a, rowmill::view<const double>{q.data(), q.size()}, 0,
                rowmill::view<double>{r.data(), r.size()});
  EXPECT_THAT(std::vector(r.data(), r.data() + 4), testing::ElementsAre(20, 40, 0, 0));
}

auto lacks_arrays(const std::string& name) {
  return fails_with(error_kind::invalid_matrix, name + " has no arrays: assign one");
}

// NOLINTBEGIN(bugprone-use-after-move)
template <class Matrix>
void expect_moves_to_leave_it_empty(Matrix matrix) {
  const cpu_executor cpu;
  const array<double> x{cpu, 4};
  const array<double> y{cpu, 4};
  Matrix other{std::move(matrix)};
  const auto expect_empty = [&](const Matrix& empty, const Matrix& full) {
    EXPECT_FALSE(empty.is_allocated());
    EXPECT_EQ((extents<4>{empty.rows(), empty.cols(), empty.nnz(), empty.values().size()}), extents<4>{});
    EXPECT_EQ(empty.erased().value_type, type_id::float64);
    EXPECT_EQ(full.nnz(), 4);
    EXPECT_THAT([&] { spmv(cpu, 1, empty, x, 0, y); }, lacks_arrays("the matrix"));
    EXPECT_THAT([&] { add(cpu, 1, empty, 1, full); }, lacks_arrays("A"));
    EXPECT_THAT([&] { add(cpu, 1, full, 1, empty); }, lacks_arrays("B"));
  };
  expect_empty(matrix, other);
  matrix = std::move(other);
  expect_empty(other, matrix);
  expect_empty(Matrix{}, matrix);
}
// NOLINTEND(bugprone-use-after-move)

TEST(empty_matrices, are_what_a_move_leaves) {
  expect_moves_to_leave_it_empty(one_block());
  expect_moves_to_leave_it_empty(to_csr(cpu_executor{}, one_block()));
}

TEST(empty_matrices, are_refused_before_their_shape_is) {
  const cpu_executor cpu;
  const csr_matrix<double> full = to_csr(cpu, one_block());
  const csr_matrix<double> empty;
  const any_csr_view a = full.erased();
  const any_csr_view none = empty.erased();
  const array<double, 2> dense{cpu, 4, 4};
  const any_dense_view elements = detail::erase_dense<const void>(dense);
  const std::array<std::int64_t, 1> rows{2};
  EXPECT_THAT([&] { to_dense(cpu, empty, dense); }, lacks_arrays("the matrix"));
  EXPECT_THAT([&] { combine(cpu, binary_op::times, none, elements); }, lacks_arrays("the matrix"));
  EXPECT_THAT([&] { slice_rows(cpu, none, 0, 2); }, lacks_arrays("the matrix"));
  EXPECT_THAT([&] { take_rows(cpu, none, rows); }, lacks_arrays("the matrix"));
  EXPECT_THAT([&] { combine(cpu, binary_op::times, a, none); }, lacks_arrays("B"));
  EXPECT_THAT([&] { equal(cpu, none, a); }, lacks_arrays("A"));
  EXPECT_THAT([&] { vstack(cpu, std::array{a, none}); }, lacks_arrays("matrix 1 of the stack"));
  EXPECT_THAT([&] { multiply(cpu, full, empty); }, lacks_arrays("B: the matrix"));
}

}  // namespace
}  // namespace rowmill::test
