// The factorisation of line_factor.hpp for blocks of 9 to 32, which the identity pads to a kernel's capacity.
// Each lane holds one row of S in registers, and Gauss-Jordan elimination inverts it in place. Rows never
// move: the lane with the largest element is the pivot's, and hands its row to the others through shared
// memory. Columns rotate through the registers, so the pivot's is always the first, and the loop stays short.
#pragma once

#include <array>
#include <cstdint>

#include "batched/gpu/lines.cuh"

namespace rowmill::batched::gpu {

/// The widest load from shared memory that divides a row.
template <class Scalar, int Capacity>
inline constexpr int packet_bytes = Capacity * sizeof(Scalar) % 16 == 0 ? 16 : 8;

template <class Scalar, int Capacity>
struct alignas(packet_bytes<Scalar, Capacity>) packet {
  static constexpr int size = packet_bytes<Scalar, Capacity> / sizeof(Scalar);
  std::array<Scalar, size> values;
};

/// A line's part of shared memory: a block whose rows are whole packets, one with an odd pitch, and the
/// watch's vectors. Either pitch spreads a column over the banks.
template <class Scalar, int Capacity>
struct row_room {
  static constexpr int packed_pitch = Capacity + packet<Scalar, Capacity>::size;
  static constexpr int odd_pitch = Capacity + 1;

  static constexpr int values = Capacity * (packed_pitch + odd_pitch + watch_vectors);
  static_assert(Capacity % packet<Scalar, Capacity>::size == 0 &&
                values % packet<Scalar, Capacity>::size == 0);
};

/// Unrolls loops along a row, so that they may index registers.
template <class Scalar, int Capacity>
struct row_walker : lane_walker<Scalar, detail::fixed<Capacity>> {
  using lane_walker<Scalar, detail::fixed<Capacity>>::lane_walker;

  template <class Body>
  __device__ void for_each(int /*size*/, const Body& body) const {
    body(this->rank);
  }

  template <class Body>
  __device__ void along_row(const Body& body) const {
#pragma unroll
    for (int column = 0; column < Capacity; ++column) body(column);
  }

