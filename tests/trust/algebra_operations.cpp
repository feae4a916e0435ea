#include <rowmill/sparse/add.hpp>
#include <rowmill/sparse/dense_operands.hpp>
#include <rowmill/sparse/elementwise.hpp>
#include <rowmill/sparse/gradients.hpp>
#include <rowmill/sparse/reduce.hpp>
#include <rowmill/sparse/select_entries.hpp>
#include <rowmill/sparse/spmv.hpp>
#include <rowmill/sparse/stack.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <array>

#include "trust/operations.hpp"

namespace rowmill::test {
namespace {

void combine_each_way(samples& s) {
  for (const binary_op op : {binary_op::minus, binary_op::times, binary_op::max})
    s.out.add(combine(s.exec, op, s.a, s.narrow));
  s.out.add(combine(s.exec, binary_op::divide, s.a, s.dense(s.numbers, 1)));
  s.out.add(combine(s.exec, binary_op::divide, s.complex, std::complex{1.0, 3.0}));
}

void change_values(samples& s) {
  s.out.add(power(s.exec, absolute(s.exec, s.complex), 0.3));
  s.out.add(truncate(s.exec, negate(s.exec, s.narrow)));
  s.out.add(std::int64_t{equal(s.exec, s.messy, s.narrow)});
}

void reduce_each_way(samples& s) {
  s.out.add(reduce_lines(s.exec, s.narrow));
  s.out.add(reduce_lines(s.exec, s.a, {addition_kind::min, axis_kind::column}));
}

void take_and_stack(samples& s) {
  s.out.add(slice_rows(s.exec, s.narrow, 3, 50));
  s.out.add(take_rows(s.exec, s.wide, std::array<std::int64_t, 3>{7, 2, 7}));
  s.out.add(vstack(s.exec, std::array{s.a.view(), s.narrow}));
  s.out.add(hstack(s.exec, std::array{s.wide.view(), s.narrow}));
}

void multiply_by_dense(samples& s) {
  for (const std::int64_t cols : {1, 7, 32}) {
    const buffer c = s.zeros(cols * samples::size);
    multiply_dense(s.exec, s.narrow, s.dense(s.numbers, cols), s.mutable_dense(c, cols));
    s.out.add(c);
    multiply_dense(s.exec, detail::transposed(s.dense(s.numbers, cols)), s.a,
                   detail::transposed(s.mutable_dense(c, cols)), {.alpha = 3});
    s.out.add(c);
  }
  s.out.add(top_k(s.exec, s.a, s.dense(s.numbers, 7), 2).indices);
}

void sample_entries(samples& s) {
  for (const std::int64_t inner : {5, 40})
    s.out.add(
        sampled(s.exec, s.dense(s.numbers, inner), detail::transposed(s.dense(s.numbers, inner)), s.narrow));
}

void pass_gradients_back(samples& s) {
  s.out.add(left_gradient(s.exec, s.a, s.p, s.p));
  s.out.add(right_gradient(s.exec, s.a, s.a, s.a));
  s.out.add(right_gradient(s.exec, s.a, s.wide, s.wide));
  s.out.add(values_at(s.exec, s.narrow, s.a));
}

void multiply_blocks_by_vectors(samples& s) {
  const std::int64_t rows = s.tridiagonal.view().rows();
  const buffer y = s.zeros(rows);
  spmv(s.exec, 2, s.tridiagonal, {rows, 1, s.numbers.data(), 2, 1, type_id::float64, s.exec.memory()}, 0,
       {rows, 1, y.data(), 1, 1, type_id::float64, s.exec.memory()});
  s.out.add(y);
}

}  // namespace

std::vector<operation> algebra_operations() {
  return {
      {"combine", combine_each_way},
      {"power, absolute, negate, truncate and equal", change_values},
      {"reduce_lines", reduce_each_way},
      {"rows and stacks", take_and_stack},
      {"select_entries",
       [](samples& s) { s.out.add(select_entries(s.exec, s.narrow, {.mask = s.a, .top_k = 2})); }},
      {"a dense operand", multiply_by_dense},
      {"sampled", sample_entries},
      {"add and transpose of blocks",
       [](samples& s) { s.out.add(add(s.exec, 2, s.tridiagonal, 3, transpose(s.exec, s.tridiagonal))); }},
      {"spmv of blocks", multiply_blocks_by_vectors, false},
      {"gradients", pass_gradients_back},
  };
}

}  // namespace rowmill::test
