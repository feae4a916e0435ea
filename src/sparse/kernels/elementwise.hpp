// Changes, compares and reduces the values of sorted matrices.
#pragma once

#include <cstdint>
#include <type_traits>

#include "sparse/algebra_kernels.hpp"
#include "sparse/kernels/entry_arithmetic.hpp"
#include "sparse/kernels/overflow_watch.hpp"

namespace rowmill::sparse {

template <class Value>
struct value_combiner {
  binary_op op;
  Value scalar;
  any_dense_view elements;
  index_reader columns;
  const Value* from;
  Value* to;
  overflow_report overflow;

  ROWMILL_FUNCTION void operator()(std::int64_t entry) const { store(entry, scalar); }

  ROWMILL_FUNCTION void operator()(std::int64_t row, std::int64_t entry) const {
    const std::int64_t across = elements.column_stride == 0 ? 0 : columns[entry] * elements.column_stride;
    store(entry, static_cast<const Value*>(elements.values)[(row * elements.row_stride) + across]);
  }

  ROWMILL_FUNCTION void store(std::int64_t entry, Value second) const {
    if (!combine_values(op, from[entry], second, to[entry])) overflow.at(entry);
  }
};

template <class Value>
struct value_mapper {
  using kind = value_change::kind;

  kind what;
  Value exponent;
  std::int64_t whole_exponent;
  const Value* from;
  void* to;
  overflow_report overflow;

  ROWMILL_FUNCTION void operator()(std::int64_t entry) const {
    const Value value = from[entry];
    Value result = value;
    bool fits = true;
    if constexpr (std::is_floating_point_v<Value>) {
      result = what == kind::negate     ? -value
               : what == kind::absolute ? std::fabs(value)
               : what == kind::truncate ? std::trunc(value)
                                        : static_cast<Value>(raise_real(value, exponent));
    } else if (what == kind::power) {
      fits = raise_whole(value, whole_exponent, result);
    } else if constexpr (std::is_integral_v<Value>) {
      if (what == kind::negate || comparable(value) < 0)
        fits = combine_values(binary_op::minus, Value{}, value, result);
    } else if (what == kind::negate) {
      result = negated(value);
    } else {
      static_cast<decltype(value.real)*>(to)[entry] = magnitude(value);
      return;
    }
    static_cast<Value*>(to)[entry] = result;
    if (!fits) overflow.at(entry);
  }
};

template <class Executor>
void algebra_kernels<Executor>::change_values(const Executor& exec, const any_csr_view& matrix,
                                              const value_change& change, const any_csr_arrays& result) {
  const overflow_watch watch{exec, matrix.value_type};
  dispatch_value(matrix.value_type, [&]<class Value>(std::type_identity<Value>) {
    const auto* from = static_cast<const Value*>(matrix.values);
    const Value scalar = change.scalar.as<Value>().value;
    const range_policy entries{exec, matrix.nnz};
    if (change.what != value_change::kind::combine) {
      return parallel_for(entries, value_mapper<Value>{change.what, scalar, change.whole_exponent, from,
                                                       result.values.data(), watch.report()});
    }
    const value_combiner<Value> combiner{
        change.op,          scalar, change.elements,
        columns_of(matrix), from,   static_cast<Value*>(result.values.data()),
        watch.report()};
    if (change.elements.values == nullptr) return parallel_for(entries, combiner);
    for_each_entry(exec, bounds_of(matrix), 0, matrix.nnz, combiner);
  });
  if (const std::int64_t entry = watch.first(); entry != nowhere)
    fail_entry_overflow(exec, result.view(), entry, "the result");
}

template <class Executor>
bool algebra_kernels<Executor>::equal(const Executor& exec, const any_csr_view& a, const any_csr_view& b) {
  const sorted_rows left{a};
  const sorted_rows right{b};
  std::int64_t differences = 0;
  parallel_reduce(
      range_policy{exec, std::max(a.nnz, a.rows)},
      ROWMILL_LAMBDA(std::int64_t at, std::int64_t& found) {
        if (at < a.rows && left.bounds[at] != right.bounds[at]) ++found;
        if (at >= a.nnz) return;
        const number x = number::load(a.values, a.value_type, at);
        const number y = number::load(b.values, b.value_type, at);
        const auto same = [](double one, double other) {
          return one == other || (is_nan(one) && is_nan(other));
        };
        if (left.columns[at] != right.columns[at] || x.integer != y.integer || !same(x.real, y.real) ||
            !same(x.imag, y.imag))
          ++found;
      },
      differences);
  return differences == 0;
}

template <class Executor>
void algebra_kernels<Executor>::copy_values_at(const Executor& exec, const any_csr_view& pattern,
                                               const any_csr_view& matrix, void* values) {
  const sorted_rows rows{matrix};
  const index_reader columns = columns_of(pattern);
  const entry_writer to{.values = values, .value_type = matrix.value_type};
  const void* const from = matrix.values;
  for_each_entry(
      exec, bounds_of(pattern), 0, pattern.nnz, ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
        const auto [there, found] = rows.find(row, columns[entry]);
        if (found) to.copy_value(entry, from, there);
      });
}

template <class Value>
struct row_reducer {
  row_bounds bounds;
  addition_kind addition;
  std::int64_t full_length;  ///< A shorter row has a zero that counts.
  const Value* from;
  Value* to;
  overflow_report overflow;

  ROWMILL_FUNCTION void operator()(std::int64_t row) const {
    const std::int64_t first = bounds[row];
    const std::int64_t end = bounds[row + 1];
    if constexpr (std::is_integral_v<Value>) {
      if (addition == addition_kind::plus) {
        exact_sum<Value> sum;
        for (std::int64_t entry = first; entry < end; ++entry) sum.add(from[entry]);
        if (!sum.fits()) overflow.at(row);
        to[row] = sum.low;
        return;
      }
    }
    Value sum = end - first < full_length ? Value{} : zero_of<Value>(addition);
    for (std::int64_t entry = first; entry < end; ++entry) sum = added(addition, sum, from[entry]);
    to[row] = sum;
  }
};

template <class Executor>
std::int64_t algebra_kernels<Executor>::reduce_rows(const Executor& exec, const any_csr_view& matrix,
                                                    addition_kind addition, bool stored_only, void* values) {
  const overflow_watch watch{exec, matrix.value_type};
  dispatch_value(matrix.value_type, [&]<class Value>(std::type_identity<Value>) {
    parallel_for(range_policy{exec, matrix.rows}.set_schedule(schedule::dynamic),
                 row_reducer<Value>{
                     bounds_of(matrix), addition, stored_only ? 1 : std::max<std::int64_t>(matrix.cols, 1),
                     static_cast<const Value*>(matrix.values), static_cast<Value*>(values), watch.report()});
  });
  return watch.first();
}

}  // namespace rowmill::sparse
