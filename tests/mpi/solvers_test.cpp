// What a multigrid solver asks: its own split of the result, its parts, and a plan for the triple product.
#include <rowmill/mpi/multiply.hpp>
#include <rowmill/mpi/parts.hpp>
#include <rowmill/mpi/plan.hpp>
#include <rowmill/testing/tracked_executor.hpp>

#include <algorithm>
#include <set>
#include <vector>

#include "cases.hpp"
#include "support/callers_arrays.hpp"
#include "support/same_bits.hpp"
#include "support/trap.hpp"

namespace rowmill::test {
namespace {

/// A rank's rows in parts, by plain loops.
struct host_parts {
  host_parts(const host_matrix& rows, std::int64_t first, std::int64_t count) {
    const auto is_own = [&](std::int64_t column) { return column >= first && column < first + count; };
    std::set<std::int64_t> others(rows.columns.begin(), rows.columns.end());
    std::erase_if(others, is_own);
    map.assign(others.begin(), others.end());
    row_entries inside(rows.rows);
    row_entries outside(rows.rows);
    for (std::int64_t row = 0; row < rows.rows; ++row) {
      for (std::int64_t entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
        const std::int64_t column = rows.columns[entry];
        (is_own(column) ? inside : outside)[row].emplace_back(
            is_own(column) ? column - first : std::ranges::find(map, column) - map.begin(),
            std::get<std::vector<double>>(rows.values)[entry]);
      }
    }
    diagonal = from_rows(count, inside);
    off_diagonal = from_rows(std::ssize(map), outside);
  }

  host_matrix diagonal;
  host_matrix off_diagonal;
  std::vector<std::int64_t> map;
};

struct stored_parts {
  stored_parts(const any_executor& exec, const host_parts& parts)
      : diagonal{upload(exec, parts.diagonal)},
        off_diagonal{upload(exec, parts.off_diagonal)},
        map{copy_onto(exec, parts.map)},
        view{diagonal, off_diagonal, {map.data(), std::ssize(parts.map), type_id::int64, exec.memory()}} {}

  any_csr diagonal;
  any_csr off_diagonal;
  buffer map;
  mpi::matrix_parts view;
};

class for_solvers : public product_on_ranks {
 protected:
  [[nodiscard]] host_parts parts_of(const host_matrix& whole, const mpi::row_partition& rows,
                                    const mpi::row_partition& columns) const {
    return {own_rows(whole, rows), columns.first_row(comm.rank()), columns.rows_of(comm.rank())};
  }

  static host_matrix galerkin(const host_matrix& a, const host_matrix& p,
                              const std::optional<host_matrix>& r = {}, multiply_options options = {},
                              const std::optional<host_matrix>& d = {}) {
    options.transpose_a = !r;
    return reference_result({r.value_or(p), reference_result({a, p}), options, d});
  }