  /// The largest key among the line's lanes.
  [[nodiscard]] __device__ unsigned largest(unsigned key) const {
    unsigned found = 0;
#if __CUDA_ARCH__ >= 800
    for (int line = 0; line < lines_in_warp(this->size); ++line) {
      const unsigned best = __reduce_max_sync(this->mask, line == this->place ? key : 0);
      if (line == this->place) found = best;
    }
#else
    for (int member = 0; member < this->size; ++member)
      found = max(found, __shfl_sync(this->mask, key, (this->place * this->size) + member));
#endif
    return found;
  }
};

/// The leading 32 bits of a magnitude, which rise with it.
__device__ inline unsigned leading_bits(float size) { return __float_as_uint(size); }
__device__ inline unsigned leading_bits(double size) { return __double2hiint(size); }

template <class Real>
__device__ Real from_leading_bits(unsigned bits) {
  if constexpr (std::is_same_v<Real, float>) {
    return __uint_as_float(bits);
  } else {
    return __hiloint2double(static_cast<int>(bits), 0);
  }
}

/// Calls `body(column, value)` along a row of packets.
template <int Capacity, class Scalar, class Body>
__device__ void read_packets(const Scalar* row, const Body& body) {
#pragma unroll
  for (int first = 0; first < Capacity; first += packet<Scalar, Capacity>::size) {
    const packet<Scalar, Capacity> loaded = *reinterpret_cast<const packet<Scalar, Capacity>*>(row + first);
#pragma unroll
    for (int at = 0; at < packet<Scalar, Capacity>::size; ++at) body(first + at, loaded.values[at]);
  }
}

template <class Scalar, std::size_t Capacity>
__device__ void write_packets(Scalar* row, const std::array<Scalar, Capacity>& values) {
#pragma unroll
  for (int first = 0; first < int{Capacity}; first += packet<Scalar, Capacity>::size) {
    packet<Scalar, Capacity> stored;
#pragma unroll
    for (int at = 0; at < packet<Scalar, Capacity>::size; ++at) stored.values[at] = values[first + at];
    *reinterpret_cast<packet<Scalar, Capacity>*>(row + first) = stored;
  }
}

/// Writes the inverse of S, given each lane's row of it times `scale(row)`. A pivot's row is divided by the
/// pivot only at the end. Step k's column of the identity is that of the pivot's lane, which `order` notes.
template <class Walker, class Scalar, std::size_t Capacity, class Scale, class Matrix>
__device__ void invert_rows(const Walker& walker, std::array<Scalar, Capacity>& row, const Scale& scale,
                            const Matrix& inverse) {
  using namespace detail;
  constexpr int capacity = Capacity;
  constexpr unsigned lane_bits = warp_size - 1;
  constexpr unsigned is_candidate = 1U << 31;
  int own_step = -1;
  Scalar own_inverse{};
  int order = 0;  // Lane k has that of step k.
#pragma unroll 1
  for (int k = 0; k < capacity; ++k) {
    const Scalar first = row[0];
    const unsigned key = is_candidate | (leading_bits(magnitude(first)) & ~lane_bits) | walker.rank;
    const auto chosen = static_cast<int>(walker.largest(own_step < 0 ? key : 0) & lane_bits);
    const bool is_own = chosen == walker.rank;
    if (k == walker.rank) order = chosen;
    // Two places take turns, so that one barrier a step will do. The inverse is not written yet.
    Scalar* const pivot_row = inverse.data + (k % 2 * capacity);
    if (is_own) write_packets(pivot_row, row);
    walker.barrier();
    const Scalar inverse_pivot = reciprocal(pivot_row[0]);
    if (is_own) {
      own_step = k;
      own_inverse = inverse_pivot;
    }
    const Scalar factor = choose(is_own, Scalar{}, negated(product_of(first, inverse_pivot)));
    read_packets<capacity>(pivot_row, [&](int column, const Scalar& value) {
      if (column > 0) row[column - 1] = multiply_add(factor, value, row[column]);
    });
    row[capacity - 1] = choose(is_own, from_real<Scalar>(1), factor);
  }
  walker.barrier();
#pragma unroll
  for (int k = 0; k < capacity; ++k) {
    const int column = __shfl_sync(walker.mask, order, (walker.place * capacity) + k);
    inverse(own_step, column) = times_real(product_of(row[k], own_inverse), scale(column));
  }
  walker.barrier();
}

template <int Capacity, class Walker, class Scalar>
__device__ void factor_by_rows(const Walker& walker, const factor_task<Scalar>& task, std::int64_t pack,
                               Scalar* work) {
  using namespace detail;
  using real = real_of<Scalar>;
  using room = row_room<Scalar, Capacity>;
  const line_layout& layout = task.layout;
  constexpr fixed<Capacity> size;
  const int own = walker.rank;
  const struct {
    int size;
    int span;
    int place;
  } unpadded{static_cast<int>(layout.block_size), static_cast<int>(layout.width * layout.block_size),
             walker.place};
  const bool has_row = own < unpadded.size;
  work += walker.place * room::values;
  const auto upper = matrix_at(work, size, size, fixed<room::packed_pitch>{}, fixed<1>{});  // U, and then W.
  // B, then L, then the inverse. It must start on a packet, for the pivots' rows.
  const auto left =
      matrix_at(work + (size * room::packed_pitch), size, size, fixed<room::odd_pitch>{}, fixed<1>{});
  block_watch watch{walker, matrix_at(left.data + (size * room::odd_pitch), size, fixed<watch_vectors>{},
                                      fixed<1>{}, size)};

  // Lanes lie along the caller's smaller stride.
  const auto stage = [&](const typed_batch<const Scalar>& batch, std::int64_t entry, const auto& into) {
    const bool by_rows = llabs(batch.column_stride) <= llabs(batch.row_stride);
    const std::int64_t stride = by_rows ? batch.row_stride : batch.column_stride;
    const Scalar* const from = &batch[entry](by_rows ? 0 : own, by_rows ? own : 0);
    std::array<Scalar, Capacity> values{};
    const int count = entry != absent && has_row ? unpadded.size : 0;
    walker.along_row([&](int at) {
      if (at < count) values[at] = from[at * stride];
    });
    walker.barrier();
    Scalar* const to = &into(by_rows ? 0 : own, by_rows ? own : 0);
    const int pitch = by_rows ? int{into.row_stride} : 1;
    walker.along_row([&](int at) { to[at * pitch] = values[at]; });
    walker.barrier();
  };
  const auto prefetch = [&](const typed_batch<const Scalar>& batch, std::int64_t entry) {
    if (entry == absent || !has_row) return;
#pragma unroll 1
    for (int at = 0; at < unpadded.size; at += prefetched_bytes / sizeof(Scalar))
      asm volatile("prefetch.global.L2 [%0];" ::"l"(&batch[entry](own, at)));
  };

  const pack_steps steps = layout.steps_of(pack);
  row_entries next = layout.entries_at(steps, 0, walker.place);
  for (std::int64_t step = 0; step < steps.count; ++step) {
    const bool is_last = step + 1 == steps.count;
    const row_entries entries = next;
    if (!is_last) next = layout.entries_at(steps, step + 1, walker.place);
    const auto stored = [&](factor_part part) {
      return stored_block(unpadded, layout, static_cast<Scalar*>(task.factors), part, steps, step);
    };
    std::array<Scalar, Capacity> row{};
    // Adds ±(this lane's row of `left`)·`upper` to `row`, and keeps the former among the factors.
    const auto add_product = [&](factor_part part, bool subtracts) {
      Scalar* kept = &stored(part)(own, 0);
#pragma unroll 2
      for (int k = 0; k < unpadded.size; ++k, kept += unpadded.span) {
        const Scalar element = left(own, k);
        if (has_row) *kept = element;
        const Scalar factor = subtracts ? negated(element) : element;
        read_packets<Capacity>(&upper(k, 0), [&](int column, const Scalar& value) {
          row[column] = multiply_add(factor, value, row[column]);
        });
      }
    };

    prefetch(task.lower, entries.lower);
    stage(task.diagonal, entries.diagonal, left);
    if (!has_row || (entries.diagonal == absent && layout.row_at(steps, step, walker.place) == absent))
      left(own, own) = from_real<Scalar>(1);
    real given_sum = 0;
    walker.along_row([&](int column) {
      row[column] = left(own, column);
      given_sum += magnitude(row[column]);
    });
    if (step > 0) stage(task.lower, entries.lower, left);
    prefetch(task.upper, entries.upper);
    if (step > 0) add_product(factor_part::lower, true);
    const auto carried = watch.carry(step, own, left, upper);

    stage(task.upper, entries.upper, upper);
    read_packets<Capacity>(&upper(own, 0),
                           [&](int /*column*/, const Scalar& value) { given_sum += magnitude(value); });
    watch.weigh_row(step, own, given_sum, carried);
    std::array<unsigned, Capacity> magnitudes;  // |S|, to six digits.
    walker.along_row([&, scale = watch.scale(own)](int column) {
      magnitudes[column] = leading_bits(magnitude(row[column]));
      row[column] = times_real(row[column], scale);
    });
    invert_rows(walker, row, [&](int column) { return watch.scale(column); }, left);

    if (!is_last) prefetch(task.diagonal, next.diagonal);
    row = {};
    add_product(factor_part::inverse, false);
    walker.barrier();
    write_packets(&upper(own, 0), row);
    const int kept_columns = has_row && !is_last ? unpadded.size : 0;
    walker.along_row([&, kept = stored(factor_part::upper)](int at) {
      if (at < kept_columns) kept(own, at) = row[at];
    });
    watch.check_condition(left, [&](int /*own*/, int column) { return row[column]; });
    walker.barrier();
    watch.check_growth([&](int /*own*/, int column) { return from_leading_bits<real>(magnitudes[column]); });
  }
  task.note_doubts(walker, pack, watch.is_sound());
}

template <class Scalar, int Capacity>
__global__ void __launch_bounds__(max_line_warps* warp_size, min_row_factor_blocks(Capacity * sizeof(Scalar)))
    factor_row_packs(const factor_task<Scalar> task, const warp_room room) {
  const row_walker<Scalar, Capacity> walker{task.layout};
  for_each_task<true>(walker, task.layout.packs(), room, [&](std::int64_t pack, Scalar* work) {
    factor_by_rows<Capacity>(walker, task, pack, work);
  });
}

/// The kernel of the least capacity that holds the size, if any does.
template <class Scalar, std::size_t Choice = 0>
factor_kernel<Scalar> row_pack_kernel(int size) {
  if constexpr (Choice == row_capacities.size()) {
    return {};
  } else {
    if constexpr (constexpr int capacity = row_capacities[Choice]; is_built<Scalar>(capacity)) {
      if (size <= capacity) return {&factor_row_packs<Scalar, capacity>, row_room<Scalar, capacity>::values};
    }
    return row_pack_kernel<Scalar, Choice + 1>(size);
  }
}

}  // namespace rowmill::batched::gpu
