// The numeric phase for short rows, a thread a row. A warp's 32 rows are neighbours in C, so it stages them
// in shared memory and coalesces the stores. A warp with too many entries writes straight to C.
#pragma once

#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/row_merge.cuh"

namespace rowmill::spgemm::gpu {

template <class Value>
__host__ __device__ constexpr int short_fill_warp_bytes(int stage_entries) {
  return stage_entries * static_cast<int>(sizeof(Value) + sizeof(int));
}

/// A row with more than `Ways` entries in A is not short, and the symbolic phase tried all with fewer.
template <class Semiring, int Ways>
__global__ void __launch_bounds__(tuning::short_fill_warps* warp_size)
    fill_short_kernel(window_patterns window, window_values values, window_storage c, int stage_entries,
                      int rows_ahead) {
  using value = typename Semiring::value_type;
  const overlapping_kernel overlap;
  shared_arrays shared{short_fill_warp_bytes<value>(stage_entries)};
  value* staged_values = shared.take<value>(stage_entries);
  int* staged_columns = shared.take<int>(stage_entries);
  const auto* a_values = static_cast<const value*>(values.a);
  const auto* b_values = in_registers(static_cast<const value*>(values.b));

  const int rows = static_cast<int>(window.a.rows);
  const int row = (warp_in_grid() * warp_size) + lane();
  const std::int64_t first_entry = window.a.offsets[min(row, rows)];
  const std::int64_t length = window.a.offsets[min(row + 1, rows)] - first_entry;
  const std::int64_t own_begin = c.offsets[min(row, rows)];
  const std::int64_t nnz = c.offsets[min(row + 1, rows)] - own_begin;
  const int later = row + rows_ahead;
  const std::int64_t later_entry = window.a.offsets[min(later, rows)];
  const int entries = length <= Ways ? static_cast<int>(length) : 0;

  value scales[Ways];
#pragma unroll
  for (int way = 0; way < Ways; ++way)
    scales[way] = way < entries ? read_value<Semiring>(a_values, first_entry + way) : value{};
  value factors[Ways]{};
  const auto fetch = [&](int way, int position) { factors[way] = read_value<Semiring>(b_values, position); };
  named_rows<Ways> named{window, first_entry, entries};
  if (window.is_halved()) named.halve(window, row);
  const bool is_own = length <= Ways && is_short(named.products, nnz);
  row_merge<Ways> merge{window.b, named, is_own, fetch};

  // Filling would wait for DRAM twice before it reads B, so each warp fetches for a later one.
  if (later + rows_ahead < rows) {
    prefetch(window.a.offsets + later + rows_ahead);
    prefetch(c.offsets + later);
    prefetch(static_cast<const int*>(window.a.columns) +
             (window.a.wide_columns ? 2 * later_entry : later_entry));
    if (Semiring::reads_values) prefetch(a_values + later_entry);
  }

  const int own_nnz = is_own ? static_cast<int>(nnz) : 0;
  const int first_place = warp_sum_below(own_nnz);
  const int all_nnz = warp_sum(own_nnz);
  const bool staged = all_nnz <= stage_entries;
  value* out_values = static_cast<value*>(c.values) + own_begin;
  const result_columns out_columns{c, own_begin};

  int place = staged ? first_place : 0;
  for (int column = merge.next_column(); column != merge.finished; column = merge.next_column(), ++place) {
    value sum = Semiring::zero();
#pragma unroll
    for (int way = 0; way < Ways; ++way) {
      if (merge.has(way, column)) sum = Semiring::add(sum, Semiring::multiply(scales[way], factors[way]));
    }
    merge.pass(column, fetch);
    if (staged) {
      staged_values[place] = sum;
      staged_columns[place] = column;
    } else {
      if (c.values != nullptr) out_values[place] = sum;
      if (c.columns != nullptr) out_columns.store(place, column);
    }
  }

  if (!staged) return;
  __syncwarp();
  // The short rows between two others are neighbours in C too.
  unsigned others = lanes_where(own_nnz != nnz);
  for (unsigned rest = lanes_where(own_nnz > 0); rest != 0;) {
    const int first = __ffs(static_cast<int>(rest)) - 1;
    others &= all_lanes << first;
    rest &= ~(others ^ (others - 1));
    const int begin = from_lane(first_place, first);
    const int end = others == 0 ? all_nnz : from_lane(first_place, __ffs(static_cast<int>(others)) - 1);
    const std::int64_t origin = from_lane(own_begin, first) - begin;
    value* run_values = static_cast<value*>(c.values) + origin;
    const result_columns run_columns{c, origin};
    for (int entry = begin + lane(); entry < end; entry += warp_size) {
      if (c.values != nullptr) run_values[entry] = staged_values[entry];
      if (c.columns != nullptr) run_columns.store(entry, staged_columns[entry]);
    }
  }
}

}  // namespace rowmill::spgemm::gpu
