// The bodies of kernels.hpp, compiled by kernels.cpp for the CPU and by kernels.cu for the GPU.
#pragma once

#include <rowmill/parallel/range.hpp>

#include "compat/kernels.hpp"

namespace rowmill::compat {

template <class Executor>
void kernels<Executor>::shift(sparse::index_reader from, std::int64_t count, std::int64_t shift, void* to,
                              type_id to_type) const {
  const sparse::entry_writer out{.columns = to, .column_type = to_type};
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at) {
        out.set_column(at, static_cast<std::int64_t>(static_cast<wrapping_integer>(from[at]) + shift));
      });
}

template <class Executor>
bool kernels<Executor>::all_positive(sparse::index_reader indices, std::int64_t count) const {
  std::int64_t others = 0;
  parallel_reduce(
      range_policy{exec, count},
      ROWMILL_LAMBDA(std::int64_t at, std::int64_t& sum) { sum += indices[at] > 0 ? 0 : 1; }, others);
  return others == 0;
}

template <class Executor>
bool kernels<Executor>::match(sparse::index_reader from, std::int64_t count, std::int64_t shift,
                              sparse::index_reader to) const {
  std::int64_t others = 0;
  parallel_reduce(
      range_policy{exec, count},
      ROWMILL_LAMBDA(std::int64_t at, std::int64_t& sum) { sum += from[at] + shift == to[at] ? 0 : 1; },
      others);
  return others == 0;
}

template <class Executor>
std::int64_t kernels<Executor>::count_products(const any_csr_view& a, const any_csr_view& b) const {
  const sparse::index_reader a_columns{a.columns, a.column_type};
  const sparse::index_reader b_offsets{b.offsets, b.offset_type};
  std::int64_t products = 0;
  parallel_reduce(
      range_policy{exec, a.nnz},
      ROWMILL_LAMBDA(std::int64_t at, std::int64_t& sum) {
        sum += b_offsets[a_columns[at] + 1] - b_offsets[a_columns[at]];
      },
      products);
  return products;
}

template <class Executor, class Value>
void combine_values(const Executor& exec, sparse::typed_factor<Value> alpha, const Value* sums,
                    sparse::typed_factor<Value> beta, Value* values, std::int64_t count) {
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at) {
        values[at] = beta.is_zero ? alpha(sums[at]) : plus(alpha(sums[at]), beta(values[at]));
      });
}

template <class Executor>
void kernels<Executor>::combine(const sparse::factor& alpha, const void* sums, const sparse::factor& beta,
                                void* values, type_id type, std::int64_t count) const {
  if (alpha.is_one && beta.is_zero) {
    if (sums != values)
      copy_bytes(exec, values, Executor::memory_space::kind, sums, Executor::memory_space::kind,
                 count * size_of(type));
    return;
  }
  dispatch_value(type, [&]<class Value>(std::type_identity<Value>) {
    combine_values(exec, alpha.as<Value>(), static_cast<const Value*>(sums), beta.as<Value>(),
                   static_cast<Value*>(values), count);
  });
}

template <class Value>
struct combine_by_pointer {
  const Value* alpha;
  const Value* sums;
  const Value* beta;
  Value* values;

  ROWMILL_FUNCTION static sparse::typed_factor<Value> factor_at(const Value* scalar) {
    const Value value = *scalar;
    if constexpr (std::is_arithmetic_v<Value>) {
      return {value, value == 1, value == 0};
    } else {
      return {value, value.real == 1 && value.imag == 0, value.real == 0 && value.imag == 0};
    }
  }

  ROWMILL_FUNCTION void operator()(std::int64_t at) const {
    const Value term = factor_at(alpha)(sums[at]);
    const sparse::typed_factor<Value> weight = factor_at(beta);
    values[at] = weight.is_zero ? term : plus(term, weight(values[at]));
  }
};

template <class Executor>
void kernels<Executor>::combine_by_pointers(const void* alpha, const void* sums, const void* beta,
                                            void* values, type_id type, std::int64_t count) const {
  dispatch_value(type, [&]<class Value>(std::type_identity<Value>) {
    parallel_for(range_policy{exec, count},
                 combine_by_pointer<Value>{static_cast<const Value*>(alpha), static_cast<const Value*>(sums),
                                           static_cast<const Value*>(beta), static_cast<Value*>(values)});
  });
}

}  // namespace rowmill::compat
