// How the GPU's kernels are launched, and every number that tunes them. Plain host code.
#pragma once

#include <rowmill/core/macros.hpp>

#include <array>
#include <cstdint>
#include <optional>

#include "batched/kernels.hpp"
#include "core/gpu_runtime.hpp"

namespace rowmill::batched::gpu {

using rowmill::gpu::device_limits;

inline constexpr int warp_size = 32;

/// Divides by multiplying. The product of the two numbers is below 2^31.
struct divisor {
  std::uint32_t scale = 0;

  divisor() = default;
  explicit divisor(std::int64_t by)
      : scale{static_cast<std::uint32_t>(((std::int64_t{1} << 31) + by - 1) / by)} {}

  [[nodiscard]] ROWMILL_FUNCTION std::uint32_t quotient(std::uint32_t number) const {
    return static_cast<std::uint32_t>((std::uint64_t{2 * number} * scale) >> 32);
  }
};

/// Moves one operand's run of matrices between global and shared memory. Its elements are numbered along
/// rising global strides, so that neighbouring threads touch neighbouring addresses in any layout.
struct staging {
  std::uint32_t elements = 0;
  divisor by_inner;  ///< By the extent of the dimension that runs fastest.
  divisor by_plane;  ///< By those of the two that do.
  /// What a number and its two quotients add to a position. The sums wrap, and end within 32 bits.
  std::array<std::uint32_t, 3> global_steps{};
  std::array<std::uint32_t, 3> shared_steps{};
  std::uint32_t first = 0;  ///< In shared memory.
};

inline constexpr int max_gemm_threads = 128;

/// In shared memory, rows of A and columns of B are contiguous, and an odd pitch spreads them over the banks.
struct gemm_shape {
  int tile = 0;  ///< A thread sums this many rows by as many columns in registers: 2 to 4.
  int threads = 0;
  int shared_bytes = 0;
  int run = 0;  ///< The matrices of one block.
  int rows = 0;
  int cols = 0;
  int depth = 0;
  int pitch = 0;
  int row_tiles = 0;
  int column_tiles = 0;
  divisor by_column_tiles;
  divisor by_tiles;
  staging a;
  staging b;
  staging c;
};

/// For a run of at most `count` matrices. Empty if not even one can be staged.
std::optional<gemm_shape> shape_gemm(const gemm_problem& problem, std::int64_t count,
                                     const device_limits& limits);

/// Blocks of doubles up to this size have kernels of their own, whose loads all go out together.
inline constexpr int largest_fixed_size = 8;

/// For larger blocks, the length of the row that a lane's registers hold while it factors. A block costs what
/// the next of these does. Each puts as many lines in a warp as the sizes that it serves.
inline constexpr std::array row_capacities{10, 12, 16, 20, 24, 32};

/// A row of 256 bytes fills the registers. Only real types are worth the time to compile every capacity.
template <class Scalar>
constexpr bool is_built(int capacity) {
  return capacity * sizeof(Scalar) <= 256 &&
         (capacity == 10 || capacity % 16 == 0 || std::is_floating_point_v<Scalar>);
}

/// The blocks of that kernel that share a multiprocessor's registers. One more would make them spill.
constexpr int min_row_factor_blocks(std::size_t row_bytes) { return row_bytes > 128 ? 2 : 3; }

/// What one prefetch of a block's row brings.
inline constexpr int prefetched_bytes = 64;

inline constexpr int max_line_warps = 4;

/// The bytes of each line that the Thomas kernels move at a time: two sectors of memory.
inline constexpr int thomas_tile_bytes = 64;

/// Their warps that share a multiprocessor's registers, each with a tile on its way.
inline constexpr int thomas_warps_a_multiprocessor = 16;

/// The blocks of a substitution of fixed size that share a multiprocessor's registers. Left to itself, the
/// compiler saves registers by spreading out loads that should go out together.
inline constexpr int min_solving_blocks = 8;

/// A warp takes as many lines as leave it a lane for each row of a block.
ROWMILL_FUNCTION constexpr int lines_in_warp(std::int64_t block_size) {
  return block_size < warp_size ? warp_size / static_cast<int>(block_size) : 1;
}

struct line_shape {
  std::int64_t blocks = 0;
  int warps = 0;  ///< In a block.
  std::int64_t warp_bytes = 0;
  bool in_shared = true;  ///< Or else warps work in global memory.
};

/// For `tasks` that each take a warp, and `warp_bytes` to work in.
line_shape shape_lines(std::int64_t tasks, std::int64_t warp_bytes, const device_limits& limits);

/// How far ahead substitutions fetch their factors, of which all warps read `step_bytes` in a step; or 0.
int steps_to_prefetch(std::int64_t step_bytes, const device_limits& limits);

}  // namespace rowmill::batched::gpu
