// The kernels of hub_rows.hpp.
#pragma once

#include "spgemm/gpu/hub_batches.hpp"
#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/term_sort.cuh"

namespace rowmill::spgemm::gpu {

/// A batch on the device.
struct hub_arrays {
  hub_batch sizes;
  hub_part* parts;
  int number_bits;
  int column_bits;
  // For each entry of A.
  int* through;  ///< The products up to its last.
  int* ends;     ///< Of its segment.
  int* owners;   ///< Its part.

  std::uint64_t* keys;
  int* ranks;  ///< For each 32 sorted keys, and one more: the entries of C that begin among them or earlier.
  void* spare;

  /// The part and the column.
  [[nodiscard]] __device__ std::uint64_t place_at(int at) const { return keys[at] >> number_bits; }

  [[nodiscard]] __device__ bool is_head(int at) const {
    return at < sizes.products && (at == 0 || place_at(at - 1) != place_at(at));
  }

  /// The entries of C that begin before a sorted key. All lanes call it, with keys of one aligned 32.
  [[nodiscard]] __device__ int rank_of(int at) const {
    const int first = at & -warp_size;
    return ranks[first / warp_size] - __popc(lanes_where(is_head(first + lane())) >> (at - first));
  }
};

__device__ inline segment segment_of(const window_patterns& window, const hub_part& part, int entry) {
  const segment row = whole_row(window.b, window.a.column(part.first_entry + entry));
  const bool is_whole = part.first_column == 0 && part.last_column == window.b.cols - 1;
  return is_whole ? row : trimmed(window.b, {}, row, {part.first_column, part.last_column});
}

__global__ void describe_hubs_kernel(window_patterns window, row_span rows, hub_part* parts) {
  if (thread_in_grid() >= rows.count) return;
  const int row = rows.rows[thread_in_grid()].row;
  const a_entries entries = entries_of(window.a, row);
  const column_range half = row_half{window, row}.all(window.b);
  parts[thread_in_grid()] = {entries.begin, row, static_cast<int>(entries.end - entries.begin), half.first,
                             half.last};
}

/// So many blocks share each part.
__global__ void measure_hubs_kernel(window_patterns window, hub_part* parts, int sharers) {
  hub_part& part = parts[blockIdx.x / sharers];
  const hub_part own{part.first_entry, 0, part.entries, part.first_column, part.last_column};
  int products = 0;
  for (auto entry = static_cast<int>((blockIdx.x % sharers * blockDim.x) + threadIdx.x); entry < own.entries;
       entry += sharers * static_cast<int>(blockDim.x))
    products += segment_of(window, own, entry).length();
  products = warp_sum(products);
  if (lane() == 0 && products > 0) atomicAdd(&part.products, products);
}

__global__ void hub_segments_kernel(window_patterns window, hub_arrays batch) {
  const int entry = thread_in_grid();
  if (entry >= batch.sizes.entries) return;
  const int owner =
      first_where(batch.sizes.parts, [&](int part) { return batch.parts[part].entries_before > entry; }) - 1;
  const segment own = segment_of(window, batch.parts[owner], entry - batch.parts[owner].entries_before);
  batch.through[entry] = own.length();
  batch.ends[entry] = own.end;
  batch.owners[entry] = owner;
}

/// Calls `use(number, entry, position in B)` for the thread's products. A warp takes `hub_warp_products`.
template <class Use>
__device__ __forceinline__ void for_each_hub_product(const hub_arrays& batch, Use use) {
  constexpr int steps = tuning::hub_warp_products / warp_size;
  const int first = warp_in_grid() * tuning::hub_warp_products;
  if (first >= batch.sizes.products) return;
  const int last = min(first + tuning::hub_warp_products, batch.sizes.products) - 1;
  const int end = first_where(
      batch.sizes.entries, [&](int at) { return __ldg(batch.through + at) > (lane() == 0 ? first : last); });
  int entries[steps];
#pragma unroll
  for (int& entry : entries) entry = from_lane(end, 0);
#pragma unroll 1
  for (unsigned length = from_lane(end, 1) - entries[0] + 1; length > 1; length -= length / 2) {
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      if (__ldg(batch.through + entries[step] + (length / 2) - 1) <= first + (step * warp_size) + lane())
        entries[step] += length / 2;
    }
  }
#pragma unroll
  for (int step = 0; step < steps; ++step) {
    const int number = first + (step * warp_size) + lane();
    const int entry = entries[step];
    if (number <= last)
      use(number, entry, __ldg(batch.ends + entry) - (__ldg(batch.through + entry) - number));
  }
}

__global__ void hub_keys_kernel(right_pattern b, hub_arrays batch) {
  for_each_hub_product(batch, [&](int number, int entry, int position) {
    const auto owner = static_cast<std::uint64_t>(__ldg(batch.owners + entry));
    batch.keys[number] =
        (((owner << batch.column_bits) | __ldg(b.columns + position)) << batch.number_bits) | number;
  });
}

