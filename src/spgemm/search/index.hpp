// An inverted index of B's columns, for upper bounds in fixed point.
//
// Points are put in the order of their keys, and cut into tiles whose sums fit the L1 cache or shared memory.
// Each term, a row of B, has a segment in each tile where it occurs. A posting is 32 bits: its value as a
// share of the term's largest, above its cell in the tile. A segment that fills much of its tile is stored
// densely too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "spgemm/search/lines.hpp"
#include "spgemm/stages/weights.hpp"

namespace rowmill::spgemm::search {

/// On a GPU, four blocks' tiles fit an SM. On the CPU, fewer and longer segments are worth some misses of L1.
inline int max_tile_cells(const any_executor& exec) { return exec.cpu() != nullptr ? 16384 : 8192; }
inline constexpr int cell_granule = 64;  ///< A tile's cells are a multiple of this.
inline constexpr int cell_bits = 16;
inline constexpr double largest_level = INT16_MAX;  ///< What a term's largest magnitude becomes.

/// Tiles of equal width, and as few as can be.
inline int tile_cells_for(const any_executor& exec, std::int64_t points) {
  const std::int64_t tiles = std::max<std::int64_t>(detail::divide_up(points, max_tile_cells(exec)), 1);
  return static_cast<int>(std::max<std::int64_t>(detail::divide_up(points, tiles * cell_granule), 1)) *
         cell_granule;
}

/// A segment is dense from this share of its tile on: a vector adds so many cells in the time of one posting.
inline int cells_per_dense_posting(const any_executor& exec) { return exec.cpu() != nullptr ? 10 : 5; }

/// A point with more than so many entries for each of the query's is searched for those, and not read whole.
inline constexpr std::int64_t max_scanned_skew = 32;

struct alignas(16) segment {
  std::int64_t first = 0;  ///< Its first posting, or its first dense level.
  std::int32_t tile = INT32_MAX;
  std::int32_t count = 0;
};

struct index_view {
  real_rows points;  ///< Bᵀ, exactly.
  const line_shape* shapes = nullptr;

  // The points that are indexed, by position.
  std::int64_t count = 0;
  const std::int64_t* order = nullptr;      ///< Null if positions are columns.
  const std::int32_t* positions = nullptr;  ///< The inverse of `order`.
  const double* keys = nullptr;  ///< Rising; of equal ones the lower column first. Null if all are 0.

  int tile_cells = 0;
  int min_dense_count = 0;
  const double* tile_norms = nullptr;  ///< The greatest norm of a point's indexed values.

  const double* term_peaks = nullptr;  ///< The greatest magnitude of a term's.
  const std::int64_t* term_segments = nullptr;
  const segment* segments = nullptr;
  const std::int32_t* postings = nullptr;  ///< A vector may be read past the last.
  const std::int16_t* dense_levels = nullptr;

  // The columns that have no angle or no set, rising.
  std::int64_t undefined_count = 0;
  const std::int32_t* undefined = nullptr;

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t column_at(std::int64_t position) const {
    return order != nullptr ? order[position] : position;
  }
  [[nodiscard]] ROWMILL_FUNCTION double key_at(std::int64_t position) const {
    return keys != nullptr ? keys[position < count ? position : count - 1] : 0;
  }
  [[nodiscard]] ROWMILL_FUNCTION bool is_dense(const segment& part) const {
    return part.count >= min_dense_count;
  }
};

/// What some numbers span.
struct value_survey {
  double least = HUGE_VAL;  ///< Of the magnitudes that are not 0.
  double greatest = 0;      ///< Infinite if there is a NaN.
  std::int64_t count = 0;
  std::int64_t not_positive = 0;
};

/// How the points are to be indexed.
struct index_recipe {
  measure kind = measure::sum;
  double length = 0;                ///< Of a line.
  const double* squares = nullptr;  ///< A score's.
  bool is_shrunk = false;
  line_weights scales{};
  const std::uint8_t* allowed = nullptr;  ///< The others are left out.
};

struct point_index {
  index_view view;
  std::optional<any_csr> points;  ///< Unless the caller's matrix serves.
  std::optional<any_csr> groups;
  buffer shapes, positions, keys, tile_norms, term_peaks, term_segments, segments, postings, dense_levels,
      undefined;
};

}  // namespace rowmill::spgemm::search
