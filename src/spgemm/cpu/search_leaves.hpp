// The two loops in which the CPU's search spends its time: adding postings to a tile's cells, and reading
// them back.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include "spgemm/cpu/scratch_array.hpp"
#include "spgemm/cpu/vector_levels.hpp"
#include "spgemm/search/search.hpp"

namespace rowmill::spgemm::search {

/// One term's segment in a tile: postings, or a level for each cell.
struct tile_part {
  const void* data;
  std::int32_t count;
  term_weight weight;

  [[nodiscard]] std::span<const std::int32_t> postings() const {
    return {static_cast<const std::int32_t*>(data), static_cast<std::size_t>(count)};
  }
};

template <class T, int Lanes>
struct vector_of {
  using type [[gnu::vector_size(sizeof(T) * Lanes)]] = T;
};

struct cell_sum {
  std::int32_t cell;
  std::int32_t sum;
};

/// A short query's cells have 16 bits, so that a tile stays in L1. They count in coarser units, and round up
/// once more.
template <class Cell>
inline constexpr int dropped_bits = sizeof(Cell) == sizeof(std::int16_t) ? 15 : 0;

/// Vectors weigh a batch of postings, whatever their terms, and one long loop then adds them.
template <class Level, bool Clamps, class Cell>
ROWMILL_LEAF void add_postings(std::span<const tile_part> parts, Cell* __restrict cells) {
  constexpr int lanes = Level::lanes;
  constexpr int batch = 512;
  using sums = typename vector_of<std::int32_t, lanes>::type;
  using reals = typename vector_of<float, lanes>::type;
  std::int32_t places[batch + lanes];
  std::int32_t terms[batch + lanes];
  int count = 0;
  const auto add = [&] {
#pragma GCC unroll 8
    for (int at = 0; at < count; ++at) cells[places[at]] = static_cast<Cell>(cells[places[at]] + terms[at]);
    count = 0;
  };
  for (const tile_part& part : parts) {
    const float weight = static_cast<float>(part.weight.weight) * 0x1p-32F;
    const reals most = static_cast<float>(part.weight.most) - reals{};
    const std::int32_t bias = part.weight.bias + (1 << dropped_bits<Cell>)-1;
    const std::int32_t* next = part.postings().data();
    for (int left = part.count; left > 0; left -= lanes, next += lanes) {
      // The term's postings in the next tile follow these, and are about as many.
      __builtin_prefetch(next + part.count + lanes, 0, 2);
      sums postings;
      std::memcpy(&postings, next, sizeof postings);
      reals weighed = __builtin_convertvector(postings, reals) * weight;
      if constexpr (Clamps) {
        weighed = weighed > 0 ? weighed : reals{};
        weighed = weighed < most ? weighed : most;
      }
      const sums own_terms = (__builtin_convertvector(weighed, sums) + bias) >> dropped_bits<Cell>;
      const sums own_places = postings & UINT16_MAX;
      std::memcpy(terms + count, &own_terms, sizeof own_terms);
      std::memcpy(places + count, &own_places, sizeof own_places);
      count += std::min(left, lanes);
      if (count >= batch) add();
    }
  }
  add();
}

/// Some cells of a tile.
struct cell_run {
  int first;
  int end;
  std::int32_t wanted;
  const std::uint64_t* allowed;  ///< A bit for each cell of the tile, or null for all.
};

/// Clears a granule of cells and returns true, if none is above the bound.
template <class Level>
ROWMILL_LEAF bool clear_unless_above(std::int16_t* cells, std::int16_t bound) {
  constexpr int lanes = 2 * Level::lanes;
  using shorts = typename vector_of<std::int16_t, lanes>::type;
  shorts peaks;
  std::memcpy(&peaks, cells, sizeof peaks);
#pragma GCC unroll 8
  for (int first = lanes; first < cell_granule; first += lanes) {
    shorts more;
    std::memcpy(&more, cells + first, sizeof more);
    peaks = more > peaks ? more : peaks;
  }
  if (!Level::is_zero(typename Level::keys(peaks > bound))) return false;
  const shorts zeros{};
#pragma GCC unroll 8
  for (int first = 0; first < cell_granule; first += lanes) std::memcpy(cells + first, &zeros, sizeof zeros);
  return true;
}

/// Adds the dense parts to some cells, lists those that reach `wanted`, and clears all. Returns how many it
/// listed.
template <class Level, bool Clamps, class Cell>
ROWMILL_LEAF int scan_cells(std::span<const tile_part> dense, Cell* cells, cell_run run, cell_sum* hits) {
  constexpr int lanes = Level::lanes;
  constexpr int vectors = cell_granule / lanes;
  // The terms' biases cover the rounding of so many additions in float.
  constexpr std::size_t max_float_terms = 64;
  using sums = typename vector_of<std::int32_t, lanes>::type;
  using reals = typename vector_of<float, lanes>::type;
  std::int32_t bias = 0;
  for (const tile_part& part : dense) bias += part.weight.bias + 1;
  const std::int32_t above = run.wanted - bias - 1;

  cell_sum* next = hits;
  for (int first = run.first; first < run.end; first += cell_granule) {
    if constexpr (dropped_bits<Cell> > 0) {
      const auto bound = static_cast<Cell>(std::min(above >> dropped_bits<Cell>, INT16_MAX));
      while (dense.empty() && run.allowed == nullptr && clear_unless_above<Level>(cells + first, bound)) {
        if ((first += cell_granule) == run.end) return static_cast<int>(next - hits);
      }
    }
    const std::uint64_t allowed = run.allowed != nullptr ? run.allowed[first / cell_granule] : UINT64_MAX;
    sums own[vectors];
#pragma GCC unroll 16
    for (int at = 0; at < vectors; ++at) {
      typename Level::keys loaded;
      if constexpr (dropped_bits<Cell> > 0) {
        Level::load_shorts(loaded, cells + first + (at * lanes));
      } else {
        std::memcpy(&loaded, cells + first + (at * lanes), sizeof loaded);
      }
      own[at] = sums(loaded << dropped_bits<Cell>);
      const typename vector_of<Cell, lanes>::type zeros{};
      std::memcpy(cells + first + (at * lanes), &zeros, sizeof zeros);
    }
    for (std::size_t done = 0; done < dense.size() && allowed != 0; done += max_float_terms) {
      reals added[vectors]{};
      for (const tile_part& part : dense.subspan(done, std::min(max_float_terms, dense.size() - done))) {
        const float weight = static_cast<float>(part.weight.weight) * (1.0F / (1 << cell_bits));
        const reals most = static_cast<float>(part.weight.most) - reals{};
#pragma GCC unroll 16
        for (int at = 0; at < vectors; ++at) {
          typename Level::keys levels;
          Level::load_shorts(levels, static_cast<const std::int16_t*>(part.data) + first + (at * lanes));
          reals terms = __builtin_convertvector(sums(levels), reals) * weight;
          if constexpr (Clamps) {
            terms = terms > 0 ? terms : reals{};
            terms = terms < most ? terms : most;
          }
          added[at] += terms;
        }
      }
#pragma GCC unroll 16
      for (int at = 0; at < vectors; ++at) own[at] += __builtin_convertvector(added[at], sums);
    }
    if (run.allowed == nullptr) {
      sums peaks = own[0];
#pragma GCC unroll 16
      for (int at = 1; at < vectors; ++at) peaks = own[at] > peaks ? own[at] : peaks;
      if (Level::lanes_above(typename Level::keys(peaks), above) == 0) continue;
    }
    std::uint64_t reaching = 0;
#pragma GCC unroll 16
    for (int at = 0; at < vectors; ++at)
      reaching |= std::uint64_t{Level::lanes_above(typename Level::keys(own[at]), above)} << (at * lanes);
    reaching &= allowed;
    if (reaching == 0) continue;
    std::int32_t found[cell_granule];
#pragma GCC unroll 16
    for (int at = 0; at < vectors; ++at) std::memcpy(found + (at * lanes), &own[at], sizeof(sums));
    for (; reaching != 0; reaching &= reaching - 1)
      *next++ = {first + std::countr_zero(reaching), found[std::countr_zero(reaching)] + bias};
  }
  return static_cast<int>(next - hits);
}

/// One thread's cells of one type, which are all 0 between tiles, and the loops on them.
template <class Cell>
struct tile_cells {
  cpu::scratch_array<Cell> cells;
  decltype(&search::add_postings<cpu::baseline_level, false, Cell>) add_postings;
  decltype(&scan_cells<cpu::baseline_level, false, Cell>) scan;

  tile_cells(const cpu_executor& exec, int count, bool clamps) : cells{exec, count} {
    std::ranges::fill(cells, 0);
    cpu::dispatch_level(vector_level_of(exec), [&]<class Level>(Level) {
      using cpu::compiled;
      add_postings = clamps ? compiled<Level, search::add_postings<Level, true, Cell>>
                            : compiled<Level, search::add_postings<Level, false, Cell>>;
      scan = clamps ? compiled<Level, scan_cells<Level, true, Cell>>
                    : compiled<Level, scan_cells<Level, false, Cell>>;
    });
  }
};

}  // namespace rowmill::spgemm::search
