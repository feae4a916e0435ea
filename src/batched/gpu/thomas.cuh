// Scalar tridiagonal lines that are solved once, by the Thomas algorithm with no stored factorisation:
//
//   sᵢ = bᵢ − lᵢ·wᵢ₋₁    wᵢ = uᵢ / sᵢ    zᵢ = (rᵢ − lᵢ·zᵢ₋₁) / sᵢ    and back,    yᵢ = zᵢ − wᵢ·yᵢ₊₁
//
// A lane walks a line. The caller's lines lie one after another, so a warp moves a tile of a few steps of its
// 32 lines at a time, with lanes along the steps, and transposes it in shared memory.
#pragma once

#include <array>
#include <cstdint>

#include "batched/gpu/launch.cuh"
#include "batched/line_watch.hpp"

namespace rowmill::batched::gpu {

template <class Scalar>
struct alignas(16 < 2 * sizeof(Scalar) ? 16 : 2 * sizeof(Scalar)) eliminated_row {
  Scalar w;
  Scalar z;
};

template <class Scalar>
struct thomas_task {
  std::int64_t lines;
  std::int64_t length;
  std::array<typed_batch<const Scalar>, 4> given;  ///< l, b, u and r.
  typed_batch<Scalar> solution;
  eliminated_row<Scalar>* rows;  ///< A warp's lines side by side, step after step.
  int* any_doubt;
};

/// The lines of the calling warp, which is a whole block, in tiles of `steps`.
template <class Scalar>
struct line_tiles {
  static constexpr int steps = thomas_tile_bytes / sizeof(Scalar);
  static constexpr int pitch = steps + 1;
  static constexpr int values = warp_size * pitch;
  static constexpr int lines_a_pass = warp_size / steps;

  std::int64_t length;
  std::int64_t first_line = std::int64_t{blockIdx.x} * warp_size;
  int lines;
  int own_step = static_cast<int>(threadIdx.x % steps);
  int own_line = static_cast<int>(threadIdx.x / steps);

  __device__ explicit line_tiles(const thomas_task<Scalar>& task)
      : length{task.length}, lines{static_cast<int>(min(task.lines - first_line, std::int64_t{warp_size}))} {}

  /// Calls `move(pass, element)` for this lane's elements of the tile at `first_step`, if `wanted`.
  template <class T, class Move>
  __device__ void for_own(const typed_batch<T>& batch, std::int64_t first_step, bool wanted,
                          const Move& move) const {
    T* element = batch[((first_line + own_line) * length) + first_step + own_step].data;
#pragma unroll
    for (int pass = 0; pass < steps; ++pass, element += lines_a_pass * length * batch.batch_stride) {
      if (wanted && own_line + (pass * lines_a_pass) < lines) move(pass, *element);
    }
  }

