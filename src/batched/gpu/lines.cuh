// The line solver on a GPU. A warp walks a pack, and each line has a lane for each row or column of its
// blocks. The factors put those lanes side by side, so every access to them is one unbroken piece.
#pragma once

#include <array>
#include <cstdint>

#include "batched/gpu/launch.cuh"
#include "batched/line_factor.hpp"
#include "batched/line_substitute.hpp"

namespace rowmill::batched::gpu {

/// The lanes of one line. All lines of a warp share each barrier. Lanes that are left over take no part.
template <class Scalar, class Size>
struct lane_walker {
  using value = Scalar;
  using squares = sum_of_squares;
  static constexpr int lines = 1;
  static constexpr bool is_fixed = !std::is_integral_v<Size>;
  using positions = std::array<std::int64_t, 1>;

  Size size;
  int lanes;  ///< Of a line.
  int span;
  int place;
  int rank;  ///< Within the line.
  unsigned mask;
  int steps_ahead;

  __device__ explicit lane_walker(const line_layout& layout, int prefetched_steps = 0)
      : steps_ahead{prefetched_steps} {
    if constexpr (!is_fixed) size = static_cast<Size>(layout.block_size);
    lanes = size < warp_size ? int{size} : warp_size;
    span = lines_in_warp(size) * size;
    const unsigned lane = threadIdx.x % warp_size;
    place = static_cast<int>(lane / lanes);
    rank = static_cast<int>(lane % lanes);
    mask = detail::whole_warp >> (warp_size - (lines_in_warp(size) * lanes));
  }

  [[nodiscard]] __device__ bool takes_part() const { return place < lines_in_warp(size); }

  __device__ void barrier() const { __syncwarp(mask); }

  template <class Body>
  __device__ void for_each(int count, const Body& body) const {
    if constexpr (is_fixed) {
#pragma unroll
      for (int first = 0; first < count; first += lanes) {
        if (first + lanes <= count || first + rank < count) body(first + rank);
      }
    } else {
#pragma unroll 1
      for (int index = rank; index < count; index += lanes) body(index);
    }
  }

  template <class Body>
  __device__ void for_each(int rows, int cols, const Body& body) const {
    for_each(cols, [&](int column) {
#pragma unroll 2
      for (int row = 0; row < rows; ++row) body(row, column);
    });
  }

  template <class Body>
  __device__ void for_each_tile(int cols, const Body& body) const {
    for_each(cols, [&](int column) { body(column, detail::fixed<1>{}); });
  }

  /// Each lane that calls it takes the whole row.
  template <class Body>
  __device__ void along_row(const Body& body) const {
#pragma unroll(is_fixed ? largest_fixed_size : 4)
    for (int column = 0; column < size; ++column) body(column);
  }

  template <class T>
  __device__ static T lane(const T& number, int /*line*/) {
    return number;
  }

  template <class Function>
  __device__ static Scalar gather(const Function& function) {
    return function(0);
  }

  __device__ static bool is_absent(const positions& at) { return at[0] == absent; }

  __device__ static auto read(const typed_batch<const Scalar>& batch, const positions& at) {
    return [matrix = batch[at[0]], lacks = is_absent(at)](std::int64_t row, std::int64_t column) {
      return lacks ? Scalar{} : matrix(row, column);
    };
  }

  template <class Matrix>
  __device__ void pivot(const Matrix& a, int k) const {
    detail::raise_pivot(*this, a, k);
  }

  /// The warp's lanes ask for evenly spread pieces of the whole pack's block.
  template <class Matrix>
  __device__ void prefetch(const Matrix& block) const {
    const Scalar* piece = block.data + (((place * size) + rank) * size) - (place * size);
    asm volatile("prefetch.global.L2 [%0];" ::"l"(piece));
  }

  template <class Matrix>
  __device__ static void prepare_to_keep(const Matrix& /*block*/) {}

