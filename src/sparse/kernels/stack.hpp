// Moves whole rows. Every kernel shares out the entries that it writes.
#pragma once

#include <cstdint>
#include <vector>

#include "sparse/algebra_kernels.hpp"
#include "sparse/kernels/entries.hpp"
#include "sparse/operand.hpp"

namespace rowmill::sparse {

template <class Executor>
any_csr_arrays algebra_kernels<Executor>::take_rows(const Executor& exec, const any_csr_view& matrix,
                                                    const std::int64_t* list, std::int64_t first,
                                                    std::int64_t count) {
  const row_bounds bounds = bounds_of(matrix);
  buffer storage{exec, count + 1, sizeof(std::int64_t)};
  auto* const offsets = static_cast<std::int64_t*>(storage.data());
  std::int64_t nnz = 0;
  parallel_scan(
      range_policy{exec, count + 1},
      ROWMILL_LAMBDA(std::int64_t at, std::int64_t& before, bool final) {
        if (final) offsets[at] = before;
        if (at == count) return;
        const std::int64_t row = list != nullptr ? list[at] : first + at;
        before += bounds[row + 1] - bounds[row];
      },
      nnz);
  any_csr_arrays result =
      allocate_csr(exec, "the result", count, matrix.cols, nnz, matrix.column_type, matrix.value_type);
  result.offsets = std::move(storage);
  const entry_writer to = entries_of(result);
  const index_reader columns = columns_of(matrix);
  const void* const values = matrix.values;
  for_each_entry(
      exec, bounds_of(result.view()), 0, nnz, ROWMILL_LAMBDA(std::int64_t at, std::int64_t place) {
        const std::int64_t entry = bounds[list != nullptr ? list[at] : first + at] + (place - offsets[at]);
        to.set_column(place, columns[entry]);
        to.copy_value(place, values, entry);
      });
  return result;
}

/// There may be thousands of small parts, so two kernels take them all. To these, the parts are rows.
template <class Executor>
void algebra_kernels<Executor>::vstack(const Executor& exec, std::span<const any_csr_view> parts,
                                       const any_csr_arrays& result) {
  const std::int64_t count = std::ssize(parts);
  std::vector<std::int64_t> starts(2 * (count + 1));
  for (std::int64_t part = 0; part < count; ++part) {
    starts[part + 1] = starts[part] + parts[part].rows;
    starts[count + part + 2] = starts[count + part + 1] + parts[part].nnz;
  }
  const auto uploaded = [&](const auto& on_host) {
    buffer copy{exec, std::ssize(on_host), sizeof on_host[0]};
    copy_bytes(exec, copy.data(), result.memory, on_host.data(), memory_kind::host, copy.bytes());
    return copy;
  };
  const buffer held_parts = uploaded(parts);
  const buffer held_starts = uploaded(starts);
  const auto* const views = static_cast<const any_csr_view*>(held_parts.data());
  const auto* const first_rows = static_cast<const std::int64_t*>(held_starts.data());
  const std::int64_t* const first_entries = first_rows + count + 1;
  std::int64_t* const offsets = offsets_of(result);
  zero_bytes(exec, offsets, sizeof *offsets);
  for_each_entry(
      exec, {{first_rows}, count}, 0, result.rows, ROWMILL_LAMBDA(std::int64_t part, std::int64_t row) {
        const index_reader own{views[part].offsets, views[part].offset_type};
        offsets[row + 1] = first_entries[part] + own[row - first_rows[part] + 1];
      });
  const entry_writer to = entries_of(result);
  for_each_entry(
      exec, {{first_entries}, count}, 0, result.nnz, ROWMILL_LAMBDA(std::int64_t part, std::int64_t place) {
        const std::int64_t entry = place - first_entries[part];
        to.set_column(place, index_reader{views[part].columns, views[part].column_type}[entry]);
        to.copy_value(place, views[part].values, entry);
      });
}

template <class Executor>
void algebra_kernels<Executor>::hstack(const Executor& exec, std::span<const any_csr_view> parts,
                                       const any_csr_arrays& result) {
  // While the parts are written, offsets[i + 1] is row i's next free place. So it ends as it should.
  std::int64_t* const offsets = offsets_of(result);
  zero_bytes(exec, offsets, result.offsets.bytes());
  const range_policy rows{exec, result.rows};
  for (const any_csr_view& part : parts) {
    const row_bounds bounds = bounds_of(part);
    parallel_for(rows, ROWMILL_LAMBDA(std::int64_t row) { offsets[row + 1] += bounds[row]; });
  }
  const entry_writer to = entries_of(result);
  std::int64_t first_column = 0;
  for (const any_csr_view& part : parts) {
    const row_bounds bounds = bounds_of(part);
    const index_reader columns = columns_of(part);
    const void* const values = part.values;
    for_each_entry(
        exec, bounds, 0, part.nnz, ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
          const std::int64_t place = offsets[row + 1] + (entry - bounds[row]);
          to.set_column(place, first_column + columns[entry]);
          to.copy_value(place, values, entry);
        });
    parallel_for(
        rows, ROWMILL_LAMBDA(std::int64_t row) { offsets[row + 1] += bounds[row + 1] - bounds[row]; });
    first_column += part.cols;
  }
}

template <class Executor>
void algebra_kernels<Executor>::write_full_pattern(const Executor& exec, const any_csr_arrays& full) {
  std::int64_t* const offsets = offsets_of(full);
  const std::int64_t cols = full.cols;
  const entry_writer to = entries_of(full);
  parallel_for(
      range_policy{exec, full.rows + 1}, ROWMILL_LAMBDA(std::int64_t row) { offsets[row] = row * cols; });
  parallel_for(
      md_range_policy{exec, {0, 0}, {full.rows, cols}},
      ROWMILL_LAMBDA(std::int64_t row, std::int64_t column) {
        to.set_column((row * cols) + column, column);
      });
}

}  // namespace rowmill::sparse
