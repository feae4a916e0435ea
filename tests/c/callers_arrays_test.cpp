// Count, then fill: in C++, and from C with indices from 1 and column-major blocks. tests/trust has every
// option.
#include <rowmill/core/array.hpp>
#include <rowmill/sparse/triple.hpp>
#include <rowmill/testing/tracked_executor.hpp>

#include <algorithm>
#include <deque>
#include <vector>

#include "c/fixture.hpp"
#include "spgemm/calls/block_matrices.hpp"
#include "support/callers_arrays.hpp"
#include "support/errors.hpp"

namespace rowmill::test {
namespace {

class own_arrays : public c_interface {
 protected:
  static constexpr array_layout fortran{1, true};

  /// Unsorted blocks of doubles, with repeats, as C++ and as Fortran hold them. They last for the test.
  struct twins {
    any_bsr_view ours;
    rowmill_csr theirs;
  };

  twins blocks(std::int64_t cols, block_size size, std::uint64_t seed) {
    const any_bsr_view ours =
        owners_.emplace_back(random_blocks(exec(), 12, cols, size, 3, type_id::float64, seed, true));
    const any_bsr on_host = copy_to_host(exec(), ours);
    const any_bsr_view from = on_host;
    const auto* offsets = static_cast<const std::int64_t*>(from.graph.offsets);
    const auto* columns = static_cast<const std::int32_t*>(from.graph.columns);
    std::vector<std::int32_t> indices(offsets, offsets + from.graph.rows + 1);
    indices.insert(indices.end(), columns, columns + from.graph.nnz);
    for (std::int32_t& index : indices) ++index;
    std::vector<double> values(from.nnz());
    for (std::int64_t at = 0; at < from.nnz(); ++at) {
      const std::int64_t within = at % (size.height * size.width);
      values[at - within + (within % size.width * size.height) + (within / size.width)] =
          static_cast<const double*>(from.values)[at];
    }
    rowmill_csr theirs = to_c(ours);
    theirs.offsets = stored(indices);
    theirs.columns = static_cast<const std::int32_t*>(theirs.offsets) + theirs.rows + 1;
    theirs.values = stored(values);
    theirs.offset_type = ROWMILL_TYPE_I32;
    theirs.base = theirs.column_major = 1;
    return {ours, theirs};
  }

  template <class T>
  void* stored(const std::vector<T>& numbers) {
    const buffer& copy = buffers_.emplace_back(exec(), std::ssize(numbers), sizeof(T));
    copy_bytes(exec(), copy.data(), exec().memory(), numbers.data(), memory_kind::host, copy.bytes());
    return copy.data();
  }

  static std::vector<double> fetched(const void* numbers, std::size_t count) {
    std::vector<double> copy(count);
    copy_bytes(exec(), copy.data(), memory_kind::host, numbers, exec().memory(), count * sizeof(double));
    return copy;
  }

  /// Gives a described result its arrays.
  static callers_arrays allocated(rowmill_csr& c) {
    callers_arrays arrays{
        exec(), {c.rows, c.cols, c.nnz, c.block_height, c.block_width, type_id::float64}, fortran};
    c.offsets = arrays.output().offsets.data;
    c.columns = arrays.output().columns.data;
    c.values = arrays.output().values.data;
    c.base = c.column_major = 1;
    return arrays;
  }

