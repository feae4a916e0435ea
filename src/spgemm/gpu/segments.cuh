// Segments: the entries of a row of B that lie in a range of columns.
//
// The index cuts B's width evenly into one cell for every few entries of a row, and holds where each cell
// begins. A row's cells lie at its own offset, scaled, so the index needs no offsets of its own.
#pragma once

#include <cstdint>

#include "spgemm/gpu/kernels.hpp"
#include "spgemm/gpu/loads.cuh"
#include "spgemm/gpu/warp.cuh"

namespace rowmill::spgemm::gpu {

/// Positions in B's arrays.
struct segment {
  int begin = 0;
  int end = 0;

  [[nodiscard]] __device__ int length() const { return end - begin; }
};

/// Both ends are included.
struct column_range {
  int first = INT_MAX;
  int last = -1;
};

/// Positions in A's arrays.
struct a_entries {
  std::int64_t begin;
  std::int64_t end;
};

__device__ inline a_entries entries_of(const left_pattern& a, int row) {
  return {a.offsets[row], a.offsets[row + 1]};
}

/// A column's bit in its word's mask.
__device__ inline unsigned bit_of(int column) { return __funnelshift_l(0, 1, column); }

__device__ inline int last_bit(unsigned mask) { return word_columns - 1 - __clz(static_cast<int>(mask)); }

/// The bits of the neighbouring columns that the lanes hold from the caller's up to the next that
/// `begins_run`. All lanes call it.
__device__ inline unsigned bits_of_run(int column, bool begins_run) {
  const unsigned later_runs = __funnelshift_rc(lanes_where(begins_run), 1, lane() + 1);
  return __funnelshift_l(0, later_runs ^ (later_runs - 1), column);
}

/// A word of a row of C. A column's slot is the rank of the word's first column plus the bits below its own.
struct alignas(8) ranked_word {
  unsigned mask;
  int rank_before;  ///< One less than the rank of the word's first column.

  [[nodiscard]] __device__ int slot_of(int column) const {
    return rank_before +
           __popc(__funnelshift_l(0, mask, ~column));  // Shifts out the bits above the column's.
  }

