// Joins two matrices by position, for a sum or an element-wise operation. A writer computes the values:
// `both(place, in_a, in_b)` where both store an entry, and `one(place, is_in_a, entry)` where only one does.
//
// The CPU merges rows in one pass. The GPU does not merge: a selection marks B's entries that A lacks, and an
// entry's place is the number of A's entries before it plus the number of marked ones. A search in the other
// matrix's row gives both, so every entry works alone, and a hub row is as parallel as the rest.
#pragma once

#include <cstdint>
#include <type_traits>

#include "sparse/algebra_kernels.hpp"
#include "sparse/exact_sum.hpp"
#include "sparse/kernels/addend.hpp"
#include "sparse/kernels/entry_arithmetic.hpp"
#include "sparse/kernels/overflow_watch.hpp"
#include "sparse/kernels/selection.hpp"

#ifndef __CUDACC__
#include "sparse/kernels/merge_cpu.hpp"
#endif

namespace rowmill::sparse {

template <class Value>
struct joined_values {
  const Value* a = nullptr;
  const Value* b = nullptr;
  Value* result = nullptr;
  overflow_report overflow{};
};

/// α·A + β·B.
template <class Value>
struct scaled_sum_writer {
  typed_factor<Value> alpha;
  typed_factor<Value> beta;
  joined_values<Value> values{};

  [[nodiscard]] static bool copies_lone_values() { return false; }

  ROWMILL_FUNCTION void both(std::int64_t place, std::int64_t in_a, std::int64_t in_b) const {
    if constexpr (std::is_integral_v<Value>) {
      store(place, exact_term(alpha, values.a[in_a]) + exact_term(beta, values.b[in_b]));
    } else {
      const Value term = alpha(values.a[in_a]);
      values.result[place] = with_addend(alpha.is_zero ? nullptr : &term, beta, values.b, in_b);
    }
  }

  ROWMILL_FUNCTION void one(std::int64_t place, bool is_in_a, std::int64_t entry) const {
    const typed_factor<Value> weight = is_in_a ? alpha : beta;
    const Value value = (is_in_a ? values.a : values.b)[entry];
    if constexpr (std::is_integral_v<Value>) {
      store(place, exact_term(weight, value));
    } else {
      values.result[place] = weight.is_zero ? Value{} : weight(value);
    }
  }

 private:
  ROWMILL_FUNCTION static wrapping_int128 exact_term(typed_factor<Value> weight, Value value) {
    return weight.is_one ? widened(value) : exact_product(weight.value, value);
  }

  ROWMILL_FUNCTION void store(std::int64_t place, wrapping_int128 sum) const {
    if (!fits_int64(sum)) values.overflow.at(place);
    values.result[place] = static_cast<Value>(sum);
  }
};

/// A + B, which is most of what is joined.
template <class Value>
struct sum_writer {
  joined_values<Value> values{};

  [[nodiscard]] static bool copies_lone_values() { return true; }

  ROWMILL_FUNCTION void both(std::int64_t place, std::int64_t in_a, std::int64_t in_b) const {
    if (!combine_values(binary_op::plus, values.a[in_a], values.b[in_b], values.result[place]))
      values.overflow.at(place);
  }

  ROWMILL_FUNCTION void one(std::int64_t place, bool is_in_a, std::int64_t entry) const {
    values.result[place] = (is_in_a ? values.a : values.b)[entry];
  }
};

template <class Value>
struct operation_writer {
  binary_op op;
  bool keeps_a = false;  ///< Its value, in place of any operation. B's values are then not read.
  bool stored_only = false;
  joined_values<Value> values{};

  [[nodiscard]] bool copies_lone_values() const { return stored_only; }

  ROWMILL_FUNCTION void both(std::int64_t place, std::int64_t in_a, std::int64_t in_b) const {
    if (keeps_a) {
      values.result[place] = values.a[in_a];
    } else {
      store(place, values.a[in_a], values.b[in_b]);
    }
  }

  ROWMILL_FUNCTION void one(std::int64_t place, bool is_in_a, std::int64_t entry) const {
    const Value value = (is_in_a ? values.a : values.b)[entry];
    if (stored_only) {
      values.result[place] = value;
    } else {
      store(place, is_in_a ? value : Value{}, is_in_a ? Value{} : value);
    }
  }

 private:
  ROWMILL_FUNCTION void store(std::int64_t place, Value a, Value b) const {
    if (!combine_values(op, a, b, values.result[place])) values.overflow.at(place);
  }
};

#ifdef __CUDACC__

/// Writes the entries of one matrix, and of those that it shares.
template <class Writer>
struct join_pass {
  sorted_rows own;
  sorted_rows other;
  bool is_a;
  bool is_union;
  selection_view marked;  ///< In a union, B's entries that A lacks. Otherwise, its own that the other has.
  entry_writer to;
  Writer writer;

