// Loops over a matrix's entries that share out entries, not rows, so that a hub row costs what its entries
// do.
#pragma once

#include <rowmill/core/array.hpp>
#include <rowmill/parallel/range.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "sparse/raw_arrays.hpp"

namespace rowmill::sparse {

template <class Executor>
inline constexpr bool is_gpu = std::is_same_v<Executor, cuda_executor>;

template <class T, class Executor>
using array_on = array<T, 1, typename Executor::memory_space>;

/// Follows rising entries through the rows.
class row_cursor {
 public:
  ROWMILL_FUNCTION row_cursor(row_bounds bounds, std::int64_t first_entry)
      : bounds_{bounds}, row_{bounds.row_of(first_entry)}, row_end_{bounds[row_ + 1]} {}

  ROWMILL_FUNCTION std::int64_t row_of(std::int64_t entry) {
    if (entry >= row_end_) {
      row_end_ = bounds_[++row_ + 1];
      if (entry >= row_end_) {
        row_ = bounds_.row_from(entry, row_ + 1);
        row_end_ = bounds_[row_ + 1];
      }
    }
    return row_;
  }

 private:
  row_bounds bounds_;
  std::int64_t row_;
  std::int64_t row_end_;
};

/// One search for a row serves a thread's share of a tile. On a GPU the threads of a warp interleave.
template <int Lanes, class Body>
struct entry_tiles {
  static constexpr std::int64_t lanes = Lanes;

  row_bounds bounds;
  std::int64_t tile;
  std::int64_t first;
  std::int64_t last;
  Body body;

  ROWMILL_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t begin = first + (thread / lanes * tile) + (thread % lanes);
    const std::int64_t end = begin + tile < last ? begin + tile : last;
    if (begin >= end) return;
    row_cursor cursor{bounds, begin};
    for (std::int64_t entry = begin; entry < end; entry += lanes) body(cursor.row_of(entry), entry);
  }
};

/// Calls `body(row, entry)` for the entries in [first, last).
template <class Executor, class Body>
void for_each_entry(const Executor& exec, row_bounds bounds, std::int64_t first, std::int64_t last,
                    const Body& body) {
  using tiles = entry_tiles<is_gpu<Executor> ? 32 : 1, Body>;
  // A GPU's thread takes several entries only once there are enough to fill the GPU all the same.
  constexpr std::int64_t gpu_threads = 1 << 18;
  const std::int64_t tile =
      is_gpu<Executor> ? tiles::lanes * std::clamp<std::int64_t>((last - first) / gpu_threads, 1, 8) : 8192;
  parallel_for(range_policy{exec, detail::divide_up(last - first, tile) * tiles::lanes},
               tiles{bounds, tile, first, last, body});
}

}  // namespace rowmill::sparse
