// The two steps that turn ordered entries into a canonical matrix: offsets from rows, and sums of repeats.
#pragma once

#include <cstdint>

#include "sparse/kernels/selection.hpp"
#include "sparse/structure_kernels.hpp"

namespace rowmill::sparse {

// A tile of rows searches for its first entry and leaps on from there, so that neither a hub row nor a long
// run of empty rows falls to one thread.
template <class Executor>
void structure_kernels<Executor>::compress_rows(const Executor& exec, index_reader row_indices,
                                                std::int64_t count, std::int64_t rows,
                                                std::int64_t* offsets) {
  constexpr std::int64_t tile = is_gpu<Executor> ? 1 : 1024;
  constexpr std::int64_t short_row = 32;
  parallel_for(
      range_policy{exec, (rows / tile) + 1}, ROWMILL_LAMBDA(std::int64_t number) {
        std::int64_t entry = 0;
        for (std::int64_t row = number * tile; row < (number + 1) * tile && row <= rows; ++row) {
          const auto is_earlier = [&](std::int64_t at) { return row_indices[at] < row; };
          if (entry + short_row < count && is_earlier(entry + short_row)) {
            entry = first_failing(entry + short_row, count, is_earlier);
          }
          while (entry < count && is_earlier(entry)) ++entry;
          offsets[row] = entry;
        }
      });
}

/// Adds to each run's first value, which is in place, the rest of the run.
template <class Value>
struct repeat_adder {
  selection_view firsts;
  const Value* values;
  std::int64_t nnz;
  Value* sums;

  ROWMILL_FUNCTION void operator()(std::int64_t entry) const {
    if (firsts.has(entry) || !firsts.has(entry - 1)) return;
    const std::int64_t place = firsts.before(entry - 1);
    Value sum = sums[place];
    for (; entry < nnz && !firsts.has(entry); ++entry) sum = plus(sum, values[entry]);
    sums[place] = sum;
  }
};

template <class Executor>
any_csr_arrays structure_kernels<Executor>::sum_repeats(const Executor& exec, const any_csr_view& matrix) {
  const row_bounds bounds = bounds_of(matrix);
  const index_reader columns = columns_of(matrix);
  const auto firsts = select_entries(
      exec, matrix, ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
        return entry == bounds[row] || columns[entry] != columns[entry - 1];
      });
  any_csr_arrays result = gather_entries(exec, "the sum of repeated entries", matrix, firsts);
  if (matrix.value_type == type_id::none) return result;
  dispatch_value(matrix.value_type, [&]<class Value>(std::type_identity<Value>) {
    parallel_for(range_policy{exec, matrix.nnz},
                 repeat_adder<Value>{firsts.view(), static_cast<const Value*>(matrix.values), matrix.nnz,
                                     static_cast<Value*>(result.values.data())});
  });
  return result;
}

}  // namespace rowmill::sparse
