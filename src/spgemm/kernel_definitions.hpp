// The bodies of kernels.hpp, compiled by kernels.cpp for the CPU and by kernels.cu for the GPU. They run only
// off the plain path, so widths are run-time flags, and work is shared out by entries where rows may be long.
#pragma once

#include <rowmill/parallel/range.hpp>

#include "spgemm/kernels.hpp"

namespace rowmill::spgemm {

ROWMILL_FUNCTION inline std::int64_t length_within(const sparse::sorted_rows& matrix, std::int64_t row,
                                                   column_range range) {
  return matrix.find(row, range.end).entry - matrix.find(row, range.first).entry;
}

template <class Executor>
void kernels<Executor>::add_constant(std::int64_t* numbers, std::int64_t count, std::int64_t constant) const {
  parallel_for(range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at) { numbers[at] += constant; });
}

template <class Executor>
void kernels<Executor>::sum_preceding(std::int64_t* numbers, std::int64_t count) const {
  parallel_scan(
      range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t at, std::int64_t& sum, bool final) {
        const std::int64_t number = numbers[at];
        if (final) numbers[at] = sum;
        sum += number;
      });
}

template <class Executor>
void kernels<Executor>::add_row_lengths(const std::int64_t* offsets, std::int64_t rows,
                                        std::int64_t* totals) const {
  parallel_for(
      range_policy{exec, rows},
      ROWMILL_LAMBDA(std::int64_t row) { totals[row] += offsets[row + 1] - offsets[row]; });
}

template <class Executor>
void kernels<Executor>::narrow_columns(const any_csr_view& matrix, std::int32_t* columns) const {
  const auto* wide = static_cast<const std::int64_t*>(matrix.columns);
  // One load for each thread would not keep a GPU's memory busy.
  constexpr int parts = 4;
  const std::int64_t nnz = matrix.nnz;
  const std::int64_t step = (nnz + parts - 1) / parts;
  parallel_for(
      range_policy{exec, step}, ROWMILL_LAMBDA(std::int64_t first) {
        std::int64_t held[parts];
        for (int part = 0; part < parts; ++part)
          held[part] = first + (part * step) < nnz ? wide[first + (part * step)] : 0;
        for (int part = 0; part < parts; ++part) {
          if (first + (part * step) < nnz)
            columns[first + (part * step)] = static_cast<std::int32_t>(held[part]);
        }
      });
}

template <class Executor>
void kernels<Executor>::rank_columns(const any_csr_view& matrix, column_labels labels,
                                     column_labels more_labels, void* ranks, type_id rank_type) const {
  const sparse::index_reader columns = sparse::columns_of(matrix);
  const sparse::entry_writer ranked{.columns = ranks, .column_type = rank_type};
  parallel_for(
      range_policy{exec, matrix.nnz}, ROWMILL_LAMBDA(std::int64_t entry) {
        ranked.set_column(entry, labels.rank_of(columns[entry]) + more_labels.rank_of(columns[entry]));
      });
}

template <class Executor>
void kernels<Executor>::label_columns(const any_csr_arrays& matrix, column_labels labels) const {
  const sparse::index_reader ranks{matrix.columns.data(), matrix.column_type};
  const sparse::entry_writer out = sparse::entries_of(matrix);
  parallel_for(
      range_policy{exec, matrix.nnz},
      ROWMILL_LAMBDA(std::int64_t entry) { out.set_column(entry, labels[ranks[entry]]); });
}

template <class Executor>
void kernels<Executor>::sample_products(const any_csr_view& a, const any_csr_view& b, std::int64_t block_rows,
                                        std::int64_t blocks, double* products) const {
  const sparse::sorted_rows left{a};
  const std::int64_t* b_offsets = offsets_of(b);
  const std::int64_t rows = a.rows;
  parallel_for(
      range_policy{exec, blocks}, ROWMILL_LAMBDA(std::int64_t block) {
        constexpr std::int64_t most_samples = 64;
        const std::int64_t end_row = (block + 1) * block_rows;
        const std::int64_t first = left.bounds[block * block_rows];
        const std::int64_t entries = left.bounds[end_row < rows ? end_row : rows] - first;
        const std::int64_t samples = entries < most_samples ? entries : most_samples;
        double sum = 0;
        for (std::int64_t sample = 0; sample < samples; ++sample) {
          const std::int64_t k = left.columns[first + sample * entries / samples];
          const std::int64_t length = b_offsets[k + 1] - b_offsets[k];
          sum += static_cast<double>(length) * static_cast<double>(entries) / static_cast<double>(samples);
        }
        products[block] = sum;
      });
}

template <class Executor>
std::int64_t kernels<Executor>::count_entries(const any_csr_view& matrix, column_range range) const {
  const sparse::sorted_rows pattern{matrix};
  std::int64_t total = 0;
  parallel_reduce(
      range_policy{exec, matrix.rows},
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t& sum) { sum += length_within(pattern, row, range); },
      total);
  return total;
}

template <class Executor>
void kernels<Executor>::slice(const any_csr_view& matrix, column_range range,
                              const any_csr_arrays& panel) const {
  const sparse::sorted_rows whole{matrix};
  const std::int64_t rows = matrix.rows;
  std::int64_t* offsets = offsets_of(panel);
  parallel_for(
      range_policy{exec, rows + 1},
      ROWMILL_LAMBDA(std::int64_t row) { offsets[row] = row < rows ? length_within(whole, row, range) : 0; });
  sum_preceding(offsets, rows + 1);

  const sparse::sorted_rows part{panel.view()};
  const sparse::entry_writer out = sparse::entries_of(panel);
  const void* values = matrix.values;
  parallel_for(
      range_policy{exec, panel.nnz}, ROWMILL_LAMBDA(std::int64_t entry) {
        const std::int64_t row = part.bounds.row_of(entry);
        const std::int64_t source = whole.find(row, range.first).entry + entry - part.bounds[row];
        out.set_column(entry, whole.columns[source] - range.first);
        out.copy_value(entry, values, source);
      });
}

template <class Executor>
void kernels<Executor>::scatter_rows(const any_csr_view& piece, const std::int64_t* starts,
                                     std::int64_t first_column, const any_csr_arrays& whole) const {
  const sparse::sorted_rows part{piece};
  const sparse::entry_writer out = sparse::entries_of(whole);
  const void* values = piece.values;
  parallel_for(
      range_policy{exec, piece.nnz}, ROWMILL_LAMBDA(std::int64_t entry) {
        const std::int64_t row = part.bounds.row_of(entry);
        const std::int64_t target = starts[row] + entry - part.bounds[row];
        out.set_column(target, part.columns[entry] + first_column);
        out.copy_value(target, values, entry);
      });
}

}  // namespace rowmill::spgemm
