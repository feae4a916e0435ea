// The kernels that join a rank's diagonal and off-diagonal parts, and split them. Off-diagonal entries are
// few, so only their places are kept, and the others move in the runs between those.
#pragma once

#include <rowmill/parallel/range.hpp>

#include <cstring>

#include "mpi/kernels.hpp"
#include "sparse/kernels/entries.hpp"

namespace rowmill::mpi {

/// Calls `body(from, to, length)` for the runs of diagonal entries within a tile of the joined ones.
template <std::int64_t Tile, class Body>
struct diagonal_runs {
  part_places places;
  direction way;
  Body body;

  ROWMILL_FUNCTION void operator()(std::int64_t tile) const {
    const std::int64_t end = (tile + 1) * Tile < places.entries ? (tile + 1) * Tile : places.entries;
    std::int64_t joined = tile * Tile;
    std::int64_t passed = sparse::partition_point(
        0, places.count, [&](std::int64_t at) { return places.off_diagonal[at] < joined; });
    while (joined < end) {
      const bool meets_other = passed < places.count && places.off_diagonal[passed] < end;
      const std::int64_t length = (meets_other ? places.off_diagonal[passed] : end) - joined;
      if (length > 0)
        way == direction::join ? body(joined - passed, joined, length)
                               : body(joined, joined - passed, length);
      joined += length + 1;
      ++passed;
    }
  }
};

template <class Executor, class Body>
void for_each_diagonal_run(const Executor& exec, part_places places, direction way, const Body& body) {
  constexpr std::int64_t tile = sparse::is_gpu<Executor> ? 1 : 8192;
  parallel_for(range_policy{exec, detail::divide_up(places.entries, tile)},
               diagonal_runs<tile, Body>{places, way, body});
}

struct column_run {
  sparse::index_reader source;
  std::int64_t shift;
  sparse::entry_writer target;

  ROWMILL_FUNCTION void operator()(std::int64_t from, std::int64_t to, std::int64_t length) const {
    if (source.type != type_id::int32 || target.column_type != type_id::int32) {
      for (std::int64_t at = 0; at < length; ++at) target.set_column(to + at, source[from + at] + shift);
      return;
    }
    // The usual types, in a loop that is vectorised.
    const std::uint32_t* read = static_cast<const std::uint32_t*>(source.data) + from;
    std::uint32_t* written = static_cast<std::uint32_t*>(target.columns) + to;
    const auto narrow_shift = static_cast<std::uint32_t>(shift);
    for (std::int64_t at = 0; at < length; ++at) written[at] = read[at] + narrow_shift;
  }
};

struct value_run {
  const void* source;
  sparse::entry_writer target;
  std::size_t value_bytes;

