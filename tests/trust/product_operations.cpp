#include <rowmill/sparse/bsr_plan.hpp>
#include <rowmill/sparse/caller_arrays.hpp>
#include <rowmill/sparse/multiply_dense.hpp>
#include <rowmill/sparse/prepared_matrix.hpp>
#include <rowmill/sparse/random.hpp>
#include <rowmill/sparse/top_k.hpp>
#include <rowmill/sparse/triple.hpp>

#include "support/forced.hpp"
#include "support/limits.hpp"
#include "trust/operations.hpp"

namespace rowmill::test {
namespace {

/// Takes values alone, since a call that is short of memory may cut other blocks.
block_receiver into_digest(samples& s) {
  return [&s](std::int64_t /*first_row*/, const any_csr_view& block) {
    s.out.add(block.values, block.nnz * size_of(block.value_type), block.memory);
  };
}

void square(samples& s, const multiply_options& options) { s.out.add(multiply(s.exec, s.a, s.a, options)); }

void square_densely(samples& s, const multiply_options& options) {
  const buffer c = s.zeros(samples::size * samples::size);
  multiply_dense(s.exec, s.a, s.a, s.mutable_dense(c, samples::size), options);
  s.out.add(c);
}

template <class Plan>
void plan_blocks(samples& s) {
  const any_bsr_view a = s.tridiagonal;
  Plan plan{s.exec, a, a};
  any_bsr c = plan.make_result();
  if constexpr (std::same_as<Plan, any_bsr_multiply_plan>) {
    plan.require_patterns(a, a, c);
  } else {
    plan.require_patterns({}, a, a, c);
  }
  plan.run(values_of(a), values_of(a), values_of(c));
  s.out.add(c);
}

void fill_as_fortran(samples& s, counted_product product) {
  const result_shape shape = product.shape();
  const buffer offsets = s.zeros(shape.rows + 1);
  const buffer columns = s.zeros(shape.nnz);
  const buffer values = s.zeros(shape.values());
  const memory_kind memory = s.exec.memory();
  product.fill({{static_cast<std::int32_t*>(offsets.data()), shape.rows + 1, memory},
                {static_cast<std::int64_t*>(columns.data()), shape.nnz, memory},
                {static_cast<double*>(values.data()), shape.values(), memory},
                {.base = 1, .column_major = true}});
  for (const buffer* array : {&offsets, &columns, &values}) s.out.add(*array);
}

void count_imported_blocks(samples& s) {
  const imported_matrix turned{s.exec, s.tridiagonal, {.column_major = true}};
  fill_as_fortran(s, count_product(s.exec, turned.blocks(), s.tridiagonal));
}

bool go_on(double /*done*/) { return true; }

/// Just large enough that its work is sampled, to be cut into steps.
void estimate_in_steps(samples& s) {
  const std::int64_t size = s.exec.cuda() != nullptr ? 140'000 : 13'000;
  const any_csr a = random_csr(s.exec, size, size, 1.0 / static_cast<double>(size), 1, type_id::float32);
  s.out.add(estimate(s.exec, a, a, {.progress = go_on}).rows - size);
}

void triple_product_within_a_limit(samples& s) {
  const auto call = [&](std::size_t limit) {
    return triple_product(s.exec, s.a, s.messy, s.p, {.memory_limit = limit});
  };
  s.out.add(call(2 * limit_that_would_do(call)));
}

void nested_triple_product(samples& s) {
  s.out.add(multiply_within({.rows = 50, .always_nests = true}, s.exec, {s.a.view(), s.p.view(), true}));
}

}  // namespace

std::vector<operation> product_operations() {
  using enum semiring_kind;
  return {
      {"multiply", [](samples& s) { square(s, {}); }},
      {"count and fill", [](samples& s) { fill_as_fortran(s, count_product(s.exec, s.messy, s.a)); }},
      {"count and fill a triple product",
       [](samples& s) { fill_as_fortran(s, count_triple_product(s.exec, std::nullopt, s.a, s.p)); }},
      {"multiply a hub", [](samples& s) { s.out.add(multiply(s.exec, s.hubs, s.tall)); }},
      {"multiply messy rows",
       [](samples& s) { s.out.add(multiply(s.exec, s.narrow, s.messy, {.transpose_a = true})); }},
      {"multiply conjugates",
       [](samples& s) {
         s.out.add(
             multiply(s.exec, s.complex, s.complex, {.transpose_b = true, .conjugate_b = true, .alpha = 2}));
       }},
      {"multiply wide columns in panels",
       [](samples& s) { s.out.add(multiply_within({.cols = 150}, s.exec, s.a, s.wide)); }},
      {"multiply over wide columns",
       [](samples& s) { s.out.add(multiply(s.exec, s.wide, s.wide, {.transpose_b = true})); }},
      {"multiply within a limit",
       [](samples& s) { square(s, {.memory_limit = 300'000, .progress = go_on}); }},
      {"multiply and add",
       [](samples& s) { square(s, {.alpha = 2, .beta = 3, .add = s.narrow, .mask = s.messy, .top_k = 3}); }},
      {"multiply under a mask", [](samples& s) { square(s, {.mask = s.a, .semiring = plus_pair}); }},
      {"multiply outside a mask",
       [](samples& s) { square(s, {.mask = s.a, .complement_mask = true, .semiring = pattern}); }},
      {"multiply and drop",
       [](samples& s) {
         square(s, {.semiring = min_plus, .drop_diagonal = true, .threshold = 0, .drop_zeros = true});
       }},
      {"multiply and keep the largest", [](samples& s) { square(s, {.top_k = 4}); }},
      {"multiply wide columns under a mask",
       [](samples& s) { s.out.add(multiply(s.exec, s.a, s.wide, {.mask = s.wide})); }},
      {"multiply a triangle in strips",
       [](samples& s) {
         s.out.add(multiply_within({.rows = 50, .always_strips = true}, s.exec, s.a, s.a,
                                   {.triangle = triangle_kind::lower}));
       }},
      {"multiply a triangle", [](samples& s) { square(s, {.triangle = triangle_kind::upper}); }},
      {"multiply and score", [](samples& s) { square(s, {.top_k = 4, .score = score_kind::pearson}); }},
      {"multiply relative to rows",
       [](samples& s) { square(s, {.threshold = 0.1, .relative_to = measure_kind::sum}); }},
      {"multiply by columns",
       [](samples& s) {
         square(s,
                {.threshold = 0.1, .top_k = 4, .relative_to = measure_kind::max, .per = axis_kind::column});
       }},
      {"multiply and prune",
       [](samples& s) {
         s.out.add(multiply_within({.always_prunes = true}, s.exec, s.a, s.a,
                                   {.transpose_b = true, .threshold = 0.8, .score = score_kind::cosine}));
       }},
      {"multiply and search",
       [](samples& s) {
         s.out.add(multiply_within({.always_searches = true}, s.exec, s.a, s.a,
                                   {.top_k = 4, .score = score_kind::dice}));
       }},
      {"nearest",
       [](samples& s) {
         const any_top_k_result best =
             nearest(s.exec, std::nullopt, s.a, 3, {.metric = metric_kind::correlation});
         s.out.add(best.indices);
         s.out.add(best.scores);
       }},
      {"within", [](samples& s) { s.out.add(within(s.exec, s.a, s.a, 1, {.metric = metric_kind::cosine})); }},
      {"multiply by a prepared matrix",
       [](samples& s) {
         const any_prepared_matrix index{s.exec, s.messy};
         s.out.add(
             multiply(s.exec, s.a, index, {.transpose_b = true, .top_k = 3, .score = score_kind::cosine}));
       }},
      {"top_k",
       [](samples& s) {
         const any_top_k_result best = top_k(s.exec, s.a, s.narrow, 5);
         s.out.add(best.indices);
         s.out.add(best.scores);
       }},
      {"multiply_dense", [](samples& s) { square_densely(s, {.transpose_a = true}); }},
      {"multiply_dense with options", [](samples& s) { square_densely(s, {.add = s.messy, .top_k = 4}); }},
      {"multiply_dense_in_blocks",
       [](samples& s) {
         multiply_dense_in_blocks(
             s.exec, s.narrow, s.p, [&](std::int64_t /*first_row*/, const any_dense_view& block) {
               s.out.add(block.values, block.rows * block.cols * sizeof(double), block.memory);
             });
       }},
      {"estimate with progress", estimate_in_steps},
      {"estimate", [](samples& s) { s.out.add(estimate(s.exec, s.messy, s.a).nnz); }},
      {"estimate under a mask",
       [](samples& s) { s.out.add(estimate(s.exec, s.a, s.a, {.mask = s.messy, .top_k = 9}).nnz); }},
      {"multiply_in_blocks",
       [](samples& s) { multiply_in_blocks_within({.rows = 50}, s.exec, s.a, s.a, into_digest(s)); }},
      {"triple_product", [](samples& s) { s.out.add(triple_product(s.exec, s.a, s.p)); }},
      {"triple_product within a limit", triple_product_within_a_limit},
      {"triple_product in nested windows", nested_triple_product},
      {"triple_product_in_blocks",
       [](samples& s) { triple_product_in_blocks(s.exec, s.a, s.p, into_digest(s)); }},
      {"make a plan",
       [](samples& s) {
         s.out.add(any_multiply_plan{s.exec, s.a, s.wide, type_id::float64, {.add = s.wide}}.run(
             s.a, s.wide, {.add = s.wide}));
       }},
      {"make a plan with options",
       [](samples& s) {
         any_multiply_plan plan{
             s.exec, s.narrow, s.a, type_id::float64, {.transpose_b = true, .add = s.messy, .mask = s.a}};
         s.out.add(plan.run(s.narrow, s.a, {2, 3, s.messy}));
       }},
      {"run a plan", [](samples& s) { s.out.add(s.plan.run(s.messy, s.a, {.add = s.messy})); }},
      {"make a triple plan",
       [](samples& s) {
         s.out.add(any_triple_product_plan{s.exec, s.a, s.messy, s.p, type_id::float64}.make_result());
       }},
      {"run a triple plan",
       [](samples& s) {
         any_csr c = s.triple_plan.make_result();
         s.triple_plan.run(s.a, s.p, c);
         s.out.add(c);
       }},
  };
}

std::vector<operation> bsr_operations() {
  return {
      {"to_bsr", [](samples& s) { s.out.add(to_bsr(s.exec, s.narrow, 2, 3)); }},
      {"to_csr", [](samples& s) { s.out.add(to_csr(s.exec, s.tridiagonal)); }},
      {"multiply blocks",
       [](samples& s) {
         s.out.add(multiply(s.exec, s.tridiagonal, s.tridiagonal,
                            {.transpose_a = true, .alpha = 2, .add = s.tridiagonal}));
       }},
      {"multiply blocks that do not match",
       [](samples& s) { s.out.add(multiply(s.exec, s.tridiagonal, as_bsr(s.messy))); }},
      {"estimate blocks", [](samples& s) { s.out.add(estimate(s.exec, s.tridiagonal, s.tridiagonal).nnz); }},
      {"triple_product of blocks",
       [](samples& s) { s.out.add(triple_product(s.exec, s.tridiagonal, s.tridiagonal)); }},
      {"triple_product of blocks with R",
       [](samples& s) { s.out.add(triple_product(s.exec, s.tridiagonal, s.tridiagonal, as_bsr(s.p))); }},
      {"count and fill blocks", count_imported_blocks},
      {"plan blocks", plan_blocks<any_bsr_multiply_plan>},
      {"plan a triple product of blocks", plan_blocks<any_bsr_triple_product_plan>},
  };
}

}  // namespace rowmill::test
