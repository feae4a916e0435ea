// Reads and writes C's columns, which are int32 or int64 as the caller's are.
#pragma once

#include <cstdint>

#include "spgemm/backend.hpp"
#include "spgemm/gpu/warp.cuh"

namespace rowmill::spgemm::gpu {

/// C's columns from one position on.
class result_columns {
 public:
  __device__ result_columns(const window_storage& c, std::int64_t position)
      : halves_{static_cast<int*>(c.columns) + (c.wide_columns ? 2 * position : position)},
        wide_{c.wide_columns} {}

  __device__ void store(int entry, int column) const {
    int* low = halves_ + (static_cast<unsigned>(entry) << static_cast<int>(wide_));
    if (wide_) *reinterpret_cast<int2*>(low) = {column, 0};
    if (!wide_) *low = column;
  }

  /// For columns that an earlier kernel wrote.
  [[nodiscard]] __device__ int load(int entry) const {
    return __ldg(halves_ + (static_cast<unsigned>(entry) << static_cast<int>(wide_)));
  }

 private:
  int* halves_;
  bool wide_;
};

/// Names a bit of a lane's mask: the lane times 32, plus the bit.
using bit_code = std::uint16_t;
inline constexpr int bit_stage_length = warp_size * word_columns;

/// Writes a column for each bit of the lanes' masks, in order and side by side, and returns their number.
/// All lanes call it, and call `column_of(code)` together, past the end with any code.
template <class ColumnOf>
__device__ int write_set_bits(unsigned mask, bit_code* stage, result_columns out, ColumnOf column_of) {
  const int total = warp_sum(__popc(mask));
  bit_code* next = stage + warp_sum_below(__popc(mask)) + __popc(mask);
  const int first_code = lane() * word_columns;
#pragma unroll 2
  for (int rounds = warp_max(__popc(mask)); rounds > 0; --rounds) {
    const int bit = word_columns - 1 - __clz(static_cast<int>(mask));
    --next;
    if (mask != 0) *next = static_cast<bit_code>(first_code + bit);
    mask &= ~__funnelshift_lc(0, 1, bit);
  }
  __syncwarp();
#pragma unroll 2
  for (int first = 0; first < total; first += warp_size) {
    const int entry = first + lane();
    const int column = column_of(stage[entry]);
    if (entry < total) out.store(entry, column);
  }
  __syncwarp();
  return total;
}

}  // namespace rowmill::spgemm::gpu
