// The bodies of `block_kernels`. An entry finds its block by a search in the target's row, so there are no
// maps.
#pragma once

#include <rowmill/parallel/range.hpp>

#include <cstdint>

#include "sparse/block_kernels.hpp"
#include "sparse/kernels/entries.hpp"

namespace rowmill::sparse {

struct entry_splitter {
  row_bounds rows;
  index_reader columns;
  std::int64_t down;
  std::int64_t across;
  const void* blocks;
  entry_writer out;

  ROWMILL_FUNCTION void operator()(std::int64_t row, std::int64_t entry) const {
    const std::int64_t length = (rows[row + 1] - rows[row]) * across;
    const std::int64_t first = ((rows[row] * down) + entry - rows[row]) * across;
    for (std::int64_t i = 0; i < down; ++i) {
      for (std::int64_t j = 0; j < across; ++j) {
        out.set_column(first + (i * length) + j, (columns[entry] * across) + j);
        out.copy_value(first + (i * length) + j, blocks, (((entry * down) + i) * across) + j);
      }
    }
  }
};

struct entry_placer {
  index_reader columns;
  const void* values;
  sorted_rows blocks;
  std::int64_t height;
  std::int64_t width;
  entry_writer out;

  ROWMILL_FUNCTION void operator()(std::int64_t row, std::int64_t entry) const {
    const std::int64_t block = blocks.find(row / height, columns[entry] / width).entry;
    out.copy_value((((block * height) + (row % height)) * width) + (columns[entry] % width), values, entry);
  }
};

/// `for_each_entry` in smaller tiles, since each entry is a block's work or a search.
template <class Executor, class Body>
void for_each_block(const Executor& exec, const any_csr_view& graph, const Body& body) {
  constexpr std::int64_t tile = is_gpu<Executor> ? 1 : 256;
  parallel_for(range_policy{exec, detail::divide_up(graph.nnz, tile)},
               entry_tiles<1, Body>{bounds_of(graph), tile, 0, graph.nnz, body});
}

template <class Executor>
void block_kernels<Executor>::split(const any_csr_view& graph, std::int64_t down, std::int64_t across,
                                    const any_csr_arrays& parts) const {
  const row_bounds rows = bounds_of(graph);
  std::int64_t* offsets = offsets_of(parts);
  parallel_for(
      range_policy{exec, parts.rows + 1}, ROWMILL_LAMBDA(std::int64_t part) {
        const std::int64_t row = part / down;
        const std::int64_t above = part % down == 0 ? 0 : part % down * (rows[row + 1] - rows[row]);
        offsets[part] = ((rows[row] * down) + above) * across;
      });
  for_each_block(exec, graph,
                 entry_splitter{rows, columns_of(graph), down, across, graph.values, entries_of(parts)});
}

template <class Executor>
void block_kernels<Executor>::coarsen(const any_csr_view& graph, std::int64_t down, std::int64_t across,
                                      const any_csr_arrays& coarse) const {
  const row_bounds rows = bounds_of(graph);
  const index_reader fine = columns_of(graph);
  const entry_writer out = entries_of(coarse);
  std::int64_t* offsets = offsets_of(coarse);
  const std::int64_t nnz = graph.nnz;
  parallel_for(
      range_policy{exec, nnz + coarse.rows + 1}, ROWMILL_LAMBDA(std::int64_t at) {
        if (at < nnz) {
          out.set_column(at, fine[at] / across);
        } else {
          offsets[at - nnz] = rows[(at - nnz) * down];
        }
      });
}

template <class Executor>
void block_kernels<Executor>::place(const any_csr_view& from, const any_bsr_view& to, void* values) const {
  for_each_block(exec, from,
                 entry_placer{columns_of(from),
                              from.values,
                              sorted_rows{to.graph},
                              to.block_height,
                              to.block_width,
                              {.values = values, .value_type = to.value_type}});
}

}  // namespace rowmill::sparse