  const host_matrix a_ = random_matrix(60, 60, 7);
  const host_matrix p_ = random_matrix(60, 14, 3, type_id::float64, 2);
  const host_matrix r_ = shuffled(random_matrix(14, 60, 9, type_id::float64, 3));
};
ROWMILL_TEST_ON_EACH_EXECUTOR(for_solvers);

TEST_P(for_solvers, the_result_is_split_as_asked) {
  for (const bool transposed : {false, true}) {
    const product_case product =
        case_of({.transpose_a = transposed, .drop_diagonal = true}, type_id::float64, 7);
    const split_case parts = split_all(product, 2);
    const auto c = mpi::multiply(exec(), parts.a, parts.b, lopsided(23), parts.options);
    EXPECT_EQ(c.partition(), lopsided(23));
    expect_same_bits(c, reference_result(product));

    mpi::any_multiply_plan plan{exec(), parts.a, parts.b, type_id::float64, parts.options, lopsided(23)};
    auto planned = plan.make_result();
    plan.run(values_of(parts.a.local()), values_of(parts.b.local()), planned.local_values(),
             {.add = values_of(*parts.options.add)});
    EXPECT_EQ(planned.partition(), lopsided(23));
    expect_same_bits(planned, reference_result(product));
  }
  const auto a = split(a_);
  const auto p = split(p_, lopsided(60));
  const auto coarse = mpi::triple_product(exec(), a, p, lopsided(14));
  const auto with_r = mpi::triple_product(exec(), split(r_), a, p, lopsided(14), {.memory_limit = 8'000'000});
  EXPECT_TRUE(coarse.partition() == lopsided(14) && with_r.partition() == lopsided(14));
  expect_same_bits(coarse, galerkin(a_, p_));
  expect_same_bits(with_r, galerkin(a_, p_, r_));

  const std::string wrong = "the partition splits 60 rows";
  expect_refusal(error_kind::invalid_argument, wrong, [&] { mpi::triple_product(exec(), a, p, even(60)); });
  expect_refusal(error_kind::invalid_argument, wrong,
                 [&] { mpi::multiply(exec(), p, p, even(60), {.transpose_a = true}); });
  if (comm.size() == 1) return;
  expect_refusal(error_kind::invalid_argument, "partition", [&] {
    is_last_rank() ? mpi::triple_product(exec(), a, p) : mpi::triple_product(exec(), a, p, even(14));
  });
}

TEST_P(for_solvers, parts_are_joined_and_split) {
  // The last has more entries than a tile, even on one of four ranks.
  for (const host_matrix& whole : {p_, all_ones(3, 0), all_ones(0, 3), random_matrix(900, 200, 90)}) {
    for (const bool is_even : {true, false}) {
      const auto rows = is_even ? even(whole.rows) : lopsided(whole.rows);
      const auto columns = is_even ? even(whole.cols) : lopsided(whole.cols);
      const host_parts expected = parts_of(whole, rows, columns);
      const stored_parts stored{exec(), expected};
      const mpi::joined_parts joined{comm, exec(), stored.view};
      expect_same_bits(joined, whole);
      EXPECT_EQ(joined.view().local().known, structure::sorted);
      EXPECT_EQ(joined.column_partition(), columns);

      const mpi::split_parts parts{exec(), joined, columns};
      const array_layout layout{is_even ? 0 : 1};
      const type_id type = is_even ? type_id::int32 : type_id::int64;
      const callers_arrays diagonal{exec(), parts.diagonal(), layout, type, type};
      const callers_arrays off_diagonal{exec(), parts.off_diagonal(), layout, type, type};
      const guarded_array map{exec(), parts.off_diagonal().cols, type};
      parts.fill(diagonal.output(), off_diagonal.output(), map.elements());
      EXPECT_TRUE(same_bits(diagonal.entries(), expected.diagonal));
      EXPECT_TRUE(same_bits(off_diagonal.entries(), expected.off_diagonal));
      EXPECT_EQ(map.indices(layout.base), expected.map);
    }
  }
}

TEST_P(for_solvers, parts_may_be_unsorted_and_so_may_their_map) {
  const host_matrix a = shuffled(a_);
  const stored_parts unsorted{exec(), parts_of(a, even(60), even(60))};
  host_parts reversed = parts_of(p_, even(60), even(14));
  std::ranges::reverse(reversed.map);
  for (std::int64_t& column : reversed.off_diagonal.columns) column = std::ssize(reversed.map) - 1 - column;
  const stored_parts p{exec(), reversed};
  expect_same_bits(mpi::triple_product(exec(), mpi::joined_parts{comm, exec(), unsorted.view},
                                       mpi::joined_parts{comm, exec(), p.view}),
                   galerkin(a, p_));
}

TEST_P(for_solvers, broken_parts_are_refused_on_every_rank) {
  const auto joining = [&](auto change) {
    return [&, change] {
      host_parts parts = parts_of(all_ones(8, 8), even(8), even(8));
      parts.off_diagonal = all_ones(parts.diagonal.rows, 1);
      parts.map = {comm.rank() == 0 ? 7 : 0};
      if (is_last_rank()) change(parts);
      const mpi::joined_parts joined{comm, exec(), stored_parts{exec(), parts}.view};
    };
  };
  using enum error_kind;
  expect_refusal(invalid_matrix, "element 0 of the column map is 8",
                 joining([](auto& parts) { parts.map = {8}; }));
  expect_refusal(invalid_matrix, "to 7 are in this rank's diagonal part",
                 joining([](auto& parts) { parts.map = {7}; }));
  expect_refusal(invalid_argument, "the column map has length 0",
                 joining([](auto& parts) { parts.map = {}; }));
  expect_refusal(invalid_matrix,
                 "the off-diagonal part: ", joining([](auto& parts) { parts.off_diagonal.columns[0] = 1; }));
  expect_refusal(invalid_argument, "the off-diagonal part has 9 rows",
                 joining([](auto& parts) { parts.off_diagonal = all_ones(9, 1); }));
  const auto a = split(all_ones(8, 8));
  expect_refusal(invalid_argument, "splits 7 columns",
                 [&] { const mpi::split_parts parts{exec(), a, even(7)}; });
  const mpi::split_parts parts{exec(), a, even(8)};
  expect_refusal(invalid_argument, "has room for 0", [&] { parts.fill_values({}, {}); });
  const callers_arrays both{exec(), {8, 8, 64, 1, 1, type_id::float64}};
  const guarded_array map{exec(), 8, type_id::int64};
  expect_refusal(invalid_argument, "overlap those of the off-diagonal part",
                 [&] { parts.fill(both.output(), both.output(), map.elements()); });
  if (comm.size() == 1) return;
  expect_refusal(invalid_argument, "overlap those of the off-diagonal part",
                 [&] { parts.fill_values(both.output().values, both.output().values); });
}

TEST_P(for_solvers, a_triple_plan_runs_from_parts_into_parts_without_allocating) {
  trap allocations;
  const any_executor armed = trapped(exec(), allocations);
  const stored_parts first_a{exec(), parts_of(a_, even(60), even(60))};
  const stored_parts first_p{exec(), parts_of(p_, even(60), lopsided(14))};
  mpi::joined_parts a{comm, armed, first_a.view};
  mpi::joined_parts p{comm, armed, first_p.view};
  mpi::any_triple_product_plan plan{armed, a, p, type_id::float64, {}, p.column_partition()};
  auto c = plan.make_result();
  const mpi::split_parts parts{armed, c, p.column_partition()};
  const callers_arrays diagonal{exec(), parts.diagonal()};
  const callers_arrays off_diagonal{exec(), parts.off_diagonal()};
  parts.fill(diagonal.output(), off_diagonal.output(),
             guarded_array{exec(), parts.off_diagonal().cols, type_id::int64}.elements());

  const host_matrix later_a = with_random_values(a_, type_id::float64, 8);
  const host_matrix later_p = with_random_values(p_, type_id::float64, 9);
  const stored_parts new_a{exec(), parts_of(later_a, even(60), even(60))};
  const stored_parts new_p{exec(), parts_of(later_p, even(60), lopsided(14))};
  allocations.set(0);
  const any_values of_a = a.join_values(values_of(new_a.view.diagonal), values_of(*new_a.view.off_diagonal));
  const any_values of_p = p.join_values(values_of(new_p.view.diagonal), values_of(*new_p.view.off_diagonal));
  plan.run(of_a, of_p, c.local_values());
  parts.fill_values(diagonal.output().values, off_diagonal.output().values);
  EXPECT_EQ(allocations.clear(), 0);
  const host_parts expected = parts_of(galerkin(later_a, later_p), lopsided(14), lopsided(14));
  EXPECT_TRUE(same_bits(diagonal.entries(), expected.diagonal));
  EXPECT_TRUE(same_bits(off_diagonal.entries(), expected.off_diagonal));

  expect_refusal(error_kind::invalid_argument, "made without R",
                 [&] { plan.run(of_p, of_a, of_p, c.local_values()); });
  expect_refusal(error_kind::invalid_argument, "values for P", [&] { plan.run(of_a, {}, c.local_values()); });
  expect_refusal(error_kind::invalid_argument, "the diagonal part has", [&] { a.join_values({}, {}); });
}

TEST_P(for_solvers, a_triple_plan_takes_r_a_formula_and_a_limit) {
  const host_matrix d = random_matrix(14, 14, 4, type_id::float64, 4);
  const auto r = split(r_, lopsided(14));
  const auto a = split(a_, lopsided(60));
  const auto p = split(p_);
  const auto own_d = split(d);
  const auto make = [&](const any_executor& on, std::size_t limit) {
    return mpi::any_triple_product_plan{
        on, r, a, p, type_id::float64, {.add = own_d.local(), .drop_diagonal = true, .memory_limit = limit}};
  };
  // The count, the first plan and the second may each name a limit.
  std::size_t limit = 100;
  for (int step = 0; step < 3; ++step) {
    const std::string refusal = outcome_of([&] { make(exec(), limit); });
    if (!refusal.empty()) limit = std::stoull(refusal.substr(refusal.rfind("; ") + 2));
  }
  for (const std::size_t tried : {std::size_t{0}, limit}) {
    const tracked_executor tracked{exec()};
    mpi::any_triple_product_plan plan = make(tracked.exec(), tried);
    EXPECT_EQ(plan.bytes(), tracked.bytes_in_use());
    auto c = plan.make_result();
    EXPECT_TRUE(tried == 0 || tracked.peak_bytes() <= tried + (2 * bytes_of(c.local())));
    plan.run(values_of(r.local()), values_of(a.local()), values_of(p.local()), c.local_values(),
             {2, -3, values_of(own_d.local())});
    expect_same_bits(c, galerkin(a_, p_, r_, {.alpha = 2, .beta = -3, .drop_diagonal = true}, d));
    product_size size;
    mpi::triple_product(exec(), r, a, p, {.add = own_d.local(), .drop_diagonal = true}, &size);
    EXPECT_EQ(std::pair(plan.size().nnz, plan.size().products), std::pair(size.nnz, size.products));
  }
}

TEST_P(for_solvers, a_banded_product_looks_up_only_the_columns_of_other_ranks) {
  // Some of a rank's own rows of B are not named, and a few entries lie far from the band.
  row_patterns band(400);
  for (std::int64_t row = 0; row < 400; ++row) {
    for (std::int64_t column = std::max<std::int64_t>(row - 4, 0);
         column < std::min<std::int64_t>(row + 5, 400); ++column) {
      if (column % 7 != 0) band[row].push_back(column);
    }
    if (row % 50 == 20) band[row].push_back((row + 200) % 400);
  }
  for (const type_id type : column_types) {
    const host_matrix a = with_column_type(from_pattern(400, band), type);
    const auto parts = split(a);
    expect_same_bits(mpi::triple_product(exec(), parts, parts), galerkin(a, a));
    mpi::any_triple_product_plan plan{exec(), parts, parts, type_id::float64};
    auto c = plan.make_result();
    plan.run(values_of(parts.local()), values_of(parts.local()), c.local_values());
    expect_same_bits(c, galerkin(a, a));
  }
}

TEST_P(for_solvers, the_calls_are_typed_too) {
  const cpu_executor cpu{.threads = 1};
  const auto typed = [&](const host_matrix& whole) {
    return mpi::distributed_csr<double, std::int32_t>{
        mpi::any_distributed_csr{comm, cpu, upload(cpu, own_rows(whole, even(whole.rows)))}};
  };
  const auto expect_own_rows = [&](const mpi::distributed_csr<double, std::int32_t>& c,
                                   const host_matrix& whole) {
    EXPECT_TRUE(same_bits(download(cpu, c.local().erased()), own_rows(whole, lopsided(whole.rows))));
  };
  const auto r = typed(r_);
  const auto a = typed(a_);
  const auto p = typed(p_);
  expect_own_rows(mpi::multiply(cpu, a, p, lopsided(60)), reference_result({a_, p_}));
  expect_own_rows(mpi::triple_product(cpu, a, p, lopsided(14)), galerkin(a_, p_));
  expect_own_rows(mpi::triple_product(cpu, r, a, p, lopsided(14)), galerkin(a_, p_, r_));
  mpi::triple_product_plan plan{cpu, a, p, {}, lopsided(14)};
  auto c = plan.make_result();
  plan.run(a.local_values(), p.local_values(), c.local_values());
  expect_own_rows(c, galerkin(a_, p_));
  mpi::triple_product_plan with_r{cpu, r, a, p, {}, lopsided(14)};
  c = with_r.make_result();
  with_r.run(r.local_values(), a.local_values(), p.local_values(), c.local_values());
  expect_own_rows(c, galerkin(a_, p_, r_));
}

TEST_P(for_solvers, each_allocation_of_parts_may_fail) {
  const stored_parts stored{exec(), parts_of(a_, even(60), even(60))};
  expect_each_allocation_to_fail_cleanly([&](const any_executor& failing) {
    const mpi::joined_parts joined{comm, failing, stored.view};
    const mpi::split_parts parts{failing, joined, joined.column_partition()};
  });
}

}  // namespace
}  // namespace rowmill::test