 private:
  std::deque<any_bsr> owners_;
  std::deque<buffer> buffers_;
};
ROWMILL_TEST_ON_EACH_EXECUTOR(own_arrays);

TEST(own_arrays_on_the_cpu, may_be_vectors_arrays_or_views) {
  const cpu_executor cpu;
  const csr_matrix<double> a{upload(cpu, from_rows(2, {{{0, 1}, {1, 2}}, {{1, 3}}}), structure::sorted)};

  counted_product product = count_product(cpu, a, a);
  std::vector<std::int32_t> offsets(product.shape().rows + 1);
  std::vector<std::int32_t> columns(product.shape().nnz);
  std::vector<double> values(product.shape().nnz);
  product.fill({offsets, columns, values, {.base = 1}});

  EXPECT_THAT(offsets, testing::ElementsAre(1, 3, 4));
  EXPECT_THAT(columns, testing::ElementsAre(1, 2, 2));
  EXPECT_THAT(values, testing::ElementsAre(1, 8, 9));

  const any_csr_view one_based{.rows = 2,
                               .cols = 2,
                               .nnz = 3,
                               .offsets = offsets.data(),
                               .columns = columns.data(),
                               .values = values.data(),
                               .offset_type = type_id::int32,
                               .value_type = type_id::float64};
  const imported_matrix square{cpu, one_based, {.base = 1}};
  const any_csr fourth_power = multiply(cpu, square.csr(), square.csr());

  EXPECT_TRUE(same_bits(download(cpu, fourth_power), from_rows(2, {{{0, 1}, {1, 80}}, {{1, 81}}})));

  const array<std::int64_t> wide{cpu, 3};
  std::vector<double> longer(5, -1);
  count_triple_product(cpu, a, a, a).fill({wide, view<std::int32_t>{columns.data(), 3}, longer});
  EXPECT_THAT(longer, testing::ElementsAre(1, 26, 27, -1, -1));
  EXPECT_EQ(wide.view()(2), 3);
}

TEST_P(own_arrays, hold_the_only_copy_of_the_result) {
  const any_csr a = upload(exec(), all_ones(1500, 2));
  const any_csr b = upload(exec(), all_ones(2, 1500));
  const any_csr one = upload(exec(), identity(2));
  for (const bool is_triple : {false, true}) {
    const tracked_executor tracked{exec()};
    counted_product product =
        is_triple ? count_triple_product(tracked.exec(), a, one, b) : count_product(tracked.exec(), a, b);
    const callers_arrays c{exec(), product.shape(), {.base = 1}};
    product.fill(c.output());
    EXPECT_LT(tracked.peak_bytes(), 1500 * 1500 * 12 / 10);
    EXPECT_EQ(tracked.bytes_in_use(), 0);
    EXPECT_EQ(std::ranges::count(c.values.read<double>(), 2), 1500 * 1500);
  }
}

TEST_P(own_arrays, that_cannot_hold_the_result_are_refused) {
  const any_csr a = upload(exec(), a_);
  counted_product product = count_product(exec(), a, a);
  const callers_arrays c{exec(), product.shape()};
  const auto filling = [&](auto change) {
    return [&, change] {
      output_csr arrays = c.output();
      change(arrays);
      product.fill(arrays);
    };
  };
  using enum error_kind;
  EXPECT_THAT(filling([](auto& to) { --to.offsets.size; }),
              fails_with(invalid_argument, "offsets has room for 40, but needs room for 41"));
  EXPECT_THAT(filling([](auto& to) { --to.columns.size; }),
              fails_with(invalid_argument, "column indices has room for"));
  EXPECT_THAT(filling([](auto& to) { to.values = {}; }),
              fails_with(invalid_argument, "values has room for 0"));
  EXPECT_THAT(filling([](auto& to) { to.values.type = type_id::float32; }),
              fails_with(invalid_type, "f64 values, but their array is of f32"));
  EXPECT_THAT(filling([](auto& to) { to.columns.type = type_id::int16; }),
              fails_with(invalid_type, "column indices"));
  EXPECT_THAT(filling([](auto& to) { to.columns.data = nullptr; }), fails_with(invalid_matrix, "is null"));
  EXPECT_THAT(filling([](auto& to) { to.layout.base = 2; }), fails_with(invalid_argument, "0 or 1, not 2"));
  EXPECT_THAT(filling([](auto& to) { to.columns.data = to.values.data; }),
              fails_with(invalid_argument, "overlap each other"));
  EXPECT_THAT(filling([&](auto& to) { to.offsets.data = const_cast<void*>(a.view().columns); }),
              fails_with(invalid_argument, "overlap those of A"));
  EXPECT_THAT(
      filling([](auto& to) { to.values.memory = on_gpu() ? memory_kind::host : memory_kind::device; }),
      fails_with(invalid_argument, "the array of values"));

  product.fill(c.output());
  EXPECT_TRUE(same_bits(c.entries(), expected_product(a_, a_)));
  EXPECT_THAT([&] { product.fill(c.output()); }, fails_with(invalid_argument, "only once"));
}

TEST_P(own_arrays, of_32_bits_are_refused_where_an_index_would_wrap) {
  const any_csr one = upload(exec(), identity(1));
  const any_csr wide = upload(exec(), from_rows(std::int64_t{INT32_MAX} + 1, {{{INT32_MAX, 1}}}));
  counted_product product = count_product(exec(), one, wide);
  EXPECT_THAT([&] { product.fill(callers_arrays{exec(), product.shape(), {.base = 1}}.output()); },
              fails_with(error_kind::overflow, "column indices go up to 2147483648"));
  const callers_arrays c{exec(), product.shape(), {.base = 1}, type_id::int32, type_id::int64};
  product.fill(c.output());
  EXPECT_THAT(c.columns.read<std::int64_t>(), testing::ElementsAre(std::int64_t{INT32_MAX} + 1));
}

TEST_P(own_arrays, hear_of_progress_through_both_calls) {
  const any_csr a = upload(exec(), a_);
  for (const std::size_t limit : {0, 50'000'000}) {
    std::vector<double> shares;
    const auto note = [&](double share) {
      shares.push_back(share);
      return true;
    };
    counted_product product =
        count_triple_product(exec(), std::nullopt, a, a, {.memory_limit = limit, .progress = note});
    product.fill(callers_arrays{exec(), product.shape()}.output());
    EXPECT_TRUE(std::ranges::is_sorted(shares));
    EXPECT_EQ(std::pair(shares.front(), shares.back()), std::pair(0.0, 1.0));
  }
}

TEST_P(own_arrays, take_more_column_major_blocks_than_are_turned_at_once) {
  const any_bsr a = upload_blocks(exec(), all_ones(90, 1), {15, 1});
  const any_bsr b = upload_blocks(exec(), all_ones(1, 90), {1, 9});
  counted_product product = count_product(exec(), a, b);
  const callers_arrays c{exec(), product.shape(), fortran};
  product.fill(c.output());
  EXPECT_TRUE(same_bits(c.entries(), expected_product(exec(), a, b)));
}

TEST_P(own_arrays, are_filled_from_c_as_fortran_holds_blocks) {
  const auto [a, their_a] = blocks(12, {2, 3}, 1);
  const auto [p, their_p] = blocks(8, {3, 4}, 2);
  const auto [d, their_d] = blocks(8, {2, 4}, 3);
  auto options = sized<rowmill_multiply_options>();
  options.alpha = rowmill_real(3);
  options.add = &their_d;
  for (const bool is_triple : {false, true}) {
    rowmill_counted* counted = nullptr;
    auto c = sized<rowmill_csr>();
    ASSERT_TRUE(succeeds(
        is_triple ? rowmill_count_triple(executor(), nullptr, &their_a, &their_p, nullptr, &counted, &c)
                  : rowmill_count(executor(), &their_a, &their_p, &options, &counted, &c)));
    const owned<rowmill_counted> owner{counted, rowmill_counted_destroy};
    const callers_arrays arrays = allocated(c);
    rowmill_csr other = c;
    --other.nnz;
    EXPECT_TRUE(fails(rowmill_fill(counted, &other), ROWMILL_INVALID_ARGUMENT, "but its arrays are for"));
    other = c;
    other.block_height = other.block_width = 0;
    EXPECT_TRUE(fails(rowmill_fill(counted, &other), ROWMILL_INVALID_ARGUMENT, "are for 1 x 1"));
    for (const auto array : {&rowmill_csr::offsets, &rowmill_csr::columns, &rowmill_csr::values}) {
      other = c;
      other.*array = their_p.*array;  // The product itself reads copies of these.
      EXPECT_TRUE(fails(rowmill_fill(counted, &other), ROWMILL_INVALID_ARGUMENT, "overlap"));
    }
    ++c.nnz;
    ASSERT_TRUE(succeeds(rowmill_fill(counted, &c)));
    EXPECT_EQ(c.nnz, arrays.shape.nnz);
    const host_matrix expected = is_triple ? expected_triple(exec(), std::nullopt, a, p)
                                           : expected_product(exec(), a, p, {.alpha = 3, .add = d});
    EXPECT_TRUE(same_bits(arrays.entries(), expected));
    // The filled struct is an operand, of any call.
    EXPECT_TRUE(same_bits(
        entries_of(exec(), blocks_from_c(*kept(rowmill_matrix_copy_to(executor(), &c, &c_)))), expected));
  }
}

TEST_P(own_arrays, take_the_runs_of_a_plan_from_c) {
  const auto [a, their_a] = blocks(12, {2, 3}, 1);
  const auto [p, their_p] = blocks(8, {3, 4}, 2);
  const auto [d, their_d] = blocks(8, {2, 4}, 3);
  auto options = sized<rowmill_multiply_options>();
  options.add = &their_d;
  rowmill_plan* plan = nullptr;
  ASSERT_TRUE(
      succeeds(rowmill_plan_create(executor(), &their_a, &their_p, ROWMILL_TYPE_F64, &options, &plan)));
  const owned<rowmill_plan> owner{plan, rowmill_plan_destroy};
  auto c = sized<rowmill_csr>();
  ASSERT_TRUE(succeeds(rowmill_plan_describe_result(plan, &c)));
  EXPECT_EQ(c.column_major, 1);
  const callers_arrays arrays = allocated(c);
  ++c.nnz;
  ASSERT_TRUE(succeeds(rowmill_plan_fill_pattern(plan, &c)));
  EXPECT_EQ(c.nnz, arrays.shape.nnz);

  auto formula = sized<rowmill_run_options>();
  formula.beta = rowmill_real(-2);
  formula.add = &their_d;
  const auto run = [&](std::int64_t a_count, const twins& left, const twins& right) {
    return rowmill_plan_run_values(plan, left.theirs.values, a_count, right.theirs.values, right.ours.nnz(),
                                   arrays.output().values.data, arrays.shape.values(), &formula);
  };
  EXPECT_TRUE(fails(run(a.nnz() - 1, {a, their_a}, {p, their_p}), ROWMILL_INVALID_ARGUMENT, "values for A"));
  twins in_the_result{a, their_a};
  in_the_result.theirs.values = c.values;
  EXPECT_TRUE(
      fails(run(a.nnz(), in_the_result, {p, their_p}), ROWMILL_INVALID_ARGUMENT, "overlap those of A"));
  ASSERT_TRUE(succeeds(run(a.nnz(), {a, their_a}, {p, their_p})));
  const host_matrix expected = expected_product(exec(), a, p, {.beta = -2, .add = d});
  EXPECT_TRUE(same_bits(arrays.entries(), expected));

  const rowmill_csr* result = kept(rowmill_plan_make_result(plan, &c_));
  ASSERT_TRUE(succeeds(rowmill_plan_run(plan, &their_a, &their_p, c_, &formula)));
  EXPECT_TRUE(same_bits(entries_of(exec(), blocks_from_c(*result)), expected));
}

TEST_P(own_arrays, with_the_wrong_base_are_refused) {
  rowmill_csr a = *given(a_);
  a.base = 1;
  EXPECT_TRUE(fails(rowmill_multiply(executor(), given(b_), &a, nullptr, &c_, nullptr),
                    ROWMILL_INVALID_MATRIX, "the first offset is 0, not 1 (are they base 0?)"));
  EXPECT_THAT(rowmill_last_error(), testing::StartsWith("B: "));
  a.base = -1;
  EXPECT_TRUE(fails(rowmill_check(executor(), &a, nullptr), ROWMILL_INVALID_ARGUMENT, "0 or 1, not -1"));
}

TEST_P(own_arrays, take_batched_products_from_c) {
  const auto batch = [&](std::int64_t count, const std::vector<double>& numbers) {
    auto made = sized<rowmill_batch>();
    made.count = count;
    made.rows = made.cols = 2;
    made.values = stored(numbers);
    made.value_type = ROWMILL_TYPE_F64;
    made.memory = rowmill_executor_memory(executor());
    return made;
  };
  const rowmill_batch a = batch(2, {1, 2, 3, 4, 0, 1, 1, 0});
  rowmill_batch b = batch(2, {5, 7, 6, 8});  // One column-major matrix for both.
  b.row_stride = 1;
  b.column_stride = 2;
  const rowmill_batch c = batch(2, std::vector<double>(8, 100));
  ASSERT_TRUE(
      succeeds(rowmill_batched_gemm(executor(), ROWMILL_OP_NONE, ROWMILL_OP_NONE, {}, &a, &b, {}, &c)));
  EXPECT_THAT(fetched(c.values, 8), testing::ElementsAre(19, 22, 43, 50, 7, 8, 5, 6));
  ASSERT_TRUE(succeeds(rowmill_batched_gemm(executor(), ROWMILL_OP_TRANSPOSE, ROWMILL_OP_NONE,
                                            rowmill_real(-1), &a, &b, rowmill_real(1), &c)));
  EXPECT_THAT(fetched(c.values, 8), testing::ElementsAre(-7, -8, 5, 6, 0, 0, 0, 0));
  EXPECT_TRUE(fails(rowmill_batched_gemm(executor(), 3, 0, {}, &a, &b, {}, &c), ROWMILL_INVALID_ARGUMENT,
                    "no op number 3"));
}

TEST_P(own_arrays, take_the_line_solver_s_sweeps_from_c) {
  const auto tridiagonal = [&](double scale) {
    return given(from_rows(3, {{{0, 2 * scale}, {1, -scale}},
                               {{0, -scale}, {1, 2 * scale}, {2, -scale}},
                               {{1, -scale}, {2, 2 * scale}}}));
  };
  std::array offsets{1, 4};
  const std::array rows{3, 2, 1};
  const rowmill_lines lines{sizeof lines, 1, offsets.data(), rows.data(), ROWMILL_TYPE_I32, 1};
  rowmill_line_solver* solver = nullptr;
  ASSERT_TRUE(succeeds(rowmill_line_solver_create(executor(), tridiagonal(1), &lines, &solver)));
  const owned<rowmill_line_solver> owner{solver, rowmill_line_solver_destroy};
  const rowmill_memory memory = rowmill_executor_memory(executor());
  const rowmill_dense x{sizeof x, 3, 1, stored<double>({0, 0, 4}), 0, 0, ROWMILL_TYPE_F64, memory};
  const rowmill_dense y{sizeof y, 3, 1, stored<double>({9, 9, 9}), 0, 0, ROWMILL_TYPE_F64, memory};
  const auto near = testing::DoubleNear(1e-14);
  ASSERT_TRUE(succeeds(rowmill_line_solver_apply(solver, &x, &y, nullptr, nullptr)));
  EXPECT_THAT(fetched(y.values, 3), testing::Pointwise(near, {1.0, 2.0, 3.0}));

  ASSERT_TRUE(succeeds(rowmill_line_solver_factor(solver, tridiagonal(2))));
  std::array<double, 5> norms{};
  const rowmill_sweep_options options{sizeof options, 5, 0, 1e-9, norms.data(), 1, 0};
  auto report = sized<rowmill_sweep_report>();
  ASSERT_TRUE(succeeds(rowmill_line_solver_apply(solver, &x, &y, &options, &report)));
  EXPECT_THAT(fetched(y.values, 3), testing::Pointwise(near, {0.5, 1.0, 1.5}));
  EXPECT_EQ(report.converged, 1);
  EXPECT_LT(report.sweeps, 5);
  EXPECT_NEAR(norms[0] * norms[0], 3.5, 1e-13);

  offsets[0] = 0;
  EXPECT_TRUE(fails(rowmill_line_solver_create(executor(), tridiagonal(1), &lines, &solver),
                    ROWMILL_INVALID_ARGUMENT, "must rise from 1"));
  EXPECT_EQ(solver, nullptr);
}

}  // namespace
}  // namespace rowmill::test
