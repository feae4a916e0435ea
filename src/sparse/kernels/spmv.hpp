// y = α·A·x + β·y, balanced for any row lengths and with no analysis to keep.
//
// Walk the matrix in stored order, with a step for each entry and one for each row's end, and cut the walk
// into equal tiles. A team takes a tile, and finishes the rows that lie wholly inside. What it adds to its
// first row and to the row that it leaves open goes to the tile's edges, which a last pass adds up in order.
//
// A CPU's team runs along its rows. A GPU's first forms all of the tile's products, side by side, in scratch;
// then a thread adds up each row, taking sums of 16 products at a time where the row is long.
#pragma once

#include <rowmill/parallel/team.hpp>

#include <array>
#include <cstdint>

#include "sparse/kernels/entries.hpp"
#include "sparse/toolbox_kernels.hpp"

namespace rowmill::sparse {

/// The walk, in tiles of `steps`.
struct spmv_walk {
  row_bounds bounds;
  std::int64_t length;
  std::int64_t steps;

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t begin_of(std::int64_t tile) const {
    return tile * steps < length ? tile * steps : length;
  }

  /// The row that is open where a tile begins. The search probes several rows at once, since each round waits
  /// for memory.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t search_row(std::int64_t tile) const {
    constexpr int ways = 8;
    const std::int64_t step = begin_of(tile);
    std::int64_t row = 0;
    for (std::int64_t candidates = bounds.rows + 1; candidates > 1;) {
      candidates = (candidates + ways - 1) / ways;
      int passed = 0;
      for (int way = 1; way < ways; ++way) {
        const std::int64_t probe = row + (way * candidates);
        passed += bounds[probe < bounds.rows ? probe : bounds.rows] + probe <= step ? 1 : 0;
      }
      row += passed * candidates;
    }
    return row;
  }
};

/// Rows [first_row, open_row) end in the tile, which holds the entries [first_entry, last_entry).
struct spmv_tile {
  std::int64_t first_row;
  std::int64_t open_row;
  std::int64_t first_entry;
  std::int64_t last_entry;
};

template <class Value>
struct spmv_edges {
  Value first_sum;
  Value open_sum;
  std::int64_t first_row;   ///< -1 if no row ends in the tile.
  std::int64_t first_tile;  ///< Where that row begins.
};

template <class Value>
struct spmv_output {
  factor<Value> alpha;
  factor<Value> beta;
  Value* values;
  std::int64_t row_stride;
  std::int64_t column_stride;

  ROWMILL_FUNCTION void finish(std::int64_t row, std::int64_t vector, Value sum) const {
    Value& y = values[(row * row_stride) + (vector * column_stride)];
    y = beta.is_zero ? alpha.scale(sum) : plus(alpha.scale(sum), beta.scale(y));
  }
};

/// Loads what no other thread will want, so that it does not push x out of the cache.
template <class T>
ROWMILL_FUNCTION T load_once(const T* place) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_arithmetic_v<T>) return __ldcs(place);
#endif
  return *place;
}

template <class Value, class Index>
struct spmv_teams {
  static constexpr int gpu_threads = 256;
  static constexpr int per_thread = sizeof(Value) > 8 ? 4 : 8;
  static constexpr int gpu_steps = gpu_threads * per_thread;
  static constexpr int cpu_steps = 8192;
  static constexpr int group = 16;
  /// Each group's sum follows its products, which also spreads the groups over the banks of scratch.
  static constexpr int slots = gpu_steps / group * (group + 1);

  spmv_walk walk;
  const std::int64_t* first_rows;  ///< Of every tile; null if each team is to search for its own.
  std::int64_t vectors;
  const Index* columns;
  const Value* values;
  const Value* x;
  std::int64_t x_row_stride;
  std::int64_t x_column_stride;
  spmv_output<Value> y;
  spmv_edges<Value>* edges;

  static std::size_t gpu_scratch() {
    return scratch_bytes<Value>(slots) + scratch_bytes<std::int16_t>(gpu_steps + 2) +
           scratch_bytes<std::int64_t>(2);
  }