  /// Where the element of a pass lies in a tile in shared memory.
  [[nodiscard]] __device__ int place(int pass) const {
    return ((own_line + (pass * lines_a_pass)) * pitch) + own_step;
  }
};

template <class Scalar>
__global__ void __launch_bounds__(warp_size, thomas_warps_a_multiprocessor)
    eliminate_lines(const thomas_task<Scalar> task) {
  using namespace detail;
  using tiling = line_tiles<Scalar>;
  const tiling tiles{task};
  Scalar* const shared = shared_values<Scalar>();
  const bool has_line = static_cast<int>(threadIdx.x) < tiles.lines;

  // The next tile is on its way into registers while this one is eliminated.
  std::array<std::array<Scalar, tiling::steps>, 4> coming;
  const auto fetch = [&](std::int64_t first_step) {
    const std::int64_t step = first_step + tiles.own_step;
    coming = {};
#pragma unroll
    for (int part = 0; part < 4; ++part) {
      const bool exists = step < task.length - (part == 2 ? 1 : 0) && (part != 0 || step > 0);
      tiles.for_own(task.given[part], first_step, exists,
                    [&](int pass, const Scalar& element) { coming[part][pass] = element; });
    }
  };

  scalar_watch<Scalar> watch;
  eliminated_row<Scalar> row{};
  eliminated_row<Scalar>* kept = task.rows + (tiles.first_line * task.length) + threadIdx.x;
  fetch(0);
  for (std::int64_t first = 0; first < task.length; first += tiling::steps) {
    __syncwarp();
#pragma unroll
    for (int part = 0; part < 4; ++part) {
#pragma unroll
      for (int pass = 0; pass < tiling::steps; ++pass)
        shared[(part * tiling::values) + tiles.place(pass)] = coming[part][pass];
    }
    __syncwarp();
    fetch(first + tiling::steps);
    const auto count = has_line ? static_cast<int>(min(task.length - first, std::int64_t{tiling::steps})) : 0;
#pragma unroll 2
    for (int step = 0; step < count; ++step, kept += warp_size) {
      const Scalar* const given = shared + (threadIdx.x * tiling::pitch) + step;
      const Scalar lower = given[0];
      const Scalar diagonal = given[tiling::values];
      const Scalar upper = given[2 * tiling::values];
      const Scalar taken = product_of(lower, row.w);
      const Scalar inverse = reciprocal(sum_of(diagonal, negated(taken)));
      const Scalar left = sum_of(given[3 * tiling::values], negated(product_of(lower, row.z)));
      row = {product_of(upper, inverse), product_of(inverse, left)};
      watch.check(diagonal, taken, inverse, upper, row.w);
      *kept = row;
    }
  }
  if (!watch.is_sound()) atomic_store(task.any_doubt, 1);
}

/// Writes nothing if any line was doubted.
template <class Scalar>
__global__ void __launch_bounds__(warp_size, thomas_warps_a_multiprocessor)
    substitute_back(const thomas_task<Scalar> task) {
  using namespace detail;
  using tiling = line_tiles<Scalar>;
  if (*task.any_doubt != 0) return;
  const tiling tiles{task};
  Scalar* const shared = shared_values<Scalar>();
  const bool has_line = static_cast<int>(threadIdx.x) < tiles.lines;
  const eliminated_row<Scalar>* const kept = task.rows + (tiles.first_line * task.length) + threadIdx.x;

  std::array<eliminated_row<Scalar>, tiling::steps> coming;
  const auto fetch = [&](std::int64_t first_step) {
#pragma unroll
    for (int step = 0; step < tiling::steps; ++step) {
      const bool exists = has_line && first_step >= 0 && first_step + step < task.length;
      coming[step] = exists ? kept[(first_step + step) * warp_size] : eliminated_row<Scalar>{};
    }
  };

  Scalar solved{};
  std::int64_t first = (task.length - 1) / tiling::steps * tiling::steps;
  for (fetch(first); first >= 0; first -= tiling::steps) {
    const auto rows = coming;
    fetch(first - tiling::steps);
    __syncwarp();
#pragma unroll
    for (int step = tiling::steps - 1; step >= 0; --step) {
      solved = sum_of(rows[step].z, negated(product_of(rows[step].w, solved)));
      shared[(threadIdx.x * tiling::pitch) + step] = solved;
    }
    __syncwarp();
    tiles.for_own(task.solution, first, first + tiles.own_step < task.length,
                  [&](int pass, Scalar& element) { element = shared[tiles.place(pass)]; });
  }
}

template <class Scalar>
void launch_thomas(const cuda_executor& exec, const thomas_task<Scalar>& task) {
  const std::int64_t warps = detail::divide_up(task.lines, warp_size);
  constexpr std::int64_t tile_bytes = line_tiles<Scalar>::values * sizeof(Scalar);
  launch(exec, "solve lines", warps, warp_size, 4 * tile_bytes, &eliminate_lines<Scalar>, task);
  launch(exec, "solve lines", warps, warp_size, tile_bytes, &substitute_back<Scalar>, task);
}

}  // namespace rowmill::batched::gpu
