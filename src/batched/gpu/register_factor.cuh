// The factorisation of line_factor.hpp for blocks of 2 to 8, in the lanes' registers; through shared
// memory it would wait for that, and not for the device's. Each lane holds one column of S and one of U.
// Gauss-Jordan elimination turns them into columns of S⁻¹ and W in place, with one shuffle for each
// multiplier. Rows rotate through the registers, so the pivot's is always the first, and one short loop
// serves any size.
#pragma once

#include <array>
#include <cstdint>

#include "batched/gpu/lines.cuh"

namespace rowmill::batched::gpu {

/// One row's elements in a lane's columns.
template <class Scalar>
struct row_part {
  Scalar pivot_block;
  Scalar upper;
};

template <class Scalar, int Capacity>
using column_pair = std::array<row_part<Scalar>, Capacity>;

template <class Walker, class T>
__device__ T from_member(const Walker& walker, const T& value, int member) {
  return detail::value_of_lane(walker.mask, value, (walker.place * walker.size) + member);
}

/// Takes the largest of the first `candidates` rows in the column of lane k, and puts the first row in its
/// place. Returns where that is.
template <class Scalar, int Capacity, class Walker>
__device__ int take_pivot_row(const Walker& walker, column_pair<Scalar, Capacity>& rows, int k,
                              int candidates, row_part<Scalar>& taken) {
  int best = 0;
  auto largest = detail::magnitude(rows[0].pivot_block);
#pragma unroll
  for (int row = 1; row < Capacity; ++row) {
    const auto size = detail::magnitude(rows[row].pivot_block);
    const bool beats = (row < candidates) & (size > largest);
    best = beats ? row : best;
    largest = beats ? size : largest;
  }
  best = from_member(walker, best, k);
  taken = rows[0];
#pragma unroll
  for (int row = 1; row < Capacity; ++row) {
    const auto exchange = [moves = row == best](auto& held, auto& into, const auto& first) {
      into = detail::choose(moves, held, into);
      held = detail::choose(moves, first, held);
    };
    exchange(rows[row].pivot_block, taken.pivot_block, rows[0].pivot_block);
    exchange(rows[row].upper, taken.upper, rows[0].upper);
  }
  return best;
}

/// Leaves the results in the last `size` rows. Returns the column of the inverse that this lane holds.
template <class Scalar, int Capacity, class Walker>
__device__ int invert(const Walker& walker, column_pair<Scalar, Capacity>& rows) {
  using namespace detail;
  int column = walker.rank;
#pragma unroll 1
  for (int k = 0; k < walker.size; ++k) {
    row_part<Scalar> pivot;
    const int other = k + take_pivot_row<Scalar, Capacity>(walker, rows, k, walker.size - k, pivot);
    const bool is_own = walker.rank == k;
    column = from_member(walker, column, is_own ? other : walker.rank == other ? k : walker.rank);

    // Column k is used up, so that of the identity takes its place.
    const Scalar inverse = reciprocal(from_member(walker, pivot.pivot_block, k));
    pivot.pivot_block = choose(is_own, inverse, product_of(pivot.pivot_block, inverse));
    pivot.upper = product_of(pivot.upper, inverse);
#pragma unroll
    for (int row = 1; row < Capacity; ++row) {
      const row_part<Scalar> old = rows[row];
      const Scalar factor = negated(from_member(walker, old.pivot_block, k));
      rows[row - 1] = {multiply_add(factor, pivot.pivot_block, choose(is_own, Scalar{}, old.pivot_block)),
                       multiply_add(factor, pivot.upper, old.upper)};
    }
    rows[Capacity - 1] = pivot;
  }
  return column;
}

/// Lanes load and compute columns, but watch and store rows: three blocks turn in shared memory, where L is
/// also shared out. The watch's vectors follow them.
ROWMILL_FUNCTION constexpr int turning_columns(int size) { return (3 * (size | 1)) + watch_vectors; }

template <int Capacity, class Walker, class Scalar>
__device__ void factor_in_registers(const Walker& walker, const factor_task<Scalar>& task, std::int64_t pack,
                                    Scalar* work) {
  using namespace detail;
  const line_layout& layout = task.layout;
  const auto size = walker.size;
  const int own = walker.rank;
  const int pitch = size | 1;
  const auto turning = [&](int block) {
    return matrix_at(work + (((block * walker.span) + (walker.place * size)) * pitch), size, size, pitch,
                     fixed<1>{});
  };
  const auto lower_or_inverse = turning(0);
  const auto upper = turning(1);
  const auto magnitudes = turning(2);  // |B| + |U|, and then |S|.
  const auto magnitude_at = [&](int row, int column) { return real_part(magnitudes(row, column)); };
  block_watch watch{walker, matrix_at(work + (3 * walker.span * pitch) + (walker.place * size), size,
                                      fixed<watch_vectors>{}, fixed<1>{}, walker.span)};
  const auto for_rows = [&](const auto& body) {
#pragma unroll
    for (int row = 0; row < Capacity; ++row) {
      if (row < size) body(row);
    }
  };

  const pack_steps steps = layout.steps_of(pack);
  row_entries next = layout.entries_at(steps, 0, walker.place);
  for (std::int64_t step = 0; step < steps.count; ++step) {
    const bool is_last = step + 1 == steps.count;
    const row_entries entries = next;
    if (!is_last) next = layout.entries_at(steps, step + 1, walker.place);
    const auto keep = [&](factor_part part, const auto& block) {
      const auto kept = stored_block(walker, layout, static_cast<Scalar*>(task.factors), part, steps, step);
      for_rows([&](int column) { kept(own, column) = block(own, column); });
    };

    column_pair<Scalar, Capacity> rows;
    const auto given_lower = walker.read(task.lower, {entries.lower});
    const auto given_diagonal = walker.read(task.diagonal, {entries.diagonal});
    const auto given_upper = walker.read(task.upper, {entries.upper});
    const bool is_padding = entries.diagonal == absent && layout.row_at(steps, step, walker.place) == absent;
    std::array<Scalar, Capacity> lower;
#pragma unroll
    for (int row = 0; row < Capacity; ++row) {
      rows[row].pivot_block = row < size ? given_diagonal(row, own) : Scalar{};
      rows[row].upper = row < size ? given_upper(row, own) : Scalar{};
      lower[row] = row < size ? given_lower(row, own) : Scalar{};
    }
    for_rows([&](int row) {
      lower_or_inverse(row, own) = lower[row];
      if (is_padding && row == own) rows[row].pivot_block = from_real<Scalar>(1);
      magnitudes(row, own) = from_real<Scalar>(magnitude(rows[row].pivot_block) + magnitude(rows[row].upper));
    });
    walker.barrier();

    if (step > 0) keep(factor_part::lower, lower_or_inverse);
    watch.weigh(step, magnitude_at, lower_or_inverse, upper);
    if (step > 0) {
#pragma unroll 1
      for (int k = 0; k < size; ++k) {
        const Scalar previous = negated(upper(k, own));
        for_rows([&](int row) {
          rows[row].pivot_block = multiply_add(lower_or_inverse(row, k), previous, rows[row].pivot_block);
        });
      }
    }
    walker.barrier();
    for_rows([&](int row) {
      const auto scale = watch.scale(row);
      magnitudes(row, own) = from_real<Scalar>(magnitude(rows[row].pivot_block));
      rows[row] = {times_real(rows[row].pivot_block, scale), times_real(rows[row].upper, scale)};
    });

    const int column = invert<Scalar, Capacity>(walker, rows);
    const auto scale = watch.scale(column);
#pragma unroll
    for (int held = 0; held < Capacity; ++held) {
      const int row = held - (Capacity - size);
      if (row < 0) continue;
      lower_or_inverse(row, column) = times_real(rows[held].pivot_block, scale);
      upper(row, own) = rows[held].upper;
    }
    walker.barrier();
    keep(factor_part::inverse, lower_or_inverse);
    if (!is_last) keep(factor_part::upper, upper);
    watch.check_condition(lower_or_inverse, upper);
    walker.barrier();
    watch.check_growth(magnitude_at);
    walker.barrier();
  }
  task.note_doubts(walker, pack, watch.is_sound());
}

template <class Scalar, int Capacity, class Size>
__global__ void __launch_bounds__(max_line_warps* warp_size)
    factor_small_packs(const factor_task<Scalar> task, const warp_room room) {
  const lane_walker<Scalar, Size> walker{task.layout};
  for_each_task<true>(walker, task.layout.packs(), room, [&](std::int64_t pack, Scalar* work) {
    factor_in_registers<Capacity>(walker, task, pack, work);
  });
}

/// For a size from 2 to `largest_fixed_size`. Doubles have a kernel for each; other types have two.
template <class Scalar, int Size = 2>
factor_kernel<Scalar> small_pack_kernel(int size) {
  const int values = size * turning_columns(size);
  if constexpr (!std::is_same_v<Scalar, double>) {
    constexpr int half = largest_fixed_size / 2;
    return {size <= half ? &factor_small_packs<Scalar, half, int>
                         : &factor_small_packs<Scalar, largest_fixed_size, int>,
            values};
  } else {
    if constexpr (Size < largest_fixed_size) {
      if (size != Size) return small_pack_kernel<Scalar, Size + 1>(size);
    }
    return {&factor_small_packs<Scalar, Size, detail::fixed<Size>>, values};
  }
}

}  // namespace rowmill::batched::gpu