  template <class Team>
  ROWMILL_FUNCTION void operator()(const Team& team) const {
    const std::int64_t number = vectors == 1 ? team.league_rank() : team.league_rank() / vectors;
    const std::int64_t vector = team.league_rank() - (number * vectors);
    const spmv_tile tile = locate(team, number);
    spmv_edges<Value>& mine = edges[team.league_rank()];
    const auto deliver = [&](std::int64_t row, Value sum) {
      if (row == tile.open_row) {
        mine.open_sum = sum;
        mine.first_row = row > tile.first_row ? tile.first_row : -1;
      } else if (row == tile.first_row) {
        mine.first_sum = sum;
        mine.first_tile = (walk.bounds[row] + row) / (is_host<Team> ? cpu_steps : gpu_steps);
      } else {
        y.finish(row, vector, sum);
      }
    };
    if constexpr (is_host<Team>) {
      sum_directly(tile, x + (vector * x_column_stride), deliver);
    } else {
      sum_in_scratch(team, tile, x + (vector * x_column_stride), deliver);
    }
  }

 private:
  template <class Team>
  static constexpr bool is_host = Team::memory_space::kind == memory_kind::host;

  template <class Team>
  ROWMILL_FUNCTION spmv_tile locate(const Team& team, std::int64_t number) const {
    const auto between = [&](std::int64_t first, std::int64_t open) {
      return spmv_tile{first, open, walk.begin_of(number) - first, walk.begin_of(number + 1) - open};
    };
    if constexpr (is_host<Team>) {
      return between(walk.search_row(number), walk.search_row(number + 1));
    } else {
      const auto rows = scratch_view<std::int64_t>(team, 2);
      if (first_rows != nullptr) return between(first_rows[number], first_rows[number + 1]);
      parallel_for(team_thread_range(team, 2),
                   [&](std::int64_t end) { rows(end) = walk.search_row(number + end); });
      team.team_barrier();
      return between(rows(0), rows(1));
    }
  }

  template <class Deliver>
  ROWMILL_FUNCTION void sum_directly(const spmv_tile& tile, const Value* vector,
                                     const Deliver& deliver) const {
    std::int64_t entry = tile.first_entry;
    for (std::int64_t row = tile.first_row; row <= tile.open_row; ++row) {
      Value sum{};
      for (const std::int64_t end = row < tile.open_row ? walk.bounds[row + 1] : tile.last_entry; entry < end;
           ++entry) {
        sum = plus(sum, times(values[entry], vector[columns[entry] * x_row_stride]));
      }
      deliver(row, sum);
    }
  }

  template <class Team, class Deliver>
  ROWMILL_FUNCTION void sum_in_scratch(const Team& team, const spmv_tile& tile, const Value* vector,
                                       const Deliver& deliver) const {
    Value* const products = scratch_view<Value>(team, slots).data();
    std::int16_t* const starts = scratch_view<std::int16_t>(team, gpu_steps + 2).data();
    const auto count = static_cast<int>(tile.last_entry - tile.first_entry);
    const auto rows = static_cast<int>(tile.open_row - tile.first_row) + 1;
    const int rank = team.team_rank();

    // All of a thread's loads are under way before the first is used.
    std::array<Index, per_thread> my_columns{};
    std::array<Value, per_thread> my_values{};
    for (int step = 0; step < per_thread; ++step) {
      const int at = rank + (step * gpu_threads);
      if (at < count) my_columns[step] = load_once(columns + tile.first_entry + at);
      if (at < count) my_values[step] = load_once(values + tile.first_entry + at);
    }
    for (int row = rank; row <= rows; row += gpu_threads) {
      const std::int64_t start = row < rows ? walk.bounds[tile.first_row + row] - tile.first_entry : count;
      starts[row] = static_cast<std::int16_t>(start > 0 ? start : 0);
    }
    for (int step = 0; step < per_thread; ++step) {
      if (rank + (step * gpu_threads) < count) {
        my_values[step] = times(my_values[step], vector[my_columns[step] * x_row_stride]);
      }
    }
    for (int step = 0; step < per_thread; ++step)
      products[slot_of(rank + (step * gpu_threads))] = my_values[step];
    team.team_barrier();

    if (rank < count / group) {
      Value* const mine = products + (rank * (group + 1));
      Value sum = mine[0];
      for (int at = 1; at < group; ++at) sum = plus(sum, mine[at]);
      mine[group] = sum;
    }
    team.team_barrier();

    for (int row = rank; row < rows; row += gpu_threads) {
      deliver(tile.first_row + row, sum_between(products, starts[row], starts[row + 1]));
    }
  }

