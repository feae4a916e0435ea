// The numeric phase for rows with one entry in A, each of which is a multiple of a row of B.
#pragma once

#include "spgemm/gpu/ordered_add.cuh"
#include "spgemm/gpu/result_columns.cuh"
#include "spgemm/gpu/row_half.cuh"

namespace rowmill::spgemm::gpu {

/// A warp for each task. Writes whichever of `c.columns` and `c.values` are not null.
template <class Semiring>
__global__ void fill_copied_kernel(window_patterns window, window_values values, const listed_row* list,
                                   const __grid_constant__ task_list work, window_storage c) {
  using value = typename Semiring::value_type;
  constexpr int batch = tuning::steps_in_flight;
  const overlapping_kernel overlap;
  if (warp_in_grid() >= work.tasks) return;
  const task_group& group = work.group_of(warp_in_grid());
  const task own = group.at(warp_in_grid());
  const int row = list[own.listed].row;
  const std::int64_t entry = window.a.offsets[row];
  const segment source = kept_segment(window, row, whole_row(window.b, window.a.column(entry)));
  const value scale = read_value<Semiring>(static_cast<const value*>(values.a), entry);
  const operand_reader<Semiring> reader{window, values};
  value* out_values = static_cast<value*>(c.values) + c.offsets[row];
  const result_columns out_columns{c, c.offsets[row]};
  const int end = group.piece_begin(own.piece + 1, source.length());
  for (int first = group.piece_begin(own.piece, source.length()); first < end; first += batch * warp_size) {
    placed_value<value> found[batch];
#pragma unroll
    for (int step = 0; step < batch; ++step) {
      const int position = source.begin + min(first + (step * warp_size) + lane(), end - 1);
      found[step] = {reader.b_column(position), reader.b_value(position)};
    }
#pragma unroll
    for (int step = 0; step < batch; ++step) {
      const int slot = first + (step * warp_size) + lane();
      if (slot < end && c.columns != nullptr) out_columns.store(slot, found[step].place);
      if (slot < end && c.values != nullptr)
        out_values[slot] = Semiring::add(Semiring::zero(), Semiring::multiply(scale, found[step].value));
    }
  }
}

}  // namespace rowmill::spgemm::gpu