  ROWMILL_FUNCTION void operator()(std::int64_t row, std::int64_t entry) const {
    const bool takes_all = is_union && is_a;
    if (!takes_all && !marked.has(entry)) return;
    const std::int64_t column = own.columns[entry];
    const auto [there, found] = other.find(row, column);
    const std::int64_t place =
        takes_all ? entry + marked.before(there) : (is_union ? there : 0) + marked.before(entry);
    to.set_column(place, column);
    if (found) {
      writer.both(place, is_a ? entry : there, is_a ? there : entry);
    } else {
      writer.one(place, is_a, entry);
    }
  }
};

/// Marks the entries of `walked` that the other lacks, or for an intersection has, and allocates the result.
static inline any_csr_arrays lay_out_join(const cuda_executor& exec, const any_csr_view& walked,
                                          const any_csr_view& other, const join_request& request,
                                          type_id value_type, selection<cuda_executor>& marked) {
  const bool is_union = request.is_union;
  const sorted_rows own{walked};
  const sorted_rows searched{other};
  marked.words = {exec, (walked.nnz / selection_word::width) + 1};
  selection_word* const words = marked.words.data();
  // A thread for each word, as in `select_entries`, would make 64 searches one after another.
  for_each_entry(
      exec, own.bounds, 0, walked.nnz, ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
        if (searched.find(row, own.columns[entry]).found == is_union) return;
        atomic_fetch_or(&words[entry / selection_word::width].bits,
                        std::uint64_t{1} << (entry % selection_word::width));
      });
  marked.count = number_words(exec, marked.words.view());
  any_csr_arrays result =
      allocate_csr(exec, request.what, walked.rows, walked.cols, (is_union ? other.nnz : 0) + marked.count,
                   request.column_type, value_type);
  const selection_view picked = marked.view();
  std::int64_t* const offsets = offsets_of(result);
  parallel_for(
      range_policy{exec, walked.rows + 1}, ROWMILL_LAMBDA(std::int64_t row) {
        offsets[row] = (is_union ? searched.bounds[row] : 0) + picked.before(own.bounds[row]);
      });
  return result;
}

/// Sets the first place whose integer does not fit, or `nowhere`.
template <class Writer>
any_csr_arrays join_rows(const cuda_executor& exec, const any_csr_view& a, const any_csr_view& b,
                         const join_request& request, Writer writer, std::int64_t& first_overflow) {
  const bool is_union = request.is_union;
  const bool walks_a = !is_union && a.nnz <= b.nnz;
  selection<cuda_executor> marked;
  any_csr_arrays result = lay_out_join(exec, walks_a ? a : b, walks_a ? b : a, request, a.value_type, marked);
  const overflow_watch watch{exec, a.value_type};
  writer.values.result = static_cast<decltype(writer.values.result)>(result.values.data());
  writer.values.overflow = watch.report();
  for (const bool is_a : {true, false}) {
    if (!is_union && is_a != walks_a) continue;
    const any_csr_view& own = is_a ? a : b;
    for_each_entry(exec, bounds_of(own), 0, own.nnz,
                   join_pass<Writer>{sorted_rows{own}, sorted_rows{is_a ? b : a}, is_a, is_union,
                                     marked.view(), entries_of(result), writer});
  }
  first_overflow = watch.first();
  return result;
}

#endif

template <class Executor, template <class> class Writer, class Value>
any_csr_arrays join(const Executor& exec, const any_csr_view& a, const any_csr_view& b,
                    const join_request& request, Writer<Value> writer) {
  writer.values = {static_cast<const Value*>(a.values), static_cast<const Value*>(b.values)};
  std::int64_t first_overflow = nowhere;
  any_csr_arrays result = join_rows(exec, a, b, request, writer, first_overflow);
  if (first_overflow != nowhere) fail_entry_overflow(exec, result.view(), first_overflow, request.what);
  return result;
}

template <class Executor>
any_csr_arrays algebra_kernels<Executor>::add(const Executor& exec, const factor& alpha,
                                              const any_csr_view& a, const factor& beta,
                                              const any_csr_view& b, bool is_frugal) {
  const join_request request{true, promote(a.column_type, b.column_type), "the sum", is_frugal};
  any_csr_arrays result = dispatch_value(a.value_type, [&]<class Value>(std::type_identity<Value>) {
    if (alpha.is_one && beta.is_one) return join(exec, a, b, request, sum_writer<Value>{});
    return join(exec, a, b, request, scaled_sum_writer<Value>{alpha.as<Value>(), beta.as<Value>()});
  });
  if (!beta.is_zero) result.summed = b.summed;
  if (!alpha.is_zero && a.summed) result.summed = a.summed;
  return result;
}

template <class Executor>
any_csr_arrays algebra_kernels<Executor>::combine(const Executor& exec, binary_op op, const any_csr_view& a,
                                                  const any_csr_view& b, bool stored_only) {
  if (op == binary_op::plus) return add(exec, {}, a, {}, b);
  any_csr_arrays result = dispatch_value(a.value_type, [&]<class Value>(std::type_identity<Value>) {
    return join(exec, a, b, {op != binary_op::times, promote(a.column_type, b.column_type)},
                operation_writer<Value>{op, false, stored_only});
  });
  result.summed = a.summed ? a.summed : b.summed;
  return result;
}

template <class Executor>
any_csr_arrays algebra_kernels<Executor>::intersect(const Executor& exec, const any_csr_view& matrix,
                                                    const any_csr_view& mask) {
  const type_id column_type =
      promote(matrix.column_type, matrix.cols > INT32_MAX ? mask.column_type : type_id::int32);
  return dispatch_value(matrix.value_type, [&]<class Value>(std::type_identity<Value>) {
    return join(exec, matrix, mask, {false, column_type}, operation_writer<Value>{binary_op::times, true});
  });
}

}  // namespace rowmill::sparse