  ROWMILL_FUNCTION static unsigned slot_of(unsigned at) { return at + (at / group); }

  ROWMILL_FUNCTION static Value sum_between(const Value* products, unsigned at, unsigned end) {
    Value sum{};
    while (at < end) {
      const bool whole_group = at % group == 0 && at + group <= end;
      sum = plus(sum, products[slot_of(at) + (whole_group ? group : 0)]);
      at += whole_group ? group : 1;
    }
    return sum;
  }
};

template <class Value, class Executor>
void add_edges(const Executor& exec, const spmv_edges<Value>* edges, std::int64_t count, std::int64_t vectors,
               spmv_output<Value> y) {
  parallel_for(
      "spmv edges", range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t number) {
        const spmv_edges<Value> mine = edges[number];
        if (mine.first_row < 0) return;
        const std::int64_t vector = number % vectors;
        Value sum{};
        for (std::int64_t earlier = (mine.first_tile * vectors) + vector; earlier < number;
             earlier += vectors) {
          sum = plus(sum, edges[earlier].open_sum);
        }
        y.finish(mine.first_row, vector, plus(sum, mine.first_sum));
      });
}

template <class Executor>
void search_rows(const Executor& exec, spmv_walk walk, std::int64_t count, std::int64_t* first_rows) {
  parallel_for(
      "spmv tiles", range_policy{exec, count},
      ROWMILL_LAMBDA(std::int64_t tile) { first_rows[tile] = walk.search_row(tile); });
}

template <class Value, class Index, class Executor>
void multiply_vectors(const Executor& exec, const any_csr_view& a, const any_dense_view& x,
                      const spmv_output<Value>& y) {
  using teams = spmv_teams<Value, Index>;
  // While all teams run at once, a search in each costs less than a launch that searches for all.
  constexpr std::int64_t most_searching_teams = 1024;
  const spmv_walk walk{bounds_of(a), a.rows + a.nnz, is_gpu<Executor> ? teams::gpu_steps : teams::cpu_steps};
  const std::int64_t tiles = detail::divide_up(walk.length, walk.steps);
  const std::int64_t count = detail::count_elements(extents<2>{tiles, x.cols});
  const array_on<spmv_edges<Value>, Executor> edges{exec, uninitialized, count};
  array_on<std::int64_t, Executor> first_rows;
  if (is_gpu<Executor> && count > most_searching_teams) {
    first_rows = {exec, uninitialized, tiles + 1};
    search_rows(exec, walk, tiles + 1, first_rows.data());
  }
  team_policy policy{exec, count, is_gpu<Executor> ? teams::gpu_threads : 1};
  parallel_for("spmv", policy.set_scratch_size(is_gpu<Executor> ? teams::gpu_scratch() : 0),
               teams{walk, first_rows.data(), x.cols, static_cast<const Index*>(a.columns),
                     static_cast<const Value*>(a.values), static_cast<const Value*>(x.values), x.row_stride,
                     x.column_stride, y, edges.data()});
  add_edges(exec, edges.data(), count, x.cols, y);
}

template <class Executor>
void toolbox_kernels<Executor>::spmv(const Executor& exec, const number& alpha, const any_csr_view& a,
                                     const any_dense_view& x, const number& beta,
                                     const any_mutable_dense_view& y) {
  dispatch_value(a.value_type, [&]<class Value>(std::type_identity<Value>) {
    const spmv_output<Value> output{{alpha, a.value_type},
                                    {beta, a.value_type},
                                    static_cast<Value*>(y.values),
                                    y.row_stride,
                                    y.column_stride};
    dispatch_index(a.column_type, [&]<class Index>(std::type_identity<Index>) {
      multiply_vectors<Value, Index>(exec, a, x, output);
    });
  });
}

}  // namespace rowmill::sparse
