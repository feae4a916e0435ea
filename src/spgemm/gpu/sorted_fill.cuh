// Expand-sort-compress (Bell, Dalton and Olson). A block forms a batch of terms, sorts them by column and
// then by number, and adds each column's in that order, which is A's. The cost does not depend on the row's
// span, nor on how long its segments are. A row with more terms than a block holds is *split* by ranges of
// columns, each of which searches all segments.
#pragma once

#include "spgemm/gpu/ordered_add.cuh"
#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/row_piece.cuh"
#include "spgemm/gpu/term_sort.cuh"

namespace rowmill::spgemm::gpu {

/// All threads of the block call every function.
template <class Semiring>
class sorted_terms {
  using value = typename Semiring::value_type;

 public:
  __device__ sorted_terms(const window_patterns& window, window_values values, block_team& members)
      : reader_{window, values},
        a_values_{static_cast<const value*>(values.a)},
        team_{members},
        keys_{shared_arrays{0}.take<term_key>(0)},
        terms_{reinterpret_cast<value*>(keys_ + (block_team::size() * batch_items))},
        batch{members, reinterpret_cast<int*>(keys_)} {}

  /// For a batch that begins at this entry of A to call. The scales wait where the terms will be.
  [[nodiscard]] __device__ auto scale_noter(std::int64_t first_entry) const {
    return [this, first_entry](int entry) {
      terms_[entry] = read_value<Semiring>(a_values_, first_entry + entry);
    };
  }

  /// Forms and sorts the terms of the batch.
  __device__ __forceinline__ void sort() {
    const int steps = batch.steps();
    int columns[batch_items]{};
    value formed[batch_items]{};
    int entries[batch_items]{};
    batch.for_each(steps, [&](int step, int entry, int position) {
      columns[step] = reader_.b_column(position);
      formed[step] = reader_.b_value(position);
      entries[step] = entry;
    });
    __syncwarp();  // Keeps the compiler from waiting for one load before it has started the others.
#pragma unroll
    for (int step = 0; step < batch_items; ++step) {
      if (batch.number(step) < batch.count())
        formed[step] = Semiring::multiply(terms_[entries[step]], formed[step]);
    }
    term_sort sorting{team_, batch, steps, keys_, reinterpret_cast<int*>(terms_ + batch.capacity()), columns};
#pragma unroll
    for (int step = 0; step < batch_items; ++step) terms_[batch.number(step)] = formed[step];
    sorting.run();
  }

  /// Writes the sums and their columns from a position of C on, and returns how many they are.
  __device__ __forceinline__ int compress(const window_storage& c, std::int64_t position) {
    const int steps = min(batch.steps(), batch_items);
    const int first = batch.number(0);
    unsigned own_heads = 0;
    int heads = 0;
#pragma unroll 2
    for (int step = 0; step < steps; ++step) {
      const bool head = is_head(first + (step * warp_size));
      own_heads |= (head ? 1U : 0U) << step;
      heads += __popc(lanes_where(head));
    }
    const team_sums before = team_.scan_warps(heads);
    value* out_values = static_cast<value*>(c.values) + position;
    const result_columns out_columns{c, position};
#pragma unroll 1
    for (int step = 0, written = before.below; step < steps; ++step) {
      const bool head = (own_heads >> step & 1U) != 0;
      const unsigned others = lanes_where(head);
      const int entry = written + __popc(others & lanes_below());
      written += __popc(others);
      const int at = first + (step * warp_size);
      if (head && c.columns != nullptr) out_columns.store(entry, keys_[at].column);
      if (head && c.values != nullptr) out_values[entry] = sum_from(at);
    }
    return before.total;
  }

 private:
  [[nodiscard]] __device__ bool is_head(int at) const {
    return at < batch.count() && (at == 0 || keys_[at - 1].column != keys_[at].column);
  }

  [[nodiscard]] __device__ __forceinline__ value sum_from(int first) const {
    value sum = Semiring::zero();
    // Most runs are short, and are not worth measuring.
    const int column = keys_[first].column;
    const int count = batch.count();
    int at = first;
#pragma unroll 1
    for (; at < min(first + tuning::max_unmeasured_run, count); ++at) {
      const term_key key = load_whole(keys_ + at);
      if (key.column != column) return sum;
      sum = Semiring::add(sum, terms_[key.number]);
    }
    const int end = at - 1 + run_length(at - 1, count, [&](int other) { return keys_[other].column; });
#pragma unroll 4
    for (; at < end; ++at) sum = Semiring::add(sum, terms_[keys_[at].number]);
    return sum;
  }

  operand_reader<Semiring> reader_;
  const value* a_values_;
  block_team& team_;
  term_key* keys_;
  value* terms_;

 public:
  product_batch<block_team> batch;
};

/// A block for each task, which is a piece of a split row or all of a sorted one. Writes whichever of
/// `c.columns` and `c.values` are not null.
template <class Semiring>
__global__ void __launch_bounds__(tuning::max_sorted_products / batch_items, 2)
    fill_sorted_kernel(const __grid_constant__ window_patterns window, window_values values,
                       long_row_scratch scratch, const __grid_constant__ task_group group, window_storage c) {
  __shared__ block_team::storage storage;
  const overlapping_kernel overlap;
  block_team members{storage};
  sorted_terms<Semiring> terms{window, values, members};
  const int number = group.first_task + static_cast<int>(blockIdx.x);
  const row_piece piece{window, scratch, group, number, members};
  const a_entries entries = entries_of(window.a, piece.row);
  std::int64_t position = c.offsets[piece.row];
  if (group.pieces > 1) position += piece.entries_before(scratch, group, number);
  for_each_range(window, scratch.index, entries, piece.columns(), piece.is_whole_row(window, piece.columns()),
                 members, terms.batch, terms.scale_noter(entries.begin), [&] {
                   terms.sort();
                   position += terms.compress(c, position);
                 });
}

}  // namespace rowmill::spgemm::gpu