  ROWMILL_FUNCTION void operator()(std::int64_t from, std::int64_t to, std::int64_t length) const {
#ifdef __CUDA_ARCH__
    for (std::int64_t at = 0; at < length; ++at) target.copy_value(to + at, source, from + at);
#else
    std::memcpy(static_cast<std::byte*>(target.values) + (to * value_bytes),
                static_cast<const std::byte*>(source) + (from * value_bytes), length * value_bytes);
#endif
  }
};

struct gather_faults {
  ROWMILL_FUNCTION static void init(map_faults& faults) { faults = {}; }
  ROWMILL_FUNCTION static void join(map_faults& into, const map_faults& from) {
    into.first_invalid = from.first_invalid < into.first_invalid ? from.first_invalid : into.first_invalid;
    into.is_untidy = into.is_untidy || from.is_untidy;
  }
};

template <class Executor>
map_faults kernels<Executor>::check_map(index_list map, index_range own, std::int64_t cols) const {
  map_faults found;
  if (map.size == 0) return found;
  parallel_reduce(
      range_policy{exec, map.size},
      ROWMILL_LAMBDA(std::int64_t at, map_faults& faults) {
        const std::int64_t column = map.at[at];
        gather_faults::join(faults, {column < 0 || column >= cols ? at : INT64_MAX,
                                     own.holds(column) || (at > 0 && map.at[at - 1] >= column)});
      },
      reduce_into(found, gather_faults{}));
  return found;
}

template <class Executor>
void kernels<Executor>::place_off_diagonal(const any_csr_view& diagonal, const any_csr_view& off_diagonal,
                                           index_list map, index_range own, const any_csr_arrays& joined,
                                           std::int64_t* places) const {
  const sparse::row_bounds inside = sparse::bounds_of(diagonal);
  const sparse::row_bounds outside = sparse::bounds_of(off_diagonal);
  const sparse::index_reader columns = sparse::columns_of(off_diagonal);
  const sparse::entry_writer out = sparse::entries_of(joined);
  std::int64_t* offsets = sparse::offsets_of(joined);
  const bool has_outside = off_diagonal.nnz > 0;
  parallel_for(
      range_policy{exec, diagonal.rows + 1}, ROWMILL_LAMBDA(std::int64_t row) {
        const std::int64_t first = has_outside ? outside[row] : 0;
        offsets[row] = inside[row] + first;
        if (!has_outside || row == inside.rows) return;
        bool is_left = true;
        for (std::int64_t entry = first; entry < outside[row + 1]; ++entry) {
          const std::int64_t column = map.at[columns[entry]];
          is_left = is_left && column < own.first;
          places[entry] = inside[is_left ? row : row + 1] + entry;
          out.set_column(places[entry], column);
        }
      });
}

template <class Executor>
void kernels<Executor>::count_outside(const any_csr_view& matrix, index_range own,
                                      std::int64_t* counts) const {
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  const sparse::index_reader columns = sparse::columns_of(matrix);
  const bool is_sorted = matrix.known == structure::sorted;
  parallel_for(
      range_policy{exec, matrix.rows}, ROWMILL_LAMBDA(std::int64_t row) {
        const std::int64_t first = bounds[row];
        const std::int64_t end = bounds[row + 1];
        if (is_sorted) {
          index_range inside{first, end};
          while (inside.size() > 0 && columns[inside.first] < own.first) ++inside.first;
          while (inside.size() > 0 && columns[inside.end - 1] >= own.end) --inside.end;
          counts[row] = end - first - inside.size();
        } else {
          std::int64_t count = 0;
          for (std::int64_t entry = first; entry < end; ++entry) count += own.holds(columns[entry]) ? 0 : 1;
          counts[row] = count;
        }
      });
}

template <class Executor>
void kernels<Executor>::locate_outside(const any_csr_view& matrix, index_range own,
                                       const std::int64_t* offsets, std::int64_t* places,
                                       std::int64_t* columns) const {
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  const sparse::index_reader all = sparse::columns_of(matrix);
  parallel_for(
      range_policy{exec, matrix.rows}, ROWMILL_LAMBDA(std::int64_t row) {
        for (std::int64_t entry = bounds[row], next = offsets[row]; next < offsets[row + 1]; ++entry) {
          if (own.holds(all[entry])) continue;
          places[next] = entry;
          columns[next++] = all[entry];
        }
      });
}

template <class Executor>
void kernels<Executor>::rank_outside(index_list places, sparse::index_reader ranks, std::int64_t below,
                                     std::int64_t gap, sparse::entry_writer to) const {
  parallel_for(
      range_policy{exec, places.size}, ROWMILL_LAMBDA(std::int64_t at) {
        to.set_column(places.at[at], ranks[at] + (ranks[at] < below ? 0 : gap));
      });
}

template <class Executor>
void kernels<Executor>::offsets_inside(const any_csr_view& matrix, const std::int64_t* outside, int base,
                                       sparse::entry_writer offsets) const {
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  parallel_for(
      range_policy{exec, matrix.rows + 1},
      ROWMILL_LAMBDA(std::int64_t row) { offsets.set_column(row, bounds[row] - outside[row] + base); });
}

template <class Executor>
void kernels<Executor>::move_columns(part_places places, direction way, sparse::index_reader from,
                                     std::int64_t shift, sparse::entry_writer to) const {
  for_each_diagonal_run(exec, places, way, column_run{from, shift, to});
}

template <class Executor>
void kernels<Executor>::move_values(part_places places, direction way, type_id type, void* joined,
                                    void* diagonal, void* off_diagonal) const {
  if (type == type_id::none) return;
  const bool joins = way == direction::join;
  for_each_diagonal_run(exec, places, way,
                        value_run{joins ? diagonal : joined,
                                  {.values = joins ? joined : diagonal, .value_type = type},
                                  size_of(type)});
  const sparse::entry_writer out{.values = joins ? joined : off_diagonal, .value_type = type};
  const void* source = joins ? off_diagonal : joined;
  parallel_for(
      range_policy{exec, places.count}, ROWMILL_LAMBDA(std::int64_t at) {
        const std::int64_t place = places.off_diagonal[at];
        out.copy_value(joins ? place : at, source, joins ? at : place);
      });
}

}  // namespace rowmill::mpi
