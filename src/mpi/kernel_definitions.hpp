// The bodies of kernels.hpp, compiled by kernels.cpp for the CPU and by kernels.cu for the GPU.
#pragma once

#include <rowmill/parallel/atomic.hpp>
#include <rowmill/parallel/range.hpp>

#include "mpi/kernels.hpp"
#include "mpi/part_definitions.hpp"
#include "sparse/kernels/entries.hpp"

namespace rowmill::mpi {

struct widen_range {
  ROWMILL_FUNCTION static void init(index_range& range) { range = {INT64_MAX, 0}; }
  ROWMILL_FUNCTION static void join(index_range& into, const index_range& from) {
    into.first = from.first < into.first ? from.first : into.first;
    into.end = from.end > into.end ? from.end : into.end;
  }
};

/// Threads may set one mark at once. `atomic_store` would lock the cache line for each of them.
ROWMILL_FUNCTION inline void set_mark(std::int64_t* mark) {
#ifdef __CUDA_ARCH__
  *mark = 1;
#else
  __atomic_store_n(mark, 1, __ATOMIC_RELAXED);
#endif
}

ROWMILL_FUNCTION inline std::int64_t count_below(index_list numbers, std::int64_t key) {
  return sparse::partition_point(0, numbers.size,
                                 [&](std::int64_t place) { return numbers.at[place] < key; });
}

/// The key's position, or the numbers' count if they lack it.
ROWMILL_FUNCTION inline std::int64_t position_of(index_list numbers, std::int64_t key) {
  const std::int64_t position = count_below(numbers, key);
  return position < numbers.size && numbers.at[position] == key ? position : numbers.size;
}

template <class Executor>
index_range kernels<Executor>::span_of(index_list indices) const {
  index_range span;
  if (indices.size == 0) return span;
  parallel_reduce(
      range_policy{exec, indices.size},
      ROWMILL_LAMBDA(std::int64_t at, index_range& range) {
        widen_range::join(range, {indices.at[at], indices.at[at] + 1});
      },
      reduce_into(span, widen_range{}));
  return span;
}

template <class Executor>
std::int64_t kernels<Executor>::mark(index_list indices, index_range near, std::int64_t* marks) const {
  std::int64_t outside = 0;
  parallel_reduce(
      range_policy{exec, indices.size},
      ROWMILL_LAMBDA(std::int64_t at, std::int64_t& count) {
        const std::int64_t index = indices.at[at];
        if (!near.holds(index)) {
          ++count;
        } else if (marks != nullptr) {
          set_mark(marks + (index - near.first));
        }
      },
      outside);
  return outside;
}

template <class Executor>
void kernels<Executor>::list_outside(index_list indices, index_range near, std::int64_t* list,
                                     std::int64_t* count) const {
  parallel_for(
      range_policy{exec, indices.size}, ROWMILL_LAMBDA(std::int64_t at) {
        if (!near.holds(indices.at[at])) list[atomic_fetch_add(count, 1)] = indices.at[at];
      });
}

template <class Executor>
void kernels<Executor>::list_marked(index_range near, const std::int64_t* marks_before,
                                    std::int64_t* list) const {
  parallel_for(
      range_policy{exec, near.size()}, ROWMILL_LAMBDA(std::int64_t at) {
        if (marks_before[at + 1] > marks_before[at]) list[marks_before[at]] = near.first + at;
      });
}

template <class Executor>
void kernels<Executor>::rank_indices(index_list indices, index_range near, const std::int64_t* marks_before,
                                     std::int64_t labels_below, index_list labels,
                                     sparse::entry_writer ranks) const {
  parallel_for(
      range_policy{exec, indices.size}, ROWMILL_LAMBDA(std::int64_t at) {
        const std::int64_t index = indices.at[at];
        ranks.set_column(at, near.holds(index) ? labels_below + marks_before[index - near.first]
                                               : count_below(labels, index));
      });
}

template <class Executor>
void kernels<Executor>::rank_with_ghosts(index_list indices, index_range own, index_list ghosts,
                                         sparse::entry_writer ranks) const {
  parallel_for(
      range_policy{exec, indices.size}, ROWMILL_LAMBDA(std::int64_t at) {
        const std::int64_t index = indices.at[at];
        ranks.set_column(at, own.holds(index) ? index - own.first : own.size() + position_of(ghosts, index));
      });
}

template <class Executor>
void kernels<Executor>::find(index_list numbers, std::int64_t* keys, std::int64_t count, bool exactly) const {
  parallel_for(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at) {
        keys[at] = exactly ? position_of(numbers, keys[at]) : count_below(numbers, keys[at]);
      });
}

