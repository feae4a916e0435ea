#include <rowmill/batched/line_solver.hpp>

#include "batched/kernels.hpp"
#include "batched/line_steps.hpp"
#include "batched/systems.hpp"
#include "core/dispatch.hpp"
#include "support/brief.hpp"
#include "support/errors.hpp"
#include "support/executors.hpp"

namespace rowmill::test {
namespace {

using batched::line_plan;
using batched::line_set;
using batched::line_solver;

line_solver solver_for(const any_executor& exec, const block_system& system, const line_set& lines) {
  const any_bsr a = system.on(exec);
  return {line_plan{exec, a, lines}, a};
}

struct swept {
  dense y;
  batched::sweep_report report;
};

swept sweep(const any_executor& exec, line_solver& solver, type_id type, const dense& x, const dense& y,
            const batched::sweep_options& options, batch_layout layout = {}) {
  const held_batch held_x{exec, {x}, type, layout};
  const held_batch held_y{exec, {y}, type, layout};
  auto report = solver.apply(held_x.vectors_in(), held_y.vectors_out(), options);
  return {held_y.fetch()[0], report};
}

/// One sweep from zero, into a y of NaNs.
dense solve_once(const any_executor& exec, const block_system& system, const line_set& lines,
                 const dense& x) {
  line_solver solver = solver_for(exec, system, lines);
  return sweep(exec, solver, system.type, x, NAN * x, {.zero_start = true}).y;
}

void expect_exact_solve(const any_executor& exec, const block_system& system, std::int64_t right_hand_sides) {
  SCOPED_TRACE(testing::Message{} << name_of(system.type) << " blocks of " << system.size);
  const dense x = random_dense(system.unknowns(), right_hand_sides, system.type);
  const dense y = solve_once(exec, system, system.lines, x);
  EXPECT_LE(error_of(system.times(y), x), tolerance_of(system.type));
  EXPECT_LE(error_of(y, system.solve_lines(x)), tolerance_of(system.type));
}

class lines : public on_each_executor {};
ROWMILL_TEST_ON_EACH_EXECUTOR(lines);

TEST_P(lines, match_a_dense_solve_on_37_large_lines) {
  std::vector<std::int64_t> lengths{40};
  while (lengths.size() < 37) lengths.push_back(1 + ((std::ssize(lengths) - 1) * 7 % 39));
  for (const std::int64_t size : {1, 5, 27, 32, 33})
    expect_exact_solve(exec(), {type_id::float64, size, lengths}, 1);
}

TEST_P(lines, take_every_type_and_block_size) {
  for (const type_id type : floating_types) {
    for (const std::int64_t size : {1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17, 24, 32, 33}) {
      if (is_brief() && (type != type_id::float32 || size % 8 != 1) &&
          (type != type_id::float64 || size != 16))
        continue;
      expect_exact_solve(exec(), {type, size, {3, 1, 0, 4, 2, 2, 1, 1, 3, 5}}, 1 + (size % 3));
    }
  }
}

// A fault in the fast factorisation would otherwise hide behind the pivoted one.
TEST_P(lines, that_are_dominant_raise_no_doubt) {
  for (const type_id type : floating_types) {
    for (const std::int64_t size : {1, 4, 9, 11, 14, 16, 17, 24, 29, 32}) {
      auto diagonal = random_batch(15, size, size, type);
      for (dense& block : diagonal) {
        for (std::int64_t at = 0; at < size; ++at)
          block(at, (at + 1) % size) = 8.0 * static_cast<double>(size);
      }
      const held_batch beside{exec(), random_batch(15, size, size, type), type};
      const held_batch heavy{exec(), diagonal, type, every_layout[size % 2]};
      dispatch_executor(exec(), [&](const auto& on) {
        batched::line_layout layout{size, batched::pack_width(on, size, type), 5, 3};
        layout.steps = 3 * layout.packs();
        const buffer factors{on, (3 * layout.steps * layout.width * size * size) + batched::cache_line_slack,
                             size_of(type)};
        const array<int, 1, typename std::decay_t<decltype(on)>::memory_space> notes{on, 64};
        batched::factor_lines(on, layout, {beside.in(), heavy.in(), beside.in()},
                              batched::aligned_in(factors),
                              {notes.data(), reinterpret_cast<bool*>(notes.data() + 1)});
        EXPECT_EQ(create_mirror_view_and_copy(on, notes)(0), 0) << name_of(type) << " blocks of " << size;
      });
    }
  }
}

TEST_P(lines, take_blocks_too_large_for_shared_memory) {
  expect_exact_solve(exec(), {type_id::complex128, 64, {2, 1}}, 1);
}

TEST_P(lines, sweep_as_the_formula_says) {
  std::size_t turn = 0;
  for (const type_id type : floating_types) {
    for (const std::int64_t size : {1, 5, 9}) {
      // Some of the random couplings repeat a block of D, or join distant rows of one line.
      const block_system system{type, size, {6, 1, 9, 4, 2, 3, 3, 7}, 3};
      line_solver solver = solver_for(exec(), system, system.lines);
      const dense x = random_dense(system.unknowns(), 3, type);
      const dense start = random_dense(system.unknowns(), 3, type);
      const bool zero_start = ++turn % 2 == 0;
      const auto [y, report] =
          sweep(exec(), solver, type, x, start, {3, 0.7, zero_start}, every_layout[turn % 5]);
      ASSERT_EQ(report.norms.size(), 3);
      EXPECT_EQ(report.sweeps, 3);
      EXPECT_FALSE(report.converged);
      dense expected = (zero_start ? 0 : 1) * start;
      for (const std::vector<double>& norms : report.norms) {
        const dense change = system.solve_lines(x - system.times(expected));
        const double last_norm = norm(change * dense{3, 1, {0, 0, 1}});
        EXPECT_NEAR(norms.at(2), last_norm, 10 * tolerance_of(type) * last_norm);
        expected = expected + (0.7 * change);
      }
      EXPECT_LE(error_of(y, expected), tolerance_of(type)) << name_of(type) << " blocks of " << size;
    }
  }
}

TEST_P(lines, stop_when_every_right_hand_side_meets_the_tolerance) {
  const block_system system{type_id::float64, 3, {8, 8, 5}, 2};
  line_solver solver = solver_for(exec(), system, system.lines);
  const dense x = random_dense(system.unknowns(), 1, system.type) * dense{1, 3, {0, 1, 1e-9}};
  const auto run = [&](batched::sweep_options options) {
    return sweep(exec(), solver, system.type, x, x, options);
  };
  const auto [y, report] = run({.sweeps = 100, .zero_start = true, .tolerance = 1e-10});
  ASSERT_TRUE(report.converged);
  ASSERT_EQ(std::ssize(report.norms), report.sweeps);
  EXPECT_LE(report.norms.back()[2], 1e-10 * report.norms[0][2]);
  EXPECT_GT(report.norms.end()[-2][2], 1e-10 * report.norms[0][2]);
  EXPECT_LE(error_of(system.times(y), x), 1e-10);
  EXPECT_FALSE(run({.sweeps = 2, .tolerance = 1e-10}).report.converged);

  const swept unreported = run({.sweeps = report.sweeps, .zero_start = true, .report_norms = false});
  EXPECT_EQ(unreported.y.values, y.values);
  EXPECT_TRUE(unreported.report.norms.empty());
  EXPECT_EQ(run({.sweeps = 0}).y.values, x.values);
  EXPECT_EQ(norm(run({.sweeps = 0, .zero_start = true}).y), 0);
}

TEST_P(lines, leave_a_row_that_is_in_none_by_itself) {
  for (const std::size_t listed : {0, 2}) {
    block_system system{type_id::float64, 4, {5, 3, 6, 2}, 1};
    const row_lists all = std::exchange(system.lines, {});
    system.lines.assign(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(listed));
    const line_set given = system.lines;
    for (std::size_t line = listed; line < all.size(); ++line) {
      for (const std::int64_t row : all[line]) system.lines.push_back({row});
    }
    const dense x = random_dense(system.unknowns(), 1, system.type);
    EXPECT_LE(error_of(solve_once(exec(), system, given, x), system.solve_lines(x)), 1e-13);
  }
}

TEST_P(lines, take_blocks_that_the_pattern_lacks_as_zeros) {
  block_system system{type_id::float64, 1, {3}};
  system.lines = {{0, 1, 2}};
  const dense one{1, 1, {1}};
  system.rows = {{{0, one}, {1, one}}, {{0, one}}, {{2, one}}};
  expect_exact_solve(exec(), system, 1);
}

TEST_P(lines, factor_new_values_and_name_a_singular_block) {
  for (const std::int64_t size : {1, 3, 12}) {
    block_system system{type_id::float64, size, {4, 9, 2}};
    line_solver solver = solver_for(exec(), system, system.lines);
    const dense x = random_dense(system.unknowns(), 1, system.type);
    const auto apply = [&] { return sweep(exec(), solver, system.type, x, x, {}).y; };

    // No block is singular, but the second row of the line repeats the first.
    block_system singular = system;
    const std::vector<std::int64_t>& line = system.lines[2];
    singular.block_at(line[0], line[1]) = singular.block_at(line[0], line[0]);
    singular.block_at(line[1], line[1]) = singular.block_at(line[1], line[0]) =
        singular.block_at(line[0], line[0]);
    EXPECT_THAT([&] { solver.factor(singular.on(exec())); },
                fails_with(error_kind::invalid_argument,
                           detail::join("block row ", line[1], " in line 2 is singular")));
    EXPECT_THAT(apply, fails_with(error_kind::invalid_argument, "the last factorisation failed"));

    system.block_at(line[0], line[0]) = 3 * system.block_at(line[0], line[0]);
    solver.factor(system.on(exec()));
    EXPECT_LE(error_of(system.times(apply()), x), 1e-13);
    system.block_at(5, 5)(0, 0) = NAN;
    EXPECT_THAT([&] { solver_for(exec(), system, {}); },
                fails_with(error_kind::invalid_argument,
                           "block row 5, a line by itself, is singular, or not finite"));
  }
}

TEST_P(lines, refuse_bad_lines_matrices_and_vectors) {
  block_system system{type_id::float64, 2, {3, 2}};
  const any_bsr a = system.on(exec());
  constexpr error_kind bad = error_kind::invalid_argument;
  const auto planning = [&](const any_bsr_view& matrix, const line_set& given) {
    return [=] { line_plan{exec(), matrix, given}; };
  };
  EXPECT_THAT(planning(a, {{0, 1}, {2}, {3, 1}}), fails_with(bad, "block row 1 is in line 0 and in line 2"));
  EXPECT_THAT(planning(a, {{4, 0, 4}}), fails_with(bad, "block row 4 is in line 0 twice"));
  EXPECT_THAT(planning(a, {{0}, {5}}), fails_with(bad, "line 1 names block row 5"));
  EXPECT_THAT(planning(a, {{-1}}), fails_with(bad, "line 0 names block row -1"));
  EXPECT_THAT(planning(system.on(exec(), 1), {}), fails_with(bad, "5 x 6 blocks of 2 x 2"));
  EXPECT_THAT(planning({a.view().graph, 4, 1, a.view().values, system.type}, {}),
              fails_with(bad, "must be square"));

  line_solver solver{line_plan{exec(), a}, a};
  const held_batch x{exec(), {dense{10, 2}}, system.type};
  const held_batch y{exec(), {dense{10, 2}}, system.type};
  const held_batch narrow{exec(), {dense{10, 1}}, system.type};
  const auto applying = [&](const held_batch& into, batched::sweep_options options = {}) {
    return [&, options] { solver.apply(x.vectors_in(), into.vectors_out(), options); };
  };
  EXPECT_THAT(applying(narrow), fails_with(bad, "y of 10 x 1 from x of 10 x 2"));
  EXPECT_THAT(applying(x), fails_with(bad, "y overlaps x"));
  EXPECT_THAT(applying(y, {.sweeps = -1}), fails_with(bad, "sweeps cannot be -1"));
  EXPECT_THAT(applying(y, {.tolerance = NAN}), fails_with(bad, "a tolerance cannot be nan"));

  std::int32_t& column = system.rows[3].back().column;
  column = (column + 1) % 5;
  EXPECT_THAT([&] { solver.factor(system.on(exec())); }, fails_with(bad, "the pattern of block row 3"));
  EXPECT_NO_THROW(applying(y)());
}

TEST_P(lines, take_a_matrix_with_no_rows) {
  const any_csr graph = copy_to(exec(), crs_graph{cpu_executor{}, std::vector<std::vector<int>>{}}.erased());
  const any_bsr_view a{graph, 5, 5, nullptr, type_id::float32};
  line_solver solver{line_plan{exec(), a}, a};
  const auto report = sweep(exec(), solver, a.value_type, {0, 2}, {0, 2}, {.tolerance = 0.1}).report;
  EXPECT_TRUE(report.converged);
  EXPECT_THAT(report.norms, testing::ElementsAre(testing::ElementsAre(0, 0)));
}

TEST_P(lines, subtract_the_rest_from_interior_and_boundary_rows_apart) {
  block_system system{type_id::float64, 3, {4, 4, 2}, 1};
  system.rows[2].push_back({11, random_dense(3, 3, system.type)});
  system.rows[7].push_back({10, random_dense(3, 3, system.type)});
  const any_bsr a = system.on(exec(), 2);
  batched::line_factors factors{batched::analyse_lines(exec(), a, system.lines)};
  factors.factor(a);

  const dense x = random_dense(30, 2, system.type);
  const dense whole = random_dense(36, 2, system.type);
  const dense y{30, 2, {whole.values.begin(), whole.values.begin() + 60}};
  const held_batch held_x{exec(), {x}, system.type};
  const held_batch held_y{exec(), {y}, system.type};
  const held_batch halo{exec(), {{6, 2, {whole.values.begin() + 60, whole.values.end()}}}, system.type};
  const held_batch r{exec(), {NAN * x}, system.type};
  const auto subtract = [&](batched::row_range rows, const any_dense_view& from) {
    factors.subtract_rest(rows, held_x.vectors_in(), held_y.vectors_in(), from, r.vectors_out());
    return std::ranges::count_if(r.fetch()[0].values, [](scalar value) { return std::isnan(value.real()); }) /
           6;
  };
  EXPECT_EQ(subtract({0, 10, batched::row_kind::interior}, {}), 2);
  EXPECT_EQ(subtract({0, 5, batched::row_kind::boundary}, halo.vectors_in()), 1);
  EXPECT_EQ(subtract({5, 10, batched::row_kind::boundary}, halo.vectors_in()), 0);
  factors.solve_lines(r.vectors_in(), held_y.vectors_out(), 1, false, {});
  EXPECT_LE(error_of(held_y.fetch()[0], y + system.solve_lines(x - system.times(whole))), 1e-13);
}

TEST(lines_on_the_cpu, give_the_same_bits_at_every_vector_level_and_thread_count) {
  for (const type_id type : floating_types) {
    const block_system system{type, 5, {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5}, 2};
    const dense x = random_dense(system.unknowns(), 2, type);
    const auto run = [&](const cpu_executor& cpu) {
      line_solver solver = solver_for(cpu, system, system.lines);
      return sweep(cpu, solver, type, x, x, {.sweeps = 2, .omega = 0.9});
    };
    const swept narrow = run({.threads = 1, .vectors = vector_level::baseline});
    const swept wide = run({.threads = 3});
    EXPECT_EQ(narrow.y.values, wide.y.values);
    EXPECT_EQ(narrow.report.norms, wide.report.norms);
  }
}

}  // namespace
}  // namespace rowmill::test
