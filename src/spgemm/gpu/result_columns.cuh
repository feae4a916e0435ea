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
    if (wide_) {
      reinterpret_cast<std::int64_t*>(halves_)[entry] = column;
    } else {
      halves_[entry] = column;
    }
  }

  [[nodiscard]] __device__ int load(int entry) const {
    return halves_[static_cast<unsigned>(entry) << static_cast<int>(wide_)];
  }

 private:
  int* halves_;
  bool wide_;
};

/// Names a bit of a lane's mask: the lane times 32, plus the bit.
using bit_code = std::uint16_t;
inline constexpr int bit_stage_length = warp_size * word_columns;

/// Writes a column for each bit of the lanes' masks, in order and side by side, and returns their number.
/// All lanes call it, and call `column_of(code)` together.
template <class ColumnOf>
__device__ int write_set_bits(unsigned mask, bit_code* stage, result_columns out, ColumnOf column_of) {
  const lane_prefix prefix = warp_prefix(__popc(mask));
  bit_code* next = stage + prefix.before;
  for (unsigned rest = __brev(mask); rest != 0;) {
    const int bit = __clz(static_cast<int>(rest));
    *next++ = static_cast<bit_code>((lane() * word_columns) + bit);
    rest ^= 0x80000000U >> bit;
  }
  __syncwarp();
  for (int first = 0; first < prefix.total; first += warp_size) {
    const int entry = first + lane();
    const int column = column_of(entry < prefix.total ? stage[entry] : 0);
    if (entry < prefix.total) out.store(entry, column);
  }
  __syncwarp();
  return prefix.total;
}

}  // namespace rowmill::spgemm::gpu