template <class Executor>
void kernels<Executor>::shift_columns(const any_csr_arrays& matrix, std::int64_t by) const {
  const sparse::index_reader columns = sparse::columns_of(matrix.view());
  const sparse::entry_writer out = sparse::entries_of(matrix);
  parallel_for(
      range_policy{exec, matrix.nnz},
      ROWMILL_LAMBDA(std::int64_t entry) { out.set_column(entry, columns[entry] + by); });
}

template <class Executor>
void kernels<Executor>::measure_rows(const any_csr_view& matrix, row_list rows, std::int64_t* lengths) const {
  const sparse::row_bounds offsets = sparse::bounds_of(matrix);
  parallel_for(
      range_policy{exec, rows.size},
      ROWMILL_LAMBDA(std::int64_t at) { lengths[at] = offsets[rows[at] + 1] - offsets[rows[at]]; });
}

template <class Executor>
void kernels<Executor>::copy_rows(const any_csr_view& matrix, row_list rows, const std::int64_t* offsets,
                                  index_range entries, sparse::entry_writer to) const {
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  const sparse::index_reader columns = sparse::columns_of(matrix);
  const void* values = matrix.values;
  if constexpr (!sparse::is_gpu<Executor>) {
    const column_run copy_columns{columns, 0, to};
    const value_run copy_values{values, to, size_of(to.value_type)};
    parallel_for(range_policy{exec, rows.size}, [=](std::int64_t row) {
      const std::int64_t length = offsets[row + 1] - offsets[row];
      if (length == 0) return;
      copy_columns(bounds[rows[row]], offsets[row], length);
      if (to.value_type != type_id::none) copy_values(bounds[rows[row]], offsets[row], length);
    });
  } else {
    sparse::for_each_entry(
        exec, {{offsets}, rows.size}, entries.first, entries.end,
        ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
          const std::int64_t source = bounds[rows[row]] + (entry - offsets[row]);
          to.set_column(entry, columns[source]);
          to.copy_value(entry, values, source);
        });
  }
}

template <class Executor>
void kernels<Executor>::copy_blocks(const any_dense_view& dense, row_list blocks, std::int64_t height,
                                    void* to) const {
  const sparse::entry_writer out{.values = to, .value_type = dense.value_type};
  if (height == 1 && dense.cols == 1) {
    return parallel_for(
        range_policy{exec, blocks.size},
        ROWMILL_LAMBDA(std::int64_t at) { out.copy_value(at, dense.values, blocks[at] * dense.row_stride); });
  }
  parallel_for(
      md_range_policy{exec, {0, 0, 0}, {blocks.size, height, dense.cols}},
      ROWMILL_LAMBDA(std::int64_t block, std::int64_t row, std::int64_t column) {
        out.copy_value(
            (((block * height) + row) * dense.cols) + column, dense.values,
            (((blocks[block] * height) + row) * dense.row_stride) + (column * dense.column_stride));
      });
}

template <class Executor>
void kernels<Executor>::weigh_rows(const any_csr_view& a, const std::int64_t* b_offsets,
                                   std::int64_t* weights) const {
  const sparse::row_bounds bounds = sparse::bounds_of(a);
  const sparse::index_reader columns = sparse::columns_of(a);
  parallel_for(
      range_policy{exec, a.rows}, ROWMILL_LAMBDA(std::int64_t row) {
        std::int64_t weight = 1;
        for (std::int64_t entry = bounds[row]; entry < bounds[row + 1]; ++entry) {
          weight += b_offsets[columns[entry] + 1] - b_offsets[columns[entry]];
        }
        weights[row] = weight;
      });
}

}  // namespace rowmill::mpi