  /// Writes each of the word's columns to its slot.
  template <class Column>
  __device__ void spell(int first_column, Column* columns) const {
    Column* next = columns + rank_before + __popc(mask);
#pragma unroll 1
    for (unsigned rest = mask; rest != 0; --next) {
      *next = first_column + last_bit(rest);
      rest ^= bit_of(last_bit(rest));
    }
  }
};

static_assert(sizeof(ranked_word) == sizeof(std::uint64_t), "host code allocates them as these");

/// B's offsets fit their low halves.
__device__ inline int offset_of(const right_pattern& b, std::int64_t row) {
  return __ldg(reinterpret_cast<const int*>(b.offsets + row));
}

__device__ inline segment whole_row(const right_pattern& b, std::int64_t row) {
  return {offset_of(b, row), offset_of(b, row + 1)};
}

/// The rows of B that the first 32 of `entries` name, one for each lane.
__device__ inline segment whole_segments(const window_patterns& window, a_entries entries) {
  const std::int64_t entry = entries.begin + lane();
  return entry < entries.end ? whole_row(window.b, window.a.column(entry)) : segment{};
}

__device__ inline int cell_of(row_index index, int column, int cells) {
  return static_cast<int>(__umulhi(static_cast<unsigned>(column) * index.scale, cells));
}

/// The part of a row where `column` is or would be.
__device__ inline segment neighbourhood(row_index index, segment row, int column) {
  const int cells = row.length() >> tuning::index_cell_shift;
  const bool indexed = index.cells != nullptr && cells >= 2;
  const int cell = cell_of(index, column, cells);
  const int* begins = index.cells + ((row.begin >> tuning::index_cell_shift) + cell);
  return {indexed ? __ldg(begins) : row.begin, indexed && cell + 1 < cells ? __ldg(begins + 1) : row.end};
}

/// Cuts rows to a range. All searches go in step, so that their loads are in flight together.
template <int Count>
__device__ __forceinline__ void trim(const right_pattern& b, row_index index, segment (&rows)[Count],
                                     column_range range) {
  segment rest[Count][2];
#pragma unroll
  for (int at = 0; at < Count; ++at) {
    if (range.first > range.last) continue;
    rest[at][0] = neighbourhood(index, rows[at], range.first);
    rest[at][1] = neighbourhood(index, rows[at], range.last);
  }
#pragma unroll 1
  for (bool searching = true; searching;) {
    searching = false;
#pragma unroll
    for (int at = 0; at < 2 * Count; ++at) {
      segment& part = rest[at / 2][at % 2];
      const int middle = part.begin + (part.length() / 2);
      const int column = part.length() > 0 ? __ldg(b.columns + middle) : INT_MAX;
      part = column < (at % 2 == 0 ? range.first : range.last + 1) ? segment{middle + 1, part.end}
                                                                   : segment{part.begin, middle};
      searching |= part.length() > 0;
    }
  }
#pragma unroll
  for (int at = 0; at < Count; ++at) rows[at] = {rest[at][0].begin, rest[at][1].begin};
}

__device__ inline segment trimmed(const right_pattern& b, row_index index, segment row, column_range range) {
  segment rows[] = {row};
  trim(b, index, rows, range);
  return rows[0];
}

/// The same as `whole_segments`, cut to `range`. All lanes call it.
///
/// A load costs as many cycles as it touches cache lines, and a segment's two ends mostly share theirs. So
/// the lower half of the warp finds beginnings while the upper finds ends, for two sets of 16 entries.
__device__ inline segment trimmed_segments(const window_patterns& window, row_index index, a_entries entries,
                                           column_range range) {
  constexpr int half = warp_size / 2;
  const bool upper = lane() >= half;
  const int column = upper ? range.last : range.first;
  const int bound = upper ? range.last + 1 : range.first;
  int offsets[2];
  segment rest[2];
#pragma unroll
  for (int set = 0; set < 2; ++set) {
    const std::int64_t entry = entries.begin + (set * half) + (lane() % half);
    offsets[set] = entry < entries.end ? offset_of(window.b, window.a.column(entry) + (upper ? 1 : 0)) : 0;
  }
#pragma unroll
  for (int set = 0; set < 2; ++set) {
    const int other = __shfl_xor_sync(all_lanes, offsets[set], half);
    rest[set] = neighbourhood(index, {min(offsets[set], other), max(offsets[set], other)}, column);
  }
  const int* columns = in_registers(window.b.columns);
  while (lanes_where(rest[0].begin < rest[0].end || rest[1].begin < rest[1].end) != 0) {
    int middles[2];
    int found[2];
#pragma unroll
    for (int set = 0; set < 2; ++set) {
      middles[set] = static_cast<int>((static_cast<unsigned>(rest[set].begin) + rest[set].end) / 2);
      found[set] = rest[set].begin < rest[set].end ? __ldg(columns + middles[set]) : INT_MAX;
    }
#pragma unroll
    for (int set = 0; set < 2; ++set) {
      rest[set] = found[set] < bound ? segment{middles[set] + 1, rest[set].end}
                                     : segment{rest[set].begin, middles[set]};
    }
  }
  const int other = __shfl_xor_sync(all_lanes, upper ? rest[0].begin : rest[1].begin, half);
  return upper ? segment{other, rest[1].begin} : segment{rest[0].begin, other};
}

/// The columns that the rows of B span which `entries` name, 32 at a time and `stride` apart. All lanes get
/// it.
__device__ inline column_range span_of_entries(const window_patterns& window, a_entries entries, int stride) {
  column_range span;
  for (; entries.begin < entries.end; entries.begin += stride) {
    const segment row = whole_segments(window, entries);
    if (row.length() == 0) continue;
    span.first = min(span.first, __ldg(window.b.columns + row.begin));
    span.last = max(span.last, __ldg(window.b.columns + row.end - 1));
  }
  return {warp_min(span.first), warp_max(span.last)};
}

/// The place of the last of `count` rising columns that is at most `column`, or 0 if none is. Lanes with the
/// same `count` do not diverge.
__device__ inline int last_at_most(const int* columns, int count, int column) {
  const int* found = columns;
#pragma unroll 1
  for (unsigned length = count; length > 1; length -= length / 2) {
    if (found[length / 2] <= column) found += length / 2;
  }
  return static_cast<int>(found - columns);
}

/// The first of `count` places where `holds`, which is false and then true, is true; or `count`.
template <class Count, class Holds>
__device__ Count first_where(Count count, Holds holds) {
  Count first = 0;
  while (count > 0) {
    const Count half = count / 2;
    if (holds(first + half)) {
      count = half;
    } else {
      first += half + 1;
      count -= half + 1;
    }
  }
  return first;
}

}  // namespace rowmill::spgemm::gpu
