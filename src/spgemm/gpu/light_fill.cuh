// Expand-sort-compress in a few lanes, for *light* rows: a whole warp would mostly wait for such a row's
// chain of loads, so it takes several rows at once.
#pragma once

#include "spgemm/gpu/ordered_add.cuh"
#include "spgemm/gpu/product_batch.cuh"
#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/warp_sort.cuh"

namespace rowmill::spgemm::gpu {

template <class Value, int Lanes>
struct alignas(16) light_storage {
  static constexpr int capacity = Lanes * batch_items;

  union {
    int batch[2 * capacity];
    Value terms[capacity];
  };
  std::uint8_t numbers[capacity];   ///< Of the terms, by column.
  std::uint8_t ends[capacity + 1];  ///< Of each entry's, after a 0.
  int columns[capacity];
};

/// A row has at most `Lanes * batch_items` products, and as many entries in A.
template <class Semiring, int Lanes>
__global__ void __launch_bounds__(tuning::small_team_threads)
    fill_light_kernel(const __grid_constant__ window_patterns window, window_values values, row_span rows,
                      window_storage c) {
  using value = typename Semiring::value_type;
  using storage = light_storage<value, Lanes>;
  constexpr unsigned capacity = storage::capacity;
  __shared__ storage all[tuning::small_team_threads / Lanes];
  const overlapping_kernel overlap;
  subwarp_team<Lanes> members;
  storage& shared = all[members.in_block()];
  const int slot = thread_in_grid() / Lanes;
  const int row = rows.rows[min(slot, rows.count - 1)].row;
  a_entries entries = entries_of(window.a, row);
  if (slot >= rows.count) entries.end = entries.begin;
  const std::int64_t position = c.offsets[row];

  product_batch batch{members, shared.batch};
  batch.gather(window, {}, entries, row_half{window, row}.all(window.b), !window.is_halved(),
               [](int /*entry*/) {});
  const operand_reader<Semiring> reader{window, values};
  unsigned keys[batch_items]{};
  value scales[batch_items]{};
  value factors[batch_items]{};
  batch.for_each(batch.steps(), [&](int step, int entry, int at) {
    keys[step] = reader.b_column(at);
    factors[step] = reader.b_value(at);
    if (batch.count() > 0)
      scales[step] = read_value<Semiring>(static_cast<const value*>(values.a), entries.begin + entry);
  });
  __syncwarp();
#pragma unroll
  for (int step = 0; step < batch_items; ++step) {
    const int number = batch.number(step);
    keys[step] = number < batch.count() ? (keys[step] * capacity) + number : UINT_MAX;
    shared.terms[number] = Semiring::multiply(scales[step], factors[step]);
  }
  sort_runs<capacity>(keys);

  // The lane now has neighbouring keys.
  const int first = members.member() * batch_items;
  const unsigned next_lanes = __shfl_down_sync(all_lanes, keys[0], 1);
  unsigned last_terms = 0;
#pragma unroll
  for (int at = 0; at < batch_items; ++at) {
    const unsigned next = at + 1 < batch_items ? keys[(at + 1) % batch_items] : next_lanes;
    const int left = batch.count() - first - at;
    last_terms |= left == 1 || (left > 1 && (next ^ keys[at]) >= capacity) ? 1U << at : 0;
    shared.numbers[first + at] = keys[at] % capacity;
  }
  auto [entry, nnz] = members.scan(__popc(last_terms));
  if (first == 0) shared.ends[0] = 0;
#pragma unroll
  for (int at = 0; at < batch_items; ++at) {
    if ((last_terms >> at & 1U) == 0) continue;
    shared.columns[entry] = static_cast<int>(keys[at] / capacity);
    shared.ends[++entry] = first + at + 1;
  }
  __syncwarp();

  const result_columns out_columns{c, position};
#pragma unroll 1
  for (entry = members.member(); entry < nnz; entry += Lanes) {
    if (c.columns != nullptr) out_columns.store(entry, shared.columns[entry]);
    if (c.values == nullptr) continue;
    value sum = Semiring::zero();
#pragma unroll 1
    for (int at = shared.ends[entry], end = shared.ends[entry + 1]; at < end; ++at)
      sum = Semiring::add(sum, shared.terms[shared.numbers[at]]);
    static_cast<value*>(c.values)[position + entry] = sum;
  }
}

}  // namespace rowmill::spgemm::gpu
