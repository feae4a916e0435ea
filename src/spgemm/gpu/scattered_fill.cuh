// Expand-sort-compress in a warp, for *scattered* rows: those with few flops and a low compression ratio. The
// warp forms every term, sorts (column, term number) keys, and adds equal columns' terms in the order of
// their numbers, which is A's.
#pragma once

#include "spgemm/gpu/ordered_add.cuh"
#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/row_half.cuh"
#include "spgemm/gpu/warp_sort.cuh"

namespace rowmill::spgemm::gpu {

template <class Value>
__host__ __device__ constexpr int scattered_warp_bytes(int max_products) {
  return static_cast<int>(((max_products + warp_size) * (sizeof(Value) + sizeof(unsigned))) +
                          (warp_size * sizeof(walk_source<Value>)));
}

/// A row has at most 2^`number_bits` products.
template <class Semiring>
__global__ void __launch_bounds__(tuning::small_team_threads)
    fill_scattered_kernel(window_patterns window, window_values values, row_span rows, int number_bits,
                          window_storage c) {
  using value = typename Semiring::value_type;
  const overlapping_kernel overlap;
  if (warp_in_grid() >= rows.count) return;
  const int max_products = 1 << number_bits;
  shared_arrays shared{scattered_warp_bytes<value>(max_products)};
  auto* terms = shared.take<value>(max_products + warp_size);
  auto* keys = shared.take<unsigned>(max_products + warp_size);
  auto* sources = shared.take<walk_source<value>>(warp_size);

  const int row = rows.rows[warp_in_grid()].row;
  const std::int64_t position = c.offsets[row];
  const operand_reader<Semiring> reader{window, values};
  int products = 0;
  int min_column = INT_MAX;
  for (a_entries entries = entries_of(window.a, row); entries.begin < entries.end;
       entries.begin += warp_size) {
    const product_walk<value> walk{sources, kept_segment(window, row, whole_segments(window, entries)),
                                   reader.scale_of(entries)};
    walk.for_each(reader, [&](const auto& step, const placed_value<value>& found) {
      min_column = min(min_column, found.place);
      keys[products + step.number] = found.place;
      terms[products + step.number] = Semiring::multiply(step.scale, found.value);
    });
    products += walk.total();
  }
  min_column = warp_min(min_column);
  __syncwarp();

  warp_sort<tuning::max_filtered_products>(
      products, [&](int number) { return ((keys[number] - min_column) << number_bits) | number; }, keys);

  value* out_values = static_cast<value*>(c.values) + position;
  const result_columns out_columns{c, position};
  const auto column_of = [&](int rank) { return keys[rank] >> number_bits; };
  const auto term_of = [&](int rank) { return terms[keys[rank] & (max_products - 1)]; };
  int written = 0;
  for (int first = 0; first < products; first += warp_size) {
    int rank = first + lane();
    const bool head = rank < products && (rank == 0 || column_of(rank - 1) != column_of(rank));
    const unsigned heads = lanes_where(head);
    if (head) {
      const unsigned column = column_of(rank);
      value sum = Semiring::add(Semiring::zero(), term_of(rank));
      while (++rank < products && column_of(rank) == column) sum = Semiring::add(sum, term_of(rank));
      const int entry = written + __popc(heads & lanes_below());
      if (c.values != nullptr) out_values[entry] = sum;
      if (c.columns != nullptr) out_columns.store(entry, min_column + static_cast<int>(column));
    }
    written += __popc(heads);
  }
}

}  // namespace rowmill::spgemm::gpu