  __device__ static void keep(Scalar& factor, const Scalar& number) { factor = number; }
};

/// Where warps work: in shared memory, unless a place in global memory is given.
struct warp_room {
  void* global;
  std::int64_t values;  ///< For each warp.
};

/// Calls `work(task number, room)` for each of this warp's tasks.
template <bool AlwaysFits, class Walker, class Work>
__device__ void for_each_task(const Walker& walker, std::int64_t tasks, const warp_room& room,
                              const Work& work) {
  using value = typename Walker::value;
  if (!walker.takes_part()) return;
  const unsigned warps = blockDim.x / warp_size;
  const unsigned warp = threadIdx.x / warp_size;
  const std::int64_t first = (std::int64_t{blockIdx.x} * warps) + warp;
  value* const own = AlwaysFits || room.global == nullptr
                         ? shared_values<value>() + (warp * static_cast<unsigned>(room.values))
                         : static_cast<value*>(room.global) + (first * room.values);
  for (std::int64_t task = first; task < tasks; task += std::int64_t{gridDim.x} * warps) work(task, own);
}

template <class Scalar>
struct factor_kernel {
  void (*function)(factor_task<Scalar>, warp_room) = nullptr;
  std::int64_t line_values = 0;  ///< The room that each line works in.
};

/// An odd pitch spreads the rows of the work matrix over the banks.
ROWMILL_FUNCTION constexpr int work_pitch(int size) { return work_columns(size) | 1; }

template <class Scalar>
__global__ void __launch_bounds__(max_line_warps* warp_size)
    factor_packs(const factor_task<Scalar> task, const warp_room room) {
  const lane_walker<Scalar, int> walker{task.layout};
  const int pitch = work_pitch(walker.size);
  for_each_task<false>(walker, task.layout.packs(), room, [&](std::int64_t pack, Scalar* work) {
    factor_pack(walker, task, pack, work + (walker.place * walker.size * pitch), pitch);
  });
}

template <class Scalar>
__global__ void __launch_bounds__(max_line_warps* warp_size)
    factor_scalar_packs(const factor_task<Scalar> task, const warp_room room) {
  const lane_walker<Scalar, detail::fixed<1>> walker{task.layout};
  for_each_task<true>(walker, task.layout.packs(), room,
                      [&](std::int64_t pack, Scalar* /*unused*/) { factor_scalar_pack(walker, task, pack); });
}

/// Neighbouring warps take one pack's right-hand sides, and so share its factors in the caches.
template <class Walker, class Scalar>
__global__ void __launch_bounds__(max_line_warps* warp_size, Walker::is_fixed ? min_solving_blocks : 0)
    substitute_packs(const substitute_task<Scalar> task, Scalar* forward, int steps_ahead,
                     const warp_room room) {
  const line_layout& layout = task.layout;
  const Walker walker{layout, steps_ahead};
  for_each_task<Walker::is_fixed>(
      walker, layout.packs() * task.y.cols, room, [&](std::int64_t number, Scalar* work) {
        const pack_steps steps = layout.steps_of(number / task.y.cols);
        const std::int64_t column = number - (steps.pack * task.y.cols);
        Scalar* const kept = forward + (((column * layout.steps) + steps.first) * walker.span);
        auto square = substitute_pack(walker, task, steps, column, kept, work);
        if (task.squares == nullptr) return;
        const detail::lane_group lanes{walker.place * walker.lanes, walker.lanes, walker.rank};
        square = lanes.reduce(square, sum_into(square));
        const std::int64_t line = (steps.pack * layout.width) + walker.place;
        if (walker.rank == 0 && line < layout.lines)
          task.squares[(column * layout.lines) + line] = packed(square);
      });
}

/// Calls `function(std::type_identity<Walker>{})`.
template <class Scalar, int Size = 1, class Function>
auto dispatch_walker(std::int64_t block_size, const Function& function) {
  if constexpr (std::is_same_v<Scalar, double> && Size <= largest_fixed_size) {
    if (block_size != Size) return dispatch_walker<Scalar, Size + 1>(block_size, function);
    return function(std::type_identity<lane_walker<Scalar, detail::fixed<Size>>>{});
  } else {
    return function(std::type_identity<lane_walker<Scalar, int>>{});
  }
}

template <class Scalar, class Kernel, class... Arguments>
void launch_warps(const cuda_executor& exec, const char* label, std::int64_t tasks, std::int64_t warp_values,
                  Kernel kernel, const Arguments&... arguments) {
  const line_shape shape =
      shape_lines(tasks, warp_values * std::int64_t{sizeof(Scalar)}, rowmill::gpu::limits_of(exec.device));
  const buffer global{exec, shape.in_shared ? 0 : shape.blocks * shape.warps * warp_values, sizeof(Scalar)};
  launch(exec, label, shape.blocks, shape.warps * warp_size,
         shape.in_shared ? shape.warps * shape.warp_bytes : 0, kernel, arguments...,
         warp_room{global.data(), warp_values});
}

}  // namespace rowmill::batched::gpu