/// Counts the heads of each 32 keys. It also copies the keys to their own array, if they were sorted into
/// the other.
__global__ void hub_heads_kernel(hub_arrays batch, std::uint64_t* sorted) {
  const int at = thread_in_grid();
  if ((at & -warp_size) > batch.sizes.products) return;
  std::uint64_t* own = batch.keys;
  batch.keys = sorted;
  const unsigned heads = lanes_where(batch.is_head(at));
  if (own != sorted && at < batch.sizes.products) own[at] = sorted[at];
  if (lane() == 0) batch.ranks[at / warp_size] = __popc(heads);
}

/// A warp for each part.
__global__ void hub_counts_kernel(hub_arrays batch, count_outputs out) {
  if (warp_in_grid() >= batch.sizes.parts) return;
  hub_part& part = batch.parts[warp_in_grid()];
  const int before = batch.rank_of(part.products_before);
  const int nnz = batch.rank_of(part.products_before + part.products) - before;
  if (lane() > 0) return;
  part.nnz_before = out.row_counts[part.row] - before;
  out.row_counts[part.row] += nnz;
  atomicAdd(&out.totals->bins[hub_bin].nnz, static_cast<tally>(nnz));
}

template <class Semiring>
__global__ void hub_terms_kernel(window_values values, hub_arrays batch) {
  using value = typename Semiring::value_type;
  for_each_hub_product(batch, [&](int number, int entry, int position) {
    const hub_part& part = batch.parts[__ldg(batch.owners + entry)];
    static_cast<value*>(batch.spare)[number] =
        Semiring::multiply(read_value<Semiring>(static_cast<const value*>(values.a),
                                                part.first_entry + entry - part.entries_before),
                           read_value<Semiring>(static_cast<const value*>(values.b), position));
  });
}

/// Adds the terms from `first` to before `end`. All lanes fetch them into `staged`, and all get the sum.
template <class Semiring, class Value, class TermAt>
__device__ Value add_fetching_together(int first, int end, TermAt term_at, Value* staged) {
  constexpr int parts = tuning::hub_terms_in_flight;
  Value sum = Semiring::zero();
  Value ahead[parts];
  const auto fetch = [&](int from) {
#pragma unroll
    for (int part = 0; part < parts; ++part)
      ahead[part] = term_at(min(from + (part * warp_size) + lane(), end - 1));
  };
  for (fetch(first); first < end; first += parts * warp_size) {
    __syncwarp();
#pragma unroll
    for (int part = 0; part < parts; ++part) staged[(part * warp_size) + lane()] = ahead[part];
    __syncwarp();
    fetch(first + (parts * warp_size));
#pragma unroll 32
    for (int at = 0; at < min(parts * warp_size, end - first); ++at) sum = Semiring::add(sum, staged[at]);
  }
  return sum;
}

/// The thread at an entry's first term adds all of them, with its warp's help if they are many. Writes
/// whichever of `c.columns` and `c.values` are not null.
template <class Semiring>
__global__ void __launch_bounds__(tuning::hub_add_warps* warp_size)
    hub_add_kernel(hub_arrays batch, window_storage c) {
  using value = typename Semiring::value_type;
  __shared__ value staged[tuning::hub_add_warps][tuning::hub_terms_in_flight * warp_size];
  const int first = thread_in_grid();
  if ((first & -warp_size) >= batch.sizes.products) return;
  const int rank = batch.rank_of(first);
  const bool head = batch.is_head(first);
  std::int64_t position = 0;
  if (head) {
    const hub_part& part = batch.parts[batch.place_at(first) >> batch.column_bits];
    position = c.offsets[part.row] + part.nnz_before + rank;
    const auto column = static_cast<int>(batch.place_at(first) & ((1U << batch.column_bits) - 1));
    if (c.columns != nullptr) result_columns{c, position}.store(0, column);
  }
  if (c.values == nullptr) return;

  const auto term_at = [&](int at) {
    return load_read_only(static_cast<const value*>(batch.spare) +
                          (__ldg(batch.keys + at) & ((1U << batch.number_bits) - 1)));
  };
  const int end =
      first +
      (head ? run_length(first, batch.sizes.products, [&](int at) { return batch.place_at(at); }) : 0);
  const bool helped = end - first >= tuning::min_shared_hub_terms;
  value sum = Semiring::zero();
#pragma unroll 4
  for (int at = helped ? end : first; at < end; ++at) sum = Semiring::add(sum, term_at(at));
  for (unsigned waiting = lanes_where(helped); waiting != 0; waiting &= waiting - 1) {
    const int owner = __ffs(static_cast<int>(waiting)) - 1;
    const value total = add_fetching_together<Semiring>(from_lane(first, owner), from_lane(end, owner),
                                                        term_at, staged[warp_in_block()]);
    if (lane() == owner) sum = total;
  }
  if (head) static_cast<value*>(c.values)[position] = sum;
}

}  // namespace rowmill::spgemm::gpu
